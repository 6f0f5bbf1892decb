"""Two items as typed after `compare`, and the metrics that fit them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from howalike.inputs.text import check_ignore, clean, ignored_names
from howalike.inputs.tokens import tokenizer_named
from howalike.metrics.bags import BagMetric, SetMetric, UniverseMetric
from howalike.metrics.base import METRICS, Learner, Metric
from howalike.metrics.globe import Haversine
from howalike.metrics.hamming import Hamming
from howalike.metrics.names import class_named, takes
from howalike.metrics.sequences import SequenceMetric
from howalike.metrics.series import DTW
from howalike.report.explaining import Explanation, explain

_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|nan)", re.IGNORECASE | re.ASCII).fullmatch
_LEADING = "euclidean manhattan chebyshev minkowski levenshtein osa indel jaro_winkler"
_LEADING += " ratio partial_ratio token_sort_ratio token_set_ratio wratio cosine jaccard dice"


def _parts(text: str) -> list[str]:
    return [part.strip() for part in re.split("[,，]", text.strip().removesuffix(","))] if text.strip() else []


def _number(text: str) -> Any:
    return int(text) if re.fullmatch(r"[+-]?\d{1,18}", text) else float(text)


def _vector(text: str) -> tuple | None:
    inner = bracketed[1] if (bracketed := re.fullmatch(r"\s*[(\[（](.*)[)\]）]\s*", text)) else text
    parts = _parts(inner.replace("−", "-"))
    parts = parts[0].split() if len(parts) == 1 else parts
    return tuple(map(_number, parts)) if parts and all(map(_NUMBER, parts)) else None


def _member(text: str) -> Any:
    """007 is a code, and not the number 7."""
    if quoted := re.fullmatch(r"""(['"])(.*)\1""", text):
        return quoted[2]
    return _number(text) if _NUMBER(text) and re.match(r"-?(?!0\d)\d", text) else text


def _set(text: str) -> set | dict:
    parts = list(filter(None, _parts(text.strip().removeprefix("{").removesuffix("}"))))
    weighted = [tuple(map(str.strip, part.rpartition(":")[::2])) for part in parts]
    if parts and all(name and _NUMBER(weight) for name, weight in weighted):
        return {_member(name): _number(weight) for name, weight in weighted}
    return set(map(_member, parts))


_READERS: dict[str, Callable[[str], Any]] = {"text": str, "set": _set, "vector": _vector}
_OPTIONS = {"text": "tokens ignore universe", "set": "ignore universe", "vector": "p window population"}  # that apply


def _looks(text: str) -> str:
    """One number, or some with only spaces between, is as likely to be a code or a telephone number."""
    if re.fullmatch(r"\s*\{.*\}\s*", text):
        return "set"
    return "vector" if _vector(text) and re.search(r"[,，]|^\s*[(\[]", text) else "text"


def _kind(a: str, b: str, given: str | None, metric: str | None) -> str:
    if given is not None:
        if (given := given.lower().removesuffix("s")) not in _READERS:
            raise ValueError(f"--as must be text, set or vector, not {given!r}.")
        return given
    if metric and issubclass(class_named(metric), SequenceMetric):
        return "text"
    if metric and not issubclass(class_named(metric), BagMetric):
        return "vector"
    if _looks(a) != _looks(b):
        if _vector(a) and _vector(b):
            return "vector"
        raise ValueError(
            f"A looks like {_looks(a)} input and B like {_looks(b)} input. Write both one way, or give --as text."
        )
    return _looks(a)


def _read_population(table: Any, width: int) -> Any:
    import polars as pl  # It is slow to import, and most pairs do without.

    rows = table.numbers(names) if (names := table.measure_columns()) else None
    if rows is None or rows.shape[1] != width:
        has = 0 if rows is None else rows.shape[1]
        raise ValueError(f"A has {width} numbers, so {table.name} needs as many columns of them, but it has {has}.")
    return pl.DataFrame(rows, names, orient="row") if len(names) == width else rows


@dataclass(frozen=True)
class TypedPair:
    a: Any
    b: Any
    keywords: dict[str, Any]  # for the metrics that take them
    population: Any

    @classmethod
    def of(cls, a: str, b: str, kind: str | None, metric: str | None, population: Any, **given: Any) -> TypedPair:
        kind = _kind(a, b, kind, metric)
        items: list[Any] = [_READERS[kind](a), _READERS[kind](b)]
        for name, text, item in zip("AB", (a, b), items):
            if item is None:
                raise ValueError(f"{name} must be numbers with commas between, as in 3,4, but it is {text!r:.60}.")
        if kind == "vector" and not metric and len(items[0]) != len(items[1]):
            raise ValueError(
                f"A has length {len(items[0])} and B has length {len(items[1])}; vectors must be equal. "
                "For sets, write '{1,2,3}' in quotes, or give --as set."
            )
        keywords = {name: value for name, value in given.items() if value is not None}
        for name in [*keywords, "population"] if population is not None else keywords:
            if name not in _OPTIONS[kind].split():
                raise ValueError(f"--{name} does not apply to {kind} input.")
            if metric and name != "population" and not takes(class_named(metric), name):
                raise ValueError(f"--{name} does not apply to {metric}.")
        if "tokens" in keywords:
            keywords["tokens"] = tokenizer_named(keywords["tokens"])
        if "ignore" in keywords:
            keywords["ignore"] = ignored_names(keywords["ignore"])
        rows = None if population is None else _read_population(population, len(items[0]))
        return cls(items[0], items[1], keywords, rows)

    def _metric(self, cls: type[Metric]) -> Any:
        return cls(**{name: value for name, value in self.keywords.items() if takes(cls, name)})

    def _needs(self, cls: type[Metric]) -> str | None:
        """The option without which a metric has no answer."""
        if cls is Hamming and isinstance(self.a, str) and "tokens" not in self.keywords:
            return None
        if issubclass(cls, UniverseMetric):
            return None if isinstance(self.a, tuple) or "universe" in self.keywords else "--universe N"
        return "--population FILE" if _learns_from_rows(cls) and self.population is None else None

    def _fits(self, cls: type[Metric]) -> bool:
        if issubclass(cls, Haversine | DTW):  # Numbers do not show whether they are places or series.
            return False
        if cls is Hamming and isinstance(self.a, str) and not self.keywords.keys() & {"tokens", "universe"}:
            ignore = check_ignore(self.keywords.get("ignore"))
            return len(clean(self.a, ignore)) == len(clean(self.b, ignore)) > 0
        if not isinstance(self.a, tuple):
            return issubclass(cls, BagMetric) or (isinstance(self.a, str) and issubclass(cls, SequenceMetric))
        if issubclass(cls, SetMetric) and not cls.numbers_are_vectors:
            return {*self.a, *self.b} <= {0, 1}
        return not issubclass(cls, SequenceMetric)

    def explain(self, name: str) -> Explanation:
        cls = class_named(name)
        if option := self._needs(cls):
            raise ValueError(f"{name} cannot tell from A and B alone. Give {option}.")
        population = self.population if _learns_from_rows(cls) else None
        return explain(self.a, self.b, self._metric(cls), population=population)

    def survey(self) -> tuple[dict[str, dict[str, float]], list[str]]:
        """The distance and similarity by each metric that fits, and remarks on the others."""
        figures, wanting = {}, dict[str, list[str]]()
        for cls in filter(self._fits, dict.fromkeys([*map(class_named, _LEADING.split()), *METRICS.values()])):
            metric = self._metric(cls)
            if option := self._needs(cls):
                wanting.setdefault(option, []).append(metric.name)
                continue
            metric = metric.fit(self.population) if _learns_from_rows(cls) else metric
            try:
                figures[metric.name] = dict(zip(("distance", "similarity"), metric.pair(self.a, self.b)))
            except ValueError:
                if not self._is_signed():  # some take no negative numbers, and are left out
                    raise
        remarks = [f"With {option}, also {', '.join(names)}." for option, names in wanting.items()]
        if isinstance(self.a, str) and "tokens" not in self.keywords:
            remarks.insert(0, "From cosine down, all but hamming compare whole words; --tokens chars compares pieces.")
        return figures, [*remarks, "--metric NAME shows the working."]

    def _is_signed(self) -> bool:
        if isinstance(self.a, tuple):
            return any(value < 0 for value in self.a + self.b)
        return any(value < 0 for item in (self.a, self.b) if isinstance(item, dict) for value in item.values())


def _learns_from_rows(cls: type[Metric]) -> bool:
    return issubclass(cls, Learner) and not issubclass(cls, BagMetric)
