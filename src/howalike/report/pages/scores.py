"""The report of `howalike score`."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from howalike.report.blocks import MOST_ROWS, Block, Figures, Heading, Page, Table, cases
from howalike.report.pages.rows import lowest
from howalike.report.pictures import charts
from howalike.tasks.classifiers.assessment import BY_CLASS, Assessment, Key, Model
from howalike.wording import left_out, with_interval


def title_of(found: Assessment, key: Key, spell: Callable[[str], str] = str) -> str:
    """A score, as `spell` writes its name, and what it is taken over."""
    name, average = spell(key[0]), key[1]
    if average == "binary":
        return f"{name} of {found.classes[found.positive or 0]}"
    return f"{name}, {average}" if average else name


def overall_table(found: Assessment, spell: Callable[[str], str] = str) -> list[list[str]]:
    """A header, and a row for each of the scores that people are shown."""
    rows = [["score", *(model.name for model in found.models), f"always {found.classes[found.majority]}"]]
    for key, baseline in found.baseline.items():
        if key[1] in (None, "binary", "macro") or key[0] == "jaccard":
            figures = (with_interval(*model.overall[key]) for model in found.models)
            rows.append([title_of(found, key, spell), *figures, f"{baseline:.3f}"])
    return rows


def class_figures(model: Model, n: int) -> list[str]:
    return [with_interval(*(part[n] for part in model.by_class[score])) for score in BY_CLASS]


def mistakes(model: Model, classes: list[str], most: int) -> tuple[list[tuple[str, str, int]], int]:
    """The commonest, each as the truth, the prediction and a count, and how many kinds there are in all."""
    cells = model.confusion.to_sparse().tocoo()
    wrong = (cells.row != cells.col) & (cells.data > 0)
    worst = lowest(-cells.data, wrong, most)
    return [(classes[cells.row[n]], classes[cells.col[n]], cells.data[n]) for n in worst], int(wrong.sum())


def _confusion(model: Model, classes: list[str], support: np.ndarray) -> Block:
    kept = sorted(lowest(-support, count=charts.NAMED))
    counts, names = model.confusion.to_sparse()[kept][:, kept].toarray(), [classes[n] for n in kept]
    caption = f"The confusion table of {model.name}: where the rows of each true class went. "
    caption += left_out(len(kept), len(classes), "class", "the commonest")
    shades, titles = counts / np.maximum(support[kept, None], 1), ("truth", "predicted", "share of the true class")
    return charts.heat_map(caption, shades, names, names, titles, counts, limits=(0, 1))


def _curves(model: Model) -> Iterator[Block]:
    if (cut := model.threshold) is not None:
        hits, alarms = cut.true_positives, cut.false_positives
        precision = np.divide(hits, hits + alarms, out=np.full(len(hits), np.nan), where=hits + alarms > 0)
        curves = {cut.by: cut.curve, "precision": precision, "recall": hits / hits[-1]}
        caption = "What each threshold gives, on all the rows. The other figures are from held-out rows."
        yield charts.threshold_curves(caption, cut.thresholds, curves, cut.threshold, model.name)


def _mistakes_of_all(found: Assessment) -> list[Block]:
    rows, total = [], 0
    for model in found.models:
        commonest, kinds = mistakes(model, found.classes, 50)
        rows += [[model.name, *mistake] for mistake in commonest]
        total += kinds
    header = ["model", "truth", "predicted", "rows"]
    return cases("The commonest mistakes", header, rows, total, "confusion", "the commonest")


def _by_class(found: Assessment) -> list[Block]:
    classes, support, models = found.classes, found.support, found.models
    listed = lowest(-support, count=MOST_ROWS // len(models))
    rows = [[classes[n], model.name, support[n], *class_figures(model, n)] for n in listed for model in models]
    footnote = left_out(len(listed), len(classes), "class", "the commonest")
    return [Heading("By class"), Table(["class", "model", "rows", *BY_CLASS], rows, footnote, cases=True, digits=4)]


def score(name: str, found: Assessment, verdicts: Iterable[str]) -> Page:
    chief = [key for key in found.baseline if key[1] in (None, "macro" if found.positive is None else "binary")]
    models, level = found.models, f"{found.level * 100:g}% intervals"
    whose = f" ({found.best.name})" if len(models) > 1 else ""
    headline = {title_of(found, key) + whose: f"{found.best.overall[key].value:.3f}" for key in chief[:4]}
    header, *overall = overall_table(found)
    blocks: list[Block] = [
        Figures({"rows": found.support.sum()} | headline),
        *verdicts,
        charts.intervals(
            f"Scores with their {level}. The baseline is to answer always {found.classes[found.majority]}.",
            [title_of(found, key) for key in chief],
            {model.name: np.array([model.overall[key] for key in chief], float) for model in models},
            [found.baseline[key] for key in chief],
        ),
        *(picture for model in models for picture in _curves(model)),
        *(_confusion(model, found.classes, found.support) for model in models),
        Heading("Overall", f"In brackets: {level}."),
        Table(header, overall),
        *_by_class(found),
        *_mistakes_of_all(found),
    ]
    return Page(f"Scores for {name}", blocks)
