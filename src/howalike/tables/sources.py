"""A file to read: from its path to bytes, from bytes to text, and from text to lines."""

import io
import re
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from howalike.tables import limits
from howalike.tables.encodings import LEGACY_NAMES, UNICODE_ENCODINGS, DetectedEncoding, detect_encoding

STANDARD_INPUT = Path("-")
INDEX = ".howalike"
SEQUENCES = dict.fromkeys((".fasta", ".fa", ".fna", ".faa", ".fas"), "fasta") | {".fastq": "fastq", ".fq": "fastq"}
WORKBOOK, PARQUET, NPY = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"), b"PAR1\x15", b"\x93NUMPY"  # how such files start
NOT_TEXT = (*WORKBOOK, PARQUET, NPY, b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"GIF8")
_ZSTD_SKIPPABLE_FRAME = re.compile(rb"[\x50-\x5f]\x2a\x4d\x18")


def open_decompressed(file: io.BufferedReader[Any]) -> IO[bytes]:
    """Return `file` itself if it is not compressed. xopen does not detect zstd's skippable frames."""
    start = file.peek(4)
    return xopen(file, "rb", threads=0, format="zst" if _ZSTD_SKIPPABLE_FRAME.match(start) else None) if start else file


class NotText(ValueError):
    """A file holds something else."""


def lines_of(text: str) -> list[str]:
    """Only a line end ends a line: str.splitlines would also cut at a form feed and more."""
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n") if text else []


@dataclass(frozen=True)
class Reading:
    """What the user has said about how to read a file. Whatever is None is found out."""

    encoding: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    separator: str | None = None
    decimal: str | None = None
    all_rows: bool = False
    unless_unicode: bool = False  # The encoding was given once for several files, so some may not need it.


@dataclass(frozen=True)
class Source:
    """`remarks` gathers what was done to the file that the user should know of."""

    path: Path
    reading: Reading = field(default_factory=Reading)
    remarks: list[str] = field(default_factory=list)
    sheet: str | None = None  # if the user chose one

    def __str__(self) -> str:
        name = "standard input" if self.path == STANDARD_INPUT else str(self.path)
        return f"{name} [{self.sheet}]" if self.sheet else name

    @property
    def suffix(self) -> str:
        return Path(re.sub(r"\.(gz|bz2|xz|zst)$", "", self.path.name.lower())).suffix

    def absolute(self) -> Source:
        """For another process."""
        return replace(self, path=self.path.absolute(), remarks=[])

    def refusal(self, what: str) -> ValueError:
        return ValueError(f"{self} is {what}, not a table of a kind that howalike reads. Save it as CSV or xlsx.")

    def read_bytes(self) -> bytes:
        data = sys.stdin.buffer.read() if self.path == STANDARD_INPUT else self.path.read_bytes()
        packed, unpacked = io.BufferedReader(io.BytesIO(data)), io.BytesIO()
        if (file := open_decompressed(packed)) is packed:
            return data
        try:
            while unpacked.write(file.read(2**22)) and unpacked.tell() <= limits.most_unpacked(len(data)):
                pass
        except MemoryError:
            raise
        except Exception as error:  # Each library of compression has errors of its own.
            raise ValueError(f"{self} is damaged or unfinished, and cannot be unpacked ({error}).") from None
        limits.check_unpacked(self, len(data), unpacked.tell(), "If it is sound, unpack it first.")
        return unpacked.getvalue()

    def decode(self, data: bytes) -> tuple[str, DetectedEncoding | None]:
        """Return the text, and its encoding if that is a legacy encoding that was detected rather than given."""
        given, detected = self.reading.encoding, detect_encoding(data, str(self))
        found = detected.name if detected else None
        if given and not (
            self.reading.unless_unicode and found in UNICODE_ENCODINGS and (0 in data or not data.isascii())
        ):
            found = given
        if found is None:
            raise NotText(f"{self} is binary data, and no table that howalike reads. Save it as text, CSV or xlsx.")
        try:
            text = data.decode(found, "howalike-euro")
        except LookupError:
            raise ValueError(f"`encoding` must be a name such as utf-8, gbk, big5 or cp1251, not {given!r}.") from None
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise ValueError(
                f"{self}, line {line}, is not {found} text. Give `encoding`, or save it as UTF-8."
            ) from None
        if given or found not in LEGACY_NAMES or text.isascii():
            return text.removeprefix("\ufeff"), None
        self.remarks.append(f"Read {self} as {LEGACY_NAMES[found]} (`encoding` changes that).")
        return text.removeprefix("\ufeff"), detected

    def read_text(self) -> str:
        if (data := self.read_bytes()).startswith(NOT_TEXT):
            raise NotText(f"{self} is not plain text. Save its text as a .txt file.")
        return self.decode(data)[0]

    def read_lines(self) -> list[str]:
        return lines_of(self.read_text())
