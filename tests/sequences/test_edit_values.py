"""Distances and steps, against a plain dynamic programme and RapidFuzz."""

import itertools
import pickle
import random
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from rapidfuzz import distance as rapid
from rapidfuzz import process
from sequence_samples import mutated

import howalike as ha
from howalike.kernels.strings import alignment, matrix
from howalike.metrics.sequences import EditMetric

SCORERS = {"levenshtein": rapid.Levenshtein, "osa": rapid.OSA, "indel": rapid.Indel, "jaro_winkler": rapid.JaroWinkler}
COUNTED = ["levenshtein", "osa", "indel"]
LENGTHS = [0, 1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 200]
CHINESE = "".join(map(chr, range(0x4E00, 0x5000))) + "😀\0"
COSTS = [
    {"substitute": 0.5},
    {"substitute": 2},
    {"insert": 0.5, "delete": 0.5, "substitute": 0.5},
    {"insert": 0.1, "delete": 0.3, "substitute": 0.7},
    {"insert": 3, "delete": 2, "substitute": 9},
    {"insert": 0},
    {"insert": {"a": 0.25, "z": 2}, "delete": {"b": 0}, "substitute": {("a", "b"): 0.1, ("z", "c"): 3}},
]


@pytest.fixture(params=["lanes", "rapidfuzz"])
def engine(request, monkeypatch):
    prepare = EditMetric.prepare
    monkeypatch.setattr(
        EditMetric, "prepare", lambda own, items, job: prepare(own, items, job._replace(strategy=request.param))
    )


def price(costs, kind, key):
    cost = costs.get(kind, 1)
    return Fraction(str(cost.get(key, 1) if isinstance(cost, dict) else cost))


def by_table(a, b, metric="levenshtein", **costs):
    table = {}
    for i, j in itertools.product(range(len(a) + 1), range(len(b) + 1)):
        ways = [] if i or j else [0]
        if i:
            ways.append(table[i - 1, j] + (price(costs, "delete", a[i - 1]) if costs else 1))
        if j:
            ways.append(table[i, j - 1] + (price(costs, "insert", b[j - 1]) if costs else 1))
        if i and j and a[i - 1] == b[j - 1]:
            ways.append(table[i - 1, j - 1])
        elif i and j and metric != "indel":
            ways.append(table[i - 1, j - 1] + (price(costs, "substitute", (a[i - 1], b[j - 1])) if costs else 1))
        if i > 1 and j > 1 and metric == "osa" and (a[i - 1], a[i - 2]) == (b[j - 2], b[j - 1]):
            ways.append(table[i - 2, j - 2] + 1)
        table[i, j] = min(ways)
    return table[len(a), len(b)]


