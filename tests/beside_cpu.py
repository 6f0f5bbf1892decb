"""The GPU's answers against the CPU's, which other tests hold to scoring every pair."""

import contextlib

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import howalike as ha
from howalike.runtime.gpu import require_gpu

FIELDS = "index", "left", "right", "group", "distance", "similarity"


def skip_without_gpu():
    try:
        require_gpu()
    except ValueError as error:
        pytest.skip(str(error), allow_module_level=True)


def on_gpu(value):
    import cupy

    if isinstance(value, ha.Bits):
        return ha.Bits(cupy.asarray(value.packed), value.width)
    return cupy.asarray(value) if isinstance(value, np.ndarray) else value


def assert_same(found, expected):
    for field in (field for field in FIELDS if hasattr(expected, field)):
        assert_array_equal(getattr(found, field), getattr(expected, field), field, strict=True)


def check(search, *arguments, **keywords):
    """Bit for bit, from arrays that are here and from arrays that are there."""
    expected = search(*arguments, **keywords)
    with ha.options(device="cuda"):
        assert_same(search(*arguments, **keywords), expected)
        assert_same(search(*map(on_gpu, arguments), **keywords), expected)
    return expected


def check_searches(queries, items, metric, ks=(1, 7)):
    for k in ks:
        nearest = check(ha.nearest, queries, items, metric, k=k)
    known = np.flatnonzero(np.isfinite(nearest.distance))
    middle = known[nearest.distance.flat[known].argsort()[len(known) // 2]]
    limit, least = float(nearest.distance.flat[middle]), float(nearest.similarity.flat[middle])  # A pair lies on both.
    check(ha.nearest, queries, items, metric, k=3, max_distance=limit)
    assert len(check(ha.pairs, queries, items, metric, max_distance=limit))
    assert len(check(ha.pairs, queries, items, metric, min_similarity=least))
    check(ha.nearest, items[:700], None, metric, k=2)
    check(ha.pairs, items[:700], None, metric, max_distance=limit)
    check(ha.dedupe, items[:700], metric, max_distance=limit)


def check_matrix(a, b, metric, absolute=0.0):
    """Within the manual's bound of each pair's one value. That is relative, or else a share of `absolute`."""
    left, right = np.indices((len(a), len(b))).reshape(2, -1)
    fitted = metric.fit(np.vstack([a, b])) if getattr(metric, "studies_both_sides", False) else metric
    for similarity in False, True:
        exact = ha.paired(a[left], b[right], fitted, similarity=similarity).reshape(len(a), len(b))
        dtype = ha.cdist(a[:1], b[:1], fitted).dtype
        with ha.options(device="cuda"):
            found = ha.cdist(a, b, fitted, similarity=similarity)
            assert_array_equal(ha.cdist(on_gpu(a), on_gpu(b), fitted, similarity=similarity), found, strict=True)
        error = 1e-5 if dtype == np.float32 else 1e-12
        assert found.dtype == dtype
        with np.errstate(over="ignore"):
            assert_allclose(found, exact.astype(dtype), error, error * max(absolute, similarity))


@contextlib.contextmanager
def memory_limit(megabytes):
    import cupy

    pool = cupy.get_default_memory_pool()
    pool.free_all_blocks()
    pool.set_limit(pool.total_bytes() + megabytes * 2**20)
    try:
        yield
    finally:
        pool.set_limit(0)
