"""FASTA and FASTQ files of any size, some megabytes at a time."""

import codecs
import contextlib
import functools
import io
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, NamedTuple

from howalike.tables.sources import STANDARD_INPUT, Source, open_decompressed

_LETTERS, _RECORDS = 2**22, 2**15
_CONTINUED = "\x01"


class Batch(NamedTuple):
    """Records in order. A long one is spread over batches that overlap, each of which answers for a part."""

    ids: list[str]
    sequences: list[str]
    offset: int = 0  # of the first sequence in its record
    start: int = 0  # of this batch's part, in the first sequence
    stop: int | None = None  # of this batch's part, in the last sequence, if its record goes on


class _Digestible(io.RawIOBase):
    """A file as dnaio can take it: ASCII from the first record on, and in records of a few megabytes at most."""

    def __init__(self, file: BinaryIO) -> None:
        self.file, self.cutting, self.escaped = file, False, False
        self._offer(file.read(_LETTERS).removeprefix(codecs.BOM_UTF8).lstrip())

    def _offer(self, data: bytes) -> None:
        if not data.isascii():
            self.escaped, data = True, re.sub(rb"[\x80-\xff]", lambda byte: b"\x02%x" % ord(byte[0]), data)
        self.waiting = io.BytesIO(data)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self.waiting.readinto(buffer):
            return size
        data = self.file.read(_LETTERS)
        self._offer(data + f"\n>{_CONTINUED}\n".encode() if data and self.cutting and b">" not in data else data)
        return self.waiting.readinto(buffer)


def restored(name: str) -> str:
    """A record's name as the file has it."""
    if "\x02" not in name:
        return name
    return re.sub(rb"\x02([89a-f][0-9a-f])", lambda code: bytes([int(code[1], 16)]), name.encode()).decode(
        errors="replace"
    )


def records_in(
    opened: Callable[[], contextlib.AbstractContextManager[BinaryIO]], name: Source, in_parts: bool
) -> Iterator[Any]:
    try:
        import dnaio
    except ModuleNotFoundError:  # It has no wheels for Linux on ARM or Python 3.15, so is not installed there.
        raise ValueError(
            f"{name} is FASTA or FASTQ, which needs dnaio. Install a C compiler, and then: pip install dnaio"
        ) from None
    try:
        with opened() as file, dnaio.open(io.BufferedReader(source := _Digestible(file))) as records:
            source.cutting = in_parts and isinstance(records, dnaio.FastaReader)
            for record in records:
                if source.escaped and "\x02" in record.sequence:
                    raise ValueError(f"The sequence {restored(record.name)!r:.60} has a letter that is not ASCII.")
                yield record
    except dnaio.UnknownFileFormat:
        raise ValueError(f"{name} is not FASTA or FASTQ, which start with a line >name or @name.") from None
    except Exception as error:  # each library of compression has errors of its own
        if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.filename):
            raise
        if not re.search(r"final record was: '(\\[rn]| )*'$", str(error)):  # blank lines after the last
            raise ValueError(f"{name} is not FASTA or FASTQ, or is damaged. {error!s:.200}") from None


@contextlib.contextmanager
def _open_source(source: Source) -> Iterator[Any]:
    raw: Any = contextlib.nullcontext(sys.stdin.buffer) if source.path == STANDARD_INPUT else source.path.open("rb")
    with raw as file:
        yield open_decompressed(file)


def stream_sequences(source: Source, margin: int) -> Iterator[Batch]:
    """Where a record is cut, each part comes with `margin` more letters."""
    batch, letters = Batch([], []), 0
    for record in records_in(functools.partial(_open_source, source), source, in_parts=True):
        if record.name != _CONTINUED or not batch.ids:
            if letters >= _LETTERS or len(batch.ids) == _RECORDS:
                yield batch
                batch, letters = Batch([], []), 0
            batch.ids.append(restored(record.id))
            batch.sequences.append(record.sequence)
        elif len(last := batch.sequences[-1]) <= 3 * margin:
            batch.sequences[-1] += record.sequence
        else:
            yield batch._replace(stop=len(last) - margin)
            offset = batch.offset * (len(batch.ids) == 1) + len(last) - 2 * margin
            batch, letters = Batch(batch.ids[-1:], [last[-2 * margin :] + record.sequence], offset, margin), 0
        letters += len(record)
    if not batch.ids:
        raise ValueError(f"{source} holds no FASTA or FASTQ records.")
    yield batch
