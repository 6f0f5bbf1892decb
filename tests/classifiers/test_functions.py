"""jaccard_score and matthews_corrcoef, against scikit-learn and exact arithmetic."""

import enum
import math
import warnings
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics
from sklearn.exceptions import UndefinedMetricWarning

import howalike as ha

quick = settings(derandomize=True, deadline=None, max_examples=60, database=None)
ALPHABETS = [[0, 1], [False, True], [-1, 1], [1.0, 2.0, 5.0], list(range(7)), [-(10**12), 3, 2**62], list("是否aA")]


@st.composite
def cases(draw):
    alphabet, size = draw(st.sampled_from(ALPHABETS)), draw(st.integers(1, 30))
    truth, predicted = (draw(st.lists(st.sampled_from(alphabet), min_size=size, max_size=size)) for _ in range(2))
    weights = draw(st.none() | st.lists(st.sampled_from([0, 0.25, 1, 3]), min_size=size, max_size=size).filter(any))
    labels = draw(st.none() | st.lists(st.sampled_from(alphabet), min_size=1, unique=True))
    return truth, predicted, weights, labels


@quick
@given(cases(), st.sampled_from([0, 1]))
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_agrees_with_scikit_learn(case, zero_division):
    truth, predicted, weights, labels = case
    expected = metrics.matthews_corrcoef(truth, predicted, sample_weight=weights)
    assert ha.matthews_corrcoef(truth, predicted, sample_weight=weights) == pytest.approx(expected, abs=1e-12)
    options = [{"average": average, "labels": labels} for average in (None, "micro", "macro", "weighted")]
    options += [{"pos_label": truth[0]}] * (len({*truth, *predicted}) <= 2)
    for option in options:
        option |= {"sample_weight": weights, "zero_division": zero_division}
        ours, theirs = (library.jaccard_score(truth, predicted, **option) for library in (ha, metrics))
        assert type(ours) is (float if np.isscalar(theirs) else type(theirs))  # scikit-learn 1.6 gives np.float64
        np.testing.assert_allclose(ours, theirs, atol=1e-12)


@pytest.mark.parametrize("hold", [np.array, np.ndarray.tolist, pd.DataFrame, sparse.csr_array, sparse.coo_matrix])
@pytest.mark.parametrize("average", [None, "micro", "macro", "weighted", "samples"])
def test_multilabel_agrees_with_scikit_learn(hold, average):
    rng = np.random.default_rng(0)
    truth, predicted = (rng.random((2, 40, 5)) < [0.1, 0.5, 0, 0.3, 0.3]).astype(int)
    for option in {"zero_division": 1}, {"zero_division": 0, "labels": [3, 2, 0], "sample_weight": rng.random(40)}:
        expected = metrics.jaccard_score(truth, predicted, average=average, **option)
        for other in hold(predicted), predicted:
            np.testing.assert_allclose(ha.jaccard_score(hold(truth), other, average=average, **option), expected)


@pytest.mark.kernels
@pytest.mark.parametrize("average", [None, "samples"])
def test_multilabel_in_many_blocks_and_with_stored_zeros(average):
    truth, predicted = np.random.default_rng(0).random((2, 9000, 67)) < 0.2
    zeros = sparse.csr_array(truth | predicted)
    zeros.data[:] = truth[zeros.nonzero()]
    expected = metrics.jaccard_score(truth, predicted, average=average)
    for held in truth, zeros:
        np.testing.assert_allclose(ha.jaccard_score(held, predicted, average=average), expected)
    assert zeros.nnz == np.count_nonzero(truth | predicted)


TEXT = {
    "list": list,
    "NumPy": np.array,
    "objects": lambda x: np.array(x, object),
    "StringDType": lambda x: np.array(x, np.dtypes.StringDType()),
    "column": lambda x: np.array(x)[:, None],
    "pandas": pd.Series,
    "pandas frame": pd.DataFrame,
    "pandas categories": lambda x: pd.Series(pd.Categorical(x, ["", "z", *set(x)])),
    "pandas Categorical": pd.Categorical,
    "Polars": pl.Series,
    "Polars categories": lambda x: pl.Series(x, dtype=pl.Categorical),
    "Polars enum": lambda x: pl.Series(x, dtype=pl.Enum(["z", *set(x)])),
    "Arrow": pa.array,
    "Arrow chunks": lambda x: pa.chunked_array([x[:7], x[7:]]),
    "Arrow dictionary": lambda x: pa.array(x).dictionary_encode(),
}
NUMBERS = {
    "tuple": tuple,
    "big-endian": lambda x: np.array(x, ">i4"),
    "strided": lambda x: np.repeat(x, 2)[::2],
    "uint64": lambda x: np.array(x, np.uint64),
    "float16": lambda x: np.array(x, np.float16),
    "objects": lambda x: np.array(x, object),
    "pandas nullable": lambda x: pd.Series(x, dtype="Int64"),
    "pandas categories": pd.Categorical,
    "Polars": pl.Series,
    "Arrow": pa.array,
}


