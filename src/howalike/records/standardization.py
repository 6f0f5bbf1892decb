"""One spelling for each value of a column, and the mapping in which the user may overrule it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from howalike.kernels.records import layout
from howalike.records.config import RecordConfig, split_kind_suffix
from howalike.records.normalization.text import fold_text
from howalike.records.options import Options
from howalike.records.record_store import RecordStore, build_local_store
from howalike.records.review.mappings import read_mapping
from howalike.records.schema.inference import infer_schema
from howalike.tables.original import Original
from howalike.tables.table import Table
from howalike.wording import plural

_EQUIVALENT, _EVIDENT_TYPO, _DOUBTFUL = range(3)
_TYPOS = layout.TYPO | layout.POSSIBLE_TYPO
_SUGGESTED = _TYPOS | layout.ABBREVIATION | layout.SHORT_NAME | layout.OTHER_DIACRITIC | layout.REORDERED
_WORD_DIFFERENCES = layout.OTHER_WORD | layout.EXTRA_NUMBER | layout.TRUNCATED
_MAX_SUGGESTED_EDITS = 1
_MIN_TYPO_LENGTH = 6
_MIN_WORD_LENGTH = 4


def is_evident_typo(rare: str, common: str) -> bool:
    """Return whether `rare` is `common` with two letters transposed, one doubled, or one dropped inside a word.

    A replaced or added letter is as likely to make another word, as in Iceland and Ireland.
    """
    if len(common) < _MIN_TYPO_LENGTH or OSA.distance(rare, common) != 1:
        return False
    index = next(
        (index for index, pair in enumerate(zip(rare, common)) if pair[0] != pair[1]), min(len(rare), len(common))
    )
    word_start = common.rfind(" ", 0, index) + 1
    word = common[word_start:].partition(" ")[0]
    if index == word_start or len(word) < _MIN_WORD_LENGTH or not word.isalpha():
        return False
    if len(rare) == len(common):
        return sorted(rare) == sorted(common)
    if len(rare) > len(common):
        return rare[index] == rare[index - 1]
    return index < word_start + len(word) - 1 and len(word) >= _MIN_TYPO_LENGTH


def _list_links(store: RecordStore, texts: pl.Series, counts: NDArray[np.float64]) -> pl.DataFrame:
    """Return each `rare` record, a `common` one that it resembles, and the `level` of their difference."""
    pairs = store.get_candidates()
    differences = np.concatenate(
        store.map_blocks(lambda comparer, block: comparer.compare_pairs(block).differences[:, 0])
    )
    is_text = store.schema.fields[0].type.method <= layout.AS_NAME
    # A mistyped word may no longer be recognized as the one that an abbreviation stands for.
    is_close = differences & ~np.uint16(_SUGGESTED | _WORD_DIFFERENCES if is_text else 0) == 0
    is_unrelated = is_close & (differences & (_WORD_DIFFERENCES) > 0)
    if is_unrelated.any():
        edit_counts = cpdist(
            *(texts.gather(records).to_list() for records in pairs.select(is_unrelated)), scorer=OSA.distance
        )
        is_close[is_unrelated] = edit_counts <= _MAX_SUGGESTED_EDITS
    left, right = pairs.select(is_close)
    differences = differences[is_close]
    rare, common = np.where(counts[left] > counts[right], (right, left), (left, right))
    is_person = store.schema.fields[0].type.method == layout.AS_NAME
    # Errors grow more slowly than a column does, so a typo has at most the square root of its word's count.
    is_rare = counts[rare] <= np.sqrt(counts[common])
    levels = np.full(len(rare), _DOUBTFUL)
    for index in np.flatnonzero(is_rare):
        levels[index] = (
            _EVIDENT_TYPO if is_evident_typo(texts[int(rare[index])], texts[int(common[index])]) else _DOUBTFUL
        )
    # A missing unit symbol makes no difference between records, but 10% is no spelling of 10.
    symbols = texts.str.extract_all(r"""[\p{Sc}%]|\d\s*['"]""").list.join("")
    is_equivalent = (differences == 0) | (is_person & (differences == layout.REORDERED))
    levels[is_equivalent & (symbols.gather(rare) == symbols.gather(common)).to_numpy()] = _EQUIVALENT
    links = pl.DataFrame({"rare": rare, "common": common, "level": levels, "count": counts[common]})
    return links.filter((pl.col("level") != _DOUBTFUL) | pl.Series(counts[rare] < counts[common]))


def _choose_targets(links: pl.DataFrame, record_count: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the record that each record joins, or itself; and the record that is suggested for it, or -1."""
    links = links.sort("rare", "level", "count", descending=[False, False, True], maintain_order=True)
    safe = links.filter(pl.col("level") != _DOUBTFUL)
    safe = safe.filter(~pl.col("common").is_in(safe["rare"].implode()))
    safe = safe.filter(pl.col("level") == pl.min("level").over("rare")).unique("rare", keep="none")
    targets = np.arange(record_count)
    targets[safe["rare"].to_numpy()] = safe["common"].to_numpy()
    best = links.unique("rare", keep="first")
    suggestions = np.full(record_count, -1)
    suggestions[best["rare"].to_numpy()] = targets[best["common"].to_numpy()]
    return targets, np.where(targets == np.arange(record_count), suggestions, -1)


def _propose_standards(name: str, spellings: pl.DataFrame, options: Options) -> pl.DataFrame:
    """Fill in each missing `standard`, and a `suggestion`. A stored standard precedes the commonest spelling."""
    table = Table.of(spellings.select(pl.col("value").alias(name)))
    store, _ = build_local_store(
        infer_schema([table], [len(table)], RecordConfig.from_options([table], options)), [table]
    )
    record_ids = store.record_ids[0]
    counts = np.bincount(record_ids, spellings["count"].to_numpy(), store.record_count)
    texts = fold_text(spellings["value"]).gather(np.unique(record_ids, return_index=True)[1])
    stored_ids = record_ids[spellings["standard"].is_not_null().to_numpy()]
    links = _list_links(store, texts, counts).filter(~pl.col("rare").is_in(stored_ids.tolist()))
    targets, suggestions = _choose_targets(links, store.record_count)

    rows = spellings.with_columns(
        record=record_ids,
        target=targets[record_ids],
        suggested=suggestions[record_ids],
        is_empty=store.is_empty[record_ids],
    )
    value = pl.col("value")
    standard = pl.col("standard")
    has_one_case = (value == value.str.to_uppercase()) | (value == value.str.to_lowercase())
    precedence = standard.is_null(), pl.col("record") != pl.col("target"), -pl.col("count"), has_one_case
    rows = rows.sort(*precedence, -value.str.len_chars().cast(pl.Int64), value)
    leaders = rows.unique("target", keep="first").select("target", leader=pl.coalesce(standard, value))
    return rows.select(
        value,
        pl.coalesce(standard, pl.when("is_empty").then(value), pl.col("target").replace_strict(*leaders, default=None)),
        suggestion=pl.col("suggested").replace_strict(*leaders, default=None, return_dtype=pl.String),
    )


class Standardized:
    """The standard of each value in one column of `table`, given the user's stored `mapping`."""

    def __init__(self, table: Table, options: Options, mapping: Table | None) -> None:
        arguments = options.on or [table.obvious_column("`on`", [])]
        if len(arguments) > 1:
            raise ValueError("standardize takes one column at a time.")
        self.source = table
        self.column, kind = split_kind_suffix(table, arguments[0])
        self._values = table.values(self.column).str.strip_chars().alias("value")
        counts = self._values.drop_nulls().value_counts().cast({"count": pl.Int64}).sort("value")
        stored = read_mapping(mapping, counts["value"])
        new = counts.join(stored, on="value", how="anti")
        if len(new):
            # Stored standards attract new spellings, even if this table lacks them. A blank standard attracts none.
            known = stored.drop_nulls(["value", "standard"]).select(
                "value", "standard", pl.col("count").fill_null(1).clip(1)
            )
            unblocked = counts.join(stored.filter(pl.col("standard").is_null()), on="value", how="anti")
            spellings = pl.concat([known, known.with_columns(value="standard"), unblocked], how="diagonal")
            spellings = spellings.group_by("value", maintain_order=True).agg(pl.first("standard"), pl.max("count"))
            column_options = replace(options, on=[self.column], kinds={self.column: kind} if kind else {})
            new = new.join(_propose_standards(self.column, spellings, column_options), on="value")
        self.new_count = len(new)
        self._stored_count = len(counts) - len(new)
        self._suggestion_count = new["suggestion"].count() if len(new) else 0
        if not self._suggestion_count:
            new = new.drop("suggestion", strict=False)
        stored = stored.with_columns(count=stored["value"].replace_strict(*counts, default=stored["count"]))
        self.mapping = pl.concat([stored, new], how="diagonal_relaxed").sort(
            pl.coalesce("standard", "value"), -pl.col("count"), "value", nulls_last=True
        )

    @property
    def standards(self) -> pl.Series:
        replacements = self.mapping.select("value", "standard").drop_nulls().unique()
        return self._values.replace(*replacements).alias(f"{self.column}_standard")

    @property
    def table(self) -> Original:
        return self.source.beside(self.standards.to_frame())

    def sentences(self) -> Iterator[str]:
        standards = self.standards
        before, after = (texts.drop_nulls().n_unique() for texts in (self._values, standards))
        changed_count = int((self._values != standards).sum())
        changed_rows = plural(changed_count, "row")
        yield f"{plural(before, 'spelling')} of {self.column} became {after:,}, which changed {changed_rows}."
        if self._stored_count:
            yield f"The mapping settled {plural(self._stored_count, 'spelling')}, and gains {self.new_count:,}."
        if self._suggestion_count:
            yield (
                f"{plural(self._suggestion_count, 'doubtful spelling')} stayed unchanged. The column suggestion of "
                "`mapping` has a proposal for each; copy it to the column standard to accept it."
            )
