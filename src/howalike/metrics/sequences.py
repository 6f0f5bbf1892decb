"""Metrics on text, bytes and lists, in which order counts."""

import functools
from typing import Any, ClassVar

from howalike.backends.base import Prepared, Workload
from howalike.backends.strings.edits import Edits
from howalike.backends.strings.paired import PairedTexts
from howalike.backends.strings.prices import Cost, Prices
from howalike.backends.strings.rapid import Rapid, suits_rapidfuzz
from howalike.backends.strings.scorer import StringScorer
from howalike.inputs.collection import Collection
from howalike.inputs.sequences import spelt_rows
from howalike.inputs.text import Ignore, check_ignore, clean, compose
from howalike.kernels.strings.alignment import Move
from howalike.kernels.strings.recurrences import Rule
from howalike.metrics.base import Metric

_MANY_PAIRS = 2**14  # Fewer do not repay loading a kernel.


class SequenceMetric(Metric):
    """A metric on text, bytes or lists of anything hashable. Text is first cleaned as `ignore` says.

    Parameters
    ----------
    ignore : str or list of str
        What does not count in text: any of "case", "width", "space", "punctuation" and "accents".

    Attributes
    ----------
    scorer : str or function
        All that a subclass needs: the name of a module in `rapidfuzz.distance`, or a static function of two strings.
        It counts edits, up to the length of the longer, and the similarity is the share of that left over.

    Examples
    --------
    >>> class Damerau(ha.SequenceMetric):
    ...     scorer = "DamerauLevenshtein"
    >>> ha.distance("ca", "abc", Damerau())
    2
    """

    scorer: ClassVar[Any]
    two_orders = True
    _prices: Prices | None = Prices()

    def __init__(self, ignore: Ignore = ()) -> None:
        self.ignore = check_ignore(ignore)

    @functools.cached_property
    def _scorer(self) -> StringScorer:
        return StringScorer(self.scorer, self._prices)

    def pair(self, a: Any, b: Any) -> tuple[float, float]:
        if not type(a) is type(b) is str:
            rows = spelt_rows([a, b], self.ignore)
        elif self.ignore:
            rows = [clean(a, self.ignore), clean(b, self.ignore)]
        else:
            rows = [a, b] if a.isascii() and b.isascii() else [compose(a), compose(b)]
        return (rows and self._scorer.pair(*rows)) or super().pair(a, b)

    def prepare(self, items: Collection, workload: Workload) -> Prepared:
        return Rapid.of(self._scorer, self.ignore, items, workload)


class EditMetric(SequenceMetric):
    """A count of edits, with kernels of our own. The similarity is (worst possible - distance) / worst possible."""

    rule: Rule
    _prices: Prices

    def in_kernels(self, items: Collection, workload: Workload) -> Edits:
        return Edits.of(self.rule, self._prices, self.ignore, items, workload)

    def moves(self, a: Any, b: Any) -> list[Move] | None:
        """A cheapest way between two cleaned sequences, if RapidFuzz can find it quickly."""
        return self._scorer.moves(a, b)

    def prepare(self, items: Collection, workload: Workload) -> Prepared:
        texts = workload.schema.kinds == {"text"} and self._prices.are_usual
        if texts and workload.paired and len(items) >= _MANY_PAIRS:
            return PairedTexts(items.values, workload, self._prices.narrowed(self.rule), self._prices, self.ignore)
        if suits_rapidfuzz(self._scorer, items, workload):
            rapid = Rapid.of(self._scorer, self.ignore, items, workload)
            if not rapid.outsize:
                return rapid
        return self.in_kernels(items, workload)


class Levenshtein(EditMetric):
    """The cheapest way to turn one sequence into another by inserting, deleting and substituting letters.

    Parameters
    ----------
    ignore : str or list of str
        What does not count in text: any of "case", "width", "space", "punctuation" and "accents".
    insert, delete : float or dict
        A cost, or a table {letter: cost} in which whatever is not listed costs 1.
    substitute : float or dict
        Likewise, with the table {(old, new): cost}.

    Examples
    --------
    >>> ha.distance("cat", "cut", ha.Levenshtein(substitute=0.5))
    0.5
    """

    names = ("levenshtein",)
    scorer = "Levenshtein"
    rule = Rule(substitutes=True, swaps=False)

    def __init__(self, ignore: Ignore = (), insert: Cost = 1, delete: Cost = 1, substitute: Cost = 1) -> None:
        super().__init__(ignore)
        if any(type(cost) is not int or cost != 1 for cost in (insert, delete, substitute)):
            self._prices = Prices(insert, delete, substitute)
        self.insert, self.delete, self.substitute = insert, delete, substitute

    @property
    def symmetric(self) -> bool:  # type: ignore[override]
        return self._prices.symmetric


class OSA(EditMetric):
    """Levenshtein, and a swap of two neighbours is one edit too. No letter is edited twice.

    Parameters
    ----------
    ignore : str or list of str
        What does not count in text: any of "case", "width", "space", "punctuation" and "accents".

    Examples
    --------
    >>> ha.distance("form", "from", ha.OSA())
    1
    """

    names = ("osa",)
    scorer = "OSA"
    rule = Rule(substitutes=True, swaps=True)


class Indel(EditMetric):
    """Insertions and deletions alone: the letters outside a longest common subsequence.

    Parameters
    ----------
    ignore : str or list of str
        What does not count in text: any of "case", "width", "space", "punctuation" and "accents".

    Examples
    --------
    >>> ha.distance("cat", "cut", ha.Indel())
    2
    """

    names = ("indel",)
    scorer = "Indel"
    rule = Rule(substitutes=False, swaps=False)
    _prices = Prices(substitute=3)  # That is dearer than the two edits that would do instead.


class JaroWinkler(SequenceMetric):
    """The share of letters that match nearby and in order, with a bonus for up to four equal first letters.

    Parameters
    ----------
    ignore : str or list of str
        What does not count in text: any of "case", "width", "space", "punctuation" and "accents".

    Examples
    --------
    >>> round(ha.similarity("martha", "marhta", ha.JaroWinkler()), 3)
    0.961
    """

    names = ("jaro_winkler", "jarowinkler")
    scorer = "JaroWinkler"
    two_orders = False
    distance_range = 0.0, 1.0
    _prices = None
