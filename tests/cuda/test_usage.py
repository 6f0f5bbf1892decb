"""What users hold, what is refused, and the command line."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from beside_cpu import assert_same, check, memory_limit, on_gpu, skip_without_gpu
from numpy.testing import assert_array_equal
from scipy import sparse

import howalike as ha
from howalike.inputs.collection import read

skip_without_gpu()

POINTS = np.random.default_rng(0).integers(1, 100, (600, 6)).astype(np.float32)  # which every type holds exactly


def tensor(rows, dtype="float32", **keywords):
    torch = pytest.importorskip("torch")
    return torch.tensor(rows, dtype=getattr(torch, dtype), device="cuda", **keywords)


HOLDERS = {
    **{name: lambda x, name=name: on_gpu(x.astype(name)) for name in ("float16", "float64", "uint8", "int32", "int64")},
    "by columns": lambda x: on_gpu(x.T.copy()).T,
    "strided": lambda x: on_gpu(x.repeat(2, axis=0))[::2],
    "tensor": tensor,
    "with a gradient": lambda x: tensor(x, requires_grad=True) * 1,
    "bfloat16": lambda x: tensor(x, "bfloat16"),
    "lists": lambda x: x.tolist(),
}


@pytest.mark.parametrize("hold", HOLDERS.values(), ids=HOLDERS)
def test_what_users_hold(hold):
    held, expected = hold(POINTS), ha.nearest(POINTS, k=3)
    assert_same(ha.nearest(held, k=3), expected)
    with ha.options(device="cuda"):
        assert_same(ha.nearest(held, k=3), expected)
        assert_same(ha.Index(held).nearest(k=3), expected)
        assert_array_equal(ha.nearest(held, POINTS).distance, np.zeros((600, 1)))
        assert_array_equal(ha.paired(held, POINTS[::-1]), ha.paired(POINTS, POINTS[::-1]))
        assert ha.distance(held[0], held[1]) == ha.distance(POINTS[0], POINTS[1])


@pytest.mark.parametrize("hold", [on_gpu, tensor])
def test_an_array_on_the_gpu_is_neither_copied_nor_changed(hold):
    points = np.random.default_rng(0).normal(size=(400_000, 128)).astype(np.float32)  # 195 MB
    held, expected = hold(points), ha.nearest(points[:100], points, "cosine", k=5)
    with memory_limit(64), ha.options(device="cuda"):
        items = read(held, "items")
        assert_same(ha.nearest(held[:100], items, "cosine", k=5), expected)
    assert "values" not in vars(items)  # which would be a copy on the CPU
    assert items.stored.data.ptr == held.__cuda_array_interface__["data"][0]
    assert_array_equal(items.stored.get(), points)


def test_an_index(tmp_path):
    expected = ha.nearest(POINTS[:50], POINTS, "cosine", k=4)
    with ha.options(device="cuda"):
        index = ha.Index(on_gpu(POINTS[:500]), "cosine")
        index.add(on_gpu(POINTS[500:]))
        assert_same(index.nearest(on_gpu(POINTS[:50]), k=4), expected)
        index.save(tmp_path / "points.index")
        assert_same(ha.Index.load(tmp_path / "points.index").nearest(POINTS[:50], k=4), expected)
    for again in index, ha.Index.load(tmp_path / "points.index"), pickle.loads(pickle.dumps(index)):
        assert_same(again.nearest(POINTS[:50], k=4), expected)


def test_missing_items_keys_and_nothing():
    rows = [None if n % 9 == 0 else row for n, row in enumerate(POINTS.tolist())]
    check(ha.nearest, rows, k=2, within=[n % 3 // 2 for n in range(600)])
    check(ha.nearest, POINTS[:0], POINTS)
    check(ha.nearest, POINTS[:3], POINTS[:0])
    check(ha.nearest, POINTS[:3], [], "euclidean")
    check(ha.nearest, POINTS[:3], POINTS[:2], k=5)
    check(ha.pairs, POINTS[:1], max_distance=1)
    check(ha.dedupe, np.zeros((5, 3)), "cosine", min_similarity=0.5)
    with ha.options(device="cuda"):
        assert ha.cdist(POINTS[:0], POINTS).shape == (0, 600)
        assert ha.cdist([], POINTS, "euclidean").shape == (0, 600)


def test_threads_and_streams():
    import cupy

    expected = ha.nearest(POINTS, k=3)

    def search(_):
        with ha.options(device="cuda"), cupy.cuda.Stream(non_blocking=True):
            held = on_gpu(POINTS) + 0
            return ha.nearest(held, k=3), ha.cdist(held, held, "manhattan")

    with ThreadPoolExecutor(4) as pool:
        for found, matrix in pool.map(search, range(8)):
            assert_same(found, expected)
            assert_array_equal(matrix, ha.cdist(POINTS, POINTS, "manhattan"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ha.cdist([{1}], [{2}]), "cover sets"),
        (lambda: ha.nearest(sparse.csr_array(POINTS), metric="cosine"), "cover rows of a sparse array"),
        (lambda: ha.nearest(sparse.csr_array(POINTS), POINTS), "cover sparse arrays"),
        (lambda: ha.nearest(np.array([[2**60 + 1], [3]])), r"cover integers past 2\^53"),
        (lambda: ha.pdist(POINTS, "jaccard", w=np.ones(6)), "cover jaccard with weights"),
        (lambda: ha.nearest(on_gpu(POINTS), on_gpu(POINTS[:, :5])), "must be equal"),
        (lambda: ha.nearest(on_gpu(POINTS * (np.arange(600) != 77)[:, None] - 1), metric="jensenshannon"), r"\[77\]"),
    ],
)
def test_refusals(call, message):
    with ha.options(device="cuda"), pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    "command",
    [
        "dedupe a.npy --max-distance 25",
        "dedupe a.npy -m cosine --min-similarity 0.99 --report out.html",
        "pairs a.npy b.npy -m manhattan --max-distance 60",
        "match b.npy a.npy --top 3",
        "matrix b.npy -m manhattan",
    ],
)
def test_commands(howalike, command):
    np.save("a.npy", POINTS)
    np.save("b.npy", POINTS[:40] + 1)
    expected = howalike(*command.split())
    assert expected.rows and howalike(*command.split(), "--device", "cuda") == expected
