"""Numbers, names and users' text, as messages and reports show them."""

import difflib
import math
import numbers
import re
from collections.abc import Iterable, Sequence
from typing import Any

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")  # with those that reorder a line


def harmless(text: str) -> str:
    """Control codes, which may have come from a user's file, are shown and not obeyed."""
    return CONTROL.sub(lambda code: repr(code[0])[1:-1], text)


def printable(text: str) -> str:
    """Harmless, and without the lone surrogates that no file can hold."""
    return harmless(text).encode(errors="backslashreplace").decode()


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith(('ch', 'ss')) else 's'}"


def number(value: Any, digits: int = 6) -> str:
    """Whole numbers in full. A value that is only near 1 is never rounded to it, for 1 means the same."""
    if isinstance(value, numbers.Integral):
        return f"{value:,}"
    if not math.isfinite(value):
        return "undefined" if math.isnan(value) else "∞" if value > 0 else "-∞"
    if abs(value) < 1e15 and (value == int(value) or abs(value) >= 10**digits):
        return str(round(value))
    text = f"{value:.{digits}g}"
    return f"{value:.12g}" if text == "1" else text


def with_interval(value: float, low: float, high: float) -> str:
    return f"{value:.3f} ({low:.3f} to {high:.3f})"


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def some_of(names: Sequence[str], most: int, between: str = ", ") -> str:
    listed = between.join(repr(shorten(name, 80)) for name in names[:most])
    return f"{listed} and {len(names) - most:,} more" if len(names) > most else listed


def left_out(shown: int, total: int, noun: str, which: str) -> str:
    """What a table says of the rows that it lacks."""
    return f"Showing {which} {shown:,} of {plural(total, noun)}; {total - shown:,} left out." if total > shown else ""


def did_you_mean(given: str, choices: Iterable[str]) -> str:
    by_folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(given.casefold(), by_folded, n=1)
    guess = f"Did you mean {by_folded[close[0]]!r}? " if close else ""
    return f"{guess}The choices are: {', '.join(by_folded.values())}."


def kept_and_gone(rows: int, kept: int, gone: str, dropped_by: str) -> str:
    """The main line of a summary of `dedupe`. The rows that are `gone` may have been dropped by an option."""
    fates = {"": "marked (`drop` leaves them out)", "drop": "left out", "merge": "merged into them"}
    return f"{plural(rows, 'row')}: {kept:,} kept, {gone} {fates[dropped_by]}."
