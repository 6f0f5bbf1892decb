import math
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from rapidfuzz.distance import Jaro, Levenshtein
from scipy import sparse

import howalike as ha
from howalike import explain
from howalike.metrics.bags import SetMetric
from howalike.metrics.base import METRICS
from howalike.metrics.sequences import SequenceMetric
from howalike.report.blocks import Table, Working
from howalike.report.differences import differences
from howalike.report.formulas import ratio_working
from howalike.wording import number

POPULATION = np.random.default_rng(0).normal(size=(30, 3)) @ [[1, 2, 0], [0, 30, 1], [1, 0, 0.1]]
BUILT_IN = sorted({cls.names[0] for cls in METRICS.values() if cls.__module__.startswith("howalike.")})


def column(explanation, name):
    table = next(block for block in explanation.page.blocks if isinstance(block, Table) and name in block.header)
    return [row[table.header.index(name)] for row in table.rows]


def working(explanation):
    return "\n".join(line for block in explanation.page.blocks if isinstance(block, Working) for line in block.lines)


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_metric_shows_the_figure_that_distance_gives(name):
    cls, metric = METRICS[name], name
    a, b = ("kitten", "sitting") if issubclass(cls, SequenceMetric) else ((1, 2, 4.5), (3, 0, 1))
    if issubclass(cls, SetMetric):
        a, b = (0, 1, 1, 0, 0, 1), (1, 0, 1, 1, 0, 1)
    if name in ("haversine", "great_circle"):
        a, b = a[:2], b[:2]
    if name in ("mahalanobis", "seuclidean", "gower"):
        metric = cls().fit(POPULATION)
    explanation = explain(a, b, metric)
    assert explanation.distance == ha.distance(a, b, metric)
    assert explanation.similarity == ha.similarity(a, b, metric)
    for figure in "distance", "similarity":
        assert re.search(rf"^{figure} = (.* )?{number(getattr(explanation, figure))}$", working(explanation), re.M)


@pytest.mark.kernels
@pytest.mark.parametrize(
    ("p", "terms", "line"),
    [(1, [3, 4], "3 + 4 = 7"), (2, [9, 16], "√25 = 5"), (3, [27, 64], "91^(1/3)"), (math.inf, [3, 4], "term = 4")],
)
def test_the_terms_of_a_minkowski_sum(p, terms, line):
    explanation = explain((0, 0), (3, 4), "minkowski", p=p)
    assert column(explanation, "term") == pytest.approx(terms)
    assert line in str(explanation)


def test_weights_names_and_sparse_columns():
    a, b = pd.Series({"身高": 1.0, "age": 5.0}), pd.Series({"身高": 3.0, "age": 2.0})
    explanation = explain(a, b, "euclidean", w=[10, 1])
    assert (column(explanation, "column"), column(explanation, "term")) == (["身高", "age"], [40, 9])
    x, y = (sparse.csr_array(([value], ([0], [at])), (1, 10**8)) for value, at in ((3.0, 5), (4.0, 10**7)))
    assert column(explain(x, y), "column") == ["6", "10000001"]
    x, y = np.array([[0, 2, 0, 0, 5.0]]), np.array([[1, 0, 0, 0, 3.0]])
    assert working(explain(sparse.csr_array(x), sparse.csr_array(y), "correlation")) == working(
        explain(x[0], y[0], "correlation")
    )


def test_extreme_numbers():
    assert column(explain(np.array([2**60]), np.array([2**60 + 1])), "term") == [1]
    assert "distance = 4," in str(explain((0, 0), (3, 4), "minkowski", p=1000))
    assert "similarity = 0.96" in str(explain((3e200, 4e200), (4e200, 3e200), "cosine"))


def test_words_counts_and_angle_of_a_cosine():
    explanation = explain("他不仅是一个歌手，还是一个舞者", "他既是一个歌手，也是一个舞者", "cosine")
    assert column(explanation, "token") == ["他", "不仅", "是", "一个", "歌手", "还是", "舞者", "既", "也"]
    assert column(explanation, "a") == [1, 1, 1, 2, 1, 1, 1, 0, 0]
    assert "9 / √(10 × 13)" in str(explanation)
    assert f"{math.degrees(math.acos(9 / math.sqrt(130))):.2f}°" in str(explanation)


