"""A confusion table that streams and adds up, and from which every score follows."""

import copy
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from howalike.inputs.labels import (
    library_of,
    read_both,
    read_weights,
    require_one_kind,
    require_rows,
    to_numpy,
)
from howalike.tasks.classifiers import formulas, resampling
from howalike.tasks.classifiers.choices import positive_class, read_classes
from howalike.tasks.classifiers.formulas import Average, Plan, ScoreName
from howalike.tasks.classifiers.resampling import Interval
from howalike.tasks.classifiers.tally import EMPTY, Tally, count, label_array, merge

if TYPE_CHECKING:
    import polars
    import scipy.sparse

_LARGEST_SQUARE = 10_000


class Confusion:
    """How often each true class met each predicted class. Every score follows from it, and tables add up.

    Parameters
    ----------
    y_true, y_pred : list, array or column, optional
        Labels, in any one shape. Without them the table starts empty.
    labels : list, optional
        Picks and orders the classes that are shown and averaged. By default those seen, sorted.
    ignore : label or list, optional
        Rows that have it as the truth are left out.
    sample_weight : list of float, optional
        How much each row counts.

    Examples
    --------
    >>> table = ha.Confusion(["cat", "cat", "dog", "dog"], ["cat", "dog", "dog", "dog"])
    >>> table.accuracy(), table.recall()
    (0.75, array([0.5, 1. ]))
    """

    def __init__(
        self,
        y_true: Any = None,
        y_pred: Any = None,
        *,
        labels: Any = None,
        ignore: Any = None,
        sample_weight: Any = None,
    ) -> None:
        one = isinstance(ignore, str | bytes) or not isinstance(ignore, Iterable)
        self._ignore = [] if ignore is None else read_classes([ignore] if one else ignore, "ignore")
        self._listed = None if labels is None else read_classes(labels, "labels")
        if self._listed is not None and not 0 < len(set(self._listed)) == len(self._listed):
            raise ValueError("labels must list at least one class, and each only once.")
        self._masks: tuple[int, ...] = ()  # the shape of a batch that was not one column, if any was
        self._parts = [EMPTY]  # the table so far, and small tallies that wait to be added to it
        if y_true is not None or y_pred is not None or sample_weight is not None:
            truth, predicted = read_both(y_true, y_pred)
            self.update(require_rows(truth), predicted, sample_weight)

    @classmethod
    def from_counts(cls, matrix: Any, labels: Any = None) -> Confusion:
        """From a square table, dense or sparse, whose rows are the truth. The classes default to 0, 1, 2..."""
        sparse = library_of(matrix) == "scipy"
        try:
            table: Any = matrix.tocoo() if sparse else to_numpy(matrix)
            table = table if table.dtype.kind in "biuf" else table.astype(float)
        except TypeError, ValueError:
            raise ValueError("matrix must be a square table of numbers.") from None
        if table.ndim != 2 or not 0 < table.shape[0] == table.shape[1]:
            raise ValueError(f"matrix must be square, with a row and a column for each class; got shape {table.shape}.")
        rows, columns = table.coords if sparse else table.nonzero()
        counts = table.data if sparse else table[rows, columns]
        if not (sound := np.isfinite(counts) & (counts >= 0)).all():
            at = np.argmin(sound)
            raise ValueError(f"matrix[{rows[at]}, {columns[at]}] is {counts[at]}, but a count is a number from 0 up.")
        result = cls(labels=labels)
        classes = np.arange(table.shape[0]) if result._listed is None else label_array(result._listed)
        if len(classes) != table.shape[0]:
            raise ValueError(f"labels has {len(classes)} classes, but matrix has {table.shape[0]} rows.")
        counts = counts.astype(np.int64 if counts.dtype.kind != "f" and counts.max(initial=0) < 2**62 else float)
        tally = Tally(classes, rows.astype(np.int64), columns.astype(np.int64), counts)
        result._parts = [merge([tally, EMPTY._replace(labels=classes)])]  # which sorts the classes
        return result

    def update(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Confusion:
        """Count another batch, which may be empty, and give this same table back."""
        truth, predicted = read_both(y_true, y_pred)
        weights = read_weights(sample_weight, truth)
        if weights is not None and weights.min(initial=0) < 0:
            place = truth._replace(name="sample_weight").place(weights.argmin())
            raise ValueError(f"{place} is {weights.min()}, but a weight cannot be negative.")
        if len(truth.values):
            for place, label in self._examples():
                require_one_kind(place, label, truth.place(0), truth.label(0))
        self._masks = self._masks or resampling.shape_if_masks(truth.shape)
        self._add([count(truth, predicted, weights, self._ignore)])
        return self

    def __add__(self, other: Confusion) -> Confusion:
        if not isinstance(other, Confusion):
            return NotImplemented
        for (_, ours), (_, theirs) in zip(self._examples(), other._examples()):
            require_one_kind("a class of one table", ours, "a class of the other", theirs)
        result = copy.copy(self)
        result._ignore = list(dict.fromkeys(self._ignore + other._ignore))
        if self._listed is not None or other._listed is not None:
            result._listed = list(dict.fromkeys(self._classes() + other._classes()))
        result._masks = self._masks or other._masks
        result._add(other._parts)
        return result

    def __radd__(self, other: Any) -> Confusion:
        return copy.copy(self) if isinstance(other, int) and other == 0 else NotImplemented  # for sum()

    def __repr__(self) -> str:
        total = self._tally.counts.sum().item()
        scores = f", Matthews {self.matthews():.4g}, accuracy {self.accuracy():.4g}" if total else ""
        return f"<Confusion: {len(self.labels):,} classes, {total:,} rows{scores}>"

    def _examples(self) -> list[tuple[str, Any]]:
        known = {
            "labels[0]": self._listed,
            "ignore": self._ignore,
            "an earlier label": self._parts[0].labels[:1].tolist(),
        }
        return [(place, labels[0]) for place, labels in known.items() if labels]

    def _add(self, more: list[Tally]) -> None:
        """Small tallies wait until they match the table in size, so a long stream costs no more than one batch."""
        parts = self._parts + more
        waiting = sum(len(part.counts) + 1000 for part in parts[1:])
        self._parts = [merge(parts)] if waiting >= len(parts[0].counts) else parts

    @property
    def _tally(self) -> Tally:
        if len(self._parts) > 1:
            self._parts = [merge(self._parts)]
        return self._parts[0]

    def _classes(self) -> list:
        return self._tally.labels.tolist() if self._listed is None else self._listed

    @property
    def labels(self) -> np.ndarray:
        """The classes, in the order of the table's rows and columns and of the scores by class."""
        return self._tally.labels.copy() if self._listed is None else label_array(self._listed)

    def _shown(self) -> Tally:
        tally = self._tally
        if self._listed is None:
            return tally
        place = np.full(len(tally.labels) + 1, -1)
        place[tally.places(self._listed)] = np.arange(len(self._listed))
        tally = tally._replace(labels=self.labels, rows=place[tally.rows], columns=place[tally.columns])
        return tally.cells((tally.rows >= 0) & (tally.columns >= 0))

    @property
    def counts(self) -> np.ndarray | scipy.sparse.csr_array:
        """The table, whose rows are the truth: a NumPy array, or past 10,000 classes a SciPy sparse one."""
        labels, rows, columns, counts, _ = self._shown()
        if len(labels) > _LARGEST_SQUARE:
            return self.to_sparse()
        table = np.zeros((len(labels), len(labels)), counts.dtype)
        table[rows, columns] = counts
        return table

    def to_sparse(self) -> scipy.sparse.csr_array:
        """`counts` as a SciPy sparse array."""
        from scipy.sparse import csr_array

        labels, rows, columns, counts, _ = self._shown()
        return csr_array((counts, (rows, columns)), shape=(len(labels), len(labels)))

    def to_frame(self) -> polars.DataFrame:
        """A row for each class: how often it was true and predicted, and its scores."""
        import polars as pl

        counts = formulas.of_classes(self._counted().by_class(), self._places(None, None))
        both, missed, false, _ = counts[:, 0].astype(self._tally.counts.dtype)
        scores = {name: formulas.score(name, counts)[0] for name in formulas.RATIOS if name not in formulas.OVERALL}
        return pl.DataFrame({"label": self.labels.tolist(), "true": both + missed, "predicted": both + false, **scores})

    def matthews(self) -> float:
        """The correlation of the predictions with the truth, from -1 to 1."""
        return float(self.score("matthews"))

    def accuracy(self) -> float:
        """The share of rows that were predicted right."""
        return float(self.score("accuracy"))

    def balanced_accuracy(self) -> float:
        """The mean recall of the true classes."""
        return float(self.score("balanced_accuracy"))

    def jaccard(self, average: Average = None, *, pos_label: Any = None) -> float | np.ndarray:
        """Intersection over union, by class. With average="macro" it is the mean IoU."""
        return self.score("jaccard", average, pos_label=pos_label)

    def precision(self, average: Average = None, *, pos_label: Any = None) -> float | np.ndarray:
        """Of the rows predicted to have a class, the share that have it."""
        return self.score("precision", average, pos_label=pos_label)

    def recall(self, average: Average = None, *, pos_label: Any = None) -> float | np.ndarray:
        """Of the rows that have a class, the share predicted to have it."""
        return self.score("recall", average, pos_label=pos_label)

    def f1(self, average: Average = None, *, pos_label: Any = None) -> float | np.ndarray:
        """The harmonic mean of precision and recall."""
        return self.score("f1", average, pos_label=pos_label)

    def fbeta(self, beta: float, average: Average = None, *, pos_label: Any = None) -> float | np.ndarray:
        """Likewise, with recall counting `beta` times as much as precision. By name it is "f2", "f0.5" and so on."""
        return self.score(formulas.f_name(beta), average, pos_label=pos_label)

    def score(self, name: ScoreName, average: Average = None, *, pos_label: Any = None) -> float | np.ndarray:
        """Any of the scores, by its name. `average` is None (by class), "binary", "micro", "macro" or "weighted"."""
        return self._value(self._plan(name, average, pos_label))

    def interval(
        self,
        name: ScoreName = "matthews",
        level: float = 0.95,
        seed: Any = 0,
        *,
        average: Average = None,
        pos_label: Any = None,
    ) -> Interval:
        """(low, high) for a score, if the rows are independent. A score by class gives two arrays."""
        return self.intervals([(name, average, pos_label)], level, seed)[0]

    def intervals(
        self, scores: Iterable[tuple[ScoreName, Average, Any]], level: float = 0.95, seed: Any = 0
    ) -> list[Interval]:
        """`interval` for each (name, average, pos_label), and sooner, since they share their draws."""
        resampling.require_independent_rows(self._masks)
        level, plans = resampling.check_level(level), [self._plan(*score) for score in scores]
        overall = [plan for plan in plans if not plan.by_class]
        shared = iter(resampling.draw_overall(self._tally, overall, seed) if overall else ())
        draws = (resampling.draw_by_class(self._tally, plan, seed) if plan.by_class else next(shared) for plan in plans)
        return [resampling.interval_of(own, self._value(plan), level) for plan, own in zip(plans, draws)]

    def _value(self, plan: Plan) -> Any:
        value = plan.score(self._tally.by_class())[0]
        return value if value.ndim else float(value)

    def _counted(self) -> Tally:
        if not self._tally.counts.any():
            raise ValueError("this Confusion is empty: it has had no rows, or all were ignored or had weight 0.")
        return self._tally

    def _plan(self, name: ScoreName, average: Average, pos_label: Any) -> Plan:
        name = formulas.score_named("the score", name)
        average = formulas.choose("average", average, formulas.AVERAGES)
        if name == "balanced_accuracy":
            return Plan("recall", "macro", np.flatnonzero(self._counted().by_class()[:2, 0].any(axis=0)))
        if name in formulas.OVERALL:
            return Plan(name, None, np.arange(len(self._counted().labels)))
        if pos_label is not None and average not in (None, "binary"):
            raise ValueError(f'pos_label has no meaning with average={average!r}. Use average="binary".')
        average = average if pos_label is None else "binary"
        return Plan(name, average, self._places(average, pos_label))

    def _places(self, average: Average, pos_label: Any) -> np.ndarray:
        tally = self._counted()
        places = np.arange(len(tally.labels)) if self._listed is None else tally.places(self._listed)
        if average is None:
            return places
        if average == "binary":
            classes = [label for label in tally.labels.tolist() if label not in self._ignore]
            return tally.places([positive_class(classes, pos_label)])
        used = np.append(tally.by_class()[:3, 0].any(axis=0), False)
        if self._ignore:
            used[tally.places(self._ignore)] = False
        return places[used[places]]
