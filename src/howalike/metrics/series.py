"""Metrics on series of numbers, which may differ in length."""

import numbers
from dataclasses import replace

from howalike.backends.base import Prepared, Workload
from howalike.backends.series import Warped
from howalike.inputs.collection import Collection
from howalike.metrics.base import Metric


class DTW(Metric):
    """Dynamic time warping: √Σ (x − y)² along the cheapest way to pair two series' steps, in order and missing none.

    Parameters
    ----------
    window : int, optional
        How many steps one series may run ahead of the other, beyond the difference in their lengths.

    Examples
    --------
    >>> ha.distance([0, 1, 2, 2], [0, 0, 0, 1, 5], ha.DTW()) ** 2
    10.0...
    """

    names = ("dtw",)

    def __init__(self, window: int | None = None) -> None:
        if window is not None and (not isinstance(window, numbers.Integral) or isinstance(window, bool) or window < 0):
            raise ValueError(f"`window` is a whole number of steps, from 0 up; got {window!r}.")
        self.window: int | None = window

    def arranged(self, items: Collection) -> Collection:
        return replace(items, loose=True, columns=())

    def prepare(self, items: Collection, workload: Workload) -> Prepared:
        return Warped.of(self.window, self.name, items, workload)
