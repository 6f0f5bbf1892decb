"""A result that is a list of findings."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, get_type_hints

import numpy as np

if TYPE_CHECKING:
    import polars


class Findings[T: tuple](list[T]):
    """Named tuples of the class `row`. A field of the list itself is that field of them all, as an array."""

    row: ClassVar[Any]

    def __init__(self, rows: Iterable[Iterable] = ()) -> None:
        super().__init__(map(self.row._make, rows))

    def __getattr__(self, name: str) -> np.ndarray:
        if name not in self.row._fields:
            raise AttributeError(
                f"{type(self).__name__} has no {name!r}. Its fields are {', '.join(self.row._fields)}."
            )
        return np.array([getattr(record, name) for record in self])

    def __repr__(self) -> str:
        shown = [*map(repr, self[:5]), *([f"and {len(self) - 5:,} more"] if len(self) > 5 else [])]
        return "[" + ",\n ".join(shown) + "]"

    def to_frame(self) -> polars.DataFrame:
        import polars as pl

        return pl.DataFrame(list(self), get_type_hints(self.row), orient="row")