def test_idf_weights_add_up_to_the_cosine():
    explanation = explain("acme ltd ltd", "acme zzz", "cosine", idf=True, population=["acme ltd", "other ltd", "ltd"])
    x, y = np.array(column(explanation, "a × idf")), np.array(column(explanation, "b × idf"))
    assert x @ y / np.sqrt((x @ x) * (y @ y)) == pytest.approx(explanation.similarity, rel=1e-12)


@pytest.mark.parametrize("form", [tuple, lambda row: np.array(row, bool), lambda row: ha.Bits(np.packbits(row), 5)])
def test_the_two_by_two_table(form):
    explanation = explain(form((0, 1, 1, 0, 0)), form((1, 0, 1, 1, 0)), "jaccard")
    assert (column(explanation, "in b"), column(explanation, "not in b")) == ([1, 2], [1, 1])
    assert re.search(r"asymmetric.*3 / 4 = 0.75\n *symmetric.*3 / 5 = 0.6", str(explanation))


def test_shared_and_unshared_members():
    assert list(map(str, column(explain({1, 2, 3}, {2, 3, 5}), "members"))) == ["2, 3", "1", "5"]
    assert "0 / 0, which is taken as 1" in str(explain(set(), set()))


def test_edit_steps_and_their_costs():
    explanation = explain("good", "golden")
    assert list(map(str, column(explanation, "result"))) == [step.result for step in ha.edits("good", "golden")]
    priced = explain("cat", "scut", "levenshtein", substitute={("a", "u"): 0.25}, insert=2)
    assert column(priced, "cost") == [2, 0.25]


def test_the_edit_table_holds_the_distances_of_all_starts():
    a, b = "kitten", "sitting"
    cells = re.findall(r">(\d+)</text>", explain(a, b).pictures[0].svg)
    assert cells == [str(Levenshtein.distance(a[:i], b[:j])) for i in range(len(a) + 1) for j in range(len(b) + 1)]


def test_jaros_working_agrees_with_rapidfuzz():
    rng = np.random.default_rng(0)
    for _ in range(200):
        a, b = ("".join(rng.choice(list("abcd"), rng.integers(1, 12))) for _ in "ab")
        found = re.search(r"^jaro = .* = (\S+)$", working(explain(a, b, "jaro_winkler")), re.M)
        assert float(found[1] if found else 0) == pytest.approx(Jaro.similarity(a, b), abs=1e-5), (a, b)


def test_mahalanobis_shares_are_those_of_outliers_however_the_metric_is_given():
    point, mean = POPULATION[0] + [5, 0, 0], POPULATION.mean(axis=0)
    expected = ha.outliers([point], POPULATION, robust=False).contribution[0]
    for keywords in {"population": POPULATION}, {"VI": np.linalg.inv(np.cov(POPULATION.T))}:
        explanation = explain(point, mean, "mahalanobis", **keywords)
        assert column(explanation, "term") == pytest.approx(expected)
        assert sum(expected) == pytest.approx(explanation.distance**2)


def test_users_metrics_need_no_code_of_their_own():
    class Ochiai(SetMetric):
        """Shared members over the geometric mean of the sizes."""

        @staticmethod
        def ratio(both, only_a, only_b, neither):
            return both, math.sqrt((both + only_a) * (both + only_b))

    class Excess(ha.VectorMetric):
        @staticmethod
        def step(total, x, y):
            return total + max(x - y, 0.0)

        @staticmethod
        def finish(total):
            return total / 2

    text = str(explain({1, 2, 3, 4}, {4}, Ochiai()))
    assert "geometric mean" in text
    assert "both / √((both + only a) × (both + only b)) = 1 / √((1 + 3) × (1 + 0)) = 1 / 2 = 0.5" in text
    explanation = explain((5, 1, 4), (2, 3, 1), Excess())
    assert column(explanation, "total so far") == [3, 3, 6]
    assert "finish(6) = 3" in str(explanation)
    assert "distance 2," in str(explain("ab", "abcd", lambda a, b: abs(len(a) - len(b))))


def test_a_written_formula_means_what_the_function_does():
    def ratio(x, y, z):
        return x - (y - z) * 2 - (x + y) / (z * y) - (y + z), (x - y) ** 2 / (y / z) + min(x, z)

    written = ratio_working(ratio, {"x": -3.0, "y": 5.0, "z": 2.0}).translate({8722: "-", 215: "*", 94: "**"})
    for form in written.split(" = "):
        assert eval(form, {"x": -3, "y": 5, "z": 2}) == pytest.approx(np.divide(*ratio(-3, 5, 2)), rel=1e-5)


