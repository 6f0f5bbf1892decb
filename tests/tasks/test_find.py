import pickle
import random
import unicodedata

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from howalike.kernels.strings import windows
from howalike.tasks import finding
from howalike.tasks.finding import find

pytestmark = pytest.mark.kernels

BASES = {base: base for base in "ACGT"} | {"U": "T", "R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC"}
BASES |= {"B": "CGT", "D": "AGT", "H": "ACT", "V": "ACG", "N": "ACGT"}


def spans(hits):
    return [hit[:3] for hit in hits]


def reverse_complement(bases):
    return bases[::-1].translate(str.maketrans("ACGT", "TGCA"))


def least_by_end(pattern, text):
    """The plain dynamic programme, a row at a time."""
    letters, places = np.array(list(text)), np.arange(len(text) + 1)
    row = np.zeros(len(text) + 1, int)
    for n, letter in enumerate(pattern, 1):
        row = np.append(n, np.minimum(row[:-1] + (letters != letter), row[1:] + 1))
        row = np.minimum.accumulate(row - places) + places
    return row


def by_brute_force(pattern, text, limit):
    length, found, kept = len(pattern), [], []
    least, near = least_by_end(pattern, text).tolist(), (length - limit - 1) // 2
    for end, distance in enumerate(least):
        if distance <= min(limit, *least[max(0, end - near) : end + near + 1]):
            sizes = sorted(range(length - distance, min(end, length + distance) + 1), key=lambda n: abs(n - length))
            size = next(n for n in sizes if Levenshtein.distance(pattern, text[end - n : end]) == distance)
            found.append((distance, abs(size - length), end, end - size))
    for distance, _, end, start in sorted(found):
        if not distance or all(2 * (min(end, e) - max(start, s)) <= min(end - start, e - s) for s, e, _ in kept):
            kept.append((start, end, distance))
    return sorted(kept)


def edited(text, edits, letters, rng):
    for _ in range(edits):
        at = rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(["", rng.choice(letters)]) + text[at + rng.randint(0, 1) :]
    return text


@pytest.mark.parametrize("length", [1, 2, 3, 7, 20, 63, 64, 65, 127, 128, 129, 400])
@pytest.mark.parametrize("letters", ["ab", "ACGT", "".join(map(chr, range(0x4E00, 0x5000)))], ids=len)
def test_agrees_with_brute_force(length, letters, monkeypatch):
    monkeypatch.setattr(finding, "_BLOCK", 100)
    rng = random.Random(length)
    for _ in range(12):
        pattern, limit = "".join(rng.choices(letters, k=length)), int(rng.random() ** 2 * min(length, 140))
        parts = [edited(pattern, rng.randint(0, limit + 1), letters, rng) for _ in range(rng.randint(1, 5))]
        parts += ["".join(rng.choices(letters, k=rng.randint(1, 300))) for _ in range(rng.randint(1, 4))]
        rng.shuffle(parts)
        text = "".join(parts)
        assert sorted(spans(find(pattern, text, max_distance=limit))) == by_brute_force(pattern, text, limit)
        each = [(*hit[:4], n) for n, part in enumerate(parts) for hit in find(pattern, part, max_distance=limit)]
        assert find(pattern, parts, max_distance=limit) == each


@pytest.mark.parametrize("length", [5, 31, 32, 33, 64, 150, 400])
@pytest.mark.parametrize(("letters", "dna"), [("ACGT", True), ("ACGT", False), ("aq水茶", False)])
def test_the_lanes_miss_no_place(length, letters, dna, monkeypatch):
    """Against checking the whole text. Pieces are made to tell nothing."""

    def everywhere(pattern, limit, text, size, out):
        out[0] = 0, size
        return 1

    monkeypatch.setattr(windows, "_around_pieces", everywhere)
    rng = random.Random(length)
    for limit in 1, length // 12, length // 4:
        pattern = "".join(rng.choices(letters, k=length))
        copies = [edited(pattern, rng.randint(0, limit + 1), letters, rng) for _ in range(40)]
        text = "".join(
            "".join(rng.choices(letters, k=rng.randint(0, 3 * length) * bool(n))) + copy
            for n, copy in enumerate(copies)
        )
        found = []
        for shortest in -np.inf, np.inf:
            monkeypatch.setattr(windows, "SHORTEST_FOR_LANES", shortest)
            found.append(find(pattern, text, max_distance=limit, dna=dna))
        assert found[0] == found[1] != []


