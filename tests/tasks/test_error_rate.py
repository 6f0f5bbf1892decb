import math
import random
import re
from collections import Counter

import polars as pl
import pytest
from rapidfuzz.distance import Levenshtein

from howalike.metrics.sequences import EditMetric
from howalike.tasks import transcripts
from howalike.tasks.transcripts import error_rate

pytestmark = pytest.mark.kernels

CUTS = {
    "word": str.split,
    "char": lambda text: list(" ".join(text.split())),
    "mixed": re.compile(r"[水茶𠀀]|[^\s水茶𠀀]+").findall,
}


@pytest.mark.parametrize(
    ("references", "hypotheses", "options", "errors", "length"),
    [
        (["我想喝水"], ["我想喝茶"], {"unit": "char"}, 1, 4),
        (["我想喝水"], ["我想喝茶"], {"unit": "mixed"}, 1, 4),
        ("打开 wifi 设置", "打开 wife 设置", {"unit": "mixed"}, 1, 5),
        ("打开 wifi 设置", "打开wifi设 置", {"unit": "mixed"}, 0, 5),
        (["a b", ""], ["a b", "c"], {}, 1, 2),
        (["a\tb\u3000c\xa0d\n"], [" a b  c d"], {}, 0, 4),
        (["café"], ["cafe\u0301"], {"unit": "char"}, 0, 4),
        (["Hello, world"], ["hello world"], {}, 1, 2),
        (pl.Series(["Hello , world"]), ("hello world",), {"ignore": ["case", "punctuation"]}, 0, 2),
    ],
)
def test_cases(references, hypotheses, options, errors, length):
    result = error_rate(references, hypotheses, **options)
    assert (result.errors, result.length, result.rate) == (errors, length, errors / length)


def test_nothing_was_said():
    assert error_rate([], []).rate == error_rate("", " ").rate == 0
    assert error_rate("", "a").rate == math.inf


@pytest.mark.parametrize("unit", CUTS)
@pytest.mark.parametrize("letters", ["ab  \t\0", "aé,水茶𠀀  \u3000\x85"], ids=["ascii", "wide"])
def test_agrees_with_each_pair_alone(unit, letters, monkeypatch):
    monkeypatch.setattr(transcripts, "_BLOCK", 500)
    rng = random.Random(0)
    said, heard = (["".join(rng.choices(letters, k=rng.choice([0, 3, 20, 150]))) for _ in range(150)] for _ in "ab")
    result, mistakes = error_rate(said, heard, unit), Counter()
    for n, (a, b) in enumerate(zip(map(CUTS[unit], said), map(CUTS[unit], heard))):
        alignment = result.alignment(n)
        assert [[pair[side] for pair in alignment if pair[side]] for side in (0, 1)] == [a, b]
        wrong = [pair for pair in alignment if pair.kind != "correct"]
        assert (result.errors_each[n], result.length_each[n]) == (len(wrong), len(a))
        assert len(wrong) == Levenshtein.distance(a, b)
        mistakes.update(wrong)
    assert dict(result.confusions()) == mistakes
    kinds = {"substitution": result.substitutions, "deletion": result.deletions, "insertion": result.insertions}
    assert Counter(pair.kind for pair in mistakes.elements()) == kinds
    assert result.errors_each[result.worst(3)].tolist() == sorted(result.errors_each)[:-4:-1]
    assert result.to_frame()["errors"].sum() == result.errors


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a", "b"], ["a"]), "2 references and 1 hyp"),
        ((["a"], [None]), r"hypotheses\[0\] is missing"),
        (("a", ["a"]), "references must be an ordered collection"),
        (([["a"]], [["a"]]), "join"),
        ((["a"], ["a"], "words"), "Did you mean 'word'"),
        ((["a"], ["a"], "word", "caps"), "cannot ignore"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        error_rate(*arguments)


@pytest.mark.parametrize("cells", [2**34, 2**20], ids=["whole", "in parts"])
def test_a_long_text_is_aligned_in_a_band(cells, monkeypatch):
    monkeypatch.setattr(transcripts, "BANDED_CELLS", cells)
    monkeypatch.setattr(EditMetric, "moves", lambda self, a, b: None)
    said = [f"w{n % 5003}" for n in range(60_000)]
    heard = [*said[:100], "x", *said[101:30_000], *said[30_002:], "y"]
    result = error_rate(" ".join(said), " ".join(heard))
    assert (result.substitutions, result.deletions, result.insertions) == (1, 2, 1)
    assert sum(pair.kind != "correct" for pair in result.alignment(0)) == len(result.confusions()) == 4
