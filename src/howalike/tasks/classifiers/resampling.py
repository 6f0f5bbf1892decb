"""Intervals from the counts, so that their cost does not depend on the number of rows.

The shares of a table's cells are drawn from a Dirichlet distribution, which is a gamma draw for each cell, since
no score depends on the total. A plain bootstrap never draws an error that it has not seen, and so is too narrow
when a class is rare. Here every class also gets a fraction of an imagined row, right and wrong.
"""

import itertools
import numbers
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from howalike.kernels.labels.margins import one_against_rest
from howalike.runtime import threads
from howalike.tasks.classifiers import formulas
from howalike.tasks.classifiers.formulas import Plan
from howalike.tasks.classifiers.tally import Tally

PRIOR = 0.5  # Jeffreys's
_MOST_DRAWS, _FEWEST_DRAWS, _BUDGET = 10_000, 400, 10**7


class Interval(NamedTuple):
    low: Any
    high: Any


def check_level(level: Any, name: str = "level") -> float:
    if not isinstance(level, numbers.Real) or not 0 < float(level) < 1:
        raise ValueError(f"{name} must be between 0 and 1, such as 0.95; got {level!r}.")
    return float(level)


def shape_if_masks(shape: tuple[int, ...]) -> tuple[int, ...]:
    return shape if sum(size > 1 for size in shape) > 1 else ()


def require_independent_rows(masks: tuple[int, ...]) -> None:
    if masks:
        raise ValueError(
            f"an interval needs independent rows, but the labels have the shape {masks}, and the pixels of a mask or "
            "the tokens of a text go together. Score each image alone, and bootstrap those scores. If the labels are "
            "independent after all, pass them flat, with .ravel()."
        )


def smoothed(sides: list[np.ndarray], classes: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """Cells (a class for the truth and for each model) with the imagined ones after them, and the size of those.

    Each class is imagined with every model right and wrong, in every combination. Among many classes the
    fraction shrinks, lest the imagined rows outweigh the real ones.
    """
    choices = list(itertools.product([classes, np.roll(classes, 1)], repeat=len(sides) - 1))
    imagined = [[classes] * len(choices), *zip(*choices)]
    sizes = np.full(len(classes) * len(choices), min(PRIOR, 2 * PRIOR / len(classes)))
    return [np.concatenate([real, *more]) for real, more in zip(sides, imagined)], sizes


def draw(evaluate: Callable[[np.ndarray], np.ndarray], mean: np.ndarray, variance: np.ndarray, seed: Any) -> np.ndarray:
    """evaluate(tables by cells), for many tables. A cell of unweighted rows has a variance equal to its mean."""
    if seed is not None and (not isinstance(seed, int | np.integer) or seed < 0):
        raise ValueError(f"seed must be a whole number from 0 up, or None; got {seed!r}.")
    scale = np.divide(variance, mean, out=np.ones(len(mean)), where=(mean > 0) & (variance > 0))
    shape = mean / scale
    blocks = threads.blocks(int(np.clip(_BUDGET // len(mean), _FEWEST_DRAWS, _MOST_DRAWS)), 2**17 / len(mean))

    def tables(start: int, stop: int, stream: np.random.SeedSequence) -> np.ndarray:
        return evaluate(np.random.default_rng(stream).standard_gamma(shape, (stop - start, len(shape))) * scale)

    streams = np.random.SeedSequence(seed).spawn(len(blocks))
    return np.concatenate(threads.run(tables, [(*block, own) for block, own in zip(blocks, streams)], "Resampling"))


def _moments(tally: Tally) -> tuple[Tally, Tally]:
    """The cells' means and variances, with weights in units of a typical row's, so that their scale cannot matter."""
    if tally.squares is None:
        return tally, tally
    unit = tally.squares.sum() / tally.counts.sum()
    if not 1e-150 < unit < 1e150:
        raise ValueError("the weights are too large or too small for an interval. Scale them to be near 1.")
    return tally._replace(counts=tally.counts / unit), tally._replace(counts=tally.squares / unit**2)


def draw_by_class(tally: Tally, plan: Plan, seed: Any) -> np.ndarray:
    """Draws of a score for each class, from that class's own two-by-two table against the rest."""
    mean, variance = (formulas.of_classes(part.by_class(), plan.places).ravel() + PRIOR for part in _moments(tally))

    def evaluate(tables: np.ndarray) -> np.ndarray:
        return formulas.score(plan.name, tables.reshape(len(tables), 4, -1).swapaxes(0, 1), plan.average)

    return draw(evaluate, mean, variance, seed)


def draw_overall(tally: Tally, plans: list[Plan], seed: Any) -> list[np.ndarray]:
    """Draws of some scores over many classes, all from the same tables."""
    classes, size = np.flatnonzero(tally.by_class()[:3, 0].any(axis=0)), len(tally.labels) + 1
    if len(classes) == 1:  # an error needs another class
        classes = np.append(classes, size - 1)
    (rows, columns), imagined = smoothed([tally.rows, tally.columns], classes)
    mean, variance = (np.append(part.counts, imagined) for part in _moments(tally))

    def evaluate(tables: np.ndarray) -> np.ndarray:
        counts = one_against_rest(rows, columns, tables, size)
        return np.column_stack([plan.score(counts) for plan in plans])

    support = np.bincount(rows, mean, size)
    return [
        _corrected(draws, centre, support[plan.places]) if plan.average == "macro" and len(plan.places) > 2 else draws
        for plan, draws, centre in zip(plans, draw(evaluate, mean, variance, seed).T, evaluate(mean[None])[0])
    ]


def _corrected(draws: np.ndarray, centre: float, support: np.ndarray) -> np.ndarray:
    """A mean of many small classes is sharp enough to show two faults that one class's wide interval hides.

    The draws repeat the estimate's bias on top of it, and from n rows they have (n - 1) / (n + 1) of the variance.
    """
    bias, n = draws.mean() - centre, 1 / np.mean(1 / np.maximum(support, 3))
    return np.clip(centre - bias + np.sqrt((n + 1) / (n - 1)) * (draws - draws.mean()), 0, 1)


def interval_of(draws: np.ndarray, estimate: Any, level: float) -> Interval:
    """The middle of the draws, stretched to hold the estimate: no draw is ever quite perfect."""
    low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0)
    low, high = np.minimum(low, estimate), np.maximum(high, estimate)
    return Interval(low, high) if low.ndim else Interval(float(low), float(high))
