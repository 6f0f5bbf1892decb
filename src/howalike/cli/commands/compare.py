from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from howalike.cli import options
from howalike.cli.console import show, show_json

if TYPE_CHECKING:
    from howalike.records.options import Options
    from howalike.tables.table import Table


def _show(as_json: bool, figures: dict, text: object) -> None:
    if as_json:
        show_json(figures)
    else:
        show(text)


def _rows(tables: list[Table], numbers: tuple[str, str], asked: Options, as_json: bool) -> options.Report:
    from howalike.records import searching
    from howalike.report.pages.records import explanation_page

    if len(tables) > 2:
        raise ValueError("give --table once for dedupe, or twice for match.")
    for number, table in zip(numbers, (tables[0], tables[-1])):
        if not (number.isdecimal() and 1 <= int(number) <= len(table)):
            raise ValueError(f"{number!r} is no row of {table.name}, whose rows count from 1 to {len(table):,}.")
    found = searching.dedupe(tables[0], asked) if len(tables) == 1 else searching.match(tables[0], tables[1], asked)
    pair = found.explain(int(numbers[0]) - 1, int(numbers[1]) - 1)
    _show(as_json, vars(pair) | {"columns": pair.columns.to_dicts()}, pair)
    return lambda: explanation_page(pair)


def compare(
    a: Annotated[str, Argument(metavar="A", help="Text, a set {1,2,3}, weights {a:1,b:2} or a vector 3,4.")],
    b: Annotated[str, Argument(metavar="B", help="Another of the same kind.")],
    metric: Annotated[
        str | None, Option("--metric", "-m", metavar="NAME", help="Show this metric's working, step by step.")
    ] = None,
    kind: Annotated[
        str | None, Option("--as", metavar="KIND", help="text, set or vector. Default: as they look.")
    ] = None,
    p: options.Power = None,
    window: options.Window = None,
    tokens: Annotated[
        str | None, Option(metavar="T", help="How to cut text: words (default), words:N, chars or chars:N.")
    ] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="LIST", help="Any of case,width,space,punctuation,accents. Default: none.")
    ] = None,
    universe: Annotated[
        int | None, Option(min=1, metavar="N", help="How many members there could be, for matthews and the like.")
    ] = None,
    population: Annotated[
        Path | None, Option(metavar="FILE", help="Rows of numbers, for a metric such as gower to learn from.")
    ] = None,
    table: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A and B are rows of this file, as dedupe judges them; or of two, as match does."),
    ] = None,
    column: Annotated[
        list[str] | None, Option("--column", "-c", metavar="C", help="With --table: the columns that were compared.")
    ] = None,
    as_json: options.Json = False,
    *,
    files: options.Files,
) -> options.Report:
    """Compare two texts, sets or vectors by every metric that fits, or show one metric's working.

    Example: howalike compare good golden --metric levenshtein
    """
    if table and (kind or universe or population):
        raise ValueError("--as, --universe and --population are for typed items, and do not go with --table.")
    if column and not table:
        raise ValueError("--column applies only with --table.")
    if table:
        asked = options.Comparison(column, metric, p, window, tokens, ignore).options()
        return _rows(list(map(files.table, table)), (a, b), asked, as_json)
    from howalike.cli.typed_pair import TypedPair
    from howalike.report.explaining import side_by_side
    from howalike.report.terminal import as_text

    rows = population and files.table(population)
    pair = TypedPair.of(a, b, kind, metric, rows, p=p, window=window, tokens=tokens, ignore=ignore, universe=universe)
    if metric:
        explanation = pair.explain(metric)
        scores = {"distance": explanation.distance, "similarity": explanation.similarity}
        _show(as_json, {"metric": explanation.metric.name, **scores}, explanation)
        return lambda: explanation.page
    figures, remarks = pair.survey()
    _show(as_json, figures, as_text(side_by_side(pair.a, pair.b, figures, remarks)))
    return lambda: side_by_side(pair.a, pair.b, figures, remarks, map(pair.explain, figures))
