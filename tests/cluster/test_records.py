"""The model of records on a cluster gives the local answer, and leaves the table on the workers."""

import functools
import signal
from pathlib import Path
from types import SimpleNamespace

import dask.dataframe as dd
import polars as pl
import pytest

import howalike as ha
from benchmarks.people import people
from howalike.tables.shards import Shards


@pytest.fixture
def large(monkeypatch):
    """A few thousand rows then go the way of millions, in several partitions."""
    monkeypatch.setattr("howalike.records.record_store.MAX_SEARCHED_PAIRS", 0)
    monkeypatch.setattr("howalike.records.scoring.scorer.SAMPLE_PAIR_COUNT", 2000)
    monkeypatch.setattr("howalike.tables.table.SAMPLED_ROWS", 500)
    monkeypatch.setattr("howalike.cluster.record_store.MAX_PARTITION_ROWS", 1500)


def shards(table, name, suffix="parquet"):
    Path(name).mkdir()
    for number, part in enumerate([table[:0], *table.iter_slices(1100)]):
        getattr(part, f"write_{suffix}")(f"{name}/{number}.{suffix}")
    return name


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.fixture
def both(howalike, cluster, monkeypatch):
    """Run a command here and on the cluster, where it may not read all of a folder. Gives the local summary."""

    def run(*arguments, output="{}/"):
        local = howalike(*arguments, "-o", output.format("local"))
        table = Shards.table
        monkeypatch.setattr(Shards, "table", lambda self: pytest.fail(f"the caller read {self.source}"))
        spread = howalike(*arguments, "-o", output.format("spread"), "--cluster", cluster.scheduler_address)
        monkeypatch.setattr(Shards, "table", table)
        assert local.code == 0 and spread.err.replace("spread", "local") == local.err
        return local.err

    return run


@pytest.mark.usefixtures("large")
@pytest.mark.parametrize(
    ("suffix", "chinese", "options"),
    [("parquet", False, ()), ("csv", True, ("--drop",)), ("parquet", False, ("--same", "postcode"))],
)
def test_dedupe_of_a_folder(both, suffix, chinese, options):
    said = both("dedupe", shards(people(4000, chinese).drop("person"), "people", suffix), *options)
    assert "4,000 rows: 3," in said and contents("spread") == contents("local")


@pytest.mark.usefixtures("large")
def test_match_of_two_folders(both):
    table = people(5000).drop("person")
    said = both("match", shards(table[:1500], "left"), shards(table[1500:], "right", "csv"))
    assert "1,500 rows: 4" in said and contents("spread") == contents("local")


@pytest.mark.usefixtures("large")
def test_a_lookup_in_a_folder(both, monkeypatch):
    monkeypatch.setattr("howalike.records.lookup.MIN_TABLE_ROWS", 1000)
    table = people(7000).drop("person")
    table[:9].write_csv("few.csv")
    assert "9 matches" in both("match", "few.csv", shards(table, "right"), output="{}.csv")
    assert Path("spread.csv").read_bytes() == Path("local.csv").read_bytes()


def test_a_table_that_suits_an_exact_search_of_candidates(both, monkeypatch):
    monkeypatch.setattr("howalike.tables.table.SAMPLED_ROWS", 500)
    both("dedupe", shards(people(2000).drop("person"), "people"))
    assert contents("spread") == contents("local")


@pytest.mark.usefixtures("large")
def test_the_caller_does_what_needs_the_whole_table(howalike, cluster, file):
    arguments = "dedupe", shards(people(3000).with_row_index("id"), "people"), "--truth", "person", "--id", "id"
    arguments += "--decisions", file("answers.csv", "left,right,decision", "1,2,same")
    local = howalike(*arguments, "--report", "local.html")
    spread = howalike(*arguments, "--report", "spread.html", "--cluster", cluster.scheduler_address)
    assert spread.rows == local.rows and "F1 9" in spread.err
    assert Path("spread.html").read_bytes() == Path("local.html").read_bytes()


@pytest.mark.usefixtures("large")
def test_workers_that_cannot_see_the_files(howalike, cluster, monkeypatch):
    howalike("dedupe", shards(people(2000).drop("person"), "people"), "-o", "local/")
    elsewhere = SimpleNamespace(run=lambda _: {"a worker": False})
    monkeypatch.setattr(Shards, "seen_by", lambda self, _, *more, seen=Shards.seen_by: seen(self, elsewhere, *more))
    run = howalike("dedupe", "people", "-o", "spread/", "--cluster", cluster.scheduler_address)
    assert "Not every worker can see" in run.err and contents("spread") == contents("local")


@pytest.mark.usefixtures("large")
def test_result_is_independent_of_polars_hash(both, monkeypatch):
    monkeypatch.setattr(pl.Series, "hash", functools.partialmethod(pl.Series.hash, seed=1))  # in this process only
    both("dedupe", shards(people(2000).drop("person"), "people"))
    assert contents("spread") == contents("local")


@pytest.mark.usefixtures("large", "client", "howalike")
def test_python_takes_folders_and_dask_frames():
    table = people(3000).drop("person")
    wanted = ha.records.dedupe(table)
    frame = dd.from_pandas(table.to_pandas(), npartitions=3)
    for given in table, frame, shards(table, "people"):
        found = ha.cluster.records.dedupe(given)
        assert found.added.equals(wanted.added)
    found.write("kept/", drop=True)
    assert pl.read_parquet("kept").equals(wanted.kept)
    assert ha.cluster.records.dedupe(frame).table["group"].tolist() == wanted.added["group"].to_list()


@pytest.mark.skipif(not hasattr(signal, "pthread_sigmask"), reason="needs POSIX signals")
def test_local_workers_leave_ctrl_c_to_the_command(client):
    deaf = client.run(lambda: signal.SIGINT in signal.pthread_sigmask(signal.SIG_BLOCK, []))
    assert all(deaf.values()) and signal.SIGINT not in signal.pthread_sigmask(signal.SIG_BLOCK, [])
