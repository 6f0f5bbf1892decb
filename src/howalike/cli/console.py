"""Text for a terminal: results on standard output, and messages on standard error."""

import errno
import json
import math
import re
import sys
from pathlib import Path
from typing import Any

from howalike.wording import CONTROL, harmless, printable

remarks: list[str] = []  # what was done to files that the user should know of, to be told when the command ends
said: list[str] = []  # for a report to repeat
_KEYWORD = re.compile(r"`([a-z_]+)(?:='?([\w.]+)'?)?`")
_OPTIONS = {"on": "column", "right_on": "right-column"}


def _with_options(message: str) -> str:
    """The library's messages name Python's keywords, as in `header_row=0`. Here they are options: --header-row 0."""

    def option(found: re.Match[str]) -> str:
        name, value = _OPTIONS.get(found[1], found[1].replace("_", "-")), found[2]
        return f"--no-{name}" if value == "False" else f"--{name} {value}" if value else f"--{name}"

    return _KEYWORD.sub(option, message)


def say(*messages: str, aside: bool = False) -> None:
    """A line for each. A report repeats all that is not an `aside`."""
    for message in map(_with_options, messages):
        print(harmless(message), file=sys.stderr)
        said.extend(() if aside else [message])


def notes() -> list[str]:
    """The remarks, each once, and abridged if they are many."""
    each = list(dict.fromkeys(map(_with_options, remarks)))
    return each if len(each) <= 10 else [*each[:7], f"({len(each) - 9:,} more remarks.)", *each[-2:]]


def take_notes() -> list[str]:
    taken = notes()
    remarks.clear()
    return taken


def put(data: bytes) -> None:
    """To standard output. An unbuffered stream may take only a part, and fails only when offered the rest."""
    rest = memoryview(data)
    try:
        while rest:
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.flush()
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL:  # its word for a closed pipe
            raise BrokenPipeError(errno.EPIPE, "the reader has gone") from None
        raise


def show(result: object) -> None:
    put(f"{printable(str(result))}\n".encode())


def show_json(figures: Any) -> None:
    """NumPy's values become Python's. NaN and infinity, which JSON lacks, become null."""

    def for_json(value: Any) -> Any:
        value = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(value, dict):
            return {for_json(key): for_json(member) for key, member in value.items()}
        if isinstance(value, list | tuple):
            return [for_json(member) for member in value]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    text = json.dumps(for_json(figures), ensure_ascii=False, indent=2)
    show(CONTROL.sub(lambda code: f"\\u{ord(code[0]):04x}", text))


def write(table: Any, output: Path | None) -> None:
    """A table, or its parts, to a file or else as CSV to standard output."""
    from howalike.tables.formulas import formula_remarks
    from howalike.tables.writing import csv_pieces, write_table

    if output is not None and output != Path("-"):
        remarks.extend(write_table(table, output))
        return
    formulas = 0
    for piece, count in csv_pieces(table):
        put(harmless(piece.decode()).encode() if sys.stdout.isatty() else piece)
        formulas += count
    remarks.extend(formula_remarks(formulas, guarded=False))
