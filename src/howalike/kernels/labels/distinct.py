"""Numbering the distinct values of an array by hashing, which is several times quicker than by sorting."""

import numpy as np

from howalike.kernels.numbering import PADDING, Strings
from howalike.runtime import threads


def distinct(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """np.unique(values, return_inverse=True), for a flat array of numbers or of fixed-width text."""
    if len(values) <= 1000:
        return np.unique(values, return_inverse=True)
    codes, step = np.empty(len(values), np.int64), 2**20 // values.itemsize + 1
    letter = np.dtype(np.uint32 if values.dtype.kind == "U" else np.uint8)
    width = values.itemsize // letter.itemsize
    edges = np.arange(0, (min(step, len(values)) + 1) * width, width).repeat(2)[1:-1]

    def number(start: int, stop: int) -> np.ndarray:
        letters, strings = values[start:stop].view(letter), Strings()
        narrow = np.empty(len(letters) + PADDING, np.min_scalar_type(letters.max()))  # a short key needs no hash
        narrow[: len(letters)] = letters
        spans = edges[: 2 * (stop - start)]
        spans = spans * narrow.itemsize if narrow.itemsize > 1 else spans
        codes[start:stop] = strings.number(narrow.view(np.uint8), spans)
        found = strings.spans()[0][: len(strings) * width * narrow.itemsize]
        return found.view(narrow.dtype).astype(letter).view(values.dtype)

    def renumber(start: int, stop: int, new: np.ndarray) -> None:
        codes[start:stop] = new.take(codes[start:stop])

    blocks = threads.blocks(len(values), step)
    found = threads.run(number, blocks, "Reading labels")
    every, places = np.unique(np.concatenate(found), return_inverse=True)
    by_block = np.split(places, np.cumsum([len(own) for own in found]))
    threads.run(renumber, [(*block, new) for block, new in zip(blocks, by_block)])
    return every, codes