@pytest.mark.parametrize(
    ("pattern", "text", "limit", "expected"),
    [
        ("needle", "a needle, a nedle, a noodle", 1, [(2, 8, 0), (12, 17, 1)]),
        ("abcd", "abcx", 1, [(0, 4, 1)]),
        ("abcd", "abcdabxd", 1, [(0, 4, 0), (4, 8, 1)]),
        ("abcd", "bcd", 1, [(0, 3, 1)]),
        ("ATAT", "ATATAT", 1, [(0, 4, 0), (2, 6, 0)]),
        ("abc", "", 1, []),
        ("abc", "ABC", 2, []),
        ("编辑距离", "😀求编缉距离", 1, [(2, 6, 1)]),
        (b"\xff\x00a", b"\x00\xff\x00a", 0, [(1, 4, 0)]),
        (["to", "be"], ["or", "not", "to", "be"], 0, [(2, 4, 0)]),
        (np.array([1, 2, 3]), [0, 1, 2, 4], 1, [(1, 4, 1)]),
    ],
)
def test_one_hit_for_each_place(pattern, text, limit, expected):
    assert spans(find(pattern, text, max_distance=limit)) == expected


@pytest.mark.parametrize("word", ["café", "한국어", "Việt"])
@pytest.mark.parametrize("forms", [("NFC", "NFD"), ("NFD", "NFC")])
def test_unicode_forms_are_equal_and_offsets_are_the_originals(word, forms):
    pattern, text = map(unicodedata.normalize, forms, (word, f"é\u0958 {word} é {word}"))
    found = [text[hit.start : hit.end] for hit in find(pattern, ["x", text], max_distance=0)]
    assert found == [unicodedata.normalize(forms[1], word)] * 2


def test_dna_on_both_strands_in_either_case():
    site = "GTGCCAGCAGCCGCGGTAA"
    text = "tt" + site.lower() + "N" * 50 + reverse_complement(site[:9] + site[10:])
    hits = find("gugycagcmgccgcgguaa", text, max_distance=2, dna=True)
    assert [hit[:4] for hit in hits] == [(2, 21, 0, "+"), (71, 89, 1, "-")]
    assert find(site, text.encode(), max_distance=2, dna=True) == hits


@pytest.mark.parametrize("code", BASES)
def test_a_code_accepts_what_allows_no_other_base(code):
    for other, bases in [*BASES.items(), ("-", "?"), ("中", "?")]:
        hits = find(f"AAC{code}", f"AAC{other}", max_distance=0, dna=True)
        assert len(hits) == (set(bases) <= set(BASES[code]))
    for base in "ACGT":
        hits = find(f"AAC{code}", reverse_complement(f"AAC{base}"), max_distance=0, dna=True)
        assert [hit.strand for hit in hits] == ["-"] * (base in BASES[code])


def test_a_palindrome_is_one_place():
    assert find("GAATTC", "ccGAATTCcc", max_distance=0, dna=True) == [(2, 8, 0, "+", 0)]


def test_hits_as_columns():
    hits = find("ab", [None, "ab" * 9], max_distance=0)
    assert hits.start.tolist() == hits.to_frame()["start"].to_list() == list(range(0, 18, 2))
    assert repr(hits).endswith("and 4 more]")
    assert pickle.loads(pickle.dumps(hits)) == hits
    assert find("ab", [], max_distance=0).to_frame().columns == ["start", "end", "distance", "strand", "item"]


@pytest.mark.parametrize(
    ("pattern", "text", "limit", "dna", "message"),
    [
        ("abc", "abc", 3, False, "matches everywhere"),
        ("abc", "abc", np.inf, False, "matches everywhere"),
        ("ANNC", "ACGT", 2, True, "matches everywhere"),
        ("abc", "abc", -1, False, "from 0 up"),
        ("abc", "abc", np.nan, False, "from 0 up"),
        ("abc", "abc", None, False, "number of edits"),
        ("", "abc", 0, False, "empty"),
        ("ACXT", "ACGT", 0, True, "'X' as letter 3"),
        ("abc", b"abc", 0, False, "text must be text"),
        ("abc", None, 0, False, "text is missing"),
        (None, "abc", 0, False, "pattern is missing"),
        (["a"], "abc", 0, False, "two lists of tokens"),
    ],
)
def test_bad_input(pattern, text, limit, dna, message):
    with pytest.raises((ValueError, TypeError), match=message):
        find(pattern, text, max_distance=limit, dna=dna)