@pytest.mark.parametrize(
    ("hold", "alphabet"),
    [pytest.param(hold, ["猫", "dog", "a label of some length"], id=name) for name, hold in TEXT.items()]
    + [pytest.param(hold, [7, 0, 2], id=f"{name} of numbers") for name, hold in NUMBERS.items()],
)
def test_every_holder_of_labels(hold, alphabet):
    truth, predicted = np.random.default_rng(0).choice(alphabet, (2, 1500), p=[0.6, 0.3, 0.1]).tolist()
    expected = metrics.jaccard_score(truth, predicted, average=None)
    for other in hold(predicted), predicted:
        np.testing.assert_allclose(ha.jaccard_score(hold(truth), other, average=None), expected)


def test_labels_that_are_equal_or_only_look_it():
    assert ha.jaccard_score([True, False, True], [1.0, 0.0, 0.0]) == 1 / 2
    assert ha.matthews_corrcoef(["\u00e9", "x"], ["e\u0301", "x"]) == 1
    assert ha.jaccard_score([2**70, 2**70 + 1], [2**70, 2**70], average=None).tolist() == [0.5, 0]
    assert ha.jaccard_score(np.array([2**63, 2**63 + 1], "u8"), [2**63] * 2, average=None).tolist() == [0.5, 0]
    assert ha.jaccard_score(np.array([255, 0, 1], np.uint8).view(bool), np.array([True, False, True])) == 1
    colour = enum.Enum("colour", "red green")
    assert ha.matthews_corrcoef([colour.red, colour.green], [colour.green, colour.red]) == -1


def rows_of(tp, fp, fn, tn):
    return np.repeat([1, 0, 1, 0], [tp, fp, fn, tn]), np.repeat([1, 1, 0, 0], [tp, fp, fn, tn])


def test_textbook_values():
    assert ha.matthews_corrcoef(*rows_of(25, 20, 29, 26)) == pytest.approx(0.028231544780468854, rel=1e-15)
    assert ha.jaccard_score(*rows_of(30, 22, 30, 18)) == 15 / 41
    truth = np.arange(100) % 5
    assert ha.jaccard_score(truth, np.where(np.arange(100) < 18, truth, (truth + 1) % 5), average="micro") == 9 / 91
    lazy = rows_of(0, 0, 10, 990)
    assert (ha.Confusion(*lazy).accuracy(), ha.jaccard_score(*lazy), ha.matthews_corrcoef(*lazy)) == (0.99, 0, 0)
    assert ha.matthews_corrcoef(*rows_of(900_000, 100_000, 100_000, 900_000)) == 4 / 5
    assert ha.matthews_corrcoef([1] * 5, [1] * 5) == 0


def test_an_absent_class_counts_only_as_in_scikit_learn():
    rows = [0, 0, 1, 1], [0, 1, 1, 1]
    assert ha.Confusion(*rows, labels=[0, 1, 2]).jaccard("macro") == pytest.approx(7 / 12)
    with pytest.warns(UndefinedMetricWarning, match="zero_division"):
        assert ha.jaccard_score(*rows, labels=[0, 1, 2], average="macro") == pytest.approx(7 / 18)


def test_warnings():
    with pytest.warns(UndefinedMetricWarning) as caught:
        assert ha.jaccard_score([0, 0], [0, 0]) == 0
    assert caught[0].filename == __file__
    with pytest.warns(UserWarning, match="pos_label"):
        ha.jaccard_score([0, 1], [0, 1], average="macro", pos_label=0)
    with warnings.catch_warnings(action="error"):
        assert ha.jaccard_score([0, 0], [0, 0], zero_division=1) == 1
        assert ha.jaccard_score([0, 1], [0, 1], labels=[1, 2], average="micro") == 1


