"""`dedupe` and `match` for Python, and their result."""

import functools
import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from howalike.documents.corpus import Corpus
from howalike.records import frames, searching
from howalike.records.duplicates import Duplicates
from howalike.records.exact.indexes import is_index
from howalike.records.explanation import PairExplanation
from howalike.records.matches import Matches
from howalike.records.normalization.field_types import KindName
from howalike.records.options import Options
from howalike.records.outputs import Deduplicated, write_folder
from howalike.records.questions import select_questions
from howalike.records.review.decisions import COLUMNS
from howalike.records.searching import AnyMatches
from howalike.tables.python_values import normalize_values
from howalike.tables.reading import read_table
from howalike.tables.sources import Reading, Source
from howalike.tables.table import Table
from howalike.tables.targets import checked_as_folder
from howalike.tables.writing import write_table

Names = str | Sequence[str | tuple[str, str]] | None
Synonyms = Mapping[str, str | Sequence[str]] | Iterable[tuple[str, str]] | str | os.PathLike | None


class Result[Frame]:
    """What `dedupe` or `match` found. Its frames are of the kind that was given, or of Polars for a list or a path.

    Attributes
    ----------
    table : DataFrame
        Every row as it came, with the columns that the command adds. Row numbers in it count from 1.
    kept : DataFrame
        After `dedupe`, the rows that are no duplicates, with nothing added but `entity`.
    added : polars.DataFrame
        The added columns alone.
    merged : DataFrame
        After `dedupe`, one row for each group, with the best cell of each column.
    questions : list of (int, int)
        The pairs of rows that a report asks about, the most useful first. Positions count from 0.
    columns : DataFrame
        The `kind` that each column was taken for, and its `weight` in the decisions.

    Examples
    --------
    >>> found = ha.records.dedupe(["Okuda Ltd", "Birch & Vane", "Okuda Limited"])
    >>> found.kept["text"].to_list()
    ['Okuda Ltd', 'Birch & Vane']
    """

    def __init__(self, outcome: Deduplicated | AnyMatches, options: Options, *given: Any) -> None:
        self.found = outcome.found if isinstance(outcome, Deduplicated) else outcome
        self._outcome, self._options, self._given = outcome, options, given

    @functools.cached_property
    def table(self) -> Frame:
        found = self._outcome
        if isinstance(found, Deduplicated):
            return frames.like(self._given[0], found.table, pl.int_range(len(found.found.group), eager=True))
        return frames.like(
            self._given[0], found.table, found.verdicts["left"], (self._given[1], found.verdicts["right"])
        )

    @functools.cached_property
    def added(self) -> pl.DataFrame:
        return self._outcome.added.to_frame()

    def write(self, output: str | os.PathLike, *, drop: bool = False) -> None:
        """Write `table`, or `kept` if `drop`, to a file or to a folder like the one that was read."""
        inputs, path = [Path(given) for given in self._given if isinstance(given, str | os.PathLike)], Path(output)
        if drop and not isinstance(self._outcome, Deduplicated):
            raise ValueError("`drop` is for the result of dedupe. Filter the `table` of a match by its status.")
        found = self._outcome
        if not checked_as_folder(output, inputs[:1], inputs[1:], drop):
            write_table(self._groups.kept if drop else found.table, path)
        elif isinstance(self._given[0], str | os.PathLike):
            write_folder(found, Corpus.of([Source(inputs[0])], to_folder=True), path, self._options, drop)
        else:
            raise ValueError("only a table that was read from a folder can be written as one. Name a file.")

    @property
    def _groups(self) -> Deduplicated:
        if not isinstance(self._outcome, Deduplicated):
            raise AttributeError("only the result of dedupe has kept rows, or merged ones.")
        return self._outcome

    @property
    def kept(self) -> Frame:
        return frames.like(self._given[0], self._groups.kept, pl.Series(self._groups.found.keep).arg_true())

    @functools.cached_property
    def merged(self) -> Frame:
        return frames.of_the_kind(self._given[0], self._groups.merged.to_frame())

    @property
    def questions(self) -> list[tuple[int, int]]:
        return select_questions(self.found) if isinstance(self.found, Duplicates | Matches) else []

    @property
    def columns(self) -> Frame:
        return frames.of_the_kind(self._given[0], self.found.columns)

    def summary(self) -> str:
        """What was compared and what was found, as the command says it."""
        remarks = (remark for table in self.found.tables for remark in table.source.remarks)
        found = self._outcome
        said = found.sentences() if isinstance(found, Deduplicated) else searching.sentences(found, self._options)
        lines = [*said, *dict.fromkeys(remarks)]
        return "\n".join(lines).replace("`drop` leaves", "`kept` leaves")

    def explain(self, i: int, j: int) -> PairExplanation:
        """How row i compares with row j, which is in the second table after `match`. Positions count from 0."""
        for row, table in (i, self.found.tables[0]), (j, self.found.tables[-1]):
            if not 0 <= operator.index(row) < len(table):
                raise IndexError(f"{table.name} has {len(table):,} rows, and none at position {row}.")
        return self.found.explain(int(i), int(j))

    def __repr__(self) -> str:
        return self.summary()


