"""The steps that turn one sequence into another."""

import reprlib
from collections.abc import Sequence
from typing import Any

from howalike.backends.base import Workload
from howalike.inputs.collection import read_one
from howalike.inputs.sequences import cleaned
from howalike.inputs.text import clean
from howalike.metrics.names import MetricLike, resolve
from howalike.metrics.sequences import EditMetric

_SIZES = {"insert": (0, 1), "delete": (1, 0), "substitute": (1, 1), "swap": (2, 2)}  # letters taken out, and put in
_KINDS = {kind: kind for kind in _SIZES} | {"replace": "substitute", "transpose": "swap"}  # RapidFuzz's names too


class Step:
    """One edit: at `position` of what the steps before have made, the slice `old` gives way to the slice `new`.

    Attributes
    ----------
    kind : str
        "insert", "delete", "substitute" or "swap".
    position, source : int
        The place in the sequence so far, and the same place in the first sequence.
    old, new, result : sequence

    Examples
    --------
    >>> [step] = ha.edits("cat", "cut")
    >>> step.kind, step.position, step.old, step.new
    ('substitute', 1, 'a', 'u')
    """

    __slots__ = "_a", "_b", "kind", "position", "source"

    def __init__(self, kind: str, source: int, position: int, a: Any, b: Any) -> None:
        self.kind, self.source, self.position, self._a, self._b = kind, source, position, a, b

    @property
    def old(self) -> Sequence:
        """What the step takes out, as a slice."""
        return self._a[self.source : self.source + _SIZES[self.kind][0]]

    @property
    def new(self) -> Sequence:
        """What it puts in."""
        return self._b[self.position : self.position + _SIZES[self.kind][1]]

    @property
    def result(self) -> Sequence:
        """The whole sequence after this step, made when asked for."""
        taken, put = _SIZES[self.kind]
        return self._b[: self.position + put] + type(self._b)(self._a[self.source + taken :])

    def __repr__(self) -> str:
        change = " to ".join(repr(part) for part in (self.old, self.new) if len(part))
        return f"<{self.kind} {change} at {self.position}: {reprlib.repr(self.result)}>"


def edits(a: Any, b: Any, metric: MetricLike = "levenshtein", **keywords: Any) -> list[Step]:
    """A cheapest list of steps from a to b, from left to right. Text is first cleaned as the metric says.

    Parameters
    ----------
    a, b : str, bytes or list
    metric : str or Metric
        "levenshtein", "osa" or "indel".
    **keywords
        The options of a metric that is given by name, such as `p=3` or `ignore="case"`.

    Returns
    -------
    list of Step

    Examples
    --------
    >>> ha.edits("cat", "cuts")
    [<substitute 'a' to 'u' at 1: 'cut'>, <insert 's' at 3: 'cuts'>]
    """
    chosen = resolve("levenshtein" if metric is None else metric, keywords)
    if not isinstance(chosen, EditMetric):
        raise ValueError(f"{chosen.name} does not count edits. Choose 'levenshtein', 'osa' or 'indel'.")
    if type(a) is type(b) is str:
        left, right = clean(a, chosen.ignore), clean(b, chosen.ignore)
        if (moves := chosen.moves(left, right)) is not None:
            return [Step(_KINDS[move[0]], move[1], move[2], left, right) for move in moves]
    first, second = read_one(a, "a"), read_one(b, "b")
    items = chosen.in_kernels(second, Workload.of(second, first))
    steps = items.table.moves(items.encode(first).rows, items.rows, chosen.moves)
    a, b = cleaned(first, 0, chosen.ignore), cleaned(second, 0, chosen.ignore)
    return [Step(_KINDS[kind], i, j, a, b) for kind, i, j in steps]
