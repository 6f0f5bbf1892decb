"""Intervals, comparisons and thresholds."""

import math

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import howalike as ha
from howalike.tasks.classifiers import resampling
from howalike.tasks.classifiers.thresholds import held_out_predictions


@pytest.fixture
def fewer_draws(monkeypatch):
    """A simulation makes thousands of intervals. The ends' extra noise averages out."""
    monkeypatch.setattr(resampling, "_MOST_DRAWS", 1000)


def coverage(expected, scores, trials):
    """How often each interval holds the score of the table of expected counts."""
    rng, expected = np.random.default_rng(0), np.array(expected, float)
    true, held = [ha.Confusion.from_counts(expected).score(*score) for score in scores], []
    for seed, cells in enumerate(rng.multinomial(round(expected.sum()), expected.ravel() / expected.sum(), trials)):
        sample = ha.Confusion.from_counts(cells.reshape(expected.shape))
        intervals = sample.intervals([(*score, None) for score in scores], seed=seed)
        held.append([low <= value <= high for value, (low, high) in zip(true, intervals)])
    return np.mean(held, axis=0)


@pytest.mark.parametrize(
    ("positives", "recall", "false_alarms"), [(10, 0.5, 5), (10, 0.8, 2), (10, 0.7, 20), (30, 0.9, 3), (500, 0.8, 50)]
)
def test_coverage_from_ten_positives_up(fewer_draws, positives, recall, false_alarms):
    table = [[1000 - positives - false_alarms, false_alarms], [positives * (1 - recall), positives * recall]]
    for share in coverage(table, [("matthews", None), ("jaccard", "binary")], 1200):
        assert 0.93 <= share <= 0.98


def test_coverage_with_many_small_classes(fewer_draws):
    sizes = np.array([200] + [10] * 11)
    table = sizes[:, None] * (0.8 * np.eye(12) + 0.2 * sizes / sizes.sum())
    for share in coverage(table, [("matthews", None), ("jaccard", "macro"), ("f1", "macro")], 600):
        assert 0.93 <= share <= 0.98


def test_an_interval_of_recall_is_jeffreys():
    low, high = ha.Confusion.from_counts([[900, 40], [3, 7]]).interval("recall", 0.9)
    np.testing.assert_allclose([low[1], high[1]], stats.beta(7.5, 3.5).ppf([0.05, 0.95]), atol=0.01)


def test_intervals_are_seeded_and_hold_the_estimate():
    confusion = ha.Confusion.from_counts([[990, 0], [0, 10]])
    with ha.options(1):
        low, high = confusion.interval()
    assert (low, high) == confusion.interval("matthews", 0.95, 0) != confusion.interval(seed=1)
    assert 0.7 < low < 0.9 and high == 1
    low, high = ha.Confusion([1] * 20, [1] * 20).interval("accuracy")
    assert 0.7 < low < 0.9 and high == 1
    low, high = ha.Confusion.from_counts(np.array([[9, 1], [1, 9]]) * 10**12).interval()
    assert 0.8 - 1e-6 < low < 0.8 < high < 0.8 + 1e-6


def test_the_scale_of_weights_does_not_change_an_interval():
    rows = np.random.default_rng(0).integers(0, 2, (2, 200))
    plain = ha.Confusion(*rows).interval()
    for weight in 1 / 200, 1000:
        assert ha.Confusion(*rows, sample_weight=np.full(200, weight)).interval() == pytest.approx(plain, abs=0.01)
    low, high = ha.Confusion(*rows, sample_weight=np.where(np.arange(200) < 20, 100, 1)).interval()
    assert high - low > 2 * (plain.high - plain.low)


