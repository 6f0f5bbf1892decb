"""The saved index: it answers as before, opens in later releases, and is whole or refused."""

import datetime
import hashlib
import io
import json
import mmap
import random
import subprocess
import sys
import zipfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from families import FAMILIES, assert_same
from numpy.testing import assert_allclose
from scipy import sparse

import howalike as ha
from howalike.metrics.base import METRICS
from howalike.operations.storage import container

KEPT = Path(__file__).with_name("version_1")  # written once, and never again


@pytest.fixture
def path(tmp_path):
    return tmp_path / "x.howalike"


def reloaded(index, path):
    index.save(path)
    return ha.Index.load(str(path))


@pytest.mark.parametrize("family", FAMILIES)
def test_a_loaded_index_answers_and_grows_as_before(family, path):
    make, metric, _ = FAMILIES[family]
    items, queries = make(60, 0), make(9, 1)
    index = ha.Index(items[:30], metric)
    index.add(items[30:50])
    index = reloaded(index, path)
    assert_same(index.nearest(queries, k=3), ha.nearest(queries, items[:50], metric, k=3))
    index.add(items[50:])
    assert_same(index.nearest(queries, k=3), ha.nearest(queries, items, metric, k=3))


@pytest.mark.parametrize("family", ["universe", "tf-idf", "sparse", "variances", "covariance"])
def test_a_fitted_metric_stays_as_it_is(family, path):
    make, metric, _ = FAMILIES[family]
    items, queries, metric = make(60, 0), make(9, 1), metric.fit(make(25, 2))
    index = reloaded(ha.Index(items[:30], metric), path)
    index.add(items[30:])
    assert_same(index.nearest(queries, k=3), ha.nearest(queries, items, metric, k=3))


def test_every_metric_is_stored_by_name(path):
    for name, cls in METRICS.items():
        if cls.__module__.startswith("howalike."):
            assert repr(
                reloaded(index := ha.Index(np.eye(2) if name == "seuclidean" else [], name), path).metric
            ) == repr(index.metric)


@pytest.mark.parametrize(
    ("items", "metric"),
    [
        (["a\0b", "\ud83d\ude00", "😀", "", None, np.str_("é")], ha.Jaccard(ha.Chars(1))),
        (["北京 大学城", "大学城"], ha.Dice(ha.Words(2, ["大学城"]), "case")),
        ([b"\xff\0", bytearray(b"\xff"), None], ha.Levenshtein(substitute={(255, 0): Fraction(1, 3)})),
        ([{1, "1", (1, "1"), b"1"}, {2**70, 0.5, None, frozenset({1})}, {datetime.date(2020, 1, 2), 1.0}], None),
        ([{"a": 1.5, 2: np.float32(3)}, {"a": 2}], ha.Cosine(idf=True).fit([{"a", (1,)}, {2}])),
        ([[2**60, 0], [2**60 + 1, 0], None], ha.Minkowski(np.inf, [1, 2])),
        (np.asfortranarray(np.arange(6, dtype=">f2").reshape(3, 2)), ha.Mahalanobis(np.eye(2))),
        (np.eye(2, dtype=np.longdouble), None),
        ([None], "jaccard"),
    ],
)
def test_odd_items_and_arguments_survive(items, metric, path):
    index = ha.Index(items, metric)
    assert_same(reloaded(index, path).nearest(items, k=6), index.nearest(items, k=6))


def test_large_arrays_are_mapped_and_standard_tools_read_the_file(path):
    rows = np.random.default_rng(0).random((9000, 16))
    index = reloaded(ha.Index(rows), path)
    mapped = index._items().values
    assert isinstance(mapped.base, mmap.mmap) and mapped.ctypes.data % 64 == 0
    with np.load(path) as members:
        assert (members[json.loads(members["index.json"])["items"]["values"]["array"]] == rows).all()
    ha.Index(["other"]).save(path)
    assert index.nearest(rows[7:8]).index[0, 0] == 7


class Mine(ha.Jaccard):
    pass


@pytest.mark.parametrize(
    ("items", "metric", "message"),
    [
        (["a"], ha.Jaccard(str.split), "function of your own"),
        (["a"], Mine(), "Mine, is a function or class"),
        (["a"], lambda a, b: 0, "function or class"),
        ([{object()}], None, "an item holds the object"),
    ],
)
def test_code_is_not_stored(items, metric, message, path):
    with pytest.raises(ValueError, match=f"cannot be stored.*{message}"):
        ha.Index(items, metric).save(path)
    assert not list(path.parent.iterdir())


