"""A new metric of each family, as small as it can be, with the same distance in plain Python."""

import math
from typing import NamedTuple

import numpy as np

import howalike as ha


class Lorentzian(ha.VectorMetric):
    """The sum of ln(1 + |x − y|)."""

    @staticmethod
    def step(total, x, y):
        return total + math.log1p(abs(x - y))


class BraunBlanquet(ha.SetMetric):
    """Shared members over those of the larger set."""

    @staticmethod
    def ratio(both, only_a, only_b, neither):
        return both, both + max(only_a, only_b)


class Mismatches(ha.SequenceMetric):
    """Places at which the letters differ, or only one has a letter."""

    @staticmethod
    def scorer(a, b):
        return max(len(a), len(b)) - sum(x == y for x, y in zip(a, b))


class Newcomer(NamedTuple):
    metric: type
    items: list
    distance: object
    limit: float
    typed: tuple[str, str]  # the first two items, for the command line


_RANDOM = np.random.default_rng(0)
NEWCOMERS = {
    "lorentzian": Newcomer(
        Lorentzian,
        [[0, 1, 2], [3, 1, 0], *_RANDOM.integers(0, 4, (60, 3)).tolist()],
        lambda a, b: np.log1p(np.abs(np.subtract(a, b))).sum(),
        0.7,
        ("0,1,2", "3,1,0"),
    ),
    "braun_blanquet": Newcomer(
        BraunBlanquet,
        [{1, 2, 3}, {2, 3}, *map(set, _RANDOM.integers(0, 9, (60, 4)).tolist())],
        lambda a, b: 1 - len(a & b) / max(len(a), len(b)),
        0.3,
        ("{1,2,3}", "{2,3}"),
    ),
    "mismatches": Newcomer(
        Mismatches,
        ["abca", "acb", *map("".join, _RANDOM.choice(list("abc"), (60, 4)))],
        lambda a, b: sum(a[n : n + 1] != b[n : n + 1] for n in range(4)),
        1,
        ("abca", "acb"),
    ),
}
