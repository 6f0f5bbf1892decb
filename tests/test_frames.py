"""Frames and columns mean the same whichever library holds them."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from families import assert_same, mixed_rows
from numpy.testing import assert_allclose, assert_array_equal

import howalike as ha

RANDOM = np.random.default_rng(0)


def frames(columns):
    """The same columns in each library, and as pandas reads them from Parquet."""
    pl.DataFrame(columns).write_parquet(file := io.BytesIO())
    ways = {}, {"dtype_backend": "numpy_nullable"}, {"dtype_backend": "pyarrow"}
    return [
        pl.DataFrame(columns),
        pa.table(columns),
        *(pd.read_parquet(io.BytesIO(file.getvalue()), **way) for way in ways),
    ]


LISTS = {
    "ids": [[1, 2, 3], [4, 5, 6], [1, 2, 9]],
    "ids and a blank": [[1, 2, 3], None, [0, 2, 9], [4, 5, 6]],
    "ragged": [RANDOM.choice(20, n % 5 + 1, replace=False).tolist() for n in range(30)],
    "flags": RANDOM.integers(0, 2, (30, 6)).tolist(),
    "booleans": (RANDOM.random((30, 6)) < 0.5).tolist(),
    "counts": RANDOM.integers(0, 4, (30, 6)).tolist(),
    "floats": [*RANDOM.random((30, 6)).tolist(), None],
    "a blank inside": [[1.5, None, 3.0], [4.0, 5.0, 6.0], [1.5, 2.0, 9.0]],
    "words": RANDOM.choice(list("abc"), (30, 4)).tolist(),
}


@pytest.mark.parametrize("metric", [None, "jaccard", "cosine", "hamming", "levenshtein"])
@pytest.mark.parametrize("kind", LISTS)
def test_a_column_of_lists_means_what_plain_lists_mean(kind, metric):
    def outcome(items):
        try:
            found = ha.nearest(items, metric=metric, k=2)
        except (ValueError, TypeError) as error:
            return type(error)
        return found.index.tolist(), found.distance.tolist()

    expected = outcome(LISTS[kind])
    for frame in frames({"c": LISTS[kind]}):
        assert outcome(frame) == outcome(frame["c"]) == expected


def test_lists_of_ids_are_members():
    for frame in frames({"c": [[1, 2, 3], [4, 5, 6]]}):
        assert ha.pdist(frame["c"], "jaccard", similarity=True).tolist() == [0]
    assert ha.pdist([[1, 2, 3], [2, 1], [7]], "cosine", similarity=True) == pytest.approx([2 / 6**0.5, 0, 0])
    assert ha.pdist(np.array([[1, 2, 3], [4, 5, 6]]), "jaccard", similarity=True).tolist() == [1]
    with pytest.raises(ValueError, match="list of members or a row"):
        ha.pdist([np.array([1, 2, 3]), np.array([4, 5, 6])], "jaccard")
    with pytest.raises(ValueError, match="read as rows of flags"):
        ha.Index([[0, 1], [1, 0]], "jaccard").nearest([[5, 7]])
    for vectors in [[0.5, 1.5], [0.5, 1.5, 2.0]], [[1, 0, 1], [1, 0]]:
        with pytest.raises(ValueError, match="length"):
            ha.pdist(vectors, "cosine")


def test_a_column_of_embeddings_keeps_its_type(tmp_path):
    rows = RANDOM.random((20, 8), np.float32)
    for column in pl.Series(rows), pl.Series(list(rows)), pd.Series(list(rows)), pa.array(list(rows)):
        assert_array_equal(ha.pdist(column), ha.pdist(rows), strict=True)
        ha.Index(column).save(tmp_path / "rows.howalike")
        assert_same(ha.Index.load(tmp_path / "rows.howalike").nearest(rows, k=2), ha.nearest(rows, rows, k=2))


NUMBERS = {"x": RANDOM.random(30) * (RANDOM.random(30) < 0.7), "y": RANDOM.integers(0, 4, 30), "z": RANDOM.random(30)}
ARRAY = np.column_stack(list(NUMBERS.values()))


def first_gap(a, b):
    return abs(a[0] - b[0])


@pytest.mark.parametrize(
    "metric", ["euclidean", "jaccard", "mahalanobis", "gower", "osa", ha.Cosine(idf=True), first_gap]
)
def test_columns_are_paired_by_name(metric):
    turned = frames({name: NUMBERS[name] for name in "zxy"})
    for frame, other in zip(frames(NUMBERS), turned[1:] + turned[:1]):
        assert_same(ha.nearest(other, frame, metric, k=2), ha.nearest(ARRAY, ARRAY, metric, k=2))
        assert_allclose(ha.cdist(other, frame, metric), ha.cdist(ARRAY, ARRAY, metric), atol=1e-12)
        index = ha.Index(frame, metric)
        index.add(other)
        assert_same(index.nearest(other, k=3), ha.nearest(ARRAY, np.vstack([ARRAY, ARRAY]), metric, k=3))


@pytest.mark.parametrize("cls", [ha.Euclidean, ha.Mahalanobis, ha.SEuclidean, ha.Gower])
def test_a_fitted_metric_and_a_saved_index_keep_the_names(cls, tmp_path):
    frame = pd.DataFrame(NUMBERS)
    turned, metric, plain = frame[["z", "x", "y"]], cls().fit(frame), cls().fit(ARRAY)
    assert not ha.paired(turned, frame, metric).any()
    assert_allclose(ha.pdist(turned, metric), ha.pdist(ARRAY, plain))
    assert ha.distance(turned.iloc[0], frame.iloc[1], metric) == pytest.approx(ha.distance(*ARRAY[:2], plain))
    ha.Index(turned, metric).save(tmp_path / "rows.howalike")
    found = ha.Index.load(tmp_path / "rows.howalike").nearest(frame, k=2)
    assert_allclose(found.distance, ha.nearest(ARRAY, ARRAY, plain, k=2).distance)


def test_names_that_differ():
    frame = pd.DataFrame(NUMBERS)
    assert not ha.paired(frame.set_axis(list("abc"), axis=1), frame).any()
    assert not ha.paired(frame[["z", "x", "y"]].rename(columns=str.upper), frame).any()
    with pytest.raises(ValueError, match="paired by name, but xs has 'x', 'y' and ys has 'y', 'z'"):
        ha.paired(frame[["x", "y"]], frame[["y", "z"]])


@pytest.mark.parametrize("others", [[0.5, 0.5, 0.5], [7, 7, None], [True, True, True]])
def test_integers_past_the_floats_stay_different(others):
    columns = {"id": [2**53, 2**53 + 1, 2**53], "other": others}
    for frame in frames({name: cells[::-1] for name, cells in columns.items()}):
        assert ha.pdist(frame)[-1] == 1 and ha.pdist(frame, "hamming")[-1] == 0.5
        assert (1, 2) not in ha.pairs(["a"] * 3, max_distance=0, within=frame).to_frame()["left", "right"].rows()
    for column in pd.Series([2**53, 2**53 + 1, None], dtype="Int64"), pl.Series([2**53, 2**53 + 1, None]):
        assert ha.nearest(column.to_frame()).distance.ravel().tolist() == [1, 1, np.inf]
        assert not len(ha.pairs(["a"] * 3, max_distance=0, within=column))


def test_numbers_that_are_categories():
    frame = pd.DataFrame({"code": pd.Categorical([1, 2, 9]), "id": [2**53, 2**53 + 1, 2**53]})
    for form in frame, pa.Table.from_pandas(frame):
        assert ha.pdist(form, "gower").tolist() == [1, 0.5, 1]


def test_a_mixed_frame_gives_one_answer():
    rows = mixed_rows(40, 0)
    for frame in frames(dict(zip("abcd", map(list, zip(*rows))))):
        assert_array_equal(ha.pdist(frame, "gower"), ha.pdist(rows, "gower"))
        for metric in None, "jaccard", "cosine":
            with pytest.raises(TypeError, match=r"column 'b' holds text.*gower"):
                ha.pdist(frame, metric)
