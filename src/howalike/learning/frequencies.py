"""How many items hold each token: the source of IDF weights, and of a universe of members."""

import functools
import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from howalike.inputs.collection import DESCRIPTIONS, Collection
from howalike.inputs.vocabulary import Columns, Members, Tokens, Vocabulary


@dataclass(frozen=True)
class Frequencies:
    source: Collection  # emptied: only its name and kind
    vocabulary: Any  # a `Vocabulary`
    counts: np.ndarray  # for each token, the items that hold it; then a 0, for a token never seen
    items: int

    def weights(self, tokens: np.ndarray) -> np.ndarray:
        """ln((1 + items) / (1 + count)) + 1, as in scikit-learn."""
        return np.log((1 + self.items) / (1 + self.counts[tokens])) + 1

    def compact(self) -> Frequencies:
        return self

    def __add__(self, other: Frequencies) -> Frequencies:
        parts = [own for own in (self, other) if len(own.vocabulary)]  # An empty one may be of another class.
        vocabulary = functools.reduce(operator.or_, [own.vocabulary for own in parts or [self]])
        counts = np.zeros(len(vocabulary) + 1, np.int64)
        for own in parts:
            counts[vocabulary.find(own.vocabulary)] += own.counts[:-1]
        return Frequencies(self.source, vocabulary, counts, self.items + other.items)

    def fields(self) -> dict[str, Any]:
        known, fields = self.vocabulary, {"kind": self.source.kind, "items": self.items, "counts": self.counts[:-1]}
        if isinstance(known, Columns):
            return fields | {"columns": known.used, "width": known.width}
        return fields | ({"members": list(known)} if isinstance(known, Members) else {"tokens": known.spellings()})

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Frequencies:
        vocabulary: Vocabulary
        if "columns" in fields:
            vocabulary = Columns(np.unique(fields["columns"].astype(np.int64, casting="safe")), int(fields["width"]))
        else:
            vocabulary = Members(fields["members"]) if "members" in fields else Tokens.of(fields["tokens"])
        counts, items = fields["counts"], int(fields["items"])
        in_range = 0 <= counts.min(initial=0) <= counts.max(initial=0) <= items
        if not (counts.shape == (len(vocabulary),) and in_range and fields["kind"] in DESCRIPTIONS):
            raise ValueError("bad frequencies")
        return cls(Collection("items", fields["kind"], []), vocabulary, np.append(counts, 0), items)
