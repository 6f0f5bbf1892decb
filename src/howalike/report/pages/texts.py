"""The reports of wer, copied, spell and find."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from howalike.inputs.tokens import CHINESE
from howalike.report.blocks import MOST_ROWS, Block, Figures, Marked, Page, Share, cases
from howalike.report.differences import Pieces, abridged, differences, excerpt
from howalike.report.pages.rows import lowest
from howalike.report.pictures import charts
from howalike.report.pictures.canvas import BLUE
from howalike.tasks.copying import Passages
from howalike.tasks.transcripts import ErrorRate
from howalike.wording import plural, shorten

_ROOM = 1600  # characters of one passage
_UNSPACED = re.compile(f"[{CHINESE}\u3000-\u303f\uff00-\uffef]").match


def _utterance(units: Sequence[str], wrong: Sequence[bool], mark: str, unit: str) -> Marked:
    pieces: Pieces = []
    for text, marked in zip(units, wrong):
        spaced = text and pieces and unit != "char"
        if spaced and not (unit == "mixed" and _UNSPACED(text) and _UNSPACED(pieces[-1][0])):
            pieces.append((" ", ""))
        if text:
            pieces.append((text, mark if marked else ""))
    return Marked(abridged(pieces, _ROOM))


def wer(result: ErrorRate, names: Sequence, reference: str, hypothesis: str) -> Page:
    def row(n: int) -> list:
        said, heard = zip(*result.alignment(n))
        wrong = list(map(str.__ne__, said, heard))
        sides = _utterance(said, wrong, "a", result.unit), _utterance(heard, wrong, "b", result.unit)
        return [shorten(str(names[n]), 60), result.errors_each[n], result.length_each[n], *sides]

    totals = {name: getattr(result, name) for name in ("length", "substitutions", "deletions", "insertions")}
    blocks: list[Block] = [
        Figures({f"{result.unit} error rate": f"{result.rate:.2%}", "utterances": len(names)} | totals),
        charts.spread("Errors in each utterance.", {"utterances": (result.errors_each, BLUE)}, "errors", "utterances"),
    ]

    shown = list(map(row, result.worst(MOST_ROWS)))
    header = ["utterance", "errors", "length", "reference", "hypothesis"]
    remark = "Blue was said and not heard. Orange was heard and not said."
    faulty = (result.errors_each > 0).sum()
    blocks += cases("Utterances, the worst first", header, shown, int(faulty), "faulty utterance", "the worst", remark)

    errors = result.confusions()
    shown = [[n, pair.kind, *(shorten(unit, 100).replace(" ", "␣") for unit in pair)] for pair, n in errors[:100]]
    header = ["times", "kind", "reference", "hypothesis"]
    blocks += cases("The commonest errors", header, shown, len(errors), "distinct error", "the commonest")
    return Page(f"Errors of {hypothesis} against {reference}", blocks)


def copied(folder: str, documents: Mapping[str, str], found: Passages) -> Page:
    names, texts = list(documents), list(documents.values())

    def row(n: int) -> list:
        left, right, (a, a_end), (b, b_end), similarity, words = found[n]
        ours, theirs = differences(texts[left][a:a_end], texts[right][b:b_end], _ROOM)
        lines = texts[left].count("\n", 0, a) + 1, texts[right].count("\n", 0, b) + 1
        sides = Marked(ours, f"{names[left]}, line {lines[0]}"), Marked(theirs, f"{names[right]}, line {lines[1]}")
        return [words, similarity, *sides]

    sharing = found.share > 0
    figures = {"documents": len(names), "that share a passage": sharing.sum(), "passages": len(found)}
    blocks: list[Block] = [Figures(figures)]

    shown = list(map(row, lowest(-found.words, count=200)))
    header = ["words", "similarity", "one document", "the other"]
    remark = "Plain text is the same in both. Colour marks what was changed."
    blocks += cases("Passages, the longest first", header, shown, len(found), "passage", "the longest", remark)

    shown = [[names[n], found.length[n], Share(found.share[n])] for n in lowest(-found.share, sharing, 100)]
    remark = "A shared passage does not tell who copied from whom."
    header = ["document", "words", "shared"]
    blocks += cases(
        "Documents, the most shared first", header, shown, int(sharing.sum()), "document", "the first", remark
    )
    return Page(f"Shared passages in {folder}", blocks)


def _in_context(text: str, start: int, end: int, reach: int) -> Marked:
    before, after = text[max(start - reach, 0) : start], text[end : end + reach]
    pieces = [(before, ""), *abridged([(text[start:end], "found")]), (after, "")]
    return Marked(excerpt(pieces, start > reach, end + reach < len(text)))


def spell(name: str, lines: Sequence[str], unknown: pl.DataFrame, suggestions: Mapping[str, str]) -> Page:
    """`unknown` has a line, a column and a word for each place."""
    words = unknown.group_by("word", maintain_order=True).agg(pl.len(), pl.first("line", "column"))
    shown = [
        [shorten(word, 100), times, suggestions[word], n, _in_context(lines[n - 1], at - 1, at - 1 + len(word), 40)]
        for word, times, n, at in words.sort("len", descending=True, maintain_order=True).head(MOST_ROWS).rows()
    ]
    header = ["word", "times", "suggestions", "line", "its first place"]
    blocks: list[Block] = [
        Figures({"lines": len(lines), "unknown words": len(unknown), "distinct": len(words)}),
        *cases("Unknown words, the commonest first", header, shown, len(words), "word", "the commonest"),
    ]
    return Page(f"Spelling in {name}", blocks)


@dataclass
class Sightings:
    """The closest hits of a search that comes in parts, each with the text around it."""

    counts: Counter[int] = field(default_factory=Counter)
    header: list[str] = field(default_factory=list)
    best: list[list] = field(default_factory=list)

    def add(self, listed: pl.DataFrame, hits: pl.DataFrame, texts: Sequence[str]) -> pl.DataFrame:
        """`listed` is a part of the command's table, and is given back. `hits` has the same rows' places in `texts`."""
        self.counts.update(dict(hits["distance"].value_counts().rows()))
        shown, distances = listed.select("distance", pl.exclude("distance", "match")), hits["distance"].to_numpy()
        for n in lowest(distances, distances < (self.best[-1][0] if len(self.best) == MOST_ROWS else np.inf)):
            hit = hits.row(n, named=True)
            self.best.append([*shown.row(n), _in_context(texts[hit["item"]], hit["start"], hit["end"], 25)])
        self.header, self.best = [*shown.columns, "text"], sorted(self.best, key=lambda row: row[0])[:MOST_ROWS]
        return listed


def find(pattern: str, name: str, found: Sightings) -> Page:
    by_edits = {f"with {plural(edits, 'edit')}": count for edits, count in sorted(found.counts.items())[:6]}
    blocks: list[Block] = [
        Figures({"hits": found.counts.total()} | by_edits),
        *cases("Hits, the closest first", found.header, found.best, found.counts.total(), "hit", "the closest"),
    ]
    return Page(f"{shorten(pattern, 60)} in {name}", blocks)
