"""Sets, bits, weights and text cut into tokens: who has what, and then the metric's own ratio."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import numpy as np

from howalike.backends.sparse.encoder import look_up
from howalike.inputs.bags import RawBags, to_bags
from howalike.inputs.collection import Collection
from howalike.inputs.vectors import as_array
from howalike.inputs.vocabulary import Columns, Tokens
from howalike.kernels.sparse.scoring import divide, term
from howalike.metrics.bags import SetMetric
from howalike.metrics.sets import Jaccard, SimpleMatching
from howalike.report.blocks import Block, Marked, Table, Working
from howalike.report.explaining.pair import Pair, table_of_terms, weighted_ratio
from howalike.report.pictures import geometry
from howalike.wording import number, shorten

_LISTED = 30


def _tokens(raw: RawBags) -> list:
    vocabulary: Any = raw.vocabulary
    if isinstance(vocabulary, Tokens):
        return vocabulary.spellings()
    return vocabulary.used.tolist() if isinstance(vocabulary, Columns) else list(vocabulary)


def _weights(raw: RawBags) -> Counter[Hashable]:
    """Before any IDF."""
    numbers = raw.tokens[: raw.offsets[-1]]
    weights = np.bincount(numbers, raw.weights, len(raw.vocabulary)).astype(float)
    weights = weights if raw.counted or raw.weights is not None else weights > 0
    return Counter({token: float(weight) for token, weight in zip(_tokens(raw), weights) if weight})


def _read(pair: Pair, side: Collection) -> RawBags:
    are_rows = pair.prepared.workload.schema.are_rows(pair.metric.numbers_are_vectors)
    return to_bags(as_array(side) if are_rows else side, pair.metric.tokens, pair.metric.ignore)


def _in_order(members: Iterable[Any]) -> list:
    """A set has no order of its own, and Python's changes from run to run."""
    return sorted(members, key=lambda m: (0, m, "") if isinstance(m, int | float) else (1, 0, str(m)))


def _sets(pair: Pair, a: dict, b: dict, universe: float, name_of: Any) -> Iterator[Block]:
    parts = {"both": [m for m in a if m in b], "only a": [m for m in a if m not in b]}
    parts["only b"] = [m for m in b if m not in a]
    if pair.a.kind == "sets":
        parts = {part: _in_order(members) for part, members in parts.items()}
    names = {part: list(map(name_of, members[:_LISTED])) for part, members in parts.items()}
    both, only_a, only_b = map(len, parts.values())
    rows = [
        [part, len(members), Marked([(", ".join(names[part]) + (", …" if len(members) > _LISTED else ""), "")])]
        for part, members in parts.items()
    ]
    yield Table(["in", "count", "columns" if name_of == pair.column else "members"], rows)

    neither = int(max(universe - both - only_a - only_b, 0))
    yield Table(["", "in b", "not in b"], [["in a", both, only_a], ["not in a", only_b, neither if universe else "?"]])
    counts = {"both": both, "only a": only_a, "only b": only_b, "neither": neither}
    yield pair.from_similarity(pair.of_ratio(pair.metric.ratio, dict(counts)))

    def distance(metric: type[SetMetric]) -> str:
        above, below = metric.ratio(*counts.values())
        return f"{number(below - above)} / {number(below)} = {number(divide(above, below, True, 0.0)[0])}"

    symmetric = distance(SimpleMatching) if universe else "unknown without a universe"
    without = f"asymmetric distance (jaccard), without what neither has: {distance(Jaccard)}"
    yield Working([without, f"symmetric distance (simple_matching), with what neither has: {symmetric}"])
    caption = "The members of a alone, of both, and of b alone. The areas are not to scale."
    yield geometry.overlap(caption, names["only a"], names["both"], names["only b"], [only_a, both, only_b])


def _idf(pair: Pair, raws: list[RawBags]) -> dict[Hashable, float]:
    learnt, weights = pair.prepared.encoder.idf, dict[Hashable, float]()
    for raw, side in zip(raws, (pair.a, pair.b)):
        known = look_up(learnt.vocabulary, learnt.source, raw, side)
        weights.update(zip(_tokens(raw), learnt.weights(known)))
    return weights


def working(pair: Pair) -> Iterator[Block]:
    metric, raws = pair.metric, [_read(pair, side.unpacked()) for side in (pair.a, pair.b)]
    a, b = map(_weights, raws)
    width = getattr(raws[1].vocabulary, "width", 0)

    def spelt(token: Hashable) -> str:
        text = shorten(token if isinstance(token, str) else repr(token), 60)
        return text.replace(" ", "␣") if text != text.strip() else text or "''"

    name_of: Any = pair.column if width else spelt
    if pair.a.kind == pair.b.kind == "text":
        yield f"Text is cut into tokens by {getattr(metric.tokens, '__name__', metric.tokens)}."
    if isinstance(metric, SetMetric):
        if any(map(math.isnan, [*a.values(), *b.values()])):
            yield "A value is NaN, so it is not known what is present."
        else:
            yield from _sets(pair, a, b, width or pair.prepared.universe, name_of)
        return

    tokens = _in_order({**a, **b}) if width or pair.a.kind == "sets" else list({**a, **b})
    x, y = (np.array([side[token] for token in tokens], float) for side in (a, b))
    columns = {"a": x, "b": y}
    if getattr(metric, "idf", False):
        idf = np.array(list(map(_idf(pair, raws).get, tokens)), float)
        columns |= {"idf": idf, "a × idf": (x := x * idf), "b × idf": (y := y * idf)}
    squared = metric.formula.squared

    def terms_of(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.array([term(squared, *weights) for weights in zip(left, right)], float)

    terms = terms_of(x, y)
    noun = "column" if width else "token" if pair.a.kind == "text" else "member"
    yield table_of_terms(noun, lambda n: name_of(tokens[n]), columns | {"product" if squared else "min": terms}, False)
    yield from weighted_ratio(pair, metric.formula, terms.sum(), terms_of(x, x).sum(), terms_of(y, y).sum())
