"""`error_rate`: how far transcripts are from their references."""

import functools
import itertools
import math
import operator
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from howalike.backends.strings.scorer import BANDED_CELLS, rapidfuzz
from howalike.inputs.alphabet import spelt
from howalike.inputs.sequences import usual_length
from howalike.inputs.text import Ignore, check_ignore, clean_all
from howalike.inputs.units import Unit, Units, read_texts
from howalike.operations.edits import edits
from howalike.runtime import threads
from howalike.wording import did_you_mean

if TYPE_CHECKING:
    import polars

UNITS = ("word", "char", "mixed")
_BLOCK = 2**19  # characters
_LIKELY_ERRORS = 5000  # a text several times this long is aligned in a band, which widens as needed


class Aligned(NamedTuple):
    """A unit of the reference over one of the hypothesis. Where one side lacks it, that side is empty."""

    reference: str
    hypothesis: str

    @property
    def kind(self) -> str:
        if self.reference == self.hypothesis:
            return "correct"
        return "insertion" if not self.reference else "substitution" if self.hypothesis else "deletion"


def _ratio(errors: int, length: int) -> float:
    return errors / length if length else math.inf if errors else 0.0


def _long_steps(reference: Any, hypothesis: Any) -> Any:
    """RapidFuzz holds the GIL, and so Ctrl-C, for a whole pair. `edits` cuts a huge one into parts."""
    distance = rapidfuzz().distance
    if len(reference) * len(hypothesis) < BANDED_CELLS:
        return distance.Levenshtein.editops(reference, hypothesis, score_hint=_LIKELY_ERRORS)
    a, b = [list(map(ord, side)) if isinstance(side, str) else side for side in (reference, hypothesis)]
    steps = [(step.kind.replace("substitute", "replace"), step.source, step.position) for step in edits(a, b)]
    return distance.Editops(steps, len(a), len(b))


def _steps(references: list, hypotheses: list) -> list:
    short = max(map(len, references + hypotheses), default=0) <= 2 * _LIKELY_ERRORS
    return list(map(rapidfuzz().distance.Levenshtein.editops if short else _long_steps, references, hypotheses))


def _cleaned(texts: list[str], unit: Unit, ignore: tuple[str, ...]) -> list[str]:
    return clean_all(texts, check_ignore([*ignore, "space"]) if unit == "char" else ignore)


@dataclass(frozen=True, repr=False, eq=False)
class ErrorRate:
    """The figures of a corpus of transcripts.

    Attributes
    ----------
    errors, length, substitutions, deletions, insertions : int
    rate : float
    errors_each, length_each : array
        For each utterance.

    Examples
    --------
    >>> ha.error_rate("the cat sat", "the sat").deletions
    1
    """

    references: list[str]
    hypotheses: list[str]
    unit: Unit
    ignore: tuple[str, ...]
    errors_each: np.ndarray
    length_each: np.ndarray
    substitutions: int
    deletions: int
    insertions: int

    @property
    def errors(self) -> int:
        """Substitutions, deletions and insertions together."""
        return self.substitutions + self.deletions + self.insertions

    @property
    def length(self) -> int:
        """Of the references, in units."""
        return int(self.length_each.sum())

    @property
    def rate(self) -> float:
        """Errors over length. It can pass 1, and is infinite for errors where nothing was said."""
        return _ratio(self.errors, self.length)

    def __repr__(self) -> str:
        kinds = f"{self.substitutions:,} substituted, {self.deletions:,} deleted, {self.insertions:,} inserted"
        return f"<ErrorRate by {self.unit}: {self.rate:.2%}, {self.errors:,} of {self.length:,} ({kinds})>"

    def worst(self, count: int = 5) -> list[int]:
        """The utterances with the most errors, the shorter first among equals."""
        order = np.lexsort((self.length_each, -self.errors_each))[:count]
        return order[self.errors_each[order] > 0].tolist()

    def alignment(self, utterance: int) -> list[Aligned]:
        """One utterance's units, side by side."""
        [(said, heard, steps)] = self._compared([utterance])
        return [
            Aligned("" if tag == "insert" else said[i + n], "" if tag == "delete" else heard[j + n])
            for tag, i, i_end, j, j_end in steps.as_opcodes().as_list()
            for n in range(max(i_end - i, j_end - j))
        ]

    def confusions(self) -> list[tuple[Aligned, int]]:
        """Each distinct error and how often it was made, the commonest first."""
        counts = Counter(
            ("" if tag == "insert" else said[i], "" if tag == "delete" else heard[j])
            for said, heard, steps in self._compared(np.flatnonzero(self.errors_each).tolist())
            for tag, i, j in steps.as_list()
        )
        return [(Aligned(*pair), count) for pair, count in counts.most_common()]

    def _compared(self, utterances: list[int]) -> Iterator[tuple[np.ndarray, np.ndarray, Any]]:
        """For each utterance, the units that were said and heard, and RapidFuzz's steps between them."""
        for start, stop in threads.blocks(len(utterances), 10_000):
            texts = [side[n] for side in (self.references, self.hypotheses) for n in utterances[start:stop]]
            units, half = Units.of(_cleaned(texts, self.unit, self.ignore), self.unit), stop - start
            spellings = np.array(units.vocabulary.spellings(), object)[units.numbers]
            cut = [spellings[first:last] for first, last in itertools.pairwise(units.offsets.tolist())]
            rows = spelt(units.rows())
            yield from zip(cut[:half], cut[half:], _steps(rows[:half], rows[half:]))

    def to_frame(self) -> polars.DataFrame:
        """A row for each utterance."""
        import polars as pl

        errors, length = self.errors_each, self.length_each
        rates = list(map(_ratio, errors.tolist(), length.tolist()))
        texts = {"reference": self.references, "hypothesis": self.hypotheses}
        return pl.DataFrame({"errors": errors, "length": length, "rate": rates, **texts})


