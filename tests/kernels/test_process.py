"""Kernels in a process's life: importing, caching, forking and interrupting."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import howalike as ha
from howalike.runtime import cache, threads

SEARCH = "ha.pairs([{n, n + 1, n + 2} for n in range(50_000)], min_similarity=0.5)"
REPORT_COMPILING = "import logging, sys; logging.basicConfig(stream=sys.stdout, level='INFO', format='%(message)s')\n"
SORT = f"{REPORT_COMPILING}import numpy, howalike.kernels.sorting as s; print(s.order_of(numpy.arange(5000))[-1])"


def python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_importing_and_help_load_nothing_heavy():
    loaded = python("import sys, howalike.cli; print(*sys.modules)").split()
    assert not {"numpy", "numba", "polars", "scipy"} & set(loaded)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_can_search():
    code = f"""
import os, howalike as ha
with ha.options(workers=2):
    {SEARCH}
    if os.fork() == 0:
        print(len({SEARCH}), flush=True)
        os._exit(0)
os.wait()
"""
    assert python(code) == "49999\n"


def test_kernels_are_stored_apart_and_a_damaged_store_is_survived(tmp_path):
    def distances(*names):
        code = f"import howalike as ha; print([ha.paired([{{1}}], [{{1, 2, 3}}], m).item() for m in {names}])"
        return python(REPORT_COMPILING + code, NUMBA_CACHE_DIR=str(tmp_path))

    first = distances("dice")
    [file] = tmp_path.rglob("score_pairs*.kernel")
    assert first.startswith("compiling") and distances("overlap").startswith("compiling")
    assert distances("overlap", "dice") == "[0.0, 0.5]\n"
    file.write_bytes(file.read_bytes()[:2000] + bytes(512) + file.read_bytes()[2512:])
    assert distances("dice") == first[first.index("compiling score_pairs") :]
    assert distances("dice") == "[0.5]\n"


def test_only_the_first_run_says_that_it_compiles(tmp_path):
    code = "import sys, howalike.cli; sys.stderr = sys.stdout; sys.argv = 'h compare {1} {2} -m dice'.split()"
    runs = [python(f"{code}; howalike.cli.main()", NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)]
    assert [run.count("Compiling for this machine") for run in runs] == [1, 0]


def test_kernels_run_where_nothing_can_be_stored():
    assert python(SORT, NUMBA_CACHE_DIR=__file__) == "compiling _deal\n4999\n"


def test_processes_start_at_once_on_an_empty_store(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        outputs = list(pool.map(lambda _: python(SORT, NUMBA_CACHE_DIR=str(tmp_path)), range(8)))
    assert all(output.endswith("4999\n") for output in outputs)
    assert python(SORT, NUMBA_CACHE_DIR=str(tmp_path)) == "4999\n"
    assert len(list(tmp_path.glob("*/*"))) == 1


def test_an_upgrade_of_a_helper_in_another_file_is_noticed(tmp_path):
    package = tmp_path / "howalike"
    shutil.copytree(Path(ha.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    start = "from howalike.runtime.compiling import inline, kernel\n"
    (package / "outer.py").write_text(f"{start}from howalike.inner import helper\n@kernel\ndef loop(): return helper()")
    for release in 1, 22:
        (package / "inner.py").write_text(f"{start}@inline\ndef helper(): return {release}\n")
        code = "from howalike.outer import loop; print(loop())"
        assert python(code, PYTHONPATH=str(tmp_path), NUMBA_CACHE_DIR="") == f"{release}\n"
    assert len(list(package.rglob("*.kernel"))) == 2


def test_the_oldest_stored_kernels_go(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_folders", lambda: [tmp_path])
    monkeypatch.setattr(cache, "MOST_BYTES", 3500)
    for n in range(10):
        cache.save(f"k{n}", bytes(1000))
        os.utime(tmp_path / f"k{n}.kernel", (n, n))
    assert [n for n in range(10) if cache.load(f"k{n}")] == [7, 8, 9]


def test_an_interrupt_while_compiling_is_not_lost():
    code = """
import os, signal, time, numba.core.codegen, howalike.runtime.compiling as compiling
library, compiled = numba.core.codegen.JITCodeLibrary, numba.core.codegen.JITCodeLibrary._object_compiled_hook
def called_by_llvm(*given, once=[1]):
    if once and once.pop():
        signal.raise_signal(signal.SIGINT)
        time.sleep(0.5)
    compiled(*given)
library._object_compiled_hook = staticmethod(called_by_llvm)
loop = compiling.kernel(lambda: 7)
try:
    loop()
except KeyboardInterrupt:
    print("heard", flush=True)
    if hasattr(os, "fork") and os.fork():  # while the compiler is still at work
        os._exit(os.wait()[1] > 0)
    print(loop())
"""
    assert python(code) == "heard\n7\n"


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs signals to threads")
def test_an_interrupt_abandons_the_waiting_blocks():
    started, release = [], threading.Event()

    def work(start, stop):
        started.append(start)
        if start == 1:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        any(release.wait(0.01) for _ in range(6000))  # one long wait would miss a signal that came just before it

    with ha.options(workers=2), pytest.raises(KeyboardInterrupt):
        threads.run(work, threads.blocks(1000, 1))
    release.set()
    assert len(started) < 10


def test_progress_leaves_results_alone(monkeypatch, capsys):
    clock = iter(range(10**6))
    monkeypatch.setattr(threads.time, "monotonic", lambda: next(clock))
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("FORCE_COLOR", "1")  # the same, for Rich 13
    monkeypatch.setenv("TERM", "xterm")
    with ha.options(workers=2, progress=True):
        assert threads.run(lambda start, stop: start, threads.blocks(50, 1), "Counting") == list(range(50))
    assert "Counting" in capsys.readouterr().err


def test_a_thread_can_search_after_the_main_one_has_ended():
    code = f"""
import threading, howalike as ha
def search():
    threading.main_thread().join()
    with ha.options(workers=2):
        print(len({SEARCH}))
{SEARCH}
threading.Thread(target=search).start()
"""
    assert python(code) == "49999\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_can_read_frames_after_polars_was_used():
    code = """
import os, signal, polars as pl, howalike as ha
frame = pl.DataFrame({"x": [1.0, None, 5.0], "y": [0, 1, 3]})
def search():
    for items in frame, frame.to_arrow(), frame["y"].cast(pl.String):
        print(*ha.nearest(items).to_frame().shape, ha.nearest(items).index[0], flush=True)
frame.group_by("y").len().sort("y").to_numpy()
search()
if os.fork() == 0:
    signal.alarm(120)
    search()
    os._exit(0)
os.wait()
"""
    lines = python(code).splitlines()
    assert [line[-3:] for line in lines] == ["[2]", "[2]", "[1]"] * 2


def test_a_numba_that_lacks_a_private_part_is_named():
    code = """
import numba.core.compiler, howalike as ha
del numba.core.compiler.CompileResult._rebuild
try:
    ha.distance
except ImportError as error:
    print(error)
"""
    assert "pip install 'numba==" in python(code)


def test_with_the_compiler_turned_off_it_says_so():
    code = """
import howalike as ha
print(ha.distance("cat", "cut"), ha.distance({1}, {1, 2}))
for items in [(0, 0), (3, 4)], [{1}, {2}], ["cat", "cut"]:
    try:
        ha.nearest(items)
    except ValueError as error:
        print(error)
"""
    printed = python(code, NUMBA_DISABLE_JIT="1")
    assert "1 0.5" in printed and printed.count("NUMBA_DISABLE_JIT is set") == 3
