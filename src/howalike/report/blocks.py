"""What a page is made of. All text here is plain: it is escaped where it is shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from howalike.report.pictures.canvas import Picture
from howalike.wording import left_out

MOST_ROWS = 500  # of one table


@dataclass(frozen=True)
class Heading:
    text: str
    remark: str = ""


@dataclass(frozen=True)
class Working:
    """Lines of arithmetic."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Figures:
    """The headline values, by name."""

    values: dict[str, Any]


@dataclass(frozen=True)
class Marked:
    """A cell of text in pieces, each with a mark or "", and a line of smaller print."""

    pieces: Sequence[tuple[str, str]]
    aside: str = ""

    def __str__(self) -> str:
        return "".join(text for text, _ in self.pieces)


@dataclass(frozen=True)
class Badge:
    text: str
    tone: str  # good, doubtful or plain
    aside: str = ""


@dataclass(frozen=True)
class Share:
    """A part of a whole, drawn as a bar."""

    value: float

    def __str__(self) -> str:
        return f"{self.value:.1%}" if 0 <= self.value <= 1 else ""


@dataclass(frozen=True)
class Table:
    """A cell is text, a number, `Marked`, a `Badge` or a `Share`. The page's filter box acts on `cases`."""

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    footnote: str = ""
    cases: bool = False
    digits: int = 6


@dataclass(frozen=True)
class Compared:
    """One column of two rows. Its `weight` is from -1, against their being the same, to 1."""

    column: str
    left: Marked
    right: Marked
    verdict: str
    weight: float


@dataclass(frozen=True)
class Question:
    ids: Sequence[str]  # as the saved file will have them
    titles: Sequence[Marked]
    probability: float
    lines: Sequence[Compared]


@dataclass(frozen=True)
class Review:
    questions: Sequence[Question]
    earlier: str  # the decisions so far, as CSV
    width: int  # their number of columns
    key: str  # under which the browser keeps the answers


Block = str | Heading | Working | Figures | Table | Picture | Review


@dataclass(frozen=True)
class Page:
    title: str
    blocks: Sequence[Block]
    summary: Sequence[str] = ()


def cases(
    heading: str, header: Sequence[str], rows: list, total: int, noun: str, which: str, remark: str = ""
) -> list[Block]:
    """A section that lists findings, or nothing if there are none. The `rows` are `which` of a `total` of that noun."""
    table = Table(header, rows, left_out(len(rows), total, noun, which), cases=True, digits=4)
    return [Heading(heading, remark), table] if rows else []
