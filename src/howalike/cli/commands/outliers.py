from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from howalike.cli import options
from howalike.cli.console import say, show_json, write
from howalike.wording import plural, some_of


def outliers(
    file: Annotated[Path, Argument(metavar="FILE", help="A table or a .npy file, or -.")],
    column: Annotated[
        list[str] | None,
        Option("--column", "-c", metavar="C", help="A column of numbers; repeat for several. Default: all but ids."),
    ] = None,
    population: Annotated[
        Path | None, Option("--population", metavar="FILE", help="Ordinary rows to judge by. Default: FILE itself.")
    ] = None,
    alpha: Annotated[float, Option("--alpha", metavar="A", help="The share of ordinary rows to flag.")] = 0.025,
    robust: Annotated[bool, Option("--robust/--classical", help="Leave plain outliers out of the fit.")] = True,
    top: Annotated[
        int | None, Option(min=1, metavar="N", help="Write only the N farthest rows, the farthest first.")
    ] = None,
    as_json: options.Json = False,
    output: options.Output = None,
    *,
    files: options.Files,
) -> options.Report:
    """Find the rows whose numbers do not fit the others, alone or in combination.

    Every row gains distance (Mahalanobis), p_value, outlier, and cause: the columns most to blame.
    With --json the figures take the place of the table, which -o still writes.

    Example: howalike outliers orders.csv --column price --column weight
    """
    import numpy as np
    import polars as pl

    from howalike.inputs.collection import read
    from howalike.report.pages import outliers as page
    from howalike.report.pages.rows import Rows
    from howalike.tasks import outliers as task

    files.check_output(output)
    table = files.table(file)
    if not len(table) and population is None:
        raise ValueError(f"{table.name} has no rows to judge.")
    names = list(dict.fromkeys(map(table.column, column))) if column else table.measure_columns()
    if not names:
        raise ValueError(f"{table.name} has no column of measurements. Name the columns of numbers with --column.")
    points, ordinary = read(table.numbers(names), table.name), None
    if population is not None:
        other = files.table(population)
        ordinary = read(other.numbers([other.column(name) for name in names]), other.name)
    found = task.outliers(points, ordinary, robust=robust, alpha=alpha)

    labels = table.number_labels(names, found.contribution.shape[1])
    rows, gaps = np.flatnonzero(found.flagged), int(np.isnan(found.distance).sum())
    causes = task.causes_of(found.contribution[rows], labels)
    farthest = found.top(top) if top else rows[:0]
    if output or not as_json:
        ours = pl.DataFrame({"distance": found.distance, "p_value": found.p_value, "outlier": found.flagged})
        cause = pl.repeat(None, len(table), dtype=pl.String, eager=True).scatter(rows, causes)
        cause.scatter(farthest, task.causes_of(found.contribution[farthest], labels))
        judged = table.beside(ours.with_columns(cause=cause))
        write(judged.take(farthest) if top else judged, output)
    if as_json:
        figures = {"rows": len(table), "incomplete": gaps, "outliers": len(rows), "outlier_rows": rows + 1}
        figures |= {"causes": list(causes)} | ({"top_rows": farthest + 1} if top else {})
        figures |= {"alpha": alpha, "robust": robust, "columns": labels, "fitted_rows": found.fitted_rows}
        show_json(figures | {name: getattr(found.metric, name) for name in ("rank", "mean", "covariance")})

    shown = some_of(names, 10)
    source = f"{plural(found.fitted_rows, 'row')} of {(ordinary or points).name}"
    say(f"Judged the numbers in {shown} of {table.name}, by a {'robust' if robust else 'classical'} fit to {source}.")
    expected = alpha * (len(table) - gaps)
    flagged = f"{plural(len(rows), 'outlier')} in {plural(len(table), 'row')}"
    say(f"{flagged}. Chance alone would flag about {expected:,.1f}.")
    if found.long_tailed:
        say("The columns are skewed or heavy-tailed, so the cut follows the spread of the rows' own distances.")
    if len(rows) > 10 + 2 * expected + len(table) / 5:
        say("So many suggests several groups of rows. Judge each group alone.")
    if gaps:
        say(f"Could not judge {plural(gaps, 'row')} with a number missing.")
    return lambda: page.outliers(Rows.of(table, names), points.values, labels, found, alpha)
