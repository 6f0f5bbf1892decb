"""Numbers as people write them, and the searching commands on numbers and sequences."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import pdist

from howalike.tables.sources import Source
from howalike.tables.table import Table


def numbers(*cells, separator=",", **others):
    table = Table(Source(Path("a.csv")), pl.DataFrame({"x": cells, **others}), separator=separator)
    return table.numbers(["x"])[:, 0]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.5", " 2 ", "-1E3", "+.5", "007"], [1.5, 2, -1000, 0.5, 7]),
        (["1,5", "1,234"], [1.5, 1.234]),
        (["0,125", "1,234"], [0.125, 1.234]),
        (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234, 1234567]),
        (["1.234,5", "1.234"], [1234.5, 1234]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["1 234,5", "1\xa0234", "1\u202f234", "1'234"], [1234.5, 1234, 1234, 1234]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["−5", "(5)", "5-", "５", "'5"], [-5, -5, -5, 5, 5]),
        (["$1,234.50", "-£5", "5 €", "5元", "12.5%"], [1234.5, -5, 5, 5, 0.125]),
        (["1", "", None, "NA", "n/a", "#N/A", "-", "NaN"], [1, *[np.nan] * 7]),
    ],
)
def test_spellings(cells, values):
    np.testing.assert_array_equal(numbers(*cells), values)


def test_other_columns_settle_the_mark():
    assert [numbers(x, y=[y])[0] for x in ("1,234", "1.234") for y in ("0.5", "0,5")] == [1234, 1.234, 1.234, 1234]


@pytest.mark.parametrize(
    ("cells", "keywords", "message"),
    [
        (["5", "1,234"], {}, "'1,234' is ambiguous.*`decimal"),
        (["5", "1.234"], {"separator": ";"}, "ambiguous"),
        (["5", "1,234"], {"y": ["0.5", "1"], "z": ["0,5", "1"]}, "ambiguous"),
        (["1.5", "2,5"], {}, "does not fit"),
        *[
            (["5", cell], {}, "is not a number")
            for cell in ("about 5", "#DIV/0!", "1,2,3", "31.01.2024", "5 kg", "10²")
        ],
    ],
)
def test_a_doubtful_cell_is_named(cells, keywords, message):
    with pytest.raises(ValueError, match=f"a.csv, row 2, column 'x': .*{message}"):
        numbers(*cells, **keywords)


def test_the_option_settles_the_mark(howalike, file):
    arguments = "pairs", file("a.csv", "x;y", "1,234;0", "1;0"), "--max-distance", 2000
    assert "--decimal" in howalike(*arguments).err
    distances = [float(howalike(*arguments, "--decimal", mark).column("distance")[0]) for mark in ("point", "comma")]
    assert distances == pytest.approx([1233, 0.234])


POINTS = "id,x,y", "900,0,0", "1,3,4", "500,100,100", "7,,0"


def test_columns_of_numbers(howalike, file):
    name = file("a.csv", *POINTS)
    run = howalike("dedupe", name, "--max-distance", 5)
    assert run.column("group") == ["1", "1", "3", "4"]
    assert all(words in run.err for words in ("numbers in 'x', 'y' of", "euclidean", "missing from 1 row"))
    assert "--max-distance" in howalike("dedupe", name, "-m", "euclidean").err
    assert "is for text" in howalike("dedupe", name, "--metric", "cosine", "--tokens", "words").err
    for options, distance in (["--p", 1], "7.0"), (["--p", "inf"], "4.0"), (["-m", "euclidean", "-c", "x"], "3.0"):
        assert howalike("pairs", name, "--max-distance", 10, *options).column("distance") == [distance]


def test_one_column_of_digits_is_text(howalike, file):
    assert howalike("dedupe", file("a.csv", "phone", "5550100", "5550101", "5550100")).column("group") == [*"121"]


@pytest.mark.parametrize("name", ["a.npy", "a.parquet", "a.jsonl"])
def test_vectors(howalike, name):
    rows = np.random.default_rng(0).normal(size=(20, 4))
    np.save("a.npy", rows)
    frame = pl.DataFrame({"id": range(20), "year": [2000, 2020] * 10, "embedding": rows})
    frame.write_parquet("a.parquet")
    frame.write_ndjson("a.jsonl")
    found = howalike("pairs", name, "--metric", "cosine", "--max-distance", 0.3).column("distance")
    assert list(map(float, found)) == pytest.approx([d for d in pdist(rows, "cosine") if d <= 0.3]) != []


def test_kept_rows_of_an_array(howalike):
    np.save("a.npy", np.array([[0, 0], [0, 1], [9, 9]], np.float32))
    assert howalike("dedupe", "a.npy", "--max-distance", 1, "--drop", "-o", "kept.npy").code == 0
    np.testing.assert_array_equal(np.load("kept.npy"), np.array([[0, 0], [9, 9]], np.float32), strict=True)


def test_sequences(howalike, file):
    fasta = file("a.fasta", ">a first", "ACGTAC", "GT", ">b", "acgtacga", ">c", "TTTTTTTT")
    run = howalike("dedupe", fasta, "--metric", "levenshtein", "--max-distance", 1)
    assert (run.column("id"), run.column("group")) == (["a first", "b", "c"], ["1", "1", "3"])
    fastq = file("a.fq", "@a", "ACGT", "+", "IIII", "@b", "ACGA", "+", "!!!!")
    assert howalike("dedupe", fastq, "--max-distance", 1, "--drop", "-o", "kept.fastq").code == 0
    assert Path("kept.fastq").read_text() == "@a\nACGT\n+\nIIII\n"


def test_match_on_numbers(howalike, file):
    left, right = file("l.csv", "x;y", "0,5;0", "50;50"), file("r.csv", "name,Y,X", "far,9,9", "near,0,0.5")
    run = howalike("match", left, right, "--max-distance", 1)
    assert (run.column("match_name"), run.column("status")) == (["near", ""], ["match", "none"])
    assert "--max-distance" in howalike("match", left, right).err


def test_ids_and_dates_are_no_measurements_wherever_they_stand():
    count = [f"{n:05}" for n in range(12)]
    cells = {"x": ["1", "2"] * 6, "order": count, "Ship date": ["45352"] * 12, "y": [*count[:-1], "NA"]}
    table = Table(Source(Path("a")), pl.DataFrame(cells))
    assert table.measure_columns() == ["x", "y"]