def synonyms_in(path: Path) -> list[list[str]]:
    """Each row of the file has words that mean the same. A header does no harm."""
    table = read_table(Source(path, Reading(header_row=0, all_rows=True)))
    if table.cells.width < 2:
        raise ValueError(f"{path} needs two columns, with words that mean the same in each row.")
    rows = zip(*map(table.values, table.cells.columns))
    return [[phrase for phrase in row if phrase] for row in rows]


def _synonyms(given: Synonyms) -> list[list[str]]:
    if isinstance(given, str | os.PathLike):
        return synonyms_in(Path(given))
    groups = given.items() if isinstance(given, Mapping) else given or ()
    flattened = (
        [part for item in group for part in (item if isinstance(item, list | tuple | set) else [item])]
        for group in groups
    )
    return [[str(phrase) for phrase in normalize_values(group) if phrase] for group in flattened]


def truth_from(given: Any, table: Table) -> str | Table | None:
    """A column's name stays. Anything else is a table of true pairs."""
    if given is None or (isinstance(given, str) and (table.sample.find(given) or not Path(given).exists())):
        return given
    pairs = isinstance(given, list | set) and all(isinstance(pair, tuple) for pair in given)
    return frames.as_table([{"left": a, "right": b} for a, b in given] if pairs else given, "`truth`")


def _stored(given: Any, name: str) -> Table | None:
    """A table that the user keeps between runs. Decisions may also be a list of (left, right, decision)."""
    if isinstance(given, list) and all(isinstance(row, tuple) for row in given):
        given = pl.DataFrame([tuple(map(str, row)) for row in given], dict.fromkeys(COLUMNS, pl.String), orient="row")
    return None if given is None else frames.as_table(given, f"`{name}`")


def _options(table: Table, on: Names, same: Names, ignore: Any, synonyms: Synonyms, truth: Any, **more: Any) -> Options:
    def listed(names: Any) -> list[tuple[str, ...]]:
        each = [names] if isinstance(names, str | int) else [] if names is None else names
        return [tuple(map(str, name)) if isinstance(name, tuple | list) else (str(name),) for name in each]

    columns = listed(on)
    more |= {name: _stored(more[name], name) for name in ("decisions", "previous") if name in more}
    more["id"] = None if more["id"] is None else "=".join(listed([more["id"]])[0])
    return Options(
        on=[names[0] for names in columns] or None,
        right_on=[names[-1] for names in columns] if any(len(names) > 1 for names in columns) else None,
        same=["=".join(names) for names in listed(same)] or None,
        ignore=[names[0] for names in listed(ignore)] or (None if ignore is None else ["none"]),
        synonyms=_synonyms(synonyms),
        truth=truth_from(truth, table),
        kinds=more.pop("kinds") or {},
        **more,
    )


