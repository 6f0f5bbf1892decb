"""Rows of bits on a GPU."""

import numpy as np
import pytest
from beside_cpu import assert_same, check, check_searches, memory_limit, on_gpu, skip_without_gpu
from numpy.testing import assert_allclose, assert_array_equal

import howalike as ha

skip_without_gpu()

NAMES = "jaccard dice sokalsneath overlap containment hamming rogerstanimoto russellrao matthews yule tanimoto cosine"


class Tversky(ha.SetMetric):
    symmetric = False

    def __init__(self, alpha):
        super().__init__()
        self.alpha = alpha

    def ratio(self, both, only_a, only_b, neither):
        return both, both + self.alpha * only_a + (1 - self.alpha) * max(only_b, 0.0, 0.0)


def flags(count, width, densest=0.5):
    """Of all sizes, with empty rows, full ones and copies."""
    random = np.random.default_rng(width)
    rows = random.random((count, width), np.float32) < random.random((count, 1)) * densest
    rows[3::97], rows[5::501], rows[count // 2 :][:20] = False, True, rows[:20]
    return rows


def packed(rows):
    return ha.Bits(np.packbits(rows, axis=1), rows.shape[1])


@pytest.mark.parametrize("metric", [*NAMES.split(), Tversky(0.3), Tversky(0.9)], ids=str)
def test_every_metric(metric):
    rows = packed(flags(6000, 166))
    check_searches(rows[:1100], rows[1100:], metric)
    for similarity in False, True:
        expected = ha.cdist(rows[:70], rows[:333], metric, similarity=similarity)
        with ha.options(device="cuda"):
            assert_allclose(ha.cdist(on_gpu(rows[:70]), rows[:333], metric, similarity=similarity), expected, 0, 1e-12)


@pytest.mark.parametrize("width", [1, 7, 64, 255, 256, 257, 2048, 4096, 70_000])
@pytest.mark.parametrize("densest", [0.05, 1])
def test_widths(width, densest):
    rows = packed(flags(3000 if width < 5000 else 400, width, densest))
    check_searches(rows[:90], rows[90:], "jaccard")


def test_flags_with_nan():
    rows = flags(900, 40).astype(float)
    rows[::13, 2] = np.nan
    check_searches(rows[:90], rows[90:], "jaccard")
    expected = ha.cdist(rows[:30], rows, "jaccard")
    with ha.options(device="cuda"):
        assert_array_equal(ha.cdist(rows[:30], rows, "jaccard"), expected)


def test_booleans():
    rows = flags(900, 40)
    check_searches(rows[:90], rows[90:], None)


def test_a_large_search_in_little_memory():
    random = np.random.default_rng(0)
    rows = ha.Bits(np.bitwise_and(*random.integers(256, size=(2, 300_000, 128), dtype=np.uint8)))  # 37 MB
    expected = check(ha.nearest, rows[:2500], rows, "tanimoto", k=10)
    with memory_limit(24), ha.options(device="cuda"):
        assert_same(ha.nearest(rows[:2500], rows, "tanimoto", k=10), expected)


def test_bits_on_the_gpu_serve_the_cpu_too():
    rows = packed(flags(50, 70))
    there = on_gpu(rows)
    assert there.shape == rows.shape and repr(there) == repr(rows)
    assert_array_equal(there.unpack(), rows.unpack())
    assert ha.similarity(there[0], there[1]) == ha.similarity(rows[0], rows[1])
    assert_same(ha.nearest(there, k=2), ha.nearest(rows, k=2))
    with pytest.raises(ValueError, match="beyond its width"):
        ha.Bits(there.stored, 60)