@pytest.mark.parametrize("weights", [[1e20, 1, 2, 3], [1, 2, 3, 1e18], [1e-200] * 3 + [2e-200], [3e200] + [1e200] * 3])
def test_matthews_neither_overflows_nor_cancels(weights):
    tp, fp, fn, tn = map(Fraction, weights)
    exact = math.sqrt((tp * tn - fp * fn) ** 2 / ((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))
    assert ha.matthews_corrcoef(*rows_of(1, 1, 1, 1), sample_weight=weights) == pytest.approx(exact, rel=1e-13)


def test_a_constant_side_scores_exactly_zero_whatever_the_weights():
    rng = np.random.default_rng(0)
    varied, weights = rng.integers(0, 9, 500), rng.random(500)
    for constant in np.full(500, 0), np.full(500, 4):
        assert ha.matthews_corrcoef(varied, constant, sample_weight=weights) == 0
        assert ha.matthews_corrcoef(constant, varied, sample_weight=weights) == 0


def test_in_a_grid_search():
    from sklearn.datasets import make_classification
    from sklearn.model_selection import GridSearchCV
    from sklearn.tree import DecisionTreeClassifier

    points, classes = make_classification(120, weights=[0.8], flip_y=0.1, random_state=0)
    scoring = {}
    for side, library in ("ours", ha), ("theirs", metrics):
        scoring[f"{side}_jaccard"] = metrics.make_scorer(library.jaccard_score, pos_label="b")
        scoring[f"{side}_matthews"] = metrics.make_scorer(library.matthews_corrcoef)
    search = GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_depth": [1, 3]}, scoring=scoring, refit=False)
    found = search.set_params(error_score="raise").fit(points, np.array(["a", "b"])[classes]).cv_results_
    for name in "jaccard", "matthews":
        np.testing.assert_allclose(found[f"mean_test_ours_{name}"], found[f"mean_test_theirs_{name}"])


LONG = np.arange(300_000) % 2.0


@pytest.mark.parametrize("function", [ha.jaccard_score, ha.matthews_corrcoef, ha.Confusion])
@pytest.mark.parametrize(
    ("truth", "predicted", "message"),
    [
        ([0, 1, 1], [0, 1], "length 3 .* length 2"),
        ([], [], "y_true is empty"),
        ([0, 1], [0, math.nan], r"y_pred\[1\] is missing"),
        (LONG, np.where(np.arange(300_000) == 250_001, np.nan, LONG), r"y_pred\[250001\] is missing"),
        ([0, None], [0, 1], r"y_true\[1\] is missing"),
        (pd.Series(["a", None]), ["a", "b"], r"y_true\[1\] is missing"),
        (pd.Series([1, None], dtype="Int64"), [0, 1], r"y_true\[1\] is missing"),
        (pl.Series(["a", None]), ["a", "b"], r"y_true\[1\] is missing"),
        (pl.Series([True, None]), [0, 1], r"y_true\[1\] is missing"),
        (pa.array([1, None]), [0, 1], r"y_true\[1\] is missing"),
        (np.ma.array([0, 1], mask=[0, 1]), [0, 1], r"y_true\[1\] is missing"),
        (["a", "b"], ["a", " "], r"y_pred\[1\] is blank"),
        (np.arange(2000.0) * 10**9, [*range(1999), 0.5], r"y_pred\[1999\] is 0.5"),
        ([*range(1999), "1"], range(2000), r"y_true\[1999\] is text"),
        ([0, 1], [0, 0.7], r"y_pred\[1\] is 0.7.*best_threshold"),
        ([0, 1], [0, math.inf], r"y_pred\[1\] is inf"),
        ([0, 1, "1"], [0, 1, 1], r"y_true\[0\] is a number .* y_true\[2\] is text"),
        (["1", 1], ["1", "1"], r"y_true\[0\] is text .* y_true\[1\] is a number"),
        ([0, 1], ["0", "1"], r"y_true\[0\] is a number .* y_pred\[0\] is text"),
        ({1, 2, 3}, {2, 3, 5}, "similarity"),
        ([{1}, {2}], [{1}, {3}], r"y_true\[0\].*not one label"),
        ([[1], [2, 3]], [[1], [3]], r"y_true\[0\].*not one label"),
        ("abc", "abd", "y_true must be a list"),
        ([0, 1], [[0.2, 0.8], [0.9, 0.1]], "argmax"),
    ],
)
def test_bad_labels_are_named(function, truth, predicted, message):
    with pytest.raises(ValueError, match=message):
        function(truth, predicted)


@pytest.mark.parametrize(
    ("truth", "options", "message"),
    [
        ([1, 2, 3, 4, 5], {}, "macro.*weighted.*micro.*similarity"),
        ([[0, 1], [1, 1]], {}, "multilabel.*samples"),
        ([[0, 1], [-1, 1]], {"average": "macro"}, r"y_true\[1, 0\] is -1"),
        (sparse.csr_array([[0, 1], [0, 2]]), {"average": "macro"}, r"y_true\[1, 1\] is 2"),
        ([[0, 1], [1, 1]], {"average": "macro", "labels": [2]}, r"labels\[0\] is 2"),
        ([0, 1], {"average": "samples"}, "multilabel"),
        ([0, 1], {"average": "mean"}, "average must be"),
        ([0, 1], {"average": "macro", "labels": ["0"]}, "mix types"),
        (["a", "b"], {}, r"pos_label=1 .*\['a', 'b'\]"),
        ([0, 1], {"zero_division": 2}, "zero_division"),
        ([0, 1], {"sample_weight": [1]}, "sample_weight has length 1"),
        ([0, 1], {"sample_weight": [1, math.nan]}, r"sample_weight\[1\]"),
        ([0, 1], {"sample_weight": [1, "x"]}, r"sample_weight\[1\]"),
        ([0, 1], {"sample_weight": [0, 0]}, "zero"),
    ],
)
def test_bad_options_are_explained(truth, options, message):
    with pytest.raises(ValueError, match=message):
        ha.jaccard_score(truth, truth, **options)
