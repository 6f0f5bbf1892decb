"""The file: an uncompressed ZIP archive, whose closing comment is the SHA-256 of every byte before that digest."""

import hashlib
import io
import math
import mmap
import struct
import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from howalike.runtime.atomic import atomic_write

_MARK, _DIGITS = b"howalike sha256 ", 64
_HEADER, _ZIP64, _ALIGNMENT = 30, 20, 64  # bytes
_PADDING_FIELD = 0xD935  # as zipalign writes
_WORTH_MAPPING = 2**20  # bytes


def write(path: Path, members: Mapping[str, bytes | np.ndarray]) -> None:
    """Each member starts on a cache line, and so do the values in a .npy member."""
    with atomic_write(path) as temporary, temporary.open("w+b") as file:
        with zipfile.ZipFile(file, "w") as archive:
            archive.comment = _MARK + b"0" * _DIGITS
            for name, content in members.items():
                entry, padding = zipfile.ZipInfo(name), -(file.tell() + _HEADER + len(name) + _ZIP64 + 4) % _ALIGNMENT
                entry.extra, entry.external_attr = struct.pack(f"<HH{padding}x", _PADDING_FIELD, padding), 0o644 << 16
                with archive.open(entry, "w", force_zip64=True) as member:
                    if isinstance(content, np.ndarray):
                        np.lib.format.write_array(member, content, (1, 0), allow_pickle=False)
                    else:
                        member.write(content)
        file.truncate(file.tell() - _DIGITS)
        file.seek(0)
        file.write(hashlib.file_digest(file, "sha256").hexdigest().encode())


def _mapped(file: io.BufferedReader) -> mmap.mmap:
    if sys.platform != "win32":
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    copy = mmap.mmap(-1, file.seek(0, io.SEEK_END))  # Windows lets nobody replace a file that is mapped
    file.seek(0)
    file.readinto(copy)
    return copy


class Container:
    """A file that has passed its checksum. It is mapped once, so replacing it does not affect a reader."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            if file.read(2) != b"PK":
                raise ValueError(f"{path} is not a howalike index. Make one with Index.save or `howalike index`.")
            self._mapped = _mapped(file)
            body, digest = memoryview(self._mapped)[:-_DIGITS], self._mapped[-_DIGITS:]
            if body[-len(_MARK) :] != _MARK:
                raise ValueError(f"{path} is truncated, or is not a howalike index. Copy it again or rebuild it.")
            if hashlib.sha256(body).hexdigest().encode() != digest:
                raise ValueError(f"{path} has been altered or damaged: its checksum is wrong. Restore or rebuild it.")

    def _span(self, name: str) -> tuple[int, int]:
        with zipfile.ZipFile(self._mapped) as archive:  # type: ignore[call-overload]
            entry = archive.getinfo(name)
        if entry.compress_type != zipfile.ZIP_STORED:
            raise ValueError(f"{name} is compressed")
        start = entry.header_offset + _HEADER + sum(struct.unpack_from("<HH", self._mapped, entry.header_offset + 26))
        return start, start + entry.file_size

    def content(self, name: str) -> bytes:
        return self._mapped[slice(*self._span(name))]

    def array(self, name: str) -> np.ndarray:
        start, stop = self._span(name)
        head = io.BytesIO(self._mapped[start : min(stop, start + 4096)])
        np.lib.format.read_magic(head)
        shape, by_column, dtype = np.lib.format.read_array_header_1_0(head)
        start += head.tell()
        if dtype.kind not in "biuf" or dtype.itemsize > 8 or math.prod(shape) * dtype.itemsize != stop - start:
            raise ValueError(f"{name} is not an array of plain numbers")
        array = np.ndarray(shape, dtype, self._mapped, start, order="F" if by_column else "C")
        array.flags.writeable = False
        usable = array.nbytes >= _WORTH_MAPPING and dtype.isnative and array.flags.aligned
        return array if usable else array.astype(dtype.newbyteorder("="))