def samples(letters, lengths=LENGTHS, seed=0):
    """Texts of each length, and for each another that is a few edits away."""
    rng = random.Random(seed)
    texts = ["".join(rng.choices(letters, k=length)) for length in lengths]
    return texts, [mutated(text, rng.randint(1, 2 + len(text) // 4), rng, letters + "z") for text in texts]


def test_textbook_cases():
    assert ha.distance("good", "golden") == 3
    assert type(ha.distance("good", "golden")) is type(ha.distance(["a"], ["b"])) is int
    assert ha.similarity("good", "golden") == 0.5
    assert ha.distance("cat", "cut", "levenshtein", substitute=0.5) == 0.5
    assert [ha.distance("ca", "abc", metric) for metric in COUNTED] == [3, 3, 3]
    assert [ha.distance("form", "from", metric) for metric in COUNTED] == [2, 1, 2]
    assert ha.similarity("MARTHA", "MARHTA", "jaro_winkler") == pytest.approx(173 / 180)


def test_thresholds_and_missing_items():
    assert len(ha.pairs(["abcde", "awxyz"], min_similarity=0.2).left) == 1
    assert len(ha.pairs(["aaa", "bbb"], metric=ha.Levenshtein(substitute=0.1), max_distance=0.3).left) == 1
    kept = ha.dedupe(["aaaa", "aaab", "aabb", "abbb", "bbbb"], max_distance=1).keep
    assert kept.tolist() == [True, False, True, False, True]
    assert ha.nearest([None, "", "N"], [None, "None", ""], "levenshtein").index.tolist() == [[-1], [-1], [1]]


@pytest.mark.parametrize("metric", SCORERS)
def test_letters_are_equal_as_python_holds_them(metric):
    assert ha.distance(["a"], [97], metric) == (2 if metric == "indel" else 1)
    assert ha.distance([-1], [-2], metric) > 0  # their hashes are equal
    assert ha.distance([1, (2, 3), "é"], (1.0, (2, 3), "e\u0301"), metric) == 0
    assert ha.distance("é", "e\u0301", metric) == ha.paired(["é"], ["e\u0301"], metric)[0] == 0
    assert ha.cdist(["\ud800a", "e\u0301"], ["\ud800a", "é"], metric).diagonal().tolist() == [0, 0]
    assert ha.distance("", "", metric) == ha.distance([], [], metric) == 0
    assert ha.similarity("", "", metric) == ha.similarity([], [], metric) == 1


@pytest.mark.parametrize("metric", SCORERS)
def test_every_form_gives_the_same_values(metric):
    a, b = samples("abc", LENGTHS[:12])
    expected = ha.cdist(a, b, metric)
    for convert in str.encode, list, lambda text: tuple(map(ord, text)), lambda text: np.array(list(text.encode())):
        assert_array_equal(ha.cdist(list(map(convert, a)), list(map(convert, b)), metric), expected)
        assert ha.distance(convert(a[5]), convert(b[6]), metric) == expected[5, 6]


@pytest.mark.parametrize("ignore", ["case", ("case", "space", "accents", "punctuation", "width")])
def test_ignore_cleans_one_pair_as_it_does_a_batch(ignore):
    texts = ["  Straße ", "STRASSE", "É,  ａ", "e a", "\u0301x", "a\0b", ""]
    for metric in ha.Levenshtein(ignore), ha.JaroWinkler(ignore):
        for some in texts, texts[:5]:
            assert_array_equal(ha.cdist(some, some, metric), [[ha.distance(a, b, metric) for b in some] for a in some])
    assert ha.distance(["The", "Cat"], ["the", "cat"], "osa", ignore=ignore) == 0


@pytest.mark.kernels
@pytest.mark.parametrize("metric", SCORERS)
@pytest.mark.parametrize("letters", ["ab", "abcdefghij", CHINESE], ids=len)
def test_matrices_and_pairs_agree_with_rapidfuzz(metric, letters, engine):
    near, far = samples(letters, [*LENGTHS * 3, 520, 700])
    a, b = near[::2] + far, far[::3] + near
    left, right = zip(*itertools.product(a, b))
    expected = process.cdist(a, b, scorer=SCORERS[metric].distance, dtype=np.float64)
    assert_array_equal(ha.cdist(a, b, metric), expected)
    assert_array_equal(ha.paired(left, right, metric), expected.ravel())
    similarities = ha.cdist(a, b, metric, similarity=True)
    assert_array_equal(similarities.ravel(), ha.paired(left, right, metric, similarity=True))
    assert_array_equal(similarities.ravel(), [ha.similarity(*pair, metric) for pair in zip(left, right)])
    assert_array_equal(ha.cdist(a[:5], b, metric, similarity=True), similarities[:5])
    assert_array_equal(ha.pdist(a, metric), ha.cdist(a, a, metric)[np.triu_indices(len(a), 1)])


@pytest.mark.kernels
@pytest.mark.parametrize("engine", ["kernels"], indirect=True)
def test_sequences_too_long_for_a_lane(monkeypatch, engine):
    monkeypatch.setattr(matrix, "longest_in_a_lane", lambda letters: 128)
    a, b = samples("abc")
    assert_array_equal(ha.cdist(a, b), process.cdist(a, b, scorer=rapid.Levenshtein.distance))


@pytest.mark.kernels
@pytest.mark.parametrize("metric", COUNTED)
def test_counts_agree_with_the_plain_table(metric, engine):
    a, b = samples("abc", LENGTHS[:-1])
    assert ha.cdist(a, b, metric).diagonal().tolist() == [by_table(*pair, metric) for pair in zip(a, b)]


@pytest.mark.kernels
@pytest.mark.parametrize("costs", COSTS)
def test_costs_agree_with_exact_fractions(costs, engine):
    a, b = samples("abc", [*LENGTHS[:9], 50, 80])
    a, b, metric = a + b + a[::-1] + ["a" * 40 + "bc" * 20], b + a + b + ["bc" * 20 + "a" * 40], ha.Levenshtein(**costs)
    expected = [float(by_table(*pair, **costs)) for pair in zip(a, b)]
    assert ha.paired(a, b, metric).tolist() == expected
    assert ha.paired([*map(list, a)], [*map(list, b)], metric).tolist() == expected
    for similarity, one in (False, ha.distance), (True, ha.similarity):
        values = ha.paired(a, b, metric, similarity=similarity)
        assert values.tolist() == [one(*pair, metric) for pair in zip(a, b)]
        assert_array_equal(ha.cdist(a, b, metric, similarity=similarity).diagonal(), values)
    assert 0 <= values.min() <= values.max() <= 1


@pytest.mark.kernels
def test_a_band_of_costs_widens_as_needed():
    near, far = samples("abc", [255, 256, 600, 900])
    a, b = near * 3, far + far[::-1] + [text[200:] + text[:200] for text in near]
    expected = process.cpdist(a, b, scorer=rapid.Levenshtein.distance, scorer_kwargs={"weights": (2, 3, 4)})
    assert_array_equal(ha.paired([*map(list, a)], [*map(list, b)], insert=2, delete=3, substitute=4), expected)


@pytest.mark.kernels
@pytest.mark.parametrize("metric", [ha.Levenshtein(), ha.Levenshtein("case", substitute=2), ha.OSA("space")], ids=repr)
@pytest.mark.parametrize("letters", ["ab", CHINESE, "eE \u0301é", "a\0", "\ud800😀б"], ids=lambda own: ascii(own[:2]))
def test_many_pairs_are_as_each_alone(metric, letters, monkeypatch):
    monkeypatch.setattr("howalike.metrics.sequences._MANY_PAIRS", 1)
    monkeypatch.setattr("howalike.backends.strings.paired._CELLS", 2**16)
    plain, (near, far) = samples("ab", LENGTHS), samples(letters, [*LENGTHS * 2, 600])
    a, b = plain[0] + near + far, plain[1] + far + near[::-1]
    for similarity, one in (False, ha.distance), (True, ha.similarity):
        assert ha.paired(a, b, metric, similarity=similarity).tolist() == [one(*pair, metric) for pair in zip(a, b)]


def test_forms_of_cost_tables():
    for table in {("a", "u"): 0.5}, {"au": 0.5}, {"a": {"u": 0.5}}:
        assert ha.cdist(["cat", "cut"], ["cut", "cat"], substitute=table).diagonal().tolist() == [0.5, 1]
    assert ha.distance(["um", "yes"], ["yes"], delete={"um": 0.1}) == 0.1
    assert ha.distance(b"ab", b"a", delete={b"b": 0.5}) == ha.distance(b"ab", b"a", delete={98: 0.5}) == 0.5
    assert ha.distance("a", "O", ignore="case", substitute={("A", "o"): 0.5}) == 0.5
    assert ha.distance("ab", "", delete=np.pi) == 2 * np.pi


def test_a_used_metric_can_be_pickled():
    metric = ha.Levenshtein("case", substitute=0.5)
    assert ha.distance("A", "b", metric) == ha.distance("A", "b", pickle.loads(pickle.dumps(metric))) == 0.5


def replay(a, steps):
    for step in steps:
        assert a[step.position :].startswith(step.old)
        assert (len(step.old), len(step.new)) == {"insert": (0, 1), "delete": (1, 0), "swap": (2, 2)}.get(
            step.kind, (1, 1)
        )
        assert step.kind != "swap" or step.new == step.old[::-1]
        a = a[: step.position] + step.new + a[step.position + len(step.old) :]
        assert step.result == a
    return a


@pytest.mark.parametrize(("a", "b"), [("good", "golden"), ("cat", "scarf")])
def test_textbook_steps(a, b):
    results = [a, *(step.result for step in ha.edits(a, b))]
    assert [by_table(*pair) for pair in itertools.pairwise(results)] == [1, 1, 1]
    assert results[-1] == b


@pytest.mark.kernels
@pytest.mark.parametrize(("metric", "costs"), [*((name, {}) for name in COUNTED), *(("levenshtein", c) for c in COSTS)])
@pytest.mark.parametrize("small", [1, 2**18])
def test_steps_replay_at_the_least_cost(metric, costs, small, monkeypatch):
    if small == 1:
        monkeypatch.setattr(alignment, "_SMALL", small)
        monkeypatch.setattr(EditMetric, "moves", lambda self, a, b: None)
    near, far = samples("abc", LENGTHS * 2)
    for a, b in zip(near + near, far + far[::-1]):
        steps = ha.edits(a, b, metric, **costs)
        assert replay(a, steps) == b
        keys = [(step.old, step.new) if step.kind == "substitute" else step.old or step.new for step in steps]
        total = sum(price(costs, step.kind, key) for step, key in zip(steps, keys))
        assert float(total) == ha.distance(a, b, metric, **costs)
        assert {step.kind for step in steps} <= {
            "insert",
            "delete",
            *{"indel": [], "osa": ["substitute", "swap"]}.get(metric, ["substitute"]),
        }


def test_steps_keep_the_type():
    assert ha.edits(["a", 1], [97, 1])[0].result == [97, 1]
    assert ha.edits(b"ab", b"ba", "osa")[0].result == b"ba"
    assert ha.edits("same", "same") == []


@pytest.mark.parametrize("metric", [*COUNTED, ha.Levenshtein(substitute=0.5)])
def test_long_texts_need_no_table(metric):
    rng = random.Random(0)
    a = "".join(rng.choices("acgt", k=100_000))
    b = mutated(a, 200, rng, "acgt")
    ha.edits(a[:999], b[:999], metric)
    tracemalloc.start()
    steps, peak = ha.edits(a, b, metric), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    assert replay(a, steps) == b
    cost = sum(1 if metric in COUNTED or step.kind != "substitute" else 0.5 for step in steps)
    assert cost == ha.paired([a], [b], metric)[0]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ha.Levenshtein(insert=-1), ValueError, "insert must be a cost from 0 up"),
        (lambda: ha.Levenshtein(delete=float("nan")), ValueError, "delete must be"),
        (lambda: ha.Levenshtein(substitute={("a", "b"): -1}), ValueError, r"substitute\[\('a', 'b'\)\]"),
        (lambda: ha.Levenshtein(substitute={"a": 1}), ValueError, "pairs"),
        (lambda: ha.Levenshtein(insert="1"), TypeError, "insert must be a number"),
        (lambda: ha.distance("a", "b", insert={"ab": 1}), ValueError, "single characters"),
        (lambda: ha.distance("a", b"a"), TypeError, "Convert"),
        (lambda: ha.distance(b"a", b"a", ignore="case"), TypeError, "Decode"),
        (lambda: ha.distance({1}, {2}, "osa"), TypeError, "sets"),
        (lambda: ha.cdist([["a"]], [["a"], [[]]], "osa"), TypeError, r"XB\[1\] holds \[\]"),
        (lambda: ha.distance(None, "a", "levenshtein"), ValueError, "missing"),
        (lambda: ha.edits("a", "b", "jaro_winkler"), ValueError, "does not count edits"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()
