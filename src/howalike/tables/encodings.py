"""Detection of a text file's encoding."""

import codecs
import io
import itertools
import re
from typing import NamedTuple

import chardet

UNICODE_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_SINGLE_BYTE_NAMES = {f"cp{number}": f"Windows-{number}" for number in range(1250, 1258)}
_MULTI_BYTE_NAMES = {"gb18030": "GBK", "big5hkscs": "Big5", "cp932": "Shift-JIS", "cp949": "Korean (EUC-KR)"}
LEGACY_NAMES = _SINGLE_BYTE_NAMES | _MULTI_BYTE_NAMES
_WESTERN = "cp1252"
# chardet often ranks Windows-1252 text with £ or ñ just below another code page. These are bounds on the ratio of
# Windows-1252's score to the best score. `python -m benchmarks.encodings` measures their effect.
_MIN_PLAUSIBLE_RATIO, _MIN_CERTAIN_RATIO = 0.6, 0.85
_SCORE_NOISE = 0.005  # dominates the scores of a few words
_CHARACTER_OR_CONTROL = re.compile(rb"([\xe0-\xf4][\x80-\xbf]{2,3}|[\x81-\xfe][ -\xff])|[\x01-\x08\x0e-\x1f\x80]")


class DetectedEncoding(NamedTuple):
    name: str
    file_name: str
    alternative: str | None = None  # another plausible encoding, if the detection is ambiguous

    @property
    def may_be_wrong(self) -> bool:
        """Any bytes are valid in a single-byte encoding, whereas a multi-byte one has a structure to check."""
        return self.name in _SINGLE_BYTE_NAMES or self.alternative is not None

    def require_unambiguous(self) -> None:
        """Call before transcoding, which would make a wrong detection permanent."""
        if self.alternative:
            raise ValueError(
                f"the encoding of {self.file_name} is ambiguous: {LEGACY_NAMES[self.name]}, "
                f"{LEGACY_NAMES[self.alternative]} or another. Give it, as in `encoding={self.alternative}`, "
                "or save the file as UTF-8."
            )


def _select_sample(data: bytes) -> bytes:
    """Select the first non-ASCII lines, without control characters and GBK's euro sign.

    chardet scores ASCII too: given whole files, it reads a French header above numbers as Big5, and Chinese rows below
    English ones as Windows-1252. NUL bytes are left for it to classify as UTF-16, UTF-32 or binary.
    """
    if 0 in data[:4096]:
        return data
    lines = (line for line in io.BytesIO(b"" if data.isascii() else data) if not line.isascii())
    sample = b"".join(itertools.islice(lines, 1000))
    return _CHARACTER_OR_CONTROL.sub(rb"\1", sample) if len(sample) < 2**18 else sample


def detect_encoding(data: bytes, file_name: str) -> DetectedEncoding | None:
    """Return None if `data` is binary."""
    sample = _select_sample(data)
    candidates = [*UNICODE_ENCODINGS, *LEGACY_NAMES]
    ranking = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=candidates, compat_names=False, max_bytes=len(sample) + 1
    )
    scores = {result["encoding"]: result["confidence"] for result in ranking}
    best = ranking[0]["encoding"]
    if best is None:
        return None
    if best in UNICODE_ENCODINGS or best == _WESTERN:
        return DetectedEncoding(best, file_name)
    if best not in _SINGLE_BYTE_NAMES or _WESTERN not in scores:
        return DetectedEncoding(best, file_name, alternative=_WESTERN if scores[best] < _SCORE_NOISE else None)
    is_same_text = sample.decode(best, "replace") == sample.decode(_WESTERN, "replace")
    if is_same_text or scores[_WESTERN] >= _MIN_CERTAIN_RATIO * scores[best]:
        return DetectedEncoding(_WESTERN, file_name)
    if scores[_WESTERN] + _SCORE_NOISE >= _MIN_PLAUSIBLE_RATIO * scores[best]:
        return DetectedEncoding(_WESTERN, file_name, alternative=best)
    return DetectedEncoding(best, file_name)


def _decode_gbk_euro(error: UnicodeError) -> tuple[str, int]:
    """Windows writes € as the byte 80 in GBK, which Python's codec lacks."""
    if isinstance(error, UnicodeDecodeError) and error.object[error.start] == 0x80:
        return "€", error.start + 1
    raise error


codecs.register_error("howalike-euro", _decode_gbk_euro)