def _count(
    references: list[str], hypotheses: list[str], unit: Unit, ignore: tuple[str, ...], start: int, stop: int
) -> tuple[np.ndarray, int, int]:
    """A row of the utterances' errors and one of their lengths, and the deletions and insertions in all."""
    texts = _cleaned(references[start:stop] + hypotheses[start:stop], unit, ignore)
    rows = texts if unit == "char" else spelt(Units.of(texts, unit).rows())  # characters need no numbers
    said, heard = rows[: stop - start], rows[stop - start :]
    steps, lengths = _steps(said, heard), list(map(len, said))
    errors, surpluses = list(map(len, steps)), list(map(operator.sub, lengths, map(len, heard)))
    deletions = sum(map(_deletions, *(itertools.compress(each, errors) for each in (steps, surpluses))))
    return np.array([errors, lengths], np.int64), deletions, deletions - sum(surpluses)


def _deletions(steps: Any, surplus: int) -> int:
    """A difference in length needs that many of one kind. Each further deletion needs an insertion, so two errors."""
    if len(steps) < abs(surplus) + 2:
        return surplus if surplus > 0 else 0
    return [step[0] for step in steps.as_list()].count("delete")


def error_rate(
    references: Any, hypotheses: Any, unit: Literal["word", "char", "mixed"] = "word", ignore: Ignore = ()
) -> ErrorRate:
    """The edits that turn each reference into its hypothesis, over the references' length.

    Parameters
    ----------
    references, hypotheses : list of str
        What was said and what was heard. Two strings are one utterance.
    unit : str
        "word", "char", or "mixed" for each Chinese character and each other word.
    ignore : str or list of str
        What does not count in text: any of "case", "width", "space", "punctuation" and "accents".

    Returns
    -------
    ErrorRate

    Examples
    --------
    >>> ha.error_rate("the cat sat down", "the cat sit down").rate
    0.25
    """
    if unit not in UNITS:
        raise ValueError(f"there is no unit {unit!r}. {did_you_mean(str(unit), UNITS)}")
    if isinstance(references, str) and isinstance(hypotheses, str):
        references, hypotheses = [references], [hypotheses]
    sides = read_texts(references, "references"), read_texts(hypotheses, "hypotheses")
    for side in sides:
        if len(side.missing):
            raise ValueError(f"{side.place(side.missing[0])} is missing (None, null or NaN). For silence, give ''.")
    if len(sides[0]) != len(sides[1]):
        raise ValueError(
            f"there are {len(sides[0]):,} references and {len(sides[1]):,} hypotheses. "
            "Give one hypothesis for each reference, in the same order, with '' where nothing was heard."
        )
    given = sides[0].values, sides[1].values, unit, check_ignore(ignore)
    blocks = threads.blocks(len(given[0]), max(1, _BLOCK / (usual_length(given[0]) + 1))) or [(0, 0)]
    each, deleted, inserted = zip(*threads.run(functools.partial(_count, *given), blocks, "Aligning"))
    errors, lengths = np.hstack(each)
    deletions, insertions = sum(deleted), sum(inserted)
    return ErrorRate(*given, errors, lengths, int(errors.sum()) - deletions - insertions, deletions, insertions)