def models(classes, size, *error_rates, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.choice(classes, size)
    return truth, *(np.where(rng.random(size) < rate, rng.choice(classes, size), truth) for rate in error_rates)


@pytest.mark.parametrize("classes", [[0, 1], ["no", "yes"], [3, 70, 500], list("abcd"), range(60)])
def test_a_better_model_is_told_from_a_worse(classes):
    truth, a, b = models(classes, 1000, 0.1, 0.4)
    found = ha.compare_models(truth, a, b)
    assert found.difference == pytest.approx(metrics.matthews_corrcoef(truth, a) - metrics.matthews_corrcoef(truth, b))
    assert 0 < found.interval[0] < found.difference < found.interval[1] and found.p_value < 0.01
    how = {"pos_label": classes[1]} if len(classes) == 2 else {"average": "macro"}
    expected = metrics.jaccard_score(truth, b, **how) - metrics.jaccard_score(truth, a, **how)
    assert ha.compare_models(truth, b, a, "jaccard").difference == pytest.approx(expected)
    same = ha.compare_models(truth, a, a)
    assert (same.difference, same.p_value) == (0, 1)


def test_pairing_sees_a_small_steady_gain():
    truth, a = models([0, 1], 2000, 0.5)
    b, right = a.copy(), np.flatnonzero(a == truth)
    b[right[:12]] ^= 1
    b[np.flatnonzero(a != truth)[:3]] ^= 1
    mcnemar_mid_p = 2 * stats.binom.cdf(3, 15, 0.5) - stats.binom.pmf(3, 15, 0.5)
    assert ha.compare_models(truth, a, b, "accuracy").p_value == pytest.approx(mcnemar_mid_p, abs=0.006)
    assert ha.Confusion(truth, a).interval("accuracy").low < np.mean(b == truth)


def test_equal_models_are_seldom_told_apart(fewer_draws):
    p_values = [ha.compare_models(*models([0] * 9 + [1], 300, 0.3, 0.3, seed=n), seed=n).p_value for n in range(400)]
    assert 0.02 <= np.mean(np.array(p_values) < 0.05) <= 0.07


@pytest.mark.kernels
@pytest.mark.parametrize("by", ["matthews", "jaccard", "f1", "accuracy", "precision", "recall"])
def test_the_best_threshold_is_the_best_of_all(by):
    judge = metrics.matthews_corrcoef if by == "matthews" else getattr(metrics, f"{by}_score")
    for seed, kind in enumerate([float, np.float32, int]):
        rng = np.random.default_rng(seed)
        truth = rng.random(60) < 0.4
        scores = ((rng.integers(0, 8, 60) + 3 * truth) * 1.1).astype(kind)
        found, cuts = ha.best_threshold(truth, scores, by), np.unique(scores)[::-1]
        curve = [judge(truth, scores >= cut) for cut in cuts]
        np.testing.assert_array_equal(found.thresholds, cuts)
        np.testing.assert_allclose(found.curve, curve, atol=1e-12)
        assert (found.threshold, found.score) == (cuts[np.argmax(curve)], pytest.approx(max(curve)))
        assert found.confusion.counts.tolist() == metrics.confusion_matrix(truth, scores >= found.threshold).tolist()


def test_thresholds_at_the_edges():
    tied = ha.best_threshold([1, 1, 0, 0], [0.5] * 4)
    assert (tied.threshold, tied.score) == (0.5, 0)
    assert ha.best_threshold([0, 0, 0, 1], [4, 3, 2, 1], "accuracy").threshold == math.inf
    assert ha.best_threshold(["否", "是"], [-math.inf, 0.0]).threshold == 0
    assert ha.best_threshold(["a", "b", "a"], [0.9, 0.1, 0.8], pos_label="a").threshold == 0.8
    assert ha.best_threshold([0, 1], [2**60, 2**60 + 1]).threshold == 2**60 + 1


def test_held_out_rows_do_not_flatter_noise():
    picked, held_out = [], []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        truth, scores = rng.random(100) < 0.3, rng.random(100)
        picked.append(ha.best_threshold(truth, scores).score)
        held_out.append(ha.matthews_corrcoef(truth, held_out_predictions(truth, scores, "matthews")))
    assert np.mean(picked) > 0.1 and abs(np.mean(held_out)) < 0.06


@pytest.mark.parametrize(
    ("truth", "scores", "message"),
    [
        ([0, 1], [0.1, math.nan], r"scores\[1\] is NaN"),
        ([0, 1], [0.1, None], r"scores\[1\] is None"),
        ([0, 1], [0.1], "length 2 .* length 1"),
        ([0, 1], [[0.9, 0.1], [0.2, 0.8]], r"scores\[:, 1\]"),
        ([1, 1], [0.1, 0.2], "two classes"),
        ([0, 1, 2], [1, 2, 3], "two classes"),
        (["cat", "dog"], [1, 2], "pos_label"),
    ],
)
def test_bad_input_to_a_threshold(truth, scores, message):
    with pytest.raises(ValueError, match=message):
        ha.best_threshold(truth, scores)


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize("classes", [2, 5])
def test_balanced_accuracy_and_f_beta(classes):
    random = np.random.default_rng(0)
    truth, weights = random.integers(0, classes, 400), random.random(400)
    first, second = (np.where(random.random(400) < hit, truth, random.integers(0, 6, 400)) for hit in (0.7, 0.2))
    table = ha.Confusion(truth, first, sample_weight=weights)
    expected = metrics.balanced_accuracy_score(truth, first, sample_weight=weights)
    low, high = table.interval("balanced_accuracy")
    assert table.balanced_accuracy() == pytest.approx(expected) and expected - 0.1 < low < high < expected + 0.1
    for beta, average in (0.5, None), (2, "macro"), (3, "micro"), (1, "weighted"):
        expected = metrics.fbeta_score(truth, first, beta=beta, average=average, sample_weight=weights, zero_division=0)
        assert table.fbeta(beta, average) == pytest.approx(expected) == table.score(f"f{beta}", average)
    compared = ha.compare_models(truth, first, second, "balanced_accuracy")
    assert compared.b == pytest.approx(metrics.balanced_accuracy_score(truth, second)) and compared.interval.low > 0


@pytest.mark.parametrize(
    ("by", "scorer", "floors"),
    [
        ("balanced_accuracy", metrics.balanced_accuracy_score, {}),
        ("f2", lambda *sides: metrics.fbeta_score(*sides, beta=2), {}),
        ("recall", metrics.recall_score, {"min_precision": 0.8}),
        ("precision", metrics.precision_score, {"min_recall": 0.9}),
        ("accuracy", metrics.accuracy_score, {"min_precision": 0.3, "min_recall": 0.95}),
    ],
)
def test_the_best_threshold_among_those_allowed(by, scorer, floors):
    random = np.random.default_rng(0)
    truth = random.random(200) < 0.3
    scores = np.round(2 * (2 * truth + random.normal(size=200))) / 2
    allowed = [
        cut
        for cut in np.unique(scores)[::-1]
        if truth[scores >= cut].mean() >= floors.get("min_precision", 0)
        and (scores >= cut)[truth].mean() >= floors.get("min_recall", 0)
    ]
    best, found = (
        max(allowed, key=lambda cut: scorer(truth, scores >= cut)),
        ha.best_threshold(truth, scores, by, **floors),
    )
    assert (found.threshold, found.score) == (best, pytest.approx(scorer(truth, scores >= best)))


def test_floors_that_cannot_be_met():
    with pytest.raises(ValueError, match=r"no threshold gives a precision of 0.9 .* the most is 0.6667"):
        ha.best_threshold([0, 1, 0, 1], [1, 2, 3, 4], min_precision=0.9, min_recall=1)
    with pytest.raises(ValueError, match="from 0 to 1"):
        ha.best_threshold([0, 1], [1, 2], min_recall=90)


def test_masks_have_no_interval():
    masks, predicted = np.random.default_rng(0).integers(0, 2, (2, 4, 8, 8))
    streamed = ha.Confusion().update(masks[0], predicted[0]) + ha.Confusion([0, 1], [0, 1])
    for call in ha.Confusion(masks, predicted).interval, streamed.interval:
        with pytest.raises(ValueError, match="independent rows"):
            call()
    with pytest.raises(ValueError, match="independent rows"):
        ha.compare_models(masks, predicted, masks)
    low, high = ha.Confusion(masks.reshape(-1, 1), predicted.reshape(-1, 1)).interval()
    assert low < 0.1 < high + 0.2
