"""The groups of options that `dedupe` and `match` have."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from howalike.cli.console import remarks
from howalike.cli.options import Files, Report

if TYPE_CHECKING:
    from howalike.records.searching import AnyDuplicates, AnyMatches
    from howalike.report.blocks import Page
    from howalike.tables.table import Table


@dataclasses.dataclass(frozen=True)
class Model:
    min_probability: Annotated[
        float | None, Option(metavar="P", help="How sure a merge or a match must be. Default: 0.5.")
    ] = None
    synonyms: Annotated[
        Path | None, Option(metavar="FILE", help="A table with words that mean the same in each row.")
    ] = None
    truth: Annotated[
        str | None,
        Option(metavar="C|FILE", help="A column of true groups, or a file of true pairs: print precision and recall."),
    ] = None

    @property
    def truth_files(self) -> list[Path]:
        """--truth may name a column instead."""
        return [Path(self.truth)] if self.truth and Path(self.truth).exists() else []

    def keywords(self, table: Table) -> dict[str, Any]:
        from howalike.records.api import synonyms_in, truth_from

        synonyms = synonyms_in(self.synonyms) if self.synonyms else ()
        return {"min_probability": self.min_probability, "synonyms": synonyms, "truth": truth_from(self.truth, table)}


def stored(path: Path | None) -> Table | None:
    """A file that the user keeps between runs. The options on how to read the main file are not for it."""
    from howalike.tables.reading import read_table
    from howalike.tables.sources import Source

    return None if path is None else read_table(Source(path, remarks=remarks))


@dataclasses.dataclass(frozen=True)
class Review:
    id: Annotated[str | None, Option(metavar="C", help="The column of each row's own key, or LEFT=RIGHT.")] = None
    decisions: Annotated[
        Path | None, Option(metavar="FILE", help="Your answers, as the report saves them: left, right and decision.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        return {"id": self.id, "decisions": stored(self.decisions)}


@dataclasses.dataclass(frozen=True)
class Groups:
    previous: Annotated[
        Path | None, Option(metavar="FILE", help="An earlier output, whose groups keep their entity. Needs --id.")
    ] = None
    merge: Annotated[bool, Option("--merge", help="Give one row for each group, with its best cells.")] = False
    prefer: Annotated[
        str | None, Option(metavar="RULE", help="For --merge: commonest (default), first or newest:COLUMN.")
    ] = None

    def keywords(self, drop: bool, folder: bool) -> dict[str, Any]:
        if self.merge and (drop or folder):
            raise ValueError("--merge makes new rows, so it goes with neither --drop nor a folder as the output.")
        if self.prefer and not self.merge:
            raise ValueError("--prefer chooses the cells of merged rows. Add --merge.")
        return {"previous": stored(self.previous), "prefer": self.prefer}


@dataclasses.dataclass(frozen=True)
class TestSet:
    against: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE", help="Mark the rows that hold an item of this file, such as a test set; may be repeated."
        ),
    ] = None
    against_column: Annotated[str | None, Option(metavar="C", help="That file's column, if named otherwise.")] = None
    run: Annotated[
        int | None, Option(min=1, metavar="N", help="How many words in a row count as holding an item. Default: 13.")
    ] = None
    also_duplicates: Annotated[
        bool, Option("--also-duplicates", help="With --against, mark the near-duplicates too.")
    ] = False

    def keywords(self, files: Files) -> dict[str, Any]:
        return vars(self) | {"against": [files.table(path) for path in self.against or ()]}


def report_of(found: AnyDuplicates | AnyMatches) -> Report:
    def page() -> Page:
        from howalike.report.pages.records import page_of

        return page_of(found)

    return page
