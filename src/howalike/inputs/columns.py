"""Pairing the columns of two frames by name."""

from dataclasses import replace
from operator import itemgetter

from howalike.inputs.collection import Collection
from howalike.wording import some_of


def _folded(names: tuple[str, ...]) -> list[str]:
    return [name.strip().casefold() for name in names]


def aligned(items: Collection, model: Collection | None) -> Collection:
    """`items` with its columns in the order of the `model`'s. They go by place where the two have no name in common."""
    if model is None or not (items.columns and model.columns) or items.columns == model.columns:
        return items
    ours, theirs = list(items.columns), list(model.columns)
    if set(ours) != set(theirs):
        ours, theirs = _folded(items.columns), _folded(model.columns)
    if set(ours).isdisjoint(theirs):
        return replace(items, columns=(), categorical=()) if len(ours) == len(theirs) else items
    if sorted(ours) != sorted(theirs) or len(set(ours)) < len(ours):
        raise ValueError(
            f"columns are paired by name, but {items.name} has {some_of(items.columns, 8)} and {model.name} has "
            f"{some_of(model.columns, 8)}. Give both the same columns, each once, or pass .to_numpy() to go by place."
        )
    order = list(map({name: place for place, name in enumerate(ours)}.get, theirs))
    if len(order) == 1:
        return replace(items, columns=model.columns)
    if items.kind == "array":
        return replace(items, values=items.values[:, order], columns=model.columns)
    pick = itemgetter(*order)
    return replace(items, values=[pick(row) if len(row) else row for row in items.values], columns=model.columns)
