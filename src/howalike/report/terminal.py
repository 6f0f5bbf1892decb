"""An explanation's page as plain text, without its pictures."""

import numbers
from collections.abc import Sequence
from typing import Any

from rich.cells import cell_len

from howalike.report.blocks import Block, Figures, Page, Share, Table, Working
from howalike.wording import number, printable


def spell(cell: Any, digits: int = 6) -> str:
    return printable(number(cell, digits) if isinstance(cell, numbers.Real) else str(cell))


def numeric_columns(table: Table) -> list[bool]:
    columns = range(len(table.header))
    return [any(isinstance(row[n], numbers.Real | Share) for row in table.rows) for n in columns]


def aligned(rows: Sequence[Sequence[str]], to_the_right: Sequence[bool]) -> list[str]:
    """A line for each row. A Chinese character is two places wide."""
    widths = [max(map(cell_len, column)) for column in zip(*rows)]

    def padded(cell: str, width: int, right: bool) -> str:
        gap = " " * (width - cell_len(cell))
        return gap + cell if right else cell + gap

    return ["  ".join(map(padded, row, widths, to_the_right)).rstrip() for row in rows]


def _table(table: Table) -> str:
    rows = [
        [spell(cell, table.digits).replace("\n", "\\n").replace("\t", "\\t") for cell in row]
        for row in (table.header, *table.rows)
    ]
    lines = aligned(rows, numeric_columns(table)) + ([table.footnote] if table.footnote else [])
    return "\n".join(f"  {line}" for line in lines)


def _block(block: Block) -> str:
    match block:
        case str():
            return block
        case Working(lines):
            return "\n".join(f"  {line}" for line in lines)
        case Figures(values):
            return ", ".join(f"{name} {spell(value)}" for name, value in values.items())
        case Table():
            return _table(block)
    return ""


def as_text(page: Page) -> str:
    return printable("\n\n".join(filter(None, ["\n".join([page.title, *page.summary]), *map(_block, page.blocks)])))
