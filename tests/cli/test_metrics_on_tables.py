"""Lists, mixed rows, places and series on the command line give what they give in Python."""

import datetime
import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import howalike as ha

DAYS = [datetime.date(2024, 1, day) for day in (1, 2, 30, 11)]
MIXED = {"age": [20.0, 21.0, None, 60.0], "drink": ["tea", "tea", "milk", None], "joined": DAYS}
PLACES = {"town": list("abcd"), "lon": [-0.1, -0.11, 116.4, 2.3], "lat": [51.5, 51.5, 39.9, 48.9], "size": [9, 1, 5, 3]}
# For each: the columns, a format, the metric's options, and a distance that only the first two rows are within.
JOBS = {
    "gower": (MIXED, "csv", {}, 0.1),
    "great_circle": (PLACES, "csv", {}, 5),
    "haversine": ({"lng": [0.1, 0.11, 2.0, -1.0], "lat": [0.9, 0.9, 0.2, -1.0]}, "csv", {}, 0.1),
    "nan_euclidean": (
        {"x": [1.0, 1.5, 9.0, None], "y": [None, 2.0, 7.0, 30.0], "z": [1.0, 1.0, 5.0, 5.0]},
        "csv",
        {},
        1,
    ),
    "dtw": ({"c": [[0.0, 3, 0, 0], [0.0, 0, 3, 3, 0], [5.0, 5], [9.0, 1, 9]]}, "jsonl", {"window": 1}, 0.5),
    "jaccard": ({"c": [[1, 2, 3], [1, 2, 4], [4, 5, 6], [7, 8, 9]]}, "parquet", {}, 0.5),
    "cosine": ({"c": [[1, 2, 3], [1, 2], [4, 5, 6, 8], [7]]}, "parquet", {}, 0.3),
    "hamming": ({"c": ["AC-GT", "AC-GA", "TG-CA", "CCCCC"]}, "csv", {}, 0.2),
    "dice": ({"c": [["a b", "c"], ["c", "a b"], ["a", "b c"], ["d"]]}, "parquet", {}, 0.2),
    "wratio": ({"c": ["red tea", "tea red", "green pie", "jam"]}, "csv", {}, 0.1),
}


def written(columns, name):
    frame = pl.DataFrame(columns, strict=False)
    {"csv": frame.write_csv, "jsonl": frame.write_ndjson, "parquet": frame.write_parquet}[name.split(".")[1]](name)
    return name


@pytest.mark.parametrize("metric", JOBS)
def test_every_command_takes_it(metric, howalike):
    columns, form, keywords, limit = JOBS[metric]
    rows, turned = written(columns, f"rows.{form}"), written(dict(reversed(columns.items())), f"turned.{form}")
    chosen = ["--metric", metric, *(part for name, value in keywords.items() for part in (f"--{name}", value))]
    frame, close = pl.DataFrame(columns, strict=False), ["--max-distance", limit, "--report", "report.html"]
    expected = ha.cdist(frame, frame, metric, **keywords)
    for others in (), (turned,):
        run = howalike("matrix", rows, *others, *chosen, "-o", "matrix.npy", "--report", "report.html")
        assert run.code == 0, run.err
        assert_allclose(np.load("matrix.npy"), expected, atol=1e-12)
    assert list(map(float, howalike("pairs", rows, *chosen, *close).column("distance"))) == [
        pytest.approx(expected[0, 1])
    ]
    run = howalike("dedupe", rows, *chosen, *close)
    assert run.column("keep") == ["true", "false", "true", "true"] and "matches nothing" not in run.err
    for options in (), ("--add",):
        run = howalike("index", rows, *chosen, "-o", "rows.howalike", *options)
        assert run.code == 0, run.err
    for other in [rows, *chosen], ["rows.howalike"]:
        assert howalike("match", turned, *other, *close).column("similarity") == ["1.0"] * 4


def test_lists_of_ids_lose_no_row(howalike):
    rows = written({"c": [[1, 2, 3], None, [4, 5, 6]]}, "rows.parquet")
    assert len(howalike("dedupe", rows, "-c", "c", "-m", "jaccard", "--min-similarity", 0.5, "--drop").rows) == 3
    assert howalike("matrix", rows, "-m", "jaccard", "--similarity").rows[0]["3"] == "0.0"
    assert "--metric jaccard" in howalike("dedupe", rows, "-c", "c", "--min-similarity", 0.5).err


def test_a_similarity_of_embeddings_is_a_cosine(howalike):
    vectors = np.array([[3.0, 4.0, 0.1], [6.1, 8.0, 0.2], [0.01, 0.02, 0.03], [0.03, -0.02, 0.01]])
    np.save("rows.npy", vectors)
    for source in (
        ["rows.npy"],
        [written({"embedding": vectors, "text": list("abcd")}, "rows.parquet"), "-c", "embedding"],
    ):
        run = howalike("dedupe", *source, "--min-similarity", 0.9)
        assert run.column("keep") == ["true", "false", "true", "true"] and "by cosine" in run.err
        assert "by euclidean" in howalike("dedupe", *source, "--max-distance", 0.1).err


def test_gower_leaves_ids_out(howalike):
    rows = written({"id": [7, 3, 9, 1], "code": ["A-1", "A-2", "B-7", "C-1"], **MIXED}, "rows.csv")
    said = howalike("pairs", rows, "-m", "gower", "--max-distance", 0.1).err
    assert "the columns 'age', 'drink', 'joined' of rows.csv (as categories: 'drink')" in said


def test_compare(howalike):
    def distance(*arguments):
        return json.loads(howalike("compare", *arguments, "--json").out)["distance"]

    assert (
        distance("0,3,0,0", "0,0,4,0", "-m", "dtw", "--window", 0) == 5 and distance("1,2", "1,2,2", "-m", "dtw") == 0
    )
    assert distance("51.5074,-0.1278", "48.8566,2.3522", "-m", "great_circle") == pytest.approx(343.56, abs=0.01)
    assert distance("ACGT", "ACGA", "-m", "hamming") == 0.25


def test_the_farthest_outliers(howalike, file):
    rows = file("rows.csv", "size", 1, 2, 90, 3, 2, -40, 1, 2, 3, 5)
    assert howalike("outliers", rows, "--top", 3).column("size") == ["90", "-40", "5"]
    assert json.loads(howalike("outliers", rows, "--top", 2, "--json").out)["top_rows"] == [3, 6]
