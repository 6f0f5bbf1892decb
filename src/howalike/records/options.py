"""What the user asks of a comparison of rows, and where it is to run."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from howalike.operations.dedupe import Deduplicator
from howalike.operations.segments import Segment
from howalike.tables.table import Table

DEFAULT_IGNORE = "case", "width", "space", "punctuation"


class Engine(NamedTuple):
    """Where the work runs: by default, on this process's threads."""

    segment: Callable[..., Any] = Segment
    deduplicator: Callable[..., Deduplicator] = Deduplicator
    build_store: Callable[..., Any] | None = None  # in place of `record_store.build_local_store`
    table: Callable[[Any, str], Table | None] = lambda given, name: None  # one that need not be read here
    client: Any = None  # of a Dask cluster

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        token = _engine.set(self)
        try:
            yield
        finally:
            _engine.reset(token)


_engine = ContextVar("howalike.engine", default=Engine())  # noqa: B039 (a tuple cannot change)
current_engine = _engine.get


@dataclass(frozen=True)
class Options:
    on: list[str] | None = None
    right_on: list[str] | None = None
    same: list[str] | None = None
    metric: str | None = None
    p: float | None = None
    window: int | None = None
    tokens: str | None = None
    ignore: list[str] | None = None
    min_similarity: float | None = None
    max_distance: float | None = None
    allow_different_numbers: bool = False
    chain: bool = False
    top: int = 1
    kinds: Mapping[str, str] = field(default_factory=dict)
    min_probability: float | None = None
    one_to_one: bool | None = None
    synonyms: Sequence[Sequence[str]] = ()  # groups of equivalent phrases
    truth: str | Table | None = None  # a column of true groups, or a table of true pairs
    id: str | None = None
    decisions: Table | None = None
    previous: Table | None = None
    prefer: str | None = None
    engine: Engine = field(default_factory=current_engine)

    @property
    def metric_name(self) -> str | None:
        return self.metric or ("minkowski" if self.p is not None else None if self.window is None else "dtw")

    @property
    def ask_for_exact_search(self) -> bool:
        given = self.metric_name, self.tokens, self.ignore, self.min_similarity, self.max_distance
        return self.chain or any(option is not None for option in given)
