import json

import numpy as np
import polars as pl
import pytest
from sklearn import metrics


@pytest.fixture
def score(howalike, file):
    def run(rows, *arguments):
        lines = (",".join(map(str, row)) for row in rows)
        return howalike("score", file("rows.csv", "t,p,q"[: 2 * len(rows[0]) - 1], *lines), "--truth", "t", *arguments)

    return run


def figures(run):
    assert run.code == 0, run.err
    return json.loads(run.out)


def test_the_figures_of_a_textbook_table(score):
    rows = [(1, 1)] * 25 + [(0, 1)] * 20 + [(1, 0)] * 29 + [(0, 0)] * 26
    found = figures(score(rows, "--predicted", "p", "--json"))
    assert (found["matthews"], found["accuracy"]) == (pytest.approx(0.028231544780468854), 0.51)
    for average, value in found["jaccard"].items():
        assert value == pytest.approx(metrics.jaccard_score(*zip(*rows), average=average))
    assert found["confusion"] == [[26, 20], [29, 25]] and found["baseline"]["accuracy"] == 0.54
    assert found["intervals"]["matthews"][0] < 0 < found["intervals"]["matthews"][1]


def test_it_says_when_accuracy_is_no_better_than_the_baseline(score):
    lazy = score([("N", "N")] * 990 + [("Y", "N")] * 10, "--predicted", "p")
    assert "99.00%, is no better than the baseline" in lazy.out and "Took 'Y' as the positive class" in lazy.err
    assert "baseline" not in score([("N", "N")] * 990 + [("Y", "Y")] * 10, "--predicted", "p").out


def test_yes_and_no_in_any_spelling(score):
    rows = [("是", "y"), ("是", "YES"), ("是", "1.0"), ("是", " No"), ("否", "n"), ("否", "FALSE")]
    found = figures(score(rows, "--predicted", "p", "--json"))
    assert (found["labels"], found["positive"], found["jaccard"]["binary"]) == (["否", "是"], "是", 3 / 4)
    found = figures(score(rows, "--predicted", "p", "--json", "--positive", "NO"))
    assert (found["positive"], found["jaccard"]["binary"]) == ("否", 2 / 3)


@pytest.mark.parametrize("labels", [["-1", "0", "1"], ["N", "P", "T"], ["2", "10", "100"], ["EU", "NA", "SA"], ["a"]])
def test_codes_stay_apart(score, labels):
    found = figures(score([(label, label.lower()) for label in labels], "--predicted", "p", "--json"))
    assert (found["labels"], found["positive"], found["accuracy"]) == (labels, None, 1)


def test_slips_of_typing_are_merged_and_reported(score):
    run = score([("dog", "ｄｏｇ"), ("dog", "Dog."), ("猫", "猫。"), ("2", "2.0")], "--predicted", "p", "--json")
    assert (figures(run)["labels"], figures(run)["accuracy"]) == (["2", "dog", "猫"], 1)
    assert "Read '猫', '猫。' as one class" in run.err


def test_the_rarer_class_is_positive_unless_one_is_named(score):
    rows = [("spam", "Spam"), ("ham", "spam"), ("ham", "ham")]
    assert figures(score(rows, "--predicted", "p", "--json"))["positive"] == "spam"
    found = figures(score([*rows, ("eggs", "ham")], "--predicted", "p", "--json", "--positive", "HAM"))
    assert (found["labels"], found["confusion"]) == (["not ham", "ham"], [[1, 1], [1, 1]])


