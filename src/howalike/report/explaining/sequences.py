"""Text, bytes and lists in which order counts: the edits, or Jaro's matches."""

import functools
import itertools
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from howalike.backends.strings.scorer import rapidfuzz
from howalike.inputs.sequences import cleaned
from howalike.kernels.strings.rows import Sequences
from howalike.operations.edits import Step, edits
from howalike.report.blocks import Block, Marked, Table, Working
from howalike.report.differences import abridged, excerpt
from howalike.report.explaining.pair import Pair
from howalike.report.pictures import geometry
from howalike.wording import left_out, number, plural, shorten

_MOST_STEPS, _WIDEST_TABLE, _CONTEXT = 50, 32, 30


def _both(pair: Pair) -> list[Any]:
    return [cleaned(side, 0, pair.metric.ignore) for side in (pair.a, pair.b)]


def _letters(part: Any) -> list[str]:
    return [repr(bytes([x]))[2:-1] for x in part] if isinstance(part, bytes) else list(map(str, part))


def _written(part: Any) -> str:
    """With a space after each member of a list."""
    gap = "" if isinstance(part, str | bytes) else " "
    return "".join(letter + gap for letter in _letters(part))


def _stretches(rows: Sequences, starts: Any, ends: Any) -> Sequences:
    """Of the first row."""
    first = rows.starts[0]
    return rows._replace(starts=first + np.array(starts, np.int64), ends=first + np.array(ends, np.int64))


def _after(step: Step) -> Marked:
    result, start = step.result, step.position
    end, low = start + len(step.new), max(start - _CONTEXT, 0)
    pieces = [(_written(result[low:start]), ""), (_written(step.new), "b"), (_written(result[end:][:_CONTEXT]), "")]
    return Marked(excerpt(pieces, low > 0, len(result) > end + _CONTEXT))


def _said(step: Step) -> str:
    old, new = (
        repr(part[0] if len(part) == 1 and isinstance(part, list | tuple) else part) for part in (step.old, step.new)
    )
    return {"insert": f"insert {new}", "delete": f"delete {old}"}.get(step.kind, f"{step.kind} {old} → {new}")


def _path(steps: list[Step], height: int) -> list[tuple[int, int]]:
    path = [(0, 0)]
    for step in [*steps, None]:
        i, j = path[-1]
        path += [(i + n, j + n) for n in range(1, (step.source if step else height) - i + 1)]
        path += [(step.source + len(step.old), step.position + len(step.new))] if step else []
    return path


def edit_working(pair: Pair) -> Iterator[Block]:
    items, (a, b) = pair.metric.in_kernels(pair.b, pair.prepared.workload), _both(pair)
    rows = items.encode(pair.a).rows
    steps = edits(pair.a.values[0], pair.b.values[0], pair.metric)

    def costs(left: Sequences, right: Sequences) -> np.ndarray:
        each = np.arange(len(left.starts))
        return items.table.prices.distances(items.table.score(left, right, each, each)[0])

    if shown := steps[:_MOST_STEPS]:
        old = _stretches(rows, *zip(*((step.source, step.source + len(step.old)) for step in shown)))
        new = _stretches(items.rows, *zip(*((step.position, step.position + len(step.new)) for step in shown)))
        paid = [1] * len(shown) if items.table.unit_costs else costs(old, new).tolist()
        table = [[n + 1, _said(step), step.position + 1, _after(step), paid[n]] for n, step in enumerate(shown)]
        footnote = left_out(len(shown), len(steps), "step", "the first")
        yield Table(["step", "edit", "at", "result", "cost"], table, footnote)
    cost, ratio = f"distance = the cost of {plural(len(steps), 'edit')} = {number(pair.distance)}", ""
    if 0 < pair.similarity < 1:
        worst = number(float(f"{pair.distance / (1 - pair.similarity):.9g}"))
        ratio = f"(worst possible − distance) / worst possible = ({worst} − {number(pair.distance)}) / {worst} = "
    yield Working([cost, f"similarity = {ratio}{number(pair.similarity)}"])

    if max(len(a), len(b)) <= _WIDEST_TABLE:
        i, j = np.indices((len(a) + 1, len(b) + 1)).reshape(2, -1)
        fill = functools.partial(costs, _stretches(rows, i * 0, i), _stretches(items.rows, j * 0, j))
        caption = (
            "Each cell is the distance from a start of a (down) to a start of b (across). "
            "A cheapest path is coloured, orange where it pays for an edit."
        )
        yield geometry.edit_table(caption, fill, _letters(a), _letters(b), _path(steps, len(a)))


