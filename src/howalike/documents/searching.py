"""The two searches of a corpus: for the items of a test set, and for near-duplicates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from howalike.backends.base import refuse_gpu
from howalike.documents.corpus import Corpus
from howalike.documents.words import UNSPACED, Vocabulary, cut
from howalike.kernels.documents.duplicates import find_duplicates
from howalike.kernels.documents.quotes import find_quotes
from howalike.kernels.documents.runs import RUN, Texts
from howalike.tables.table import Table
from howalike.wording import kept_and_gone, number, plural

LEAST, QUOTED_RUN = 0.8, 13
_FEWEST_CHARACTERS = 8  # of a script without spaces, which mean as much as a run of five words
_SHOWN = 50  # words


@dataclass(frozen=True)
class Asked:
    min_similarity: float | None = None
    against: Sequence[Table] = ()
    against_column: str | None = None
    run: int | None = None
    also_duplicates: bool = False

    def __post_init__(self) -> None:
        for name in (name for name in ("against_column", "run", "also_duplicates") if getattr(self, name)):
            if not self.against:
                raise ValueError(f"`{name}` applies only with `against`.")
        if self.run is not None and (not isinstance(self.run, int | np.integer) or self.run < 1):
            raise ValueError(f"`run` must be a whole number from 1 up, not {self.run!r}.")
        if (least := self.min_similarity) is not None and not 0 < least <= 1:
            hint = f" For {least:g}%, write {least / 100:g}." if 1 < least <= 100 else ""
            raise ValueError(f"`min_similarity` must be above 0 and at most 1 for documents, not {least:g}.{hint}")
        if least is not None and self.least is None:
            raise ValueError("`min_similarity` is for duplicates. With `against`, add `also_duplicates`.")

    @property
    def least(self) -> float | None:
        """The similarity of duplicates, if they are sought."""
        return None if self.against and not self.also_duplicates else float(self.min_similarity or LEAST)


class Quotes(NamedTuple):
    columns: pl.DataFrame  # for each text, the item that it holds and the words that they share
    sentences: list[str]


def _items(asked: Asked, column: str) -> pl.DataFrame:
    def own(table: Table) -> pl.DataFrame:
        name = table.column(asked.against_column) if asked.against_column else table.find(column)
        texts = table.values(name or table.obvious_column("`against_column`", []))
        rows = table.frame["file"] if table.files else "row " + pl.int_range(1, len(table) + 1, eager=True).cast(str)
        return pl.DataFrame({"name": f"{table.name}, " + rows, "text": texts})

    return pl.concat(map(own, asked.against))


def _meaningful_lengths(items: Texts, texts: pl.Series, run: int) -> np.ndarray:
    """Each item's number of words, or 0 if it is too short to mean anything."""
    lengths = np.diff(np.append(0, np.cumsum(items.words > 0))[items.starts])
    characters = texts.str.count_matches(rf"[{UNSPACED}&&\p{{L}}]").fill_null(0).to_numpy()
    worth = lengths - characters * (1 - RUN / _FEWEST_CHARACTERS)
    return np.where((worth >= RUN) | (lengths >= run), lengths, 0)


def _quotes(texts: Texts, vocabulary: Vocabulary, listed: pl.DataFrame, asked: Asked) -> Quotes:
    items, run = vocabulary.gather(Corpus(Table.of(listed)).pieces("text")), asked.run or QUOTED_RUN
    lengths = _meaningful_lengths(items, listed["text"], run)
    places = find_quotes(texts, items, lengths, run)
    rows = np.flatnonzero(places[:, 0] >= 0)
    held, shared = np.searchsorted(items.starts, places[rows, 1], "right") - 1, []
    for row, item, (at, other) in zip(rows, held, places[rows]):
        size = min(texts.starts[row + 1] - at, items.starts[item + 1] - other, max(_SHOWN, run))
        ours, theirs = texts.words[at : at + size], items.words[other : other + size]
        shared.append(vocabulary.spelt(ours[np.logical_and.accumulate(ours == theirs)]))
    found = {"against": listed["name"].gather(held), "shared": pl.Series(shared, dtype=pl.String)}
    blank = pl.repeat(None, len(places), dtype=pl.String, eager=True)
    columns = pl.DataFrame({name: blank.clone().scatter(rows, cells) for name, cells in found.items()})
    names = " and ".join(table.name for table in asked.against)
    sentences = [
        f"Sought the {plural(len(listed), 'item')} of {names}, whatever the case and punctuation: any run of "
        f"{plural(run, 'word')} (`run` changes that), or the whole of a shorter item."
    ]
    if short := int((lengths == 0).sum()):
        fewest = min(RUN, run)
        sentences.append(f"Passed over {plural(short, 'item')} of under {fewest} words, too short to mean anything.")
    return Quotes(columns, sentences)


@dataclass(frozen=True)
class Findings:
    corpus: Corpus
    column: str
    least: float | None
    group: np.ndarray
    similarity: np.ndarray
    quoting: np.ndarray  # whether each text holds an item
    quotes: Quotes | None
    wordless: int

    @property
    def keep(self) -> np.ndarray:
        return (self.group == np.arange(len(self.group))) & ~self.quoting

    @property
    def added(self) -> pl.DataFrame:
        """The columns that go beside the rows."""
        grouped = {} if self.least is None else {"group": self.group + 1, "similarity": self.similarity}
        quoted = {} if self.quotes is None else self.quotes.columns.to_dict()
        return pl.DataFrame({**grouped, "keep": self.keep, **quoted}, nan_to_null=True)

    def sentences(self, dropped_by: str = "") -> Iterator[str]:
        count, kept, quoting = len(self.group), int(self.keep.sum()), int(self.quoting.sum())
        shards = self.corpus.counts or ()
        where = f"column {self.column!r} of {self.corpus.rows.source}"
        where += f" ({len(shards):,} shards)" if len(shards) > 1 else ""
        gone = []
        if self.quotes:
            yield from self.quotes.sentences
            gone.append(f"{quoting:,} with an item")
        if self.least is None:
            yield f"Other duplicates in {where} were not sought (`also_duplicates` does that)."
        else:
            yield (
                f"Compared {where} as documents: by jaccard on runs of five words, or of five characters in a script "
                f"without spaces, at a similarity of at least {number(self.least)}."
            )
            gone.append(plural(count - kept - quoting, "duplicate"))
        yield kept_and_gone(count, kept, " and ".join(gone), dropped_by)
        if self.wordless:
            yield f"Kept {plural(self.wordless, 'row')} without any words, which match nothing."


def similarity_of(pair: pl.Series) -> float:
    group, similarity = find_duplicates(cut(pair).texts, np.ones(2, bool), 1e-300)
    return float(similarity[1]) if group[1] == 0 else 0.0


def search(corpus: Corpus, column: str, asked: Asked) -> Findings:
    """A text that holds an item goes first, so it stands for no other text."""
    refuse_gpu("documents")
    listed, vocabulary = _items(asked, column) if asked.against else None, Vocabulary()
    texts = vocabulary.gather(corpus.pieces(column), corpus.size)
    count, wordless = len(texts.starts) - 1, int((np.diff(texts.starts) == 0).sum())
    quotes = None if listed is None else _quotes(texts, vocabulary, listed, asked)
    quoting = np.zeros(count, bool) if quotes is None else quotes.columns["against"].is_not_null().to_numpy()
    del vocabulary
    if asked.least is None:
        group, similarity = np.arange(count), np.full(count, np.nan)
    else:
        group, similarity = find_duplicates(texts, ~quoting, asked.least)
    return Findings(corpus, column, asked.least, group, similarity, quoting, quotes, wordless)
