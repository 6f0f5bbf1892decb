"""The file of trained weights: NumPy arrays and a JSON description, with no code."""

import contextlib
import functools
import json
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from howalike.kernels.records.features import FIELD_FEATURE_NAMES, RECORD_FEATURE_NAMES
from howalike.records.profiles import FIELD_PROFILE_NAMES, TABLE_PROFILE_NAMES

SHIPPED_PATH = Path(__file__).with_name("weights.npz")
_VERSION = 1
_INPUT_NAMES = {
    "field_features": list(FIELD_FEATURE_NAMES),
    "record_features": list(RECORD_FEATURE_NAMES),
    "field_profile": list(FIELD_PROFILE_NAMES),
    "table_profile": list(TABLE_PROFILE_NAMES),
}
_active_path = ContextVar("howalike.weights", default=SHIPPED_PATH)


class Weights(NamedTuple):
    arrays: dict[str, NDArray[np.float32]]
    description: dict[str, Any]  # the version, the names of the inputs, and how it was trained


def save_weights(path: Path, arrays: dict[str, NDArray[np.float32]], training: dict[str, Any]) -> None:
    description = {"version": _VERSION, "inputs": _INPUT_NAMES, "training": training}
    np.savez_compressed(path, allow_pickle=False, description=json.dumps(description), **arrays)


@functools.lru_cache(maxsize=8)
def _read_weights(path: Path) -> Weights:
    with np.load(path, allow_pickle=False) as file:
        arrays = dict(file)
    description = json.loads(arrays.pop("description").item())
    if description["version"] != _VERSION or description["inputs"] != _INPUT_NAMES:
        raise RuntimeError(f"the weights in {path} were trained on other features. Run `python -m training train`.")
    return Weights(arrays, description)


def load_weights() -> Weights:
    """Return the shipped weights, or those of the enclosing `use_weights`."""
    return _read_weights(_active_path.get())


@contextlib.contextmanager
def use_weights(path: Path) -> Iterator[None]:
    """Score with the weights in `path` within a `with` block, to evaluate them."""
    token = _active_path.set(path)
    try:
        yield
    finally:
        _active_path.reset(token)
