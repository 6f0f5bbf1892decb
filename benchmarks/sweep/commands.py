"""Each command as a process, beside a script that is run as one too."""

import functools
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import inputs
from benchmarks.harness import Race, row
from benchmarks.sweep import _scripts

_folder = tempfile.TemporaryDirectory()
FOLDER = Path(_folder.name)


def names(count, distinct=None):
    pool = inputs.names(distinct or count, seed=7)
    chosen = random.Random(0).choices(pool, k=count) if distinct else pool
    return pl.DataFrame({"id": range(count), "name": chosen, "amount": np.random.default_rng(0).random(count).round(2)})


def many_names(count):
    """Quicker to make than `names`: two halves of names, joined."""
    pool, random = pl.Series(inputs.names(20_000, seed=7)), np.random.default_rng(0)
    first, second = (pool[random.integers(len(pool), size=count)].str.head(16) for _ in range(2))
    return pl.DataFrame({"id": range(count), "name": first + second})


def points(count, width=3):
    columns = [*"xyz", *(f"v{n}" for n in range(width - 3))]
    values = np.random.default_rng(0).standard_normal((count, width)).round(5)
    return pl.DataFrame(values, columns).with_row_index("id")


def labels(count):
    random = np.random.default_rng(0)
    truth = random.integers(5, size=count)
    return pl.DataFrame({"truth": truth, "model": np.where(random.random(count) < 0.8, truth, 4 - truth)})


def said(count):
    return inputs.texts(min(count, 20_000), 12, seed=7) * max(count // 20_000, 1)


def heard(count):
    """One line in fifty has a slip."""
    return [line if n % 50 else f"{line[:9]}q{line[10:]}" for n, line in enumerate(said(count))]


def essays(count):
    return inputs.texts(count, 1000, seed=7)


MAKERS = {
    "names": names,
    "repeats": functools.partial(names, distinct=3000),
    "many": many_names,
    "points": points,
    "wide": functools.partial(points, 100),
    "labels": labels,
    "said": said,
    "heard": heard,
    "words": lambda count: inputs.vocabulary(),
    "essays": essays,
}


@functools.cache
def argument(word):
    """A word such as names-100.csv stands for a file of that many, which is made on first use."""
    kind, _, count = Path(word).stem.partition("-")
    if kind not in MAKERS:
        return word
    content, path = MAKERS[kind](int(count)), FOLDER / word
    if not path.suffix:
        path.mkdir()
        for n, text in enumerate(content):
            (path / f"{n:05}.txt").write_text(text, "utf-8")
    elif path.suffix == ".txt":
        path.write_text("\n".join(content), "utf-8")
    else:
        _scripts.write(content, path)
    return str(path)


def rowwise(ours, theirs):
    """The column that the script gives last. Its tokens, weights and fits are not quite ours."""
    ours, theirs = map(_scripts.read, (ours, theirs))
    a, b = ours[theirs.columns[-1]], theirs.to_series(-1)
    share = (a.is_close(b) if a.dtype.is_float() else a.eq_missing(b)).mean()
    assert share > 0.9, share
    return f"{share:.1%} of rows agree"


def setwise(ours, theirs):
    ours, theirs = map(_scripts.read, (ours, theirs))
    a, b = set(ours[theirs.columns[-1]]), set(theirs.to_series(-1))
    share = len(a & b) / len(a | b)
    assert share > 0.8, share
    return f"{share:.1%} of findings agree"


def cellwise(ours, theirs):
    np.testing.assert_allclose(_scripts.read(ours)[:, 1:], _scripts.read(theirs), atol=1e-12)


def figure(name):
    def agree(ours, theirs):
        a, b = (json.loads(path.read_text("utf-8"))[name] for path in (ours, theirs))
        np.testing.assert_allclose(a["distance"] if isinstance(a, dict) else a, b)

    return agree


def same_rows(ours, theirs):
    import howalike as ha

    assert len(ha.Index.load(ours)) == json.loads(theirs.read_text())["rows"]


def race(command, script, agree, suffix=".csv"):
    """The script is given the command's arguments, and none of its options. Both write a file."""
    words, page = command.split(), FOLDER / "report.html"
    given = [word for word in words[1:] if not word.startswith("-")]
    ours, theirs = FOLDER / f"ours{suffix}", FOLDER / f"theirs{suffix}"

    def run_ours():
        options = [str(page)] if "--report" in words else []
        options += [] if "--json" in words else ["-o", str(ours)]
        line = [sys.executable, "-m", "howalike", *map(argument, words), *options]
        done = subprocess.run(line, capture_output=True, check=False)
        assert done.returncode == 0, done.stderr.decode()
        if "--json" in words:
            ours.write_bytes(done.stdout)
        return ours

    def run_theirs():
        line = [_scripts.__file__, script.__name__, theirs, page if "--report" in words else "", *map(argument, given)]
        subprocess.run([sys.executable, *line], check=True)
        return theirs

    return Race(f"`{command}`, to {suffix}", run_ours, {"script": run_theirs}, agree)


def every_command(names, points, labels, lines, essays):
    pattern = next(word for word in said(100)[3].split() + inputs.vocabulary() if 10 <= len(word) < 20)
    yield race(f"dedupe names-{names}.csv --metric=cosine", _scripts.dedupe, rowwise)
    yield race(f"pairs names-{names}.csv", _scripts.pairs, setwise)
    yield race(f"match repeats-{names}.csv names-{max(names, 3000)}.csv --metric=cosine", _scripts.match, rowwise)
    yield race(f"index names-{names}.csv", _scripts.index, same_rows, ".howalike")
    yield race(f"matrix points-{min(points, 2000)}.csv", _scripts.matrix, cellwise)
    yield race(f"outliers points-{points}.csv", _scripts.outliers, rowwise)
    yield race(f"score labels-{labels}.csv --truth=truth --predicted=model --json", _scripts.score, figure("matthews"))
    yield race(f"wer said-{lines}.txt heard-{lines}.txt --json", _scripts.wer, figure("rate"))
    yield race(f"spell heard-{lines}.txt -d words-0.txt", _scripts.spell, setwise)
    yield race(f"find {pattern} said-{10 * lines}.txt", _scripts.find, setwise)
    yield race(f"copied essays-{essays}", _scripts.copied, setwise)


@row("commands small")
def small():
    yield from every_command(100, 100, 100, 100, 20)
    yield race("compare 1,2,3 4,5,7 --json", _scripts.compare, figure("euclidean"))
    yield race("dedupe names-100.xlsx --metric=cosine", _scripts.dedupe, rowwise, ".xlsx")
    yield race("dedupe names-100.csv --metric=cosine --report", _scripts.dedupe, rowwise)


@row("commands large")
def large():
    yield from every_command(10_000, 1_000_000, 1_000_000, 100_000, 1000)


@row("commands million")
def million():
    yield race(
        "match many-20.csv many-1000000.parquet --metric=levenshtein --ignore=none", _scripts.match_by_edits, rowwise
    )
    yield race("pairs points-1000000.parquet --max-distance=1e-2", _scripts.pairs_of_points, setwise)
    yield race("outliers points-1000000.parquet --report", _scripts.outliers, rowwise, ".parquet")


@row("commands files")
def files():
    for suffix in ".csv", ".parquet", ".jsonl":
        yield race(f"dedupe repeats-1000000{suffix} --metric=cosine", _scripts.dedupe, rowwise, suffix)
    yield race("dedupe repeats-30000.xlsx --metric=cosine", _scripts.dedupe, rowwise, ".xlsx")
    yield race("matrix wide-20000.csv", _scripts.matrix, cellwise)
