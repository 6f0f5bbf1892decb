import pickle
import random
import unicodedata

import pytest
from rapidfuzz.distance import Levenshtein

from howalike.tasks.copying import passages

pytestmark = pytest.mark.kernels


@pytest.fixture
def words():
    """words(n): n words that no other call gives."""
    fresh = (f"w{n}" for n in range(10**7))
    return lambda count: [next(fresh) for _ in range(count)]


def found_in(documents, **options):
    texts = [" ".join(document) if isinstance(document, list) else document for document in documents]
    found = passages(texts, **options)
    return [(p.left, p.right, texts[p.left][slice(*p.left_span)], texts[p.right][slice(*p.right_span)]) for p in found]


@pytest.mark.parametrize("least", [1, 2, 3, 5, 12])
def test_the_shortest_passage(words, least):
    enough, short = words(least), words(least - 1)
    documents = [words(5) + enough + words(20) + short, short + words(9), enough]
    assert found_in(documents, min_words=least) == [(0, 2, " ".join(enough), " ".join(enough))]


@pytest.mark.parametrize("seed", range(20))
def test_light_edits_leave_one_passage(words, seed):
    rng, original = random.Random(seed), words(120)
    copy = list(original)
    for at in range(110, 5, -rng.randint(6, 12)):
        copy[at : at + rng.randint(0, 2)] = words(rng.randint(0, 2))
    documents = [words(30) + original + words(7), words(50), words(3) + copy + words(40)]
    assert found_in(documents) == [(0, 2, " ".join(original), " ".join(copy))]
    longest = max(len(original), len(copy))
    expected = (longest - Levenshtein.distance(original, copy)) / longest
    assert passages(map(" ".join, documents))[0].similarity == expected


@pytest.mark.parametrize(("letters", "least"), [(2, 12), (3, 8), (5, 6), (30, 3)])
def test_every_exact_run_is_inside_a_passage(letters, least):
    rng = random.Random(letters)
    documents = [rng.choices("abcdefghijklmnopqrstuvwxyz0123"[:letters], k=rng.randint(0, 250)) for _ in range(8)]
    found = passages(map(" ".join, documents), min_words=least)
    runs = [[tuple(document[n : n + least]) for n in range(len(document) - least + 1)] for document in documents]
    checked = 0
    for left, right in ((a, b) for b in range(8) for a in range(b)):
        for side, own, other in ("left_span", left, right), ("right_span", right, left):
            spans = [getattr(passage, side) for passage in found if passage[:2] == (left, right)]
            for at in (2 * n for n, run in enumerate(runs[own]) if run in runs[other]):
                assert any(start <= at < end for start, end in spans)
                checked += 1
    assert checked and min(found.words) >= least and min(found.similarity) >= 0.5


def test_offsets_are_into_the_original_text():
    plain = "the café on the corner sells twelve kinds of coffee and no tea"
    dressed = unicodedata.normalize(
        "NFD", "The CAFÉ,\r\n on the corner (sells) ｔｗｅｌｖｅ kinds of coffee — and no tea"
    )
    assert found_in([f"😀 ß İ {plain}. Yes", None, f"“{dressed}”"]) == [(0, 2, plain, dressed)]


def test_chinese():
    original = "编辑距离是指把一个字符串变成另一个字符串所需的最少操作次数，它常用于拼写检查和语音识别"
    copy = original.replace("变成", "转换为").replace("常用", "经常用")
    documents = [f"今天天气很好。{original}。我们去散步", "把一个字符串变成另一个字符串", f"众所周知，{copy}！"]
    assert found_in(documents) == [(0, 2, original, copy)]


def test_template_is_left_out(words):
    task, question, copy = words(40), words(7), words(30)
    documents = [task + copy + words(70), task[:20] + words(1) + task[21:] + copy, task + words(50)]
    assert [passage[:2] for passage in found_in(documents)] == [(0, 1), (0, 2), (1, 2)]
    assert found_in(documents, template=" ".join(task + question)) == [(0, 1, " ".join(copy), " ".join(copy))]
    found = passages(map(" ".join, documents), template=[" ".join(task), " ".join(task)])
    assert (found.length.tolist(), found.share.tolist()) == ([100, 30, 50], [0.3, 1, 0])
    assert found.template_spans == [[(0, len(" ".join(document[:40])))] for document in documents]
    assert pickle.loads(pickle.dumps(found)).share.tolist() == [0.3, 1, 0]


def test_moved_and_repeated_passages(words):
    a, b = words(20), words(25)
    found = passages(map(" ".join, [a + b + words(55), b + words(30) + a + words(30) + a]))
    assert found.words.tolist() == [20, 20, 25]
    assert found.share.tolist() == [45 / 100, 65 / 125]


def test_a_passage_in_many_documents(words):
    common = words(12)
    found = passages(" ".join(words(3) + common + words(3)) for _ in range(600))
    assert len(found) == 600 * 599 // 2 and set(found.words) == {12}


def test_repetitive_documents():
    assert passages(["ha " * 50_000, "ha " * 40_000]).share.tolist() == [1, 1]


@pytest.mark.parametrize("documents", [[], [None], ["", "..."], ["one document " * 20]])
def test_nothing_to_find(documents):
    found = passages(documents, template="")
    assert found == [] and found.share.tolist() == [0] * len(documents) and found.to_frame().shape == (0, 8)


@pytest.mark.parametrize(
    ("documents", "options", "message"),
    [
        ("one text", {}, "collection of items"),
        ([b"a"], {}, "Decode"),
        (["a"], {"min_words": 0}, "at least 1"),
        (["a"], {"min_words": 1.5}, "whole number"),
        (["a"], {"template": 3}, "template"),
    ],
)
def test_bad_input(documents, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        passages(documents, **options)
