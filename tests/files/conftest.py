import openpyxl
import pytest


@pytest.fixture
def sheet(howalike):
    """sheet(*rows) writes a.xlsx, and gives its name. A cell is a value, or a value and its number format."""

    def write(*rows, name="a.xlsx", **settings):
        book = openpyxl.Workbook()
        for setting, value in settings.items():
            setattr(book, setting, value)
        for row, cells in enumerate(rows, 1):
            for place, cell in enumerate(cells, 1):
                made = book.active.cell(row, place, cell[0] if isinstance(cell, tuple) else cell)
                if isinstance(cell, tuple):
                    made.number_format = cell[1]
        book.save(name)
        return name

    return write
