"""How alike are these? Exact, fast distances, matches and near-duplicates."""

import lazy_loader

__version__ = "0.1.0"

# The public names are listed in __init__.pyi. Each loads on first use, so that importing the package costs nothing.
_load, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name not in ("cluster", "sklearn")]  # one needs Dask; the other would shadow


def __getattr__(name: str) -> object:
    value = globals()[name] = _load(name)  # kept, so that ha.distance in a loop is a plain look-up
    return value
