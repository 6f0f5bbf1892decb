"""An assessment of classifiers as text for people, or as JSON and a table for other programs."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl
from rich.cells import cell_len, set_cell_size

from howalike.report.pages.scores import class_figures, mistakes, overall_table
from howalike.report.terminal import aligned
from howalike.tasks.classifiers.assessment import BY_CLASS, Assessment, Key, Model
from howalike.wording import harmless, plural, with_interval

_WIDEST_TABLE, _MOST_CLASSES, _WIDEST_CELL = 12, 40, 40


def _table(rows: list[list[str]]) -> str:
    """The first column to the left and the others to the right."""
    rows = [[harmless(" ".join(cell.split())) for cell in row] for row in rows]
    rows = [
        [c if cell_len(c) <= _WIDEST_CELL else set_cell_size(c, _WIDEST_CELL - 1) + "…" for c in row] for row in rows
    ]
    return "\n".join(aligned(rows, [place > 0 for place in range(len(rows[0]))]))


def _title(score: str) -> str:
    return score.capitalize() if score in ("matthews", "jaccard") or score[0] == "f" else score.replace("_", " ")


def _confusion(model: Model, classes: list[str]) -> str:
    if len(classes) <= _WIDEST_TABLE:
        rows = [[name, *(f"{n:,}" for n in row)] for name, row in zip(classes, model.confusion.counts)]
        return _table([["truth \\ predicted", *classes], *rows])
    rows = [[truth, predicted, f"{count:,}"] for truth, predicted, count in mistakes(model, classes, 10)[0]]
    return _table([["commonest mistakes: truth", "predicted", "rows"], *rows]) if rows else "No mistakes."


def _by_class(model: Model, classes: list[str], support: np.ndarray) -> str:
    rows = [["class", "rows", *map(_title, BY_CLASS)]]
    for n in np.sort(np.argsort(-support, kind="stable")[:_MOST_CLASSES]):
        rows.append([classes[n], f"{support[n]:,}", *class_figures(model, n)])
    more = len(classes) - _MOST_CLASSES
    return _table(rows) + (f"\n... and {more:,} rarer; -o FILE or --json gives them all." if more > 0 else "")


def verdicts(found: Assessment) -> Iterator[str]:
    by = _title(found.by)
    for model in found.models:
        if cut := model.threshold:
            held_out = model.overall.get((found.by, None)) or model.overall[found.by, "binary"]
            rule = f"where {model.name} >= {cut.threshold!r}" if cut.threshold < math.inf else "for no row"
            yield (
                f"Best threshold: predict {found.classes[cut.positive]!r} {rule}. "
                f"Expect {by} {with_interval(*held_out)}, as on held-out rows; "
                f"on the rows used to pick it, it is {cut.score:.3f}."
            )
            yield f"{model.name} has ROC-AUC {cut.roc_auc:.3f} and average precision {cut.average_precision:.3f}."
    for name, comparison in found.comparisons.items():
        if comparison.interval.low > 0:
            verdict = f"{found.best.name} is better than {name}"
        else:
            verdict = f"These rows cannot tell {found.best.name} from {name}"
        p_value = "p < 0.001" if comparison.p_value < 0.001 else f"p = {comparison.p_value:.2g}"
        difference = with_interval(comparison.difference, *comparison.interval)
        yield f"{verdict}: the difference in {by} is {difference}, {p_value}."


def warnings(found: Assessment) -> Iterator[str]:
    for model in found.models:
        against = model.against_baseline
        if against.interval.low <= 0:
            how = "no better than" if against.difference <= 0 else "not clearly better than"
            yield (
                f"The accuracy of {model.name}, {against.a:.2%}, is {how} the baseline of always answering with "
                f"the majority class {found.classes[found.majority]!r}, {against.b:.2%}. Go by Matthews or Jaccard."
            )
        cut = model.threshold
        if cut and cut.roc_auc < 0.5:
            yield (
                f"{model.name} tends to be lower for {found.classes[cut.positive]!r} than for the other class. "
                "If it scores the other class, name that with --positive."
            )


def describe(found: Assessment) -> str:
    classes, rows = found.classes, plural(found.support.sum(), "row")
    parts = [f"{rows}, {plural(len(classes), 'class')}. In brackets: {found.level * 100:g}% intervals."]
    for model in found.models:
        held_out = ", each row judged by a threshold picked without it" if model.threshold else ""
        parts += [f"{model.name}{held_out}:\n{_confusion(model, classes)}", _by_class(model, classes, found.support)]
    parts += [_table(overall_table(found, _title)), "\n".join([*verdicts(found), *warnings(found)])]
    return "\n\n".join(filter(None, parts))


def _nested(values: Mapping[Key, Any]) -> dict[str, Any]:
    """{"matthews": x, "jaccard": {"macro": y, ...}, ...}"""
    nested: dict[str, Any] = {}
    for (name, average), value in values.items():
        nested[name] = value if average is None else {**nested.get(name, {}), average: value}
    return nested


def _classes(model: Model, classes: list[str]) -> pl.DataFrame:
    table = model.confusion.to_frame().select(pl.Series("label", classes), "true", "predicted")
    for name, (value, low, high) in model.by_class.items():
        table = table.with_columns(**{name: value, f"{name}_low": low, f"{name}_high": high})
    return table


def by_class(found: Assessment) -> pl.DataFrame:
    return pl.concat(
        _classes(model, found.classes).select(pl.lit(model.name).alias("model"), pl.all()) for model in found.models
    )


def _model(model: Model, classes: list[str]) -> dict[str, Any]:
    counts = model.confusion.counts
    figures = {
        **_nested({key: figure.value for key, figure in model.overall.items()}),
        "intervals": _nested({key: figure[1:] for key, figure in model.overall.items()}),
        "beats_baseline": model.against_baseline.interval.low > 0,
        "classes": _classes(model, classes).to_dicts(),
        "confusion": counts if isinstance(counts, np.ndarray) else None,
    }
    if cut := model.threshold:
        figures |= {"threshold": cut.threshold, "score_where_picked": cut.score}
        figures |= {"roc_auc": cut.roc_auc, "average_precision": cut.average_precision}
    return figures


def as_dict(found: Assessment) -> dict[str, Any]:
    """The first model's figures are at the top. Where there are several, `models` has them all."""
    classes = found.classes
    models = {model.name: _model(model, classes) for model in found.models}
    figures = {
        "model": found.models[0].name,
        "rows": found.support.sum(),
        "labels": classes,
        "positive": None if found.positive is None else classes[found.positive],
        "by": found.by,
        "level": found.level,
        **models[found.models[0].name],
        "baseline": {"label": classes[found.majority], **_nested(found.baseline)},
    }
    if found.comparisons:
        comparisons = [
            {"a": found.best.name, "b": name, "difference": c.difference, "interval": c.interval, "p_value": c.p_value}
            for name, c in found.comparisons.items()
        ]
        figures |= {"models": models, "best": found.best.name, "comparisons": comparisons}
    return figures
