"""The user's synonyms. Only the phrases of one group are related, so the relation is not transitive."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

import polars as pl

from howalike.records.normalization.text import fold_text, tokenize_text


class Synonyms(NamedTuple):
    replacements: dict[str, str]  # from a tokenized phrase to the phrase that represents it
    token_pairs: list[tuple[str, str]]  # equivalent tokens, for the phrases that belong to several groups

    @classmethod
    def from_groups(cls, groups: Sequence[Sequence[str]]) -> Self:
        phrases = sorted({phrase for group in groups for phrase in group})
        if not phrases:
            return cls({}, [])
        tokenized = dict(zip(phrases, tokenize_text(fold_text(pl.Series(phrases), keep_diacritics=True))))
        distinct_groups = {frozenset(filter(None, map(tokenized.get, group))) for group in groups}
        group_counts = Counter(phrase for group in distinct_groups for phrase in group)
        synonyms = cls({}, [])
        for group in sorted(map(sorted, distinct_groups)):
            if any(group_counts[phrase] > 1 for phrase in group):
                tokens = [phrase.replace(" ", "") for phrase in group]
                synonyms.replacements.update(zip(group, tokens))
                synonyms.token_pairs.extend(itertools.combinations(tokens, 2))
            else:
                synonyms.replacements.update(dict.fromkeys(group, max(group, key=len, default="")))
        return synonyms

    def list_equivalents(self, text: str) -> list[str]:
        """Return the phrases that are equivalent to some part of the normalized `text`."""
        padded = f" {text} "
        related = [pair[1 - index] for pair in self.token_pairs for index in (0, 1) if f" {pair[index]} " in padded]
        return related + [phrase for phrase, replacement in self.replacements.items() if f" {replacement} " in padded]