def _matches(a: Any, b: Any, reach: int) -> list[tuple[int, int]]:
    """Each letter of a takes the first free one of b that is equal and within reach."""
    free, found = defaultdict[Any, deque](deque), []
    for j, letter in enumerate(b):
        free[letter].append(j)
    for i, places in enumerate(map(free.__getitem__, a)):
        while places and places[0] < i - reach:
            places.popleft()
        if places and places[0] <= i + reach:
            found.append((i, places.popleft()))
    return found


def jaro_working(pair: Pair) -> Iterator[Block]:
    a, b = _both(pair)
    reach = max(max(len(a), len(b)) // 2 - 1, 0)
    found = _matches(a, b, reach)
    places = [sorted(side) for side in zip(*found)] or [[], []]

    def row(name: str, side: Any, taken: list[int]) -> list:
        letters, matched = [_written(side[n : n + 1]) for n in range(len(side))], set(taken)
        pieces = [(letter, name if n in matched else "") for n, letter in enumerate(letters)]
        return [name, Marked(abridged(pieces, 200)), Marked(abridged([(letters[n], "") for n in taken], 200))]

    yield Table(["", "letters", "those that match"], list(map(row, "ab", (a, b), places)))

    m, t = len(found), sum(a[i] != b[j] for i, j in zip(*places)) // 2
    lines = [f"m = {m:,} letters match, no more than {plural(reach, 'place')} apart"]
    bonus = ""
    if m:
        jaro = (m / len(a) + m / len(b) + (m - t) / m) / 3
        prefix = next((n for n, (x, y) in enumerate(zip(a[:4], b)) if x != y), min(len(a), len(b), 4))
        thirds = f"{m}/{len(a)} + {m}/{len(b)} + {m - t}/{m}"
        lines += [
            f"t = {t:,}, half of those that come in another order",
            f"jaro = (m/|a| + m/|b| + (m − t)/m) / 3 = ({thirds}) / 3 = {number(jaro)}",
            f"equal first letters: {prefix}" if jaro > 0.7 else "no bonus for first letters, as jaro is not above 0.7",
        ]
        bonus = f"jaro + {prefix} × 0.1 × (1 − jaro) = " if jaro > 0.7 else "jaro = "
    yield pair.from_similarity(*lines, f"similarity = {bonus}{number(pair.similarity)}")


def ratio_working(pair: Pair) -> Iterator[Block]:
    """The two texts that the ratio comes down to, or for WRatio the ratios that it chooses among."""
    (a, b), name, lines = _both(pair), pair.metric.scorer, []
    fuzz = rapidfuzz().fuzz
    if isinstance(a, str) and name == "WRatio":
        others = "ratio", "partial_ratio", "token_sort_ratio", "token_set_ratio", "partial_token_ratio"
        yield Table(["ratio", "before its discount"], [[other, getattr(fuzz, other)(a, b) / 100] for other in others])
    elif isinstance(a, str):
        if name == "partial_ratio":
            _, start, end, other_start, other_end = fuzz.partial_ratio_alignment(a, b)
            a, b = a[start:end], b[other_start:other_end]
        elif name == "token_sort_ratio":
            a, b = (" ".join(sorted(text.split())) for text in (a, b))
        elif name == "token_set_ratio":
            shared = set(a.split()) & set(b.split())
            texts = (" ".join([*sorted(shared), *sorted(set(text.split()) - shared)]) for text in (a, b, ""))
            a, b = max(itertools.combinations(texts, 2), key=lambda two: fuzz.ratio(*two))
        yield Table(["", "what is compared"], [["a", shorten(a, 200)], ["b", shorten(b, 200)]])
        if a and b:
            common = rapidfuzz().distance.LCSseq.similarity(a, b)
            lines.append(f"2 × letters in common / all the letters = 2 × {common:,} / ({len(a):,} + {len(b):,})")
    yield pair.from_similarity(*lines, f"similarity = {number(pair.similarity)}")
