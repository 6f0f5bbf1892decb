from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from howalike.cli import options
from howalike.cli.console import say, write


def matrix(
    file: options.Items,
    second: Annotated[Path | None, Argument(metavar="SECOND", help="Another, for the matrix's columns.")] = None,
    *,
    how: options.Comparison,
    right_column: options.RightColumns = None,
    label: Annotated[
        str | None, Option("--label", metavar="C", help="The column that names the rows. Default: their numbers.")
    ] = None,
    similarity: Annotated[bool, Option("--similarity", help="Give similarities, not distances.")] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write to a table's file, or to a .npy file.")
    ] = None,
    device: options.Device = None,
    files: options.Files,
) -> options.Report:
    """Give the distance between every two rows, in one file or between two.

    The first column and the header number the rows from 1. A row with something missing has blank cells.
    With -o X.npy the values alone are written, and they need not fit in memory.

    Example: howalike matrix cities.csv --column x --column y --label city
    """
    from howalike.records.exact.matrix import matrix
    from howalike.report.pages import matrices
    from howalike.tables.targets import check_output, check_target

    array = output if output and output.suffix.lower() == ".npy" else None
    (check_target if array else check_output)(output, *files.inputs)
    tables = files.table(file), files.table(second) if second else None
    found = matrix(*tables, how.options(right_on=right_column), label, similarity, array)
    if not array:
        write(found.parts(), output)
    say(*found.sentences())
    return lambda: matrices.matrix(found)