def test_models_are_compared(score, tmp_path):
    rows = [(n % 3, n % 3 if n % 2 else 0, n % 3 if n % 20 else 1) for n in range(300)]
    assert "q is better than p" in score(rows, "--predicted", "p", "--predicted", "q", "-o", "out.csv").out
    found = figures(score(rows, "--predicted", "p", "--predicted", "q", "--json", "--by", "jaccard"))
    truth, p, q = zip(*rows)
    expected = metrics.jaccard_score(truth, q, average="macro") - metrics.jaccard_score(truth, p, average="macro")
    assert found["best"] == "q" and found["comparisons"][0]["difference"] == pytest.approx(expected)
    written = pl.read_csv(tmp_path / "out.csv").filter(model="q")
    np.testing.assert_allclose(written["f1"], metrics.f1_score(truth, q, average=None), rtol=1e-5)


def test_a_threshold_is_judged_on_other_rows(score):
    rng = np.random.default_rng(0)
    truth = rng.random(200) < 0.3
    scores = rng.normal(truth * 0.7).round(2)
    rows = list(zip(np.where(truth, "yes", "no"), scores))
    found = figures(score(rows, "--scores", "p", "--json"))
    assert found["score_where_picked"] == pytest.approx(metrics.matthews_corrcoef(truth, scores >= found["threshold"]))
    assert found["matthews"] < found["score_where_picked"]
    assert "tends to be lower" in score(rows, "--scores", "p", "--positive", "no").out


def test_many_classes_and_control_codes(score):
    run = score([(f"c{n}\x1b", f"c{n - n % 2}\x1b") for n in range(50)], "--predicted", "p")
    assert "commonest mistakes" in run.out and "10 rarer" in run.out and "\x1b" not in run.out


@pytest.mark.parametrize(
    ("rows", "arguments", "message"),
    [
        ([(0, 1), (1, 1)], [], "--predicted"),
        ([(0, 1), (1, "")], ["--predicted", "p"], "row 2 of column 'p' in rows.csv is blank"),
        ([(0, 1), ("NA", 1)], ["--predicted", "p"], "row 2 of column 't' in rows.csv is 'NA'"),
        ([(0, 0), (1, 0.8)], ["--predicted", "p"], "use --scores"),
        ([(0.1, 0), (0.8, 1)], ["--predicted", "p"], "--truth needs classes"),
        ([("cat", 0), ("dog", 1)], ["--predicted", "p"], "no label in common"),
        ([(0, 0), (1, 1)], ["--predicted", "x"], "no column 'x'"),
        ([(0, 0), (1, 1)], ["--predicted", "p", "--positive", "2"], "--positive '2'"),
        ([(0, 0), (1, 1)], ["--predicted", "p", "--by", "auc"], "--by must be"),
        ([(0, 0), (1, 1), (2, 2)], ["--scores", "p"], "--positive"),
        ([(0, 0), (0, 1), (1, 2)], ["--scores", "p"], "two rows or more"),
        ([(0, 0), (0, 1), (1, 2), (1, "")], ["--scores", "p"], "row 4 of column 'p'"),
    ],
)
def test_faults_exit_2(score, rows, arguments, message):
    run = score(rows, *arguments)
    assert run.code == 2 and message in run.err


def test_several_columns_of_scores_are_compared(score):
    random = np.random.default_rng(0)
    truth = random.integers(0, 2, 300)
    good, poor = (np.round(truth * gain + random.normal(size=300), 1) for gain in (3, 0.5))
    rows, options = list(zip(truth, good, poor)), ("--scores", "p", "--scores", "q")
    found = figures(score(rows, *options, "--by", "F2", "--json"))
    assert (found["best"], found["by"]) == ("p", "f2") and found["comparisons"][0]["interval"][0] > 0
    for name, values in ("p", good), ("q", poor):
        assert found["models"][name]["roc_auc"] == pytest.approx(metrics.roc_auc_score(truth, values))
        assert found["models"][name]["average_precision"] == pytest.approx(
            metrics.average_precision_score(truth, values)
        )
    printed = score(rows, *options, "--by", "balanced_accuracy", "--report", "r.html").out
    assert f"q has ROC-AUC {metrics.roc_auc_score(truth, poor):.3f}" in printed and "p is better than q" in printed
