from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from howalike.cli import options
from howalike.cli.console import remarks, say, write
from howalike.cli.record_options import Groups, Model, Review, TestSet, report_of


def dedupe(
    file: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="A table, a .txt, .npy or FASTA file, a folder, several shards, or -."),
    ],
    search: options.Search,
    model: Model,
    review: Review,
    groups: Groups,
    test_set: TestSet,
    drop: Annotated[
        bool, Option("--drop", help="Give only the kept rows, as they came; -o may then be .txt, .npy or FASTA too.")
    ] = False,
    chain: Annotated[bool, Option("--chain", help="Group rows that any path of close pairs links.")] = False,
    output: options.OutputOrFolder = None,
    *,
    files: options.Files,
) -> options.Report:
    """Find the rows of a file that stand for the same thing.

    Every row comes out, with its group (the number of the kept row), keep, and the probability and reason behind that.
    A metric or a threshold asks for an exact search instead. Documents are compared by their runs of five words, and a
    folder of shards can be written as one.

    Example: howalike dedupe customers.csv -o marked.csv
    """
    from howalike.documents.corpus import Corpus
    from howalike.documents.searching import Asked
    from howalike.documents.searching import search as search_documents
    from howalike.records.exact import documents

    target, folder = None if output is None else Path(output), files.folder_named(output, file, items=drop)
    corpus = Corpus.of([files.source(path) for path in file], bool(folder))
    corpus.check_output(target, bool(folder))
    tests = Asked(**test_set.keywords(files))
    more = review.keywords() | groups.keywords(drop, bool(folder))
    as_rows = groups.merge or any(value is not None for value in more.values())
    if as_rows and tests.against:
        raise ValueError("--against goes with none of --id, --decisions, --previous and --merge.")
    asked = search.options(chain=chain, **more, **model.keywords(corpus.table if model.truth else corpus.sample))

    if as_rows or (column := documents.column_for_runs(corpus.sample, asked, bool(tests.against))) is None:
        from howalike.records.outputs import Deduplicated, write_folder

        spread = asked.engine.table(corpus.rows, str(file[0])) if folder else None
        rows = Deduplicated(corpus.table if spread is None else spread, asked)
        if folder:
            remarks.extend(write_folder(rows, corpus, folder, asked, drop))
        else:
            write(rows.merged if groups.merge else rows.kept if drop else rows.table, target)
        say(*rows.sentences("merge" if groups.merge else "drop" * drop))
        return report_of(rows.found)
    corpus.client = asked.engine.client
    found = search_documents(corpus, column, replace(tests, min_similarity=documents.least_similarity(asked)))
    added = None if drop else found.added
    if target is None or target == Path("-"):
        write(corpus.parts(found.keep, added), None)
    else:
        save = corpus.write_folder if folder else corpus.write_file
        remarks.extend(save(target, found.keep, added))
    say(*found.sentences("drop" * drop))
    return report_of(documents.Duplicates(found))
