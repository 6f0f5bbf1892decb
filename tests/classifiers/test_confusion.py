import pickle
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import metrics

import howalike as ha


def cells_of(confusion):
    labels, table = confusion.labels.tolist(), confusion.to_sparse().tocoo()
    return {(labels[row], labels[column]): n for row, column, n in zip(*table.coords, table.data)}


def noisy(classes, size, seed=0):
    rng = np.random.default_rng(seed)
    truth, guesses = rng.integers(0, classes, (2, size))
    return truth, np.where(rng.random(size) < 0.3, guesses, truth)


@pytest.mark.kernels
@pytest.mark.parametrize("size", [1, 513, 140_001])
@pytest.mark.parametrize(
    ("kind", "low", "classes"),
    [(bool, 0, 2), ("i1", -128, 256), ("u1", 0, 2), ("i8", -1, 3), ("i8", 0, 700), ("i8", 2**60, 4), ("f4", 5, 9)],
)
def test_counts_are_those_of_a_counter(size, kind, low, classes):
    truth, predicted = ((side + low).astype(kind) for side in noisy(classes, size))
    confusion = ha.Confusion(truth, predicted)
    assert cells_of(confusion) == Counter(zip(truth.tolist(), predicted.tolist()))
    assert confusion.labels.dtype == kind


@pytest.mark.kernels
@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("ignore", [None, 1, -100, 2**32 + 1, [2**30, 0]])
def test_rare_labels_that_a_sample_misses(classes, ignore):
    truth, predicted = noisy(classes, 200_000)
    truth[[1, 2, 150_001, -1]], predicted[[3, 4, -2]] = [-100, 2**30, 2**32 + 1, 9], [2**32, -1, 7]
    weights, expected = np.arange(len(truth)) % 7 + 0.5, Counter()
    for a, b, weight in zip(truth.tolist(), predicted.tolist(), weights.tolist()):
        if a not in (ignore if isinstance(ignore, list) else [ignore]):
            expected[a, b] += weight
    assert cells_of(ha.Confusion(truth, predicted, ignore=ignore, sample_weight=weights)) == expected


@pytest.mark.kernels
@pytest.mark.parametrize(
    "names", [["b", "a long name " * 5, "猫", "🐈"], ["é", "e", "ee", "E"], [b"a", b"b", b"ab", b"\xff"]]
)
def test_text_in_many_blocks(names):
    truth, predicted = (np.array(names)[np.sort(side)] for side in noisy(4, 30_000))
    assert cells_of(ha.Confusion(truth, predicted)) == Counter(zip(truth.tolist(), predicted.tolist()))


def test_weights_round_the_same_on_any_number_of_threads():
    rows, weights = noisy(3, 300_000), np.random.default_rng(0).random(300_000)
    tables = []
    for workers in 1, 3:
        with ha.options(workers):
            tables.append(ha.Confusion(*rows, sample_weight=weights).counts)
    np.testing.assert_array_equal(*tables)


@pytest.mark.kernels
def test_uint8_masks_with_an_ignore_label():
    truth, predicted = (side.reshape(4, 200, 200).astype(np.uint8) for side in noisy(150, 160_000))
    truth[:, :9] = predicted[:, :5] = 255
    kept = truth != 255
    confusion = ha.Confusion(truth, np.asfortranarray(predicted), ignore=255)
    np.testing.assert_array_equal(confusion.counts, metrics.confusion_matrix(truth[kept], predicted[kept]))
    np.testing.assert_array_equal(confusion.counts, ha.Confusion(truth.astype(int), predicted, ignore=255).counts)
    mean_iou = metrics.jaccard_score(truth[kept], predicted[kept], average="macro")
    assert confusion.jaccard("macro") == pytest.approx(mean_iou)


def test_to_predict_the_ignore_label_is_a_miss_and_not_a_class():
    confusion = ha.Confusion(["a", "a", "b", "?"], ["a", "?", "b", "c"], ignore="?")
    assert (confusion.accuracy(), confusion.jaccard("macro")) == (2 / 3, 3 / 4)


@pytest.mark.parametrize("average", [None, "micro", "macro", "weighted", "binary"])
@pytest.mark.parametrize("labels", [None, [1, 0]])
def test_scores_agree_with_scikit_learn(average, labels):
    rows, weights = noisy(2 if average == "binary" else 4, 200), np.arange(200) % 5
    confusion = ha.Confusion(*rows, labels=labels, sample_weight=weights)
    for name in "jaccard", "precision", "recall", "f1":
        expected = getattr(metrics, f"{name}_score")(*rows, labels=labels, average=average, sample_weight=weights)
        np.testing.assert_allclose(getattr(confusion, name)(average), expected)
    assert confusion.matthews() == pytest.approx(metrics.matthews_corrcoef(*rows, sample_weight=weights))
    assert confusion.accuracy() == pytest.approx(metrics.accuracy_score(*rows, sample_weight=weights))
    expected = metrics.confusion_matrix(*rows, labels=labels, sample_weight=weights)
    np.testing.assert_array_equal(confusion.counts, expected)


@pytest.mark.parametrize("names", [np.arange(300) * 3, np.arange(300).astype(str)])
def test_batches_add_up_whatever_labels_each_saw(names):
    truth, predicted = (names[side] for side in noisy(300, 20_000))
    whole, streamed, parts = ha.Confusion(truth, predicted), ha.Confusion(), []
    for rows in np.split(np.argsort(-np.arange(20_000) % 7), [0, 3, 3, 15_000, 15_010, 15_020, 19_999]):
        streamed.update(truth[rows], predicted[rows])
        parts.append(pickle.loads(pickle.dumps(ha.Confusion().update(truth[rows], predicted[rows]))))
    before = [cells_of(part) for part in parts]
    for total in streamed, sum(parts), sum(reversed(parts), ha.Confusion()):
        np.testing.assert_array_equal(total.labels, whole.labels)
        np.testing.assert_array_equal(total.counts, whole.counts)
        total.update(truth[:5], predicted[:5])
    assert before == [cells_of(part) for part in parts]


