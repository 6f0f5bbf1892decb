"""What makes two texts the same: canonical Unicode always, and whatever `ignore=` names."""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Literal, get_args

from howalike.wording import did_you_mean

Ignorable = Literal["case", "width", "space", "punctuation", "accents"]
Ignore = Ignorable | Iterable[str]
IGNORABLE: tuple[str, ...] = get_args(Ignorable)
_ACCENT = re.compile("[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u0591-\u05bd\u064b-\u0652]")
_STROKED = dict(zip("øØłŁđĐħĦŧŦı", "oOlLdDhHtTi"))  # marks that Unicode does not decompose
compose = functools.partial(unicodedata.normalize, "NFC")
_decompose = functools.partial(unicodedata.normalize, "NFD")


def check_ignore(ignore: str | Iterable[str] | None) -> tuple[str, ...]:
    """The names in `ignore`, in a fixed order."""
    given = [ignore] if isinstance(ignore, str) or not isinstance(ignore or (), Iterable) else ignore or ()
    names = {str(name).strip().lower() for name in given}
    for name in sorted(names.difference(IGNORABLE)):
        raise ValueError(f"cannot ignore {name!r}. {did_you_mean(name, IGNORABLE)}")
    return tuple(name for name in IGNORABLE if name in names)


class _Replacements(dict[int, str]):
    """A table for str.translate over decomposed text, which works each character out when first met."""

    def __init__(self, ignore: tuple[str, ...]) -> None:
        self.ignore = ignore

    def __missing__(self, point: int) -> str:
        text = chr(point)
        form, _, usual = unicodedata.decomposition(text).partition(" ")
        if "width" in self.ignore and form in ("<wide>", "<narrow>"):  # not all of NFKC, which turns 10² into 102
            text = chr(int(usual, 16))
        if "case" in self.ignore:
            text = text.casefold()
        if "accents" in self.ignore:
            text = _ACCENT.sub("", _STROKED.get(text, text))
        if "punctuation" in self.ignore:
            text = "".join(letter for letter in text if not unicodedata.category(letter).startswith("P"))
        self[point] = text
        return text


_replacements = functools.cache(_Replacements)


@functools.cache
def _ascii_tables(ignore: tuple[str, ...]) -> tuple[bytes, bytes]:
    """The same for bytes.translate, which is many times quicker: what each byte becomes, and those to delete."""
    forms = [_replacements(ignore)[point] for point in range(128)]
    table = "".join(form or " " for form in forms).encode() + bytes(range(128, 256))
    return table, bytes(point for point, form in enumerate(forms) if not form)


def _clean_ascii(text: str, ignore: tuple[str, ...]) -> str:
    """Other characters stay as they are."""
    return text.encode("utf-8", "surrogatepass").translate(*_ascii_tables(ignore)).decode("utf-8", "surrogatepass")


def _clean_letters(text: str, ignore: tuple[str, ...]) -> str:
    if ignore in ((), ("space",)):
        return compose(text)
    if text.isascii():
        return text.lower() if ignore == ("case",) else _clean_ascii(text, ignore)
    return compose(_decompose(text).translate(_replacements(ignore)))


def clean(text: str, ignore: tuple[str, ...]) -> str:
    text = _clean_letters(text, ignore)
    return " ".join(text.split()) if "space" in ignore else text


def at_once(step: Callable[[str, tuple[str, ...]], str], texts: list[str], ignore: tuple[str, ...]) -> list[str]:
    """step(text, ignore) for each text, in one call where it can be. The step must leave NUL as it is."""
    cleaned = step("\0".join(texts), ignore).split("\0")
    return cleaned if len(cleaned) == len(texts) else [step(text, ignore) for text in texts]


def clean_all(texts: list[str], ignore: tuple[str, ...]) -> list[str]:
    """clean() for each text."""
    if not ignore:
        return texts if all(map(str.isascii, texts)) else list(map(compose, texts))
    others = [] if all(map(str.isascii, texts)) else [n for n, text in enumerate(texts) if not text.isascii()]
    if 2 * len(others) > len(texts):
        cleaned = at_once(_clean_letters, texts, ignore)
    else:
        cleaned = at_once(_clean_ascii, texts, ignore)
        for n, text in zip(others, at_once(_clean_letters, [texts[n] for n in others], ignore)):
            cleaned[n] = text
    return list(map(" ".join, map(str.split, cleaned))) if "space" in ignore else cleaned


def ignored_names(typed: Iterable[str] | None) -> list[str]:
    """From lists as people type them, such as "case,width" or "none"."""
    return [word for word in " ".join(typed or ()).replace(",", " ").split() if word.lower() != "none"]
