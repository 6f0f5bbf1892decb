"""Hamming, which compares place by place whatever has places, and anything else as sets."""

from typing import Any, Self

from howalike.backends.base import Prepared, Workload
from howalike.backends.dense import speedups
from howalike.backends.dense.formulas import differing_weight, total_weight
from howalike.backends.dense.scorer import Scorer
from howalike.backends.dense.specs import with_measure
from howalike.backends.devices import prepare_vectors
from howalike.inputs.bags import Cutter
from howalike.inputs.collection import Collection, read
from howalike.inputs.letters import Letters
from howalike.inputs.schema import Schema
from howalike.inputs.text import Ignore
from howalike.kernels.dense.exact import Row
from howalike.metrics.sets import SimpleMatching


class Hamming(SimpleMatching):
    """As a distance, the share of places at which two rows, texts or lists differ.

    Sets have no places, and get `simple_matching`. So do texts and lists of words if `tokens` or `universe` is given.

    Parameters
    ----------
    tokens : Words, Chars or callable, optional
        How text is cut. By default, into words.
    ignore : str or list of str
        What does not count in text: any of "case", "width", "space", "punctuation" and "accents".
    universe : int, optional
        How many members there could be. By default an array's width, or the members of the searched items.
    w : list of float, optional
        A weight for each column of an array.

    Examples
    --------
    >>> ha.distance("ACGT", "ACGA", ha.Hamming())
    0.25
    """

    names = ("hamming",)
    numbers_are_vectors = True

    @staticmethod
    def measure(x: Row, y: Row, w: Row | None, p: float) -> tuple[float, float]:
        differ, whole = differing_weight(x, y, w), total_weight(x, w)
        return differ / whole, (whole - differ) / whole

    spec = with_measure(measure, speedups.HAMMING)

    def __init__(
        self, tokens: Cutter | None = None, ignore: Ignore = (), universe: int | None = None, w: Any = None
    ) -> None:
        super().__init__(tokens, ignore, universe, w)
        self._has_tokens = tokens is not None

    @property
    def arguments(self) -> dict[str, Any]:
        return super().arguments | ({} if self._has_tokens else {"tokens": None})

    def _goes_by_letter(self, schema: Schema) -> bool:
        if self._has_tokens or self.universe or not schema.kinds or schema.kinds & {"sets", "weights"}:
            return False
        return "table" in schema.kinds or not schema.are_rows(True)

    def must_learn(self, schema: Schema) -> bool:
        return not self._goes_by_letter(schema) and super().must_learn(schema)

    def fit(self, items: Any) -> Self:
        """A copy that knows the universe of some sets. Items that have places leave nothing to learn."""
        source = read(items, "items")
        return self if self._goes_by_letter(Schema.of(source)) else super().fit(source)

    def prepare(self, items: Collection, workload: Workload) -> Prepared:
        if self._goes_by_letter(workload.schema):
            return prepare_vectors(Scorer(self.spec, self.w), self.name, items, workload, Letters(items, self.ignore))
        has_numbers = not workload.schema.boolean and (items.kind == "sparse" or self._are_rows(items, workload.schema))
        return self._as_vectors(items, workload) if has_numbers else super().prepare(items, workload)