@pytest.mark.parametrize("kind", [bool, np.int64])
def test_small_batches_that_wait_keep_their_values_and_their_tables_ignore(kind):
    truth, predicted = (side.astype(kind) for side in noisy(5, 3000))
    streamed, reused = ha.Confusion(ignore=0), np.empty((2, 5), kind)
    for rows in np.arange(3000).reshape(-1, 5):
        reused[:] = truth[rows], predicted[rows]
        streamed.update(*reused)
    expected = Counter(zip(truth[truth != 0].tolist(), predicted[truth != 0].tolist()))
    other = ha.Confusion(ignore=1)
    assert cells_of(streamed + other) == cells_of(other + streamed) == cells_of(streamed) == expected
    with pytest.raises(ValueError, match=r"length 2 .* length 3"):
        streamed.update(truth[:2], predicted[:3])


@pytest.mark.kernels
@pytest.mark.parametrize(("step", "low"), [(1, 0), (3, -400), (10**9, 7), (1.0, 2)])
@pytest.mark.parametrize(("classes", "size"), [(300, 200), (300, 140_001), (5000, 300_000)])
def test_many_classes_with_and_without_a_table(classes, size, step, low):
    truth, predicted = (side * step + low for side in noisy(classes, size))
    for weights in None, np.arange(size) % 3 / 2:
        table = ha.Confusion(truth, predicted, sample_weight=weights)
        labels, codes = np.unique([truth, predicted], return_inverse=True)
        expected = sparse.csr_array((np.ones(size) if weights is None else weights, codes), (len(labels),) * 2)
        assert table.labels.tolist() == labels.tolist() and not (table.to_sparse() != expected).nnz
        each = ha.jaccard_score(truth, predicted, average=None, sample_weight=weights, zero_division=0)
        np.testing.assert_array_equal(each, table.jaccard())
        assert ha.matthews_corrcoef(truth, predicted, sample_weight=weights) == table.matthews()


@pytest.mark.parametrize("empty", [[], np.array([], str), pd.Series([], dtype=str), pl.Series([], dtype=pl.String)])
def test_an_empty_batch_adds_nothing(empty):
    assert (ha.Confusion().update(empty, empty) + ha.Confusion(["a"], ["b"])).counts.tolist() == [[0, 1], [0, 0]]


def test_tables_with_listed_classes_add_up_by_name():
    total = ha.Confusion.from_counts([[1, 2], [3, 4]], ["b", "a"]) + ha.Confusion(["a", "c"], ["b", "c"])
    assert total.labels.tolist() == ["b", "a", "c"]
    assert total.counts.tolist() == [[1, 2, 0], [4, 4, 0], [0, 0, 1]]
    assert total.to_frame()["true"].to_list() == [3, 8, 1]


def test_counts_never_overflow():
    confusion = ha.Confusion.from_counts(np.array([[9, 1], [1, 9]]) * 10**17)
    for _ in range(8):
        confusion += confusion
    assert confusion.matthews() == pytest.approx(0.8)
    assert confusion.counts[0, 0] == pytest.approx(256 * 9e17)
    assert ha.Confusion.from_counts(np.array([[200, 100], [100, 200]], np.uint8)).accuracy() == 2 / 3


def test_a_hundred_thousand_classes():
    truth, predicted = noisy(100_000, 300_000)
    confusion = ha.Confusion(truth, predicted)
    assert sparse.issparse(confusion.counts) and confusion.counts.sum() == 300_000
    assert confusion.accuracy() == np.mean(truth == predicted)
    assert confusion.jaccard("macro") == pytest.approx(metrics.jaccard_score(truth, predicted, average="macro"))
    assert ha.Confusion.from_counts(confusion.counts).matthews() == confusion.matthews()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ha.Confusion().matthews(), "empty"),
        (lambda: ha.Confusion([255], [1], ignore=255).jaccard(), "empty"),
        (lambda: ha.Confusion([0, 1]), "y_pred must be"),
        (lambda: ha.Confusion(np.zeros((2, 3)), np.zeros((3, 2))), r"\(2, 3\) .* \(3, 2\)"),
        (lambda: ha.Confusion([[0, 1], [1, 0]], [[0, 1], [0.5, 0]]), r"y_pred\[1, 0\]"),
        (lambda: ha.Confusion([1], [1], ignore="255"), "mix types"),
        (lambda: ha.Confusion([1], [1]).update(["1"], ["1"]), "mix types"),
        (lambda: ha.Confusion([1], [1]) + ha.Confusion(["1"], ["1"]), "mix types"),
        (lambda: ha.Confusion(labels=[1, 1]), "only once"),
        (lambda: ha.Confusion([0, 1], [0, 1], sample_weight=[1, -1]), r"sample_weight\[1\]"),
        (lambda: ha.Confusion.from_counts([[1, 2, 3], [4, 5, 6]]), "square"),
        (lambda: ha.Confusion.from_counts([[1, -2], [4, 5]]), r"matrix\[0, 1\]"),
        (lambda: ha.Confusion(["a", "b"], ["a", "b"]).f1("binary"), "pos_label"),
        (lambda: ha.Confusion([0, 1], [0, 1]).interval(level=95), "level"),
        (lambda: ha.Confusion([0, 1], [0, 1]).interval("auc"), "'matthews'"),
    ],
)
def test_faults_are_explained(call, message):
    with pytest.raises(ValueError, match=message):
        call()
