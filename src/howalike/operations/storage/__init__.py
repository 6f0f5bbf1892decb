"""The saved index, in the format that docs/index-format.md sets out.

It holds what the user gave and what the metric was fitted to, and none of the structures that a search builds.
So those can change from release to release, and from CPU to CPU.
"""

import json
import reprlib
from pathlib import Path
from typing import Any, NamedTuple

from howalike.inputs.collection import Collection
from howalike.metrics.base import METRICS, Learner, Metric
from howalike.operations.storage import container, items, values

VERSION = 1
_MANIFEST, _CELLS = "index.json", "table.parquet"


class SourceTable(NamedTuple):
    """The table that the items came from. Items added since from Python have no rows in it."""

    parquet: bytes
    columns: list[str]  # those that are compared
    subject: str | None  # the one of them that the file's format named


class Stored(NamedTuple):
    items: Collection
    metric: Metric
    source: SourceTable | None = None


def _is_ours(cls: type[Metric]) -> bool:
    return cls.__module__.startswith("howalike.") and "names" in vars(cls)


def write(path: Path, stored: Stored) -> None:
    metric, members = stored.metric, dict[str, Any]()

    def encoded(fields: dict[str, Any], holder: str) -> dict[str, Any]:
        try:
            return {name: values.encode(value, members) for name, value in fields.items()}
        except values.Unstorable as error:
            (value,) = error.args
            what = "a function of your own" if callable(value) else f"the {type(value).__name__} {reprlib.repr(value)}"
            way = "Use Words or Chars, or index lists of tokens" if callable(value) else "Use text, numbers or tuples"
            raise ValueError(f"this index cannot be stored: {holder} holds {what}. {way}.") from None

    if not _is_ours(type(metric)):
        raise ValueError(
            f"this index cannot be stored: its metric, {metric.name}, is a function or class of your own, and the "
            "file holds no code. Keep the items, and build the index again where it is needed."
        )
    fitted, source = metric.fitted_fields() if isinstance(metric, Learner) else None, stored.source
    manifest = {
        "version": VERSION,
        "metric": metric.name,
        "arguments": encoded(metric.arguments, "its metric"),
        "fitted": fitted and encoded(fitted, "its metric"),
        "fitted_columns": list(getattr(metric, "_columns", ())),
        "items": encoded(items.describe(stored.items), "an item"),
        "table": source and {"columns": source.columns, "subject": source.subject},
    }
    members[_MANIFEST] = json.dumps(manifest, ensure_ascii=False).encode(errors="surrogatepass")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {path.parent}.")
    container.write(path, members | ({_CELLS: source.parquet} if source else {}))


def _restore(manifest: dict[str, Any], file: container.Container) -> Stored:
    def decoded(part: str) -> dict[str, Any]:
        return {name: values.decode(data, file.array) for name, data in manifest[part].items()}

    cls = next(cls for cls in _built_in(Metric) if manifest["metric"] in cls.names)
    metric, table = cls(**decoded("arguments")), manifest["table"]
    if manifest["fitted"] is not None:
        if not isinstance(metric, Learner):
            raise ValueError(f"{metric.name} learns nothing")
        metric = metric.with_fitted_fields(decoded("fitted"))
    if isinstance(metric, Learner):
        metric = metric.with_columns(tuple(map(str, manifest.get("fitted_columns", ()))))
    source = table and SourceTable(file.content(_CELLS), list(map(str, table["columns"])), table["subject"])
    return Stored(items.restore(decoded("items")), metric, source or None)


def _built_in(base: Any) -> list[type[Metric]]:
    """Not the table of names, in which a user's class may have taken one."""
    return [*filter(_is_ours, [base]), *(cls for child in base.__subclasses__() for cls in _built_in(child))]


def read(path: Path) -> Stored:
    file = container.Container(path)
    try:
        manifest = json.loads(file.content(_MANIFEST).decode(errors="surrogatepass"))
        if manifest["version"] <= VERSION and manifest["metric"] in METRICS:
            return _restore(manifest, file)
    except MemoryError:
        raise
    except Exception as error:  # the checksum is right, so some other program wrote whatever this is
        raise ValueError(f"{path} is not a valid howalike index ({error!s:.100}). Rebuild it.") from None
    what = f"format version {manifest['version']}" if manifest["version"] > VERSION else repr(manifest["metric"])
    raise ValueError(f"{path} is from a newer howalike: this one does not know {what:.60}. Upgrade howalike.")
