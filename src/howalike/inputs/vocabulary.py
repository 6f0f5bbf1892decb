"""Numbers for the distinct tokens of a collection. Each kind can look up another's tokens with `find`."""

import itertools
import reprlib
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from howalike.inputs.collection import Collection
from howalike.inputs.text import clean_all
from howalike.inputs.tokens import as_utf8
from howalike.kernels.numbering import Strings


class Members:
    """Any hashable objects, which are the same if Python holds them equal."""

    def __init__(self, distinct: Iterable[Hashable] = ()) -> None:
        self.numbers: dict[Hashable, int] = dict(zip(distinct, itertools.count()))

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.numbers)

    def number(self, members: Iterable[Hashable], count: int) -> np.ndarray:
        growing = defaultdict(itertools.count(len(self)).__next__, self.numbers)
        numbers = np.fromiter(map(growing.__getitem__, members), np.int32, count)
        growing.default_factory = None
        self.numbers = growing
        return numbers

    def __or__(self, other: Members) -> Members:
        return Members(self.numbers | other.numbers)

    def find(self, other: Members) -> np.ndarray:
        return np.fromiter(map(self.numbers.get, other, itertools.repeat(-1)), np.int32, len(other))


class Tokens(Strings):
    """Pieces of text."""

    @classmethod
    def of(cls, spellings: list[str]) -> Tokens:
        tokens = cls()
        data, offsets, _ = as_utf8(spellings)
        tokens.number(data, offsets.repeat(2)[1:-1])
        return tokens

    def __or__(self, other: Tokens) -> Tokens:
        union = Tokens()
        for own in self, other:
            union.number(*own.spans())
        return union

    def find(self, other: Tokens) -> np.ndarray:
        return self.number(*other.spans(), add=False)


@dataclass(frozen=True)
class Columns:
    """The columns of an array that are ever non-zero."""

    used: np.ndarray
    width: int

    def __len__(self) -> int:
        return len(self.used)

    def __or__(self, other: Columns) -> Columns:
        return Columns(np.union1d(self.used, other.used), self.width)

    def find(self, other: Columns) -> np.ndarray:
        places = self.used.searchsorted(other.used)
        return np.where(self.used.searchsorted(other.used, "right") > places, places, -1)


Vocabulary = Members | Tokens | Columns


def number_members(items: Collection, ignore: tuple[str, ...], what: str) -> tuple[Members, np.ndarray]:
    """The distinct members of some rows once their text is cleaned, and the numbers of all the members in order."""
    rows, members = items.values.tolist() if items.kind == "array" else items.values, Members()
    try:
        numbers = members.number(itertools.chain.from_iterable(rows), sum(map(len, rows)))
    except TypeError:
        n, member = next((n, member) for n, row in enumerate(rows) for member in row if not _is_hashable(member))
        raise TypeError(f"{items.place(n)} holds {reprlib.repr(member)}, but {what}.") from None
    texts = [member for member in members if isinstance(member, str)]
    if (cleaned := clean_all(texts, ignore)) == texts:
        return members, numbers
    forms, merged = dict[Any, Any](zip(texts, cleaned)), Members()
    return merged, merged.number(map(forms.get, members, members), len(members))[numbers]


def _is_hashable(value: object) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True