ODD = [
    ("", "", None),
    ("", "a b", "cosine"),
    ("", "", "jaro_winkler"),
    ("a\ud800\x1b[2J", "$a^{$\n", None),
    (b"ab\xff", b"abc", "osa"),
    (["the", 1, None], ("a", 1), "indel"),
    (np.array([1, 2, 3]), np.array([1, 3]), "levenshtein"),
    ("x" * 3000 + "abc" * 100, "x" * 3000, None),
    (set(), {1}, None),
    ({(1, 2), "a", 1}, {None, 1}, "dice"),
    (set(range(5000)), set(range(2500, 9000)), "cosine"),
    ({"a": 1, "b": 0, "c": 2.5}, {"a": 3}, "weighted_jaccard"),
    ([1, 2, 3, 4, 5], [4, 5, 6, 7, 8], "jaccard"),
    (np.array([1, math.nan]), np.array([1, 0.0]), "jaccard"),
    ((0, 0), (1, 2), "cosine"),
    ((1, 2), (-2, -4), "cosine"),
    ((1, 2), (1, 2), None),
    ((1,), (3,), None),
    ((1, math.nan), (1, 2), None),
    ((1, math.inf), (1, 2), None),
    (np.arange(5000.0), np.ones(5000, np.float32), None),
    ((1, 7), (2, 8), ha.Mahalanobis.fit([(0, 7), (1, 7), (5, 7)])),
    ((1, 2), (2, 4), ha.Mahalanobis.fit([(0, 0), (1, 2), (5, 10)])),
]


@pytest.mark.parametrize("case", range(len(ODD)))
def test_whatever_has_a_distance_can_be_explained_briefly(case):
    explanation = explain(*ODD[case])
    np.testing.assert_equal(explanation.distance, ha.distance(*ODD[case]))
    assert len(str(explanation).encode()) < 10_000
    assert "\x1b" not in str(explanation)
    assert len(explanation._repr_html_().encode()) < 200_000


@pytest.mark.parametrize("case", [((1, 2, 3), (1,), None), ("a", {1}, "euclidean"), ((1, 2), (3, 4), "mahalanobis")])
def test_bad_input_gets_the_error_that_distance_gives(case):
    with pytest.raises((ValueError, TypeError)) as expected:
        ha.distance(*case)
    with pytest.raises(expected.type, match=re.escape(str(expected.value))):
        explain(*case)


def test_saving(tmp_path):
    explanation = explain({"<b>梨</b>", "x"}, {"x"})
    explanation.save(str(tmp_path / "x.html"))
    page = (tmp_path / "x.html").read_text("utf-8")
    assert "<svg" in page and "&lt;b&gt;梨" in page and "<b>" not in page and "http:" not in page
    for name in "x.csv", "nowhere/x.html":
        with pytest.raises(ValueError, match=name):
            explanation.save(tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["x.html"]


def test_text_needs_no_matplotlib():
    code = "import sys, howalike as ha; print(ha.explain('ab', 'b')); assert 'matplotlib' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_differences_keep_the_text_and_mark_what_changed():
    def marked(pieces):
        return [piece for piece in pieces if piece[1]]

    left, right = differences("北京第一分公司 ACME Recieve", "北京第二分公司 Acme Recieved")
    assert (marked(left), marked(right)) == (
        [("一", "a"), ("ACME", "slight")],
        [("二", "b"), ("Acme", "slight"), ("d", "b")],
    )
    moved = [marked(side) for side in differences("LG flat panel 42LG30", "LG 42LG30 flat panel")]
    assert all(("42LG30", "slight") in side for side in moved)
    rng = np.random.default_rng(0)
    for _ in range(500):
        texts = ["".join(rng.choice(list("ab  A.中"), rng.integers(12))) for _ in "ab"]
        assert ["".join(text for text, _ in side) for side in differences(*texts)] == texts
    left, _ = differences("same " * 2000 + "old " + "same " * 900, "same " * 2000 + "new " + "same " * 900)
    assert ("old", "a") in left and sum(len(text) for text, _ in left) < 500
