"""Files that are written whole or not at all."""

import contextlib
import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def create_scratch_directory(parent: Path) -> Iterator[Path]:
    """Create a temporary directory whose files will be renamed into `parent`.

    On Windows, mode 0o700 (which `tempfile` uses) sets an owner-only ACL that the files would keep after the rename.
    """
    directory = parent / f".howalike-{uuid.uuid4().hex[:12]}"
    directory.mkdir(mode=0o777 if sys.platform == "win32" else 0o700)
    try:
        yield directory
    finally:
        shutil.rmtree(directory, ignore_errors=True)


@contextlib.contextmanager
def atomic_write(output: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `output` only if all goes well."""
    target = output.resolve()
    with create_scratch_directory(target.parent) as directory:
        temporary = directory / output.name
        yield temporary
        with temporary.open("r+b") as file:  # or a power cut could leave the new name on an empty file
            os.fsync(file.fileno())
        if target.exists():
            if hasattr(os, "chown"):  # Those who shared the old file through its group must not lose it.
                with contextlib.suppress(OSError):
                    os.chown(temporary, -1, target.stat().st_gid)
            shutil.copymode(target, temporary)
        temporary.replace(target)
