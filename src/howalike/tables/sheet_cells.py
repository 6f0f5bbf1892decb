"""What a sheet shows for a value. Nothing is rounded, and dates are in ISO form whatever the sheet's own order."""

import functools
import operator
import re
from datetime import datetime, timedelta
from decimal import Decimal

from openpyxl.styles.numbers import BUILTIN_FORMATS

from howalike.tables.cells import Cell, duration_text

# The formats that have a number and no text in the file. Those from 27 are East Asian dates and times.
BUILT_IN = (
    dict.fromkeys((*range(27, 32), 36, *range(50, 59)), "yyyy-mm-dd")
    | dict.fromkeys(range(32, 36), "h:mm:ss")
    | BUILTIN_FORMATS
)
_DAYS_TO_1904, _FIRST_DAY, _LAST_DAY = 1462, -693_593, 2_958_465
_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|.', re.IGNORECASE)
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@functools.cache
def _marks(code: str) -> str:
    """The characters of a format's first section that stand for something."""
    return "".join(token for token in _TOKEN.findall(code) if len(token) == 1).partition(";")[0].lower()


def _as_code(number: int, code: str) -> str | None:
    """A whole number under a format that makes it a postcode or the like: 00000, or 000-0000."""
    sections = code.split(";")
    test = re.match(r"\[([<>]=?)(\d+)\]", code)
    section = sections[1] if test and sections[1:] and not _TESTS[test[1]](number, int(test[2])) else sections[0]
    places = "".join(re.findall("[0#]", _marks(section)))
    if number < 0 or re.fullmatch("#*0|#?", places) or re.search("[.,%e?]", _marks(section)):
        return None
    digits, shown = list(str(number).zfill(len(places.lstrip("#")))), ""
    for token in reversed(_TOKEN.findall(section)):
        if token in ("0", "#"):
            places = places[:-1]
            taken = digits[-1:] if places else digits[:]  # The first place takes all that are left.
            del digits[len(digits) - len(taken) :]
            shown = "".join(taken) + shown
        elif token[0] not in "[_*":
            shown = (token.strip('"') if token[0] == '"' else token[-1]) + shown
    return shown


def _moment(days: float, code: str, from_1904: bool) -> Cell:
    marks, milliseconds = _marks(code), round(days * 86_400_000)
    dated = re.search("[dy]", marks) or not re.search("[hs]", marks)
    if re.search(r"(?i)\[(h+|m+|s+)\]", code) or (not dated and days < 60 and not 0 <= milliseconds < 86_400_000):
        return Cell(duration_text(milliseconds * 10**6), "duration", repr(days), code)
    if not dated and milliseconds < 86_400_000:
        clock = (datetime.min + timedelta(milliseconds=milliseconds)).time().isoformat().removesuffix("000")
        return Cell(clock if "s" in marks or milliseconds % 60_000 else clock[:5], "time", repr(days), code)
    days += _DAYS_TO_1904 * from_1904
    lost_day = 0 < days < 60  # Excel counts a 29 February 1900.
    moment = datetime(1899, 12, 30) + timedelta(_DAYS_TO_1904 * from_1904 + lost_day, milliseconds=milliseconds)
    if "h" in marks or milliseconds % 86_400_000:
        return Cell(moment.isoformat(" ").removesuffix("000"), "datetime", repr(days), code)
    return Cell(moment.date().isoformat(), "date", repr(days), code)


def number_cell(number: float, code: str, from_1904: bool) -> Cell:
    marks = _marks(code)
    timed = re.search("[dmyhs]", marks) and not re.search("[#?]|(?<![.0])0", marks)
    if timed and _FIRST_DAY <= number < _LAST_DAY - _DAYS_TO_1904 * from_1904 + 1:
        return _moment(number, code, from_1904)
    whole = isinstance(number, int) or (number.is_integer() and abs(number) < 1e21)
    text = str(int(Decimal(repr(number)))) if whole else repr(number)
    if whole and marks and (shown := _as_code(int(text), code)):
        return Cell(shown, "code", repr(number), code)
    if (zeros := re.search(r"\.(0+)[^%e]*$", marks)) and "e" not in text:
        units, _, decimals = text.partition(".")
        text = f"{units}.{decimals.ljust(len(zeros[1]), '0')}"
    return Cell(text, "number", repr(number), code)
