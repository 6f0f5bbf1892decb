from pathlib import Path
from typing import Annotated

from typer import Option

from howalike.cli import options
from howalike.cli.console import say, write
from howalike.cli.record_options import stored


def standardize(
    file: options.Items,
    column: Annotated[
        list[str] | None,
        Option("--column", "-c", metavar="C", help="The column, or NAME:KIND. Default: the only one of text."),
    ] = None,
    mapping: Annotated[
        Path | None,
        Option(metavar="FILE", help="Each value and its standard, to edit: obeyed if it exists, and given new values."),
    ] = None,
    output: options.Output = None,
    *,
    files: options.Files,
) -> options.Report:
    """Give each value of a column its commonest spelling.

    Every row comes out, with COLUMN_standard added. Only other forms and evident typos change.

    Example: howalike standardize customers.csv -c town --mapping towns.csv -o standard.csv
    """
    from howalike.records.options import Options
    from howalike.records.review.mappings import require_lossless_rewrite
    from howalike.records.standardization import Standardized
    from howalike.report.pages.standards import page_of
    from howalike.tables.targets import check_output

    if output and mapping and output.resolve() == mapping.resolve():
        raise ValueError(f"-o and --mapping both name {mapping}. Give each a file of its own.")
    files.check_output(output)
    check_output(mapping, file)
    edited = stored(mapping) if mapping and mapping.exists() else None
    found = Standardized(files.table(file), Options(on=column), edited)
    if mapping and (found.new_count or edited is None):
        if edited is not None:
            require_lossless_rewrite(mapping, edited)
        write(found.mapping, mapping)
    write(found.table, output)
    say(*found.sentences())
    return lambda: page_of(found)
