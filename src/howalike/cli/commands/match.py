from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from howalike.cli import options
from howalike.cli.console import remarks, say, write
from howalike.cli.record_options import Model, Review, report_of


def match(
    left: Annotated[Path, Argument(metavar="LEFT", help="The rows to find matches for.")],
    right: Annotated[Path, Argument(metavar="RIGHT", help="The rows to look among: a table or a saved index.")],
    search: options.Search,
    model: Model,
    review: Review,
    right_column: options.RightColumns = None,
    one_to_one: Annotated[
        bool | None,
        Option("--one-to-one/--many-to-one", help="Whether a right row matches one left row at most. Default: learnt."),
    ] = None,
    top: Annotated[int, Option(min=1, metavar="K", help="Give up to K candidates for each row.")] = 1,
    output: options.OutputOrFolder = None,
    *,
    files: options.Files,
) -> options.Report:
    """Find each row's best match in a second file.

    Every left row comes out, with the best right row and a status: match, ambiguous (worth a look) or none.
    A metric or a threshold asks for an exact search instead.

    Example: howalike match invoices.csv suppliers.csv -o matched.csv
    """
    from howalike.documents.corpus import Corpus
    from howalike.records import searching
    from howalike.records.exact.indexes import is_index
    from howalike.records.outputs import require_one_line_each, write_folder

    folder = files.folder_named(output, [left])
    ours, theirs = files.records(left), right if is_index(right) else files.records(right)
    more = model.keywords(ours) | review.keywords()
    asked = search.options(right_on=right_column, one_to_one=one_to_one, top=top, **more)
    if folder:
        require_one_line_each(asked)
    found = searching.match(ours, theirs, asked)
    if folder:
        remarks.extend(write_folder(found, Corpus.of([ours.source], to_folder=True), folder, asked))
    else:
        write(found.table, None if output is None else Path(output))
    say(*searching.sentences(found, asked))
    return report_of(found)
