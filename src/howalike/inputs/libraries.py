"""The frames, columns and tensors of other libraries, as NumPy arrays and Python objects."""

import math
import numbers
import re
import sys
from decimal import Decimal
from typing import Any

import numpy as np

from howalike.runtime.gpu import has_gpu_packages, require_first_gpu

NUMBER = numbers.Real | np.bool_ | Decimal  # A database gives decimals.
WHOLE = 2**53  # float64 holds every whole number up to here
_BLANKS = "NAType", "NaTType"
_is_plain_number = re.compile(r"u?int(8|16|32|64)|float(32|64)", re.IGNORECASE).fullmatch
_holds_floats = re.compile(r"(Array|List)\(Float|\w*list<\w+: (float|double)").match


def is_from(module: str, value: object, *classes: str) -> bool:
    """isinstance, without importing a library that the user has not."""
    library = sys.modules.get(module)
    return library is not None and isinstance(value, tuple([getattr(library, name, ()) for name in classes]))


def is_missing(value: object) -> bool:
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    return value is None or type(value).__name__ in _BLANKS


def as_list(values: Any) -> list:
    """A column of any library, or any iterable, as Python objects."""
    if isinstance(values, list):
        return values
    for method in "to_pylist", "to_list", "tolist":
        if hasattr(values, method):
            return getattr(values, method)()
    return list(values)


def offsets_of(rows: Any) -> np.ndarray:
    """Where each row would start if they were laid end to end, and where the last would end."""
    return np.cumulative_sum(np.fromiter(map(len, rows), np.int64, len(rows)), include_initial=True)


def cells_of(column: Any) -> list:
    """Likewise, with a list for each cell that is an array. Floats stay in their arrays, which take far less room."""
    kind = str(getattr(column, "dtype", getattr(column, "type", "")))
    if _holds_floats(kind):
        rows = column.to_numpy(zero_copy_only=False) if hasattr(column, "to_pylist") else column.to_numpy()
        blanks = column.isna() if hasattr(column, "isna") else column.is_null()
        return [None if blank else row for row, blank in zip(rows, as_list(blanks))]
    cells = as_list(column)
    if kind != "object":
        return cells
    return [cell.tolist() if type(cell) is np.ndarray and cell.dtype.kind != "f" else cell for cell in cells]


def as_frame(value: Any) -> Any:
    """A pandas or Polars frame, or None if `value` is no frame of any library."""
    if is_from("pyarrow", value, "Table", "RecordBatch"):
        import polars as pl

        return pl.from_arrow(value)
    return value if is_from("pandas", value, "DataFrame") or is_from("polars", value, "DataFrame") else None


def columns_of(frame: Any) -> list:
    return frame.get_columns() if hasattr(frame, "get_columns") else [column for _, column in frame.items()]


def _cells(column: Any) -> list:
    """Each keeps its own type, but for the blanks of pandas, which become None."""
    cells = as_list(column)
    blanks = {cls for cls in set(map(type, cells)) if cls.__name__ in _BLANKS}
    return [None if type(cell) in blanks else cell for cell in cells] if blanks else cells


def _array_or_cells(column: Any) -> Any:
    """A copy: an array, if that changes no cell, or else a list."""
    if _is_plain_number(kind := str(column.dtype).lower()) and (array := column.to_numpy()).dtype.name == kind:
        nulls_became_nan = not isinstance(column.dtype, np.dtype) and np.isnan(array).any()
        return _cells(column) if nulls_became_nan else array.copy()
    return _cells(column)


class Columns:
    """A frame's cells, column by column. Making rows of them takes longer than many a search."""

    def __init__(self, frame: Any) -> None:
        self.cells = list(map(_array_or_cells, columns_of(frame)))

    def __len__(self) -> int:
        return len(self.cells[0]) if self.cells else 0

    def get(self) -> list[tuple]:
        """The rows. The name is that by which a CuPy array gives its values."""
        return list(zip(*map(as_list, self.cells)))


def categorical_columns(frame: Any) -> tuple[str, ...]:
    """Of a frame as it was given. Polars has no categories that are numbers, so it need not be asked."""
    if is_from("pyarrow", frame, "Table", "RecordBatch"):
        return tuple(field.name for field in frame.schema if str(field.type).startswith("dictionary"))
    kinds = () if is_from("polars", frame, "DataFrame") else frame.dtypes
    return tuple(str(name) for name, kind in zip(frame.columns, kinds) if kind.name == "category")


def is_numeric(dtype: Any) -> bool:
    return bool(re.match(r"(sparse\[)?(u?int\d|float|double|bool|complex)", str(dtype).lower()))


def _holds_only_numbers(frame: Any) -> bool:
    """Whether a Polars frame can be read without Polars' threads, on which a forked child would wait for ever."""
    return frame.width > 1 and all(_is_plain_number(str(kind)) for kind in set(frame.dtypes))


def numbers_of(frame: Any) -> np.ndarray | None:
    """A frame as one array, with NaN for a blank. None if it holds anything but numbers, or one would be rounded."""
    kinds = [str(kind) for kind in set(frame.dtypes)]
    if all(map(is_numeric, kinds)):
        unthreaded = is_from("polars", frame, "DataFrame") and _holds_only_numbers(frame)
        table = np.stack([column.to_numpy() for column in frame]).T if unthreaded else frame.to_numpy()
        mixed = table.dtype.kind == "f" and any("int" in kind.lower() for kind in kinds)
        if table.dtype.kind != "O" and not (mixed and (abs(table) >= WHOLE).any()):
            return table
    columns = columns_of(frame)
    for column in sorted(columns, key=lambda column: is_numeric(column.dtype)):  # Any text is then met at once.
        cells = _cells(column)
        if not all(issubclass(cls, NUMBER | None) for cls in set(map(type, cells))):
            return None
        if any(isinstance(cell, (int, np.integer)) and abs(int(cell)) > WHOLE for cell in cells):
            return None
    table = np.array(list(map(_cells, columns))).T
    return table.astype(float) if table.dtype == object else table


def _plain_tensor(tensor: Any) -> Any:
    return tensor.detach().float() if str(tensor.dtype) == "torch.bfloat16" else tensor.detach()


def gpu_array(value: Any) -> Any:
    """A CuPy view of a 2-D array of CuPy or PyTorch that is on a GPU. Otherwise None, as also without CuPy."""
    is_tensor = is_from("torch", value, "Tensor") and value.is_cuda and has_gpu_packages()
    if not (is_tensor or is_from("cupy", value, "ndarray")) or value.ndim != 2 or 0 in value.shape:
        return None
    import cupy

    array = cupy.from_dlpack(_plain_tensor(value)) if is_tensor else value
    require_first_gpu(array.device.id, "an array is on")
    return array


def unwrap(value: Any) -> Any:
    """Tensors, arrays on a GPU and frames of numbers as NumPy arrays."""
    if is_from("torch", value, "Tensor"):
        return _plain_tensor(value.cpu() if value.is_cuda else value).numpy()
    if is_from("cupy", value, "ndarray"):
        return value.get()
    table = None if (frame := as_frame(value)) is None else numbers_of(frame)
    return value if table is None else table
