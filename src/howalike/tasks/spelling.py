"""Unknown words, and the dictionary's nearest words to them."""

import functools
import itertools
import re
from collections.abc import Iterator

import numpy as np

from howalike.inputs.text import clean, clean_all
from howalike.inputs.tokens import CHINESE, Words, has_chinese
from howalike.operations.searches import nearest

_LETTERS = rf"(?:[^\W_{CHINESE}]|[\u0300-\u036f\u0591-\u05bd\u064b-\u0652\u0900-\u0963\u0971-\u0dff])+"
_WORD = re.compile(f"[{CHINESE}]+|{_LETTERS}(?:['’]{_LETTERS})*")
_ADDRESS = re.compile(r"(?<![\w.+-])(?:https?://|www\.|[\w.+-]+@\w)[!-~]*", re.ASCII)
_SPARE = 40  # further candidates, among which ties are settled


def _keys(words: list[str]) -> list[str]:
    """The forms in which words are compared."""
    return [word.replace("’", "'") for word in clean_all(words, ("case", "width"))]


def _in_case_of(word: str, entry: str) -> str:
    if word.isupper() and len(word) > 1:
        return entry.upper()
    return entry[0].upper() + entry[1:] if word[0].isupper() and entry.islower() else entry


class Dictionary:
    """Right spellings, whose letter case does not matter, with how common each is."""

    def __init__(self, words: list[str], frequencies: np.ndarray | None = None) -> None:
        frequencies = np.zeros(len(words)) if frequencies is None else np.nan_to_num(frequencies)
        has_capitals = ~np.fromiter(map(str.islower, words), bool, len(words))
        order, keys = np.lexsort((has_capitals, -frequencies)).tolist(), _keys(words)
        self._entry = dict(zip(map(keys.__getitem__, reversed(order)), reversed(order)))  # each key's first
        self._keys = list(dict.fromkeys(map(keys.__getitem__, order)))
        self._words, self._frequencies = words, frequencies.tolist()
        self._parts = set(_WORD.findall(" ".join(key for key in keys if "-" in key or " " in key)))

    def __len__(self) -> int:
        return len(self._keys)

    def _knows(self, key: str) -> bool:
        return key in self._entry or key in self._parts or key.removesuffix("'s") in self._entry

    @functools.cached_property
    def _longest_chinese(self) -> int:
        return max(map(len, filter(has_chinese, self._keys)), default=0)

    @functools.cached_property
    def _accented(self) -> dict[str, list[int]]:
        """The places of the keys that are not ASCII, by what they are without accents."""
        places, found = [n for n, key in enumerate(self._keys) if not key.isascii()], dict[str, list[int]]()
        for n, bare in zip(places, clean_all([self._keys[n] for n in places], ("accents",))):
            found.setdefault(bare, []).append(n)
        return found

    def _but_for_accents(self, key: str) -> list[str]:
        bare = clean(key, ("accents",))
        others = [self._keys[n] for n in self._accented.get(bare, ())] + [bare] * (bare in self._entry)
        return [self._words[self._entry[other]] for other in others]

    def _words_in(self, line: str) -> Iterator[tuple[int, str]]:
        for found in _WORD.finditer(_ADDRESS.sub(lambda address: " " * len(address[0]), line)):
            start, word = found.start(), found[0]
            if not has_chinese(word) or 1 < len(word) <= self._longest_chinese + 1:
                yield start, word
            elif self._longest_chinese:  # a sentence, in which single characters are words
                for part in Words()(word):
                    if len(part) > 1:
                        yield start, line[start : start + len(part)]
                    start += len(part)

    def unknown(self, lines: list[str]) -> list[tuple[int, int, str]]:
        """The line, the column (both from 1) and the spelling of each word that it lacks.

        Addresses and words with digits are passed over, and so is Chinese unless the dictionary has some.
        """

        @functools.cache
        def lacks(word: str) -> bool:
            return not self._knows(_keys([word])[0]) and not any(map(str.isdigit, word))

        def is_suspect(piece: str) -> bool:
            return any(lacks(word) for _, word in self._words_in(piece))

        # No word or address holds white space, so most lines are cleared by pieces that have been judged already.
        pieces = set(itertools.chain.from_iterable(map(str.split, lines)))
        simple = {piece for piece in pieces if piece.isascii() and piece.isalpha()}
        suspects = {piece for piece in simple if not self._knows(piece.lower())}
        suspects.update(filter(is_suspect, pieces - simple))
        doubtful = ((n, line) for n, line in enumerate(lines, 1) if not suspects.isdisjoint(line.split()))
        return [(n, start + 1, word) for n, line in doubtful for start, word in self._words_in(line) if lacks(word)]

    def suggest(self, words: list[str], top: int = 5, max_distance: int = 2) -> list[list[str]]:
        """For each word, the entries with the fewest edits, a swap of neighbours being one.

        Those that differ in accents alone come before all. The commonest come first among equals, and then those that a
        slip of the hand best explains.
        """
        keys = _keys(words)
        found = nearest(keys, self._keys, "osa", k=min(top + _SPARE, len(self)), max_distance=max_distance)

        def ranked(word: str, key: str, index: np.ndarray, distance: np.ndarray) -> list[str]:
            letters = set(key)
            candidates: list[tuple] = []
            for n, edits in zip(index.tolist(), distance.tolist()):
                if n < 0 or (len(candidates) >= top and edits > candidates[-1][0]):
                    break
                other = self._keys[n]
                entry = self._words[self._entry[other]]
                odd = (
                    (word.islower() and not entry.islower()) + (("'" in other) > ("'" in key)) + (other[:1] != key[:1])
                )
                slip = odd, len(letters.difference(other)), len(letters.symmetric_difference(other)), -len(other)
                if edits < max(len(key), len(other)):  # or nothing of the word would be left
                    candidates.append((edits, -self._frequencies[self._entry[other]], slip, n, entry))
            entries = dict.fromkeys([*self._but_for_accents(key), *(each[-1] for each in sorted(candidates))])
            return [_in_case_of(word, entry) for entry in list(entries)[:top]]

        return list(map(ranked, words, keys, found.index, found.distance))