@pytest.mark.parametrize(
    ("name", "query", "index", "distance"),
    [
        ("vectors", np.float32([[0, 0]]), [1, 0], [1, 7]),
        ("population", [[4, 5]], [3, 2], [(39 / 4) ** 0.5, (75 / 4) ** 0.5]),
        ("sparse", sparse.csr_array([[3.0, 0, 4]]), [0, 1], [1 / 25, 1]),
        ("bits", ha.Bits(np.uint8([[0b11100000]]), 4), [1, 0], [1 / 4, 2 / 4]),
        ("sets", [{1, "a", (2, 3)}], [2, 0], [1 / 3, 3 / 4]),
        ("weights", [{"a": 2}], [1, 0], [1 / 2, 2 / 3]),
        ("text", ["北京 TEA"], [1, 0], [0, 1 - 1 / (1 + (np.log(3 / 2) + 1) ** 2)]),
        ("edits", ["CUT"], [0, 1], [0.5, 3]),
    ],
)
def test_version_1_files_still_open(name, query, index, distance):
    found = ha.Index.load(KEPT / f"{name}.howalike").nearest(query, k=2)
    assert found.index[0].tolist() == index
    assert_allclose(found.distance[0], distance, 1e-12)


def test_every_truncation_and_every_changed_byte_is_refused(path):
    whole = (KEPT / "vectors.howalike").read_bytes()
    for at in range(len(whole)):
        for data in whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]:
            path.write_bytes(data)
            with pytest.raises(ValueError, match=r"x\.howalike (is truncated|has been altered|is not a howalike)"):
                ha.Index.load(path)


def members_of(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize(("change", "what"), [({"version": 2}, "format version 2"), ({"metric": "novel"}, "novel")])
def test_a_newer_file_is_refused(change, what, path):
    members = members_of(KEPT / "sets.howalike")
    container.write(path, members | {"index.json": json.dumps(json.loads(members["index.json"]) | change).encode()})
    with pytest.raises(ValueError, match=rf"x\.howalike is from a newer howalike.*{what}"):
        ha.Index.load(path)


def mutated(value, rng):
    """A JSON value with one part replaced."""
    if isinstance(value, dict | list) and value and rng.random() < 0.85:
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = mutated(value[key], rng)
        return value
    return rng.choice(
        [None, -1, 0, 3, 2**70, 0.5, "", "sets", "text", [], [[]], {}, {"array": "0.npy"}, {"array": "1.npy"}]
    )


def test_a_malformed_file_with_a_right_checksum_is_refused_or_works(path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)
    rng, files, refused = random.Random(0), sorted(KEPT.glob("*.howalike")), 0
    for _ in range(1500):
        members, choice = members_of(source := rng.choice(files)), rng.random()
        if choice < 0.5:
            members["index.json"] = json.dumps(mutated(json.loads(members["index.json"]), rng)).encode()
        elif choice < 0.75:
            array = np.load(io.BytesIO(members[name := rng.choice([name for name in members if ".npy" in name])]))
            members[name] = rng.choice([array[1:], array[::-1], array.ravel(), array + 9, array[None], 0 - array])
        container.write(path, members)
        if choice >= 0.75:
            body = bytearray(source.read_bytes()[:-64])
            body[rng.randrange(len(body))] = rng.randrange(256)
            path.write_bytes(body + hashlib.sha256(body).hexdigest().encode())
        try:
            index = ha.Index.load(path)
        except ValueError as error:
            assert path.name in str(error)
            refused += 1
        else:
            assert index.nearest().index.shape == (len(index), 1)
    assert 500 < refused < 1400


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.parametrize("ending", ["SIG_IGN", "SIG_DFL"], ids=["disk full", "killed"])
def test_a_save_that_stops_halfway_leaves_the_old_file(ending, path):
    ha.Index(["old"]).save(path)
    before = path.read_bytes()
    program = f"""
import resource, signal, sys, howalike as ha
index = ha.Index(["new" * 10**5])
index.save(sys.argv[1] + ".trial")
signal.signal(signal.SIGXFSZ, signal.{ending})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (10**5, 10**5))
index.save(sys.argv[1])
"""
    run = subprocess.run([sys.executable, "-c", program, path], capture_output=True, text=True)
    assert "File too large" in run.stderr if ending == "SIG_IGN" else run.returncode < 0
    assert path.read_bytes() == before


@pytest.mark.parametrize("metric", ["jaccard", "yule"])
def test_a_set_metric_keeps_its_weights(metric, path):
    rows = np.random.default_rng(0).random((30, 4)) < 0.5
    ha.Index(rows, metric, w=[1, 2, 3, 0.5]).save(path)
    assert_same(ha.Index.load(path).nearest(k=3), ha.nearest(rows, metric=metric, k=3, w=[1, 2, 3, 0.5]))
