"""The options that commands share."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from howalike.cli import console

if TYPE_CHECKING:
    from howalike.records.options import Options
    from howalike.report.blocks import Page
    from howalike.tables.sources import Source
    from howalike.tables.table import Table

Report = Callable[[], "Page"]  # A command returns one, and it is called if --report is given.

Items = Annotated[Path, Argument(metavar="FILE", help="A table, a .txt, .npy or FASTA file, a folder, or -.")]
RightColumns = Annotated[
    list[str] | None, Option("--right-column", metavar="C", help="The second file's columns, if named otherwise.")
]
Power = Annotated[float | None, Option("--p", "-p", metavar="P", help="The power for minkowski: above 0, or inf.")]
Window = Annotated[int | None, Option(min=0, metavar="N", help="For dtw: how many steps a series may run ahead.")]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write to a .csv, .tsv, .xlsx, .parquet or .jsonl file.")
]
OutputOrFolder = Annotated[  # It is not a Path, which would lose the slash at its end.
    str | None,
    Option("--output", "-o", metavar="FILE", help="A .csv, .tsv, .xlsx, .parquet or .jsonl file, or a new folder/."),
]
Device = Annotated[
    str | None, Option(metavar="NAME", help="cuda compares rows of numbers or bits on an NVIDIA GPU. Default: cpu.")
]
Json = Annotated[bool, Option("--json", help="Give the figures as JSON.")]


@dataclasses.dataclass(frozen=True)
class Comparison:
    """What of a table is compared, and by which metric."""

    on: Annotated[
        list[str] | None,
        Option("--column", "-c", metavar="C", help="A column, or NAME:KIND; repeat for more. Default: all but ids."),
    ] = None
    metric: Annotated[
        str | None,
        Option("--metric", "-m", metavar="NAME", help="For an exact search. Default: TF-IDF cosine, or euclidean."),
    ] = None
    p: Power = None
    window: Window = None
    tokens: Annotated[
        str | None, Option(metavar="T", help="How to cut text: chars (default), chars:N, words or words:N.")
    ] = None
    ignore: Annotated[
        list[str] | None,
        Option(metavar="LIST", help="Any of case,width,space,punctuation,accents, or none. Default: the first four."),
    ] = None

    def options(self, **more: Any) -> Options:
        from howalike.records.options import Options

        given = {name: value for name, value in vars(self).items() if name not in ("cluster", "device")}
        return Options(**given, **more)


@dataclasses.dataclass(frozen=True)
class Search(Comparison):
    """Also which rows count as alike, and where the work runs."""

    min_similarity: Annotated[float | None, Option(metavar="S", help="The least that counts as alike.")] = None
    max_distance: Annotated[float | None, Option(metavar="D", help="The most that counts as alike.")] = None
    same: Annotated[
        list[str] | None,
        Option(metavar="C", help="Compare only rows that agree in this column, or in LEFT=RIGHT; may be repeated."),
    ] = None
    allow_different_numbers: Annotated[
        bool, Option("--allow-different-numbers", help="Do not tell texts apart by numbers, letters and places.")
    ] = False
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="Search on Dask: a scheduler's address, or local to start one here.")
    ] = None
    device: Device = None


@dataclasses.dataclass
class TextFiles:
    """How to read files of text. Each file in turn takes one of an option's values, and the last serves the rest."""

    encoding: Annotated[
        list[str] | None, Option(metavar="NAME", help="Such as cp1250; repeat for a second file. Default: found.")
    ] = None
    inputs: list[Path] = dataclasses.field(default_factory=list, init=False)  # every file that the command reads
    several: bool = dataclasses.field(default=False, init=False)  # whether these options are for more than one
    opened: int = dataclasses.field(default=0, init=False)

    def check_output(self, output: Path | None, items: bool = False) -> None:
        from howalike.tables.targets import check_output

        check_output(output, *self.inputs, items=items)

    def folder_named(self, output: str | None, shards: list[Path], items: bool = False) -> Path | None:
        """The output, if it is to be a folder like the `shards`. Whichever it is, it must not replace an input."""
        from howalike.tables.targets import checked_as_folder

        return Path(output) if output is not None and checked_as_folder(output, shards, self.inputs, items) else None

    def source(self, path: Path) -> Source:
        from howalike.tables.sources import Reading, Source

        given = {field.name: getattr(self, field.name) for field in dataclasses.fields(self) if field.init}
        own = {
            name: value[min(self.opened, len(value) - 1)] if type(value) is list else value
            for name, value in given.items()
            if value
        }
        shared = self.several and len(self.encoding or ()) == 1
        self.opened += 1
        return Source(path, Reading(**own, unless_unicode=shared), console.remarks)


@dataclasses.dataclass
class Files(TextFiles):
    """How to read tables."""

    sheet: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A workbook's sheet, by name or number; repeat for a second file."),
    ] = None
    header_row: Annotated[
        list[int] | None,
        Option(min=0, metavar="N", help="The row of column names, or 0 for none; repeat likewise. Default: found."),
    ] = None
    separator: Annotated[
        list[str] | None, Option(metavar="S", help="Between cells: , ; | tab or none; repeat likewise. Default: found.")
    ] = None
    decimal: Annotated[
        list[str] | None, Option(metavar="MARK", help="point or comma: settles what 1,234 means; repeat likewise.")
    ] = None
    all_rows: Annotated[bool, Option("--all-rows", help="Compare a row of units or of totals too.")] = False

    def table(self, path: Path) -> Table:
        from howalike.tables.reading import read_table

        return read_table(self.source(path))

    def records(self, path: Path) -> Table:
        """Likewise, but that a cluster's workers may read it."""
        from howalike.records.frames import as_table

        return as_table(self.source(path), str(path))
