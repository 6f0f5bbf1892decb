"""Where output may go: never over an input, and only where it can be written."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from howalike.tables.sources import SEQUENCES, STANDARD_INPUT

_TABLES = ".csv", ".tsv", ".xlsx", ".parquet", ".jsonl"
_ITEMS = ".txt", ".npy", *SEQUENCES


def _is_input(output: Path, source: Path) -> bool:
    if source == STANDARD_INPUT:
        return os.path.samestat(output.stat(), os.fstat(0))
    return source.exists() and (output.samefile(source) or output.resolve().is_relative_to(source.resolve()))


def check_target(output: Path | None, *inputs: Path | None) -> None:
    """Refuse before the work, not after it."""
    if output is None:
        return
    if output.exists() and any(source and _is_input(output, source) for source in inputs):
        raise ValueError(f"{output} is an input, and an input is never overwritten. Give the output another name.")
    if not output.parent.is_dir():
        raise ValueError(f"cannot write {output}: there is no folder {output.parent}.")
    if output.exists() and not output.is_file():
        raise ValueError(f"cannot write {output}: it is a folder or a device. Name a file.")
    if not os.access(output.resolve().parent, os.W_OK):
        raise ValueError(f"cannot write {output}: it or its folder is read-only.")
    if output.exists():
        try:
            output.open("r+b").close()  # os.access does not see Windows ACLs, or the lock that Excel holds.
        except PermissionError:
            raise ValueError(f"cannot write {output}: it is read-only, or open in another program.") from None


def check_output(output: Path | None, *inputs: Path | None, items: bool = False) -> None:
    """For a table. If its rows are the input's `items` and nothing more, the formats of plain items serve too."""
    if output == STANDARD_INPUT:
        return
    check_target(output, *inputs)
    suffixes = [*_TABLES, *(_ITEMS if items else ())]
    if output and output.suffix.lower() not in suffixes:
        more = " Other kinds hold only the items, as from dedupe `drop`." if output.suffix.lower() in _ITEMS else ""
        raise ValueError(f"{output}: the output's name must end in one of {', '.join(suffixes)}.{more}")


def _names_folder(output: str | os.PathLike, *inputs: Path) -> bool:
    """It ends in a slash or is a folder already. For many files of input, a name without a suffix is one too."""
    many = len(inputs) > 1 or any(path.is_dir() for path in inputs)
    bare = not Path(output).suffix and Path(output) != STANDARD_INPUT
    return str(output).endswith(("/", os.sep)) or Path(output).is_dir() or (many and bare)


def check_outside(output: Path, *inputs: Path) -> None:
    for source in inputs:
        if output.resolve().is_relative_to(source.resolve()):
            raise ValueError(f"{output} is inside the input {source}. Put the output beside it.")


def filled_in_place(folder: Path) -> bool:
    """A mounted volume or the current folder cannot be swapped for a new one."""
    return os.path.ismount(folder.resolve()) or folder.resolve() == Path.cwd()


def check_folder(output: Path, *inputs: Path) -> None:
    """A folder of output is new or empty, so nothing of the user's is ever replaced."""
    check_outside(output, *inputs)
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise ValueError(
            f"cannot write the folder {output}: something is there already. Remove it, or give a new name."
        )
    if not output.resolve().parent.is_dir():
        raise ValueError(f"cannot write {output}: there is no folder {output.parent}.")
    if not os.access(output if filled_in_place(output) else output.resolve().parent, os.W_OK):
        raise ValueError(f"cannot write {output}: it or its folder is read-only.")


def checked_as_folder(output: str | os.PathLike, shards: list[Path], others: list[Path], items: bool = False) -> bool:
    """Whether the output is to be a folder like the `shards`, and not a file. Neither may replace an input."""
    if folder := _names_folder(output, *shards):
        check_folder(Path(output), *shards, *others)
    else:
        check_output(Path(output), *shards, *others, items=items)
    return folder


@contextlib.contextmanager
def naming_faults(output: Path) -> Iterator[None]:
    """A full disk's error names no file. One that does may be about an input that is still being read."""
    try:
        yield
    except OSError as error:
        if error.filename and ".howalike-" not in str(error.filename):
            raise
        raise OSError(f"cannot write {output}: {error.strerror or error}.") from None
