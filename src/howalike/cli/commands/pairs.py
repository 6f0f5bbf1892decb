from pathlib import Path
from typing import Annotated

from typer import Argument

from howalike.cli import options
from howalike.cli.console import say, write


def pairs(
    file: options.Items,
    second: Annotated[Path | None, Argument(metavar="SECOND", help="Another, to pair with the first.")] = None,
    *,
    search: options.Search,
    right_column: options.RightColumns = None,
    output: options.Output = None,
    files: options.Files,
) -> options.Report:
    """List every close pair of rows, in one file or between two.

    Each pair has its two row numbers (from 1), the compared cells, similarity, distance and different_numbers.

    Example: howalike pairs names.txt --min-similarity 0.7
    """
    from howalike.records.exact import close_pairs
    from howalike.report.pages import searches

    files.check_output(output)
    tables = files.table(file), files.table(second) if second else None
    found = close_pairs.pairs(*tables, search.options(right_on=right_column))
    write(found.parts(), output)
    say(*found.sentences())
    return lambda: searches.pairs(found)