def dedupe[Frame](
    table: Frame,
    on: Names = None,
    *,
    kinds: Mapping[str, KindName] | None = None,
    same: Names = None,
    min_probability: float | None = None,
    synonyms: Synonyms = None,
    truth: Any = None,
    id: str | None = None,
    decisions: Any = None,
    previous: Any = None,
    prefer: str | None = None,
    allow_different_numbers: bool = False,
    metric: str | None = None,
    min_similarity: float | None = None,
    max_distance: float | None = None,
    tokens: str | None = None,
    ignore: str | Sequence[str] | None = None,
    p: float | None = None,
    window: int | None = None,
    chain: bool = False,
) -> Result[Frame]:
    """Find the rows of a table that stand for the same thing.

    It compares column by column, and learns from the table itself which columns count.

    Parameters
    ----------
    table : DataFrame, column, list or path
        Of pandas, Polars or Arrow.
    on : str or list of str, optional
        The columns to compare. By default, all but ids and row numbers.
    kinds : dict, optional
        What some columns are, as in `{"tel": "phone"}`, if they would be taken for something else.
    same : str or list of str, optional
        Columns in which duplicates must agree.
    min_probability : float, optional
        How sure a merge must be. By default, 0.5.
    synonyms : dict, list of pairs or path, optional
        Words that mean the same, as in `{"Bill": "William"}`.
    truth : str, DataFrame or path, optional
        A column of true groups, or a table of true pairs. The summary then gives precision and recall.
    id : str, optional
        The column of each row's own key. The table then gains `entity`, an id for the group.
    decisions : DataFrame, list of tuples or path, optional
        Your answers: the `left` and `right` id, and the `decision`, same or different. They are obeyed and learnt from.
    previous : DataFrame or path, optional
        An earlier result, whose groups keep their `entity`.
    prefer : str, optional
        Which cell `merged` takes: "commonest" (the default), "first" or "newest:COLUMN".
    allow_different_numbers : bool
        Do not tell texts apart by their numbers, lone letters and places.
    metric, min_similarity, max_distance, tokens, ignore, p, window, chain : optional
        Any of these asks for an exact search on the joined cells instead. They are as on the command line.

    Returns
    -------
    Result
        Its table gains `group`, `similarity`, `keep`, `probability`, `reason` and `maybe`.

    Examples
    --------
    >>> people = {"name": ["Ann Pryce", "Ivo Brandt", "Pryce, Ann"], "phone": ["555-0142", "555-0177", "555 0142"]}
    >>> ha.records.dedupe(people).table["group"].to_list()
    [1, 2, 1]
    """
    keywords = {name: value for name, value in locals().items() if name != "table"}
    ours = frames.as_table(table, "the table")
    options = _options(ours, **keywords)
    return Result(Deduplicated(ours, options), options, table)


def match[Frame](
    left: Frame,
    right: Any,
    on: Names = None,
    *,
    kinds: Mapping[str, KindName] | None = None,
    same: Names = None,
    min_probability: float | None = None,
    one_to_one: bool | None = None,
    top: int = 1,
    synonyms: Synonyms = None,
    truth: Any = None,
    id: str | tuple[str, str] | None = None,
    decisions: Any = None,
    allow_different_numbers: bool = False,
    metric: str | None = None,
    min_similarity: float | None = None,
    max_distance: float | None = None,
    tokens: str | None = None,
    ignore: str | Sequence[str] | None = None,
    p: float | None = None,
    window: int | None = None,
) -> Result[Frame]:
    """Find each row's match in a second table.

    Parameters
    ----------
    left, right : DataFrame, column, list or path
        `right` may also be the path of a saved index.
    on : str or list, optional
        The columns to compare. A pair such as `("town", "city")` names one of each table. By default, all but ids and
        row numbers, paired by name and then by content.
    kinds, synonyms, decisions, allow_different_numbers : optional
        As for `dedupe`.
    id : str or pair of str, optional
        The column of each row's own key, by which `decisions` name it.
    same : str or list, optional
        Columns in which a match must agree, named as in `on`.
    min_probability : float, optional
        How sure a match must be. By default, 0.5.
    one_to_one : bool, optional
        Whether a right row may match one left row at most. By default, it is learnt from the tables.
    top : int
        How many candidates to show for each row.
    truth : str, DataFrame or path, optional
        A column that is equal in true pairs, or a table of their ids. The summary then gives precision and recall.
    metric, min_similarity, max_distance, tokens, ignore, p, window : optional
        Any of these asks for an exact search on the joined cells instead. They are as on the command line.

    Returns
    -------
    Result
        Its table gains the matched row as `match_<column>`, then `similarity`, `margin`, `status`, `probability` and
        `reason`.

    Examples
    --------
    >>> found = ha.records.match(["61 Harrow Street"], ["63 Harrow Street", "61 Harrow St"])
    >>> found.table.select("match_text", "status").row(0)
    ('61 Harrow St', 'match')
    """
    keywords = {name: value for name, value in locals().items() if name not in ("left", "right")}
    ours, saved = (
        frames.as_table(left, "the left table"),
        isinstance(right, str | os.PathLike) and is_index(Path(right)),
    )
    options = _options(ours, **keywords)
    found = searching.match(ours, Path(right) if saved else frames.as_table(right, "the right table"), options)
    return Result(found, options, left, right)
