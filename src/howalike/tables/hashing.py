"""Hashes of strings that are the same on every machine and under every version of Polars."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howalike.kernels.records.interning import hash_strings

_CHUNK_BYTES = 2**21


def split_chunks(texts: pl.Series) -> list[pl.Series]:
    """Split `texts` into at least one slice, each of about 2 MB on average."""
    byte_count = int(texts.str.len_bytes().cast(pl.Int64).sum()) + len(texts)
    chunk_size = max(_CHUNK_BYTES * len(texts) // (byte_count + 1), 1)
    return [texts.slice(start, chunk_size) for start in range(0, max(len(texts), 1), chunk_size)]


def hash_texts(texts: pl.Series) -> NDArray[np.int64]:
    """Hash the UTF-8 bytes of each value. A null has the hash of the empty string."""
    hashes = np.empty(len(texts), np.int64)
    start = 0
    for chunk in split_chunks(texts):
        data = np.frombuffer(chunk.str.join().cast(pl.Binary).item(), np.uint8)
        lengths = chunk.str.len_bytes().fill_null(0).to_numpy(writable=True)
        hash_strings(data, lengths, hashes[start : start + len(chunk)])
        start += len(chunk)
    return hashes
