from pathlib import Path
from typing import Annotated

from typer import Option

from howalike.cli import options
from howalike.cli.console import say


def index(
    file: options.Items,
    output: Annotated[Path, Option("--output", "-o", metavar="X.howalike", help="The index to write.")],
    how: options.Comparison,
    add: Annotated[bool, Option("--add", help="Put the rows after those that the index has.")] = False,
    *,
    files: options.Files,
) -> options.Report:
    """Save a file's rows as an index, for match to look among.

    It keeps every column, and what is compared and how.

    Example: howalike index suppliers.csv --column name -o suppliers.howalike
    """
    from howalike.records.exact import indexes
    from howalike.report.pages import searches
    from howalike.tables.targets import check_target

    if not indexes.is_index(output):
        raise ValueError(f"{output}: the name of an index must end in {indexes.INDEX}.")
    check_target(output, file)
    saved = indexes.index(files.table(file), output, how.options(), add)
    say(*saved.sentences())
    return lambda: searches.index(saved)
