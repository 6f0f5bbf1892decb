"""The cells of an xlsx file.

Only the parts that determine a cell's value and number format are parsed. `openpyxl.load_workbook` also validates
fonts, fills and views, emits warnings, and decodes escaped text incorrectly.
"""

import re
import zipfile
from collections.abc import Iterator
from datetime import date
from typing import Any

from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.utils.datetime import to_excel
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.xml.constants import REL_NS, SHEET_MAIN_NS
from openpyxl.xml.functions import fromstring, iterparse

from howalike.tables.cells import Cell
from howalike.tables.sheet_cells import BUILT_IN, number_cell

_NS = f"{{{SHEET_MAIN_NS}}}"
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")  # a UTF-16 code unit


def _decode_escapes(text: str) -> str:
    decoded, escape_count = _ESCAPE.subn(lambda escape: chr(int(escape[1], 16)), text)
    return decoded.encode("utf-16", "surrogatepass").decode("utf-16", "replace") if escape_count else text


def _read_string(element: Any) -> str:
    """Join the runs of a shared or inline string, without its phonetic annotations."""
    runs = [element, *element.findall(f"{_NS}r")]
    return "".join(_decode_escapes(run.findtext(f"{_NS}t") or "") for run in runs)


def _is_flag_set(element: Any, attribute: str) -> bool:
    return element is not None and element.get(attribute) in ("1", "true")


class XlsxReader:
    def __init__(self, archive: zipfile.ZipFile, workbook_path: str) -> None:
        self._archive = archive
        self._workbook = fromstring(archive.read(workbook_path))
        self._relationships = get_dependents(archive, get_rels_path(workbook_path))
        self._is_1904 = _is_flag_set(self._workbook.find(f"{_NS}workbookPr"), "date1904")
        self._needs_recalculation = _is_flag_set(self._workbook.find(f"{_NS}calcPr"), "fullCalcOnLoad")
        self._shared_strings = [
            _read_string(element)
            for path in self._find_parts("sharedStrings").values()
            for element in self._iterate_elements(path, "si")
        ]
        self._number_formats = self._read_number_formats()

    def _find_parts(self, part_type: str) -> dict[str, str]:
        """Map relationship ids to paths in the archive."""
        paths = set(self._archive.namelist())
        parts = self._relationships.find(f"{REL_NS}/{part_type}")
        return {part.id: part.target for part in parts if part.target in paths}

    def _iterate_elements(self, path: str, tag: str) -> Iterator[Any]:
        with self._archive.open(path) as file:
            for _, element in iterparse(file):
                if element.tag == _NS + tag:
                    yield element
                    element.clear()

    def _read_number_formats(self) -> dict[int, str]:
        """Map style ids to number format codes."""
        path = next(iter(self._find_parts("styles").values()), None)
        if path is None:
            return {}
        styles = fromstring(self._archive.read(path))
        custom_formats = styles.findall(f"{_NS}numFmts/{_NS}numFmt")
        codes = BUILT_IN | {int(custom.get("numFmtId")): custom.get("formatCode") for custom in custom_formats}
        format_ids = (int(style.get("numFmtId") or 0) for style in styles.findall(f"{_NS}cellXfs/{_NS}xf"))
        return {style_id: codes.get(format_id) or "General" for style_id, format_id in enumerate(format_ids)}

    def list_sheets(self) -> list[tuple[str, bool, str]]:
        """Return the name, visibility and archive path of each worksheet."""
        paths = self._find_parts("worksheet")
        return [
            (_decode_escapes(sheet.get("name")), sheet.get("state", "visible") == "visible", path)
            for sheet in self._workbook.findall(f"{_NS}sheets/{_NS}sheet")
            if (path := paths.get(sheet.get(f"{{{REL_NS}}}id")))
        ]

    def _convert_cell(self, value: Any, data_type: str, style_id: int) -> Cell:
        code = self._number_formats.get(style_id, "General")
        if data_type == "s":
            return Cell(value, "text", None, code)
        if data_type == "n":
            return number_cell(value, code, self._is_1904)
        if data_type == "d":  # Some programs store a date as text.
            default_code = "yyyy-mm-dd" if isinstance(value, date) else "h:mm:ss"
            return number_cell(to_excel(value), default_code if code == "General" else code, False)
        return Cell(str(value).lower(), "boolean") if data_type == "b" else Cell(value, "error")

    def _parse_cell(self, parser: WorkSheetParser, element: Any) -> dict[str, Any]:
        inline_string = element.find(f"{_NS}is")
        if inline_string is not None:
            element.remove(inline_string)  # openpyxl would validate its fonts.
        parsed = parser.parse_cell(element)
        if inline_string is not None:
            parsed.update(value=_read_string(inline_string), data_type="s")
        elif element.get("t") == "str" and parsed["value"]:
            parsed["value"] = _decode_escapes(parsed["value"])
        return parsed

    def read_cells(self, path: str) -> Iterator[tuple[int, int, Cell]]:
        """Yield the row index, column index and content of each non-empty cell, in no particular order.

        A formula without a result gives its text. Libraries that do not calculate formulas store 0 as a placeholder,
        and set `fullCalcOnLoad`. In such a file, 0 is a result only if a formula in its column has another number.
        """
        parser = WorkSheetParser(None, self._shared_strings, data_only=True)
        pending_formulas, calculated_columns = [], set()
        for row in self._iterate_elements(path, "row"):
            parser.row_counter = int(float(row.get("r", parser.row_counter + 1)))
            parser.col_counter = 0
            for element in row.findall(f"{_NS}c"):
                parsed = self._parse_cell(parser, element)
                row_index, column_index, value = parsed["row"] - 1, parsed["column"] - 1, parsed["value"]
                stored = None if value is None else self._convert_cell(value, parsed["data_type"], parsed["style_id"])
                has_formula = parsed["data_type"] != "str" and element.find(f"{_NS}f") is not None
                may_be_placeholder = has_formula and self._needs_recalculation and parsed["data_type"] == "n"
                if (has_formula and value is None) or (may_be_placeholder and value == 0):
                    expression = parser.parse_formula(element)
                    formula = Cell(getattr(expression, "text", str(expression)), "formula")
                    pending_formulas.append((row_index, column_index, stored, formula))
                elif stored is not None:
                    if may_be_placeholder:
                        calculated_columns.add(column_index)
                    yield row_index, column_index, stored
        for row_index, column_index, stored, formula in pending_formulas:
            yield row_index, column_index, stored if stored and column_index in calculated_columns else formula
