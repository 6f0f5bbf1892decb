import csv
import gc
import io
import logging
import os
import signal
import sys
from importlib.util import find_spec
from types import ModuleType
from typing import NamedTuple

import pytest

from howalike.runtime.machine import cores

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, on cores that other tests need


def pytest_xdist_auto_num_workers(config):
    """Each worker starts on its own run of files, so two seldom compile one kernel. Named tests run in place."""
    return 0 if config.option.file_or_dir else min(cores(), 8)


def pytest_make_parametrize_id(val, argname):
    """Workers must agree on the tests' names, which bytes with a time in them, as gzip's, would not."""
    return argname if isinstance(val, bytes) else None


def pytest_collection_finish():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts deaf to Ctrl-C
    gc.freeze()  # searching the libraries for garbage would slow every compilation
    gc.set_threshold(100_000)


if not find_spec("dnaio"):  # It has no wheels for Python 3.15, or for Linux on ARM.

    @pytest.fixture(autouse=True)
    def skip_on_reading_sequences(monkeypatch):
        placeholder = ModuleType("dnaio")
        placeholder.open = lambda _: pytest.skip("requires dnaio")
        placeholder.UnknownFileFormat = ()  # matches no exception
        monkeypatch.setitem(sys.modules, "dnaio", placeholder)


class Run(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.code == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out, newline="")))

    def column(self, name):
        return [row[name] for row in self.rows]


@pytest.fixture
def howalike(monkeypatch, capfd, tmp_path):
    """Run the command line in an empty folder."""
    from howalike.cli import main
    from howalike.cli.console import take_notes

    def run(*arguments):
        take_notes()  # a new process has none from an earlier test
        monkeypatch.setattr(sys, "argv", ["howalike", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        sys.stdout.flush()
        return Run(stop.value.code, *capfd.readouterr())

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.getLogger("howalike.compiling"), "disabled", True)  # or output depends on the cache
    return run


@pytest.fixture
def file(tmp_path):
    """file(name, *lines) writes a file in that folder, and gives its name."""

    def write(name, *lines, encoding="utf-8"):
        (tmp_path / name).write_bytes("".join(f"{line}\n" for line in lines).encode(encoding))
        return name

    return write
