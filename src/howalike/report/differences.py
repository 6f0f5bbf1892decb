"""Two texts, with what differs marked and long likenesses abridged."""

import re
from collections.abc import Iterable, Iterator, Sequence

from howalike.inputs.text import clean
from howalike.inputs.tokens import CHINESE
from howalike.report.blocks import Marked

Pieces = list[tuple[str, str]]

KEY = "Colour marks what differs, and grey what differs only in letter case, width, spacing, punctuation or word order."
GAP = " … ", "gap"
_UNITS = re.compile(rf"[^\W{CHINESE}]+|\s+|.", re.DOTALL).findall
_ROOM = 400  # characters that are shown
_LONGEST = 20_000  # characters that are aligned
_SLIGHT = "case", "width", "space", "punctuation"


def excerpt(pieces: Pieces, more_before: bool = False, more_after: bool = False) -> Pieces:
    return ([GAP] if more_before else []) + pieces + ([GAP] if more_after else [])


def _runs(a: Sequence[str], b: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Stretches of the two that are equal but for letter case, and those between them."""
    from rapidfuzz.distance import Indel

    i = j = 0
    lowered = [unit.lower() for unit in a], [unit.lower() for unit in b]
    for start_a, start_b, size in Indel.opcodes(*lowered).as_matching_blocks():
        if size == 1 and a[start_a].isspace() and (i, j) != (start_a, start_b):  # a space alone is no likeness
            continue
        yield "".join(a[i:start_a]), "".join(b[j:start_b])
        yield from zip(a[start_a : start_a + size], b[start_b : start_b + size])
        i, j = start_a + size, start_b + size


def _stretches(a: str, b: str) -> Iterator[tuple[str, str]]:
    """By words, and by letters within words that are nearly the same."""
    from rapidfuzz.distance import Indel

    for old, new in _runs(_UNITS(a), _UNITS(b)):
        near = old != new and len(old) < 200 and Indel.normalized_similarity(old.lower(), new.lower()) >= 0.7
        yield from _runs(old, new) if near and clean(old, _SLIGHT) != clean(new, _SLIGHT) else [(old, new)]


def _sparing_moved(ours: Pieces, theirs: Pieces) -> Iterator[tuple[str, str]]:
    """A word that the other text has in another place is a slight difference."""
    elsewhere = {unit.lower() for text, mark in theirs if mark in ("a", "b") for unit in _UNITS(text) if len(unit) > 2}
    for text, mark in ours:
        units = _UNITS(text) if elsewhere and mark in ("a", "b") else [text]
        yield from ((unit, "slight" if mark and unit.lower() in elsewhere else mark) for unit in units)


def differences(a: str, b: str, room: int = _ROOM) -> tuple[Pieces, Pieces]:
    """What only one has is marked "a" or "b", or "slight" if it is just case, width, spacing, punctuation or order."""
    left: Pieces = []
    right: Pieces = []
    for old, new in _stretches(a[:_LONGEST], b[:_LONGEST]):
        slight = old != new and clean(old, _SLIGHT) == clean(new, _SLIGHT)
        left.append((old, "" if old == new else "slight" if slight else "a"))
        right.append((new, "" if old == new else "slight" if slight else "b"))
    left, right = list(_sparing_moved(left, right)), list(_sparing_moved(right, left))
    left, right = excerpt(left, more_after=len(a) > _LONGEST), excerpt(right, more_after=len(b) > _LONGEST)
    return abridged(left, room), abridged(right, room)


def unmarked(text: str, aside: str = "") -> Marked:
    return Marked(abridged([(text, "")]), aside)


def abridged(pieces: Iterable[tuple[str, str]], room: int = _ROOM) -> Pieces:
    """About `room` characters. Long unmarked stretches lose their middles first, and then the end goes."""
    joined: Pieces = []
    for text, mark in pieces:
        if joined and joined[-1][1] == mark:
            joined[-1] = joined[-1][0] + text, mark
        elif text:
            joined.append((text, mark))
    if sum(len(text) for text, _ in joined) <= room:
        return joined
    kept: Pieces = []
    edge = room // 8
    for text, mark in joined:
        if room <= 0:
            return [*kept, GAP]
        parts = [(text[:edge], mark), GAP, (text[-edge:], mark)] if len(text) > 3 * edge else [(text, mark)]
        kept, room = kept + parts, room - sum(len(part) for part, _ in parts)
    return kept
