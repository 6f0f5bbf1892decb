"""Rows of bits, packed eight to a byte."""

import numbers
from typing import Any

import numpy as np

from howalike.inputs.libraries import gpu_array, unwrap


class Bits:
    """Rows of bits, packed eight to a byte.

    Parameters
    ----------
    packed : array of uint8, or bytes
        One row or many, as `numpy.packbits(rows, axis=-1)` gives them. Many rows on a GPU stay there.
    width : int, optional
        The bits in a row, where that is not a multiple of 8.

    Examples
    --------
    >>> ha.similarity(ha.Bits(bytes([0b1100])), ha.Bits(bytes([0b0100])))
    0.5
    """

    def __init__(self, packed: Any, width: int | None = None) -> None:
        on_gpu = gpu_array(packed)
        stored = on_gpu if on_gpu is not None and on_gpu.dtype == np.uint8 else _as_bytes(unwrap(packed))
        room = 8 * stored.shape[-1]
        if width is not None and not (isinstance(width, numbers.Integral) and 0 <= width <= room):
            raise ValueError(f"width is the number of bits in a row, and these hold {room} at most; got {width!r}.")
        self.width = room if width is None else int(width)
        if self.width < room:
            last = self.width // 8
            if (stored[..., last] & (0xFF >> self.width % 8)).any() or stored[..., last + 1 :].any():
                raise ValueError(
                    f"packed has bits set beyond its width of {width}. Check the width, and pack with bitorder='big'."
                )
            stored = stored[..., : -(-self.width // 8)]
        self.stored = stored  # where it was given, which may be on a GPU

    @property
    def packed(self) -> np.ndarray:
        """The bytes, as a NumPy array."""
        return self.stored if isinstance(self.stored, np.ndarray) else self.stored.get()

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape that it has unpacked."""
        return *self.stored.shape[:-1], self.width

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Any) -> Bits:
        if self.stored.ndim == 1 or isinstance(rows, tuple):
            raise TypeError("Bits can be indexed by row only. For single bits, use .unpack().")
        return Bits(self.stored[rows], self.width)

    def __repr__(self) -> str:
        rows = f"{len(self):,} rows" if self.stored.ndim == 2 else "one row"
        return f"<Bits: {rows} of {self.width:,} bits>"

    def unpack(self) -> np.ndarray:
        """As a boolean array."""
        return np.unpackbits(self.packed, axis=-1, count=self.width).view(bool)


def _as_bytes(packed: Any) -> np.ndarray:
    if isinstance(packed, bytes | bytearray):
        return np.frombuffer(packed, np.uint8)
    if hasattr(packed, "to_list"):  # a column of a frame
        packed = packed.to_list()
    if isinstance(packed, list | tuple) and isinstance(next(iter(packed), None), bytes | bytearray):
        packed = [np.frombuffer(row, np.uint8) for row in packed]
    try:
        array = np.asarray(packed)
    except ValueError:
        raise ValueError("the rows of packed must all have the same number of bytes.") from None
    if isinstance(packed, list | tuple) and array.dtype.kind == "i" and not (array >> 8).any():
        array = array.astype(np.uint8)
    if array.dtype != np.uint8:
        raise TypeError(
            f"packed must hold bytes (uint8), not {array.dtype}. Use numpy.packbits(rows, axis=-1) for rows of "
            "0 and 1, or x.reshape(len(x), -1).view(numpy.uint8) for wider integers."
        )
    if array.ndim not in (1, 2):
        raise ValueError(f"packed must be one row of bytes or a table of them, but its shape is {array.shape}.")
    return array
