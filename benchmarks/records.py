"""The accuracy of dedupe and match on labelled tables, with no options: python -m benchmarks.records

It needs HOWALIKE_DATA. With --spoiled it also runs copies that are cut down, blanked or joined.
With --keys, every table is treated as a large one.
"""

import argparse
import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

import howalike as ha
from benchmarks.inputs import public_file
from benchmarks.ledgers import ledger
from benchmarks.people import people
from howalike.records import record_store
from howalike.records.comparison import Pairs
from howalike.records.config import RecordConfig
from howalike.records.evaluation import Score
from howalike.records.options import Options
from howalike.records.preparation import prepare_tables
from howalike.tables.table import Table
from training import datasets


class Outcome(NamedTuple):
    score: Score
    share: float  # of the rows that were dropped or matched
    probabilities: np.ndarray
    right: np.ndarray  # for each of those


def score_of(groups, truth):
    def pairs(*labels):
        counts = pl.DataFrame(labels).group_by(pl.all()).len()["len"].cast(int)
        return (counts * (counts - 1) // 2).sum()

    return Score(pairs(groups, truth), pairs(groups), pairs(truth))


class OneTable(NamedTuple):
    table: pl.DataFrame
    groups: np.ndarray

    def run(self):
        found = ha.records.dedupe(self.table).found
        verdicts, truth = found.verdicts.with_row_index(), self.groups

        given = verdicts.drop_nulls("probability")
        right = truth[given["index"]] == truth[given.select(pl.coalesce("maybe", "group")).to_series() - 1]
        return Outcome(score_of(found.group, truth), 1 - found.keep.mean(), given["probability"].to_numpy(), right)

    def only(self, rows):
        return OneTable(self.table[rows].drop("id", strict=False), self.groups[rows])

    def thinned(self):
        """A tenth of the groups keep their duplicates."""
        firsts = np.unique(self.groups, return_index=True)[1]
        return self.only(np.union1d(firsts, np.flatnonzero(self.groups % 10 == 0)))

    def fifty_rows(self):
        order = np.argsort(self.groups, kind="stable")
        return self.only(
            order[np.arange(len(order)) - np.searchsorted(self.groups[order], self.groups[order]) < 3][:50]
        )

    def blanked(self):
        random = np.random.default_rng(0)
        cells = [own.set(pl.Series(random.random(len(own)) < 0.25), None) for own in self.table.drop("id")]
        return OneTable(pl.DataFrame(cells), self.groups)


class TwoTables(NamedTuple):
    left: pl.DataFrame
    right: pl.DataFrame
    pairs: set

    def run(self):
        verdicts = ha.records.match(self.left, self.right).found.verdicts.drop_nulls("probability")
        right = np.array([pair in self.pairs for pair in verdicts.select("left", "right").rows()], bool)
        sure = (verdicts["status"] == "match").to_numpy()
        score = Score(int((right & sure).sum()), int(sure.sum()), len(self.pairs))
        return Outcome(score, sure.sum() / len(self.left), verdicts["probability"].to_numpy(), right)

    def only(self, lefts, rights):
        ours, theirs = ({row: place for place, row in enumerate(rows)} for rows in (lefts, rights))
        pairs = {(ours[a], theirs[b]) for a, b in self.pairs if a in ours and b in theirs}
        return TwoTables(self.left[list(lefts)], self.right[list(rights)], pairs)

    def _without(self, gone):
        return [row for row in range(len(self.right)) if row not in gone]

    def thinned(self, step=10):
        """One left row in so many keeps its match."""
        return self.only(range(len(self.left)), self._without({b for a, b in self.pairs if a % step}))

    def halved(self):
        return self.thinned(2)

    def disjoint(self):
        """No true pair is left, but all the look-alikes are."""
        return self.only(range(0, len(self.left), 2), self._without({b for a, b in self.pairs if a % 2 == 0}))

    def fifty_rows(self):
        return self.only(range(50), sorted({b for a, b in self.pairs if a < 35} | set(range(15))))

    def joined(self):
        groups = np.arange(len(self.left) + len(self.right))
        for a, b in sorted(self.pairs):
            groups[groups == groups[len(self.left) + b]] = groups[a]
        return OneTable(pl.concat([self.left, self.right], how="diagonal").drop("id"), groups)


@functools.cache
def load(name):
    frames = datasets.read_frames(Path(public_file(f"records/{name}")))
    if "table" in frames:
        return OneTable(frames["table"], datasets.get_entities(frames))
    return TwoTables(frames["left"], frames["right"], set(datasets.list_true_pairs(frames)))


def run_data_set(name):
    """Return the outcome of each task of a labelled set."""
    root = datasets.get_data_directory() / "records"
    return [load(directory.relative_to(root).as_posix()).run() for directory in datasets.list_directories(name)]


def made_up(rows, **keywords):
    table = people(rows, **keywords)
    return OneTable(table.drop("person"), table["person"].to_numpy())


def figures(outcomes):
    scores = [outcome.score for outcome in outcomes]
    each = [(own.right / max(own.found, 1), own.right / max(own.true, 1), own.f1) for own in scores]
    return 100 * np.mean(each, axis=0)


def print_accuracy(outcomes_by_name):
    min_f1s = {data_set.name: data_set.min_f1 for data_set in datasets.list_data_sets()}
    print("| Set | Precision | Recall | F1 | Minimum |\n|---|---|---|---|---|")
    for name, outcomes in outcomes_by_name.items():
        precision, recall, f1 = figures(outcomes)
        note = " (missed)" if round(f1, 1) < min_f1s[name] else ""
        print(f"| {name} | {precision:.1f} | {recall:.1f} | {f1:.1f} | {min_f1s[name]}{note} |")
    print("| mean | {:.1f} | {:.1f} | {:.1f} | |".format(*np.mean(list(map(figures, outcomes_by_name.values())), 0)))
    outcomes = [outcome for outcomes in outcomes_by_name.values() for outcome in outcomes]
    probabilities, is_correct = (np.concatenate(part) for part in list(zip(*outcomes))[2:])
    print("\n| Probability | Pairs | Right |\n|---|---|---|")
    for tenth in np.unique(tenths := np.minimum(probabilities * 10, 9).astype(int)):
        selected = is_correct[tenths == tenth]
        print(f"| {tenth / 10:g} to {(tenth + 1) / 10:g} | {len(selected):,} | {selected.mean():.2f} |", flush=True)


def list_empty_jobs():
    """Return jobs that have nothing to find, by name."""
    jobs = {}
    for name, side in ("febrl4", 0), ("febrl4", 1), ("abt-buy", 0), ("walmart-amazon", 0):
        jobs[f"{name}, {TwoTables._fields[side]}"] = OneTable(load(name)[side], np.arange(len(load(name)[side])))
    jobs["made-up households"] = made_up(5000, duplicates=0)
    jobs["made-up Chinese households"] = made_up(5000, duplicates=0, chinese=True)
    for kind in "payments", "orders":
        table = ledger(kind, 5000, 1000, typos=0.1)
        jobs[f"made-up {kind}, a tenth of the names mistyped"] = OneTable(table, np.arange(len(table)))
    jobs["products looked up among papers"] = TwoTables(
        load("abt-buy").left[:, :2], load("dblp-acm").right[:, :2].rename({"title": "name"}), set()
    )
    for name in "febrl4", "abt-buy", "walmart-amazon", "dblp-acm", "autofj/Song", "autofj/Museum":
        jobs[f"{name}, true partners removed"] = load(name).disjoint()
    return jobs


def measure_dropped_fraction(path):
    """Return the fraction of a table's rows that dedupe drops, and whether the table has equal rows."""
    table = pl.read_csv(path, infer_schema=False)
    return 1 - ha.records.dedupe(table).found.keep.mean(), table.is_duplicated().any()


def print_safety():
    print("\n| With nothing to find | Rows dropped or matched |\n|---|---|")
    for name, job in list_empty_jobs().items():
        print(f"| {name} | {job.run().share:.1%} |", flush=True)
    distinct_paths = sorted((datasets.get_data_directory() / "distinct").iterdir())
    for label, paths in ("distinct", distinct_paths), ("published, held out", datasets.list_published_tables(True)):
        results = {path.name: measure_dropped_fraction(path) for path in paths}
        fractions = {
            name: fraction for name, (fraction, has_copies) in results.items() if label == "distinct" or not has_copies
        }
        failures = [f"{name} {fraction:.1%}" for name, fraction in fractions.items() if fraction > 0.01]
        print(
            f"\n{len(failures)} of {len(fractions)} tables ({label}) lose over 1% of their rows.", *failures, flush=True
        )


def spoiled():
    print("\n| Set | Spoiled | F1 |\n|---|---|---|")
    for name in "abt-buy", "walmart-amazon", "dblp-acm", "febrl4", "febrl3", "chicago-sites", "musicbrainz-20k", "cora":
        for way in "thinned", "fifty_rows", "joined" if isinstance(load(name), TwoTables) else "blanked":
            print(
                f"| {name} | {way.replace('_', ' ')} | {figures([getattr(load(name), way)().run()])[2]:.1f} |",
                flush=True,
            )
    for language in "English", "Chinese":
        outcome = made_up(20_000, chinese=language == "Chinese").run()
        print(f"| made-up people, {language} | no | {figures([outcome])[2]:.1f} |", flush=True)


def candidates_by_keys():
    print("\n| Made-up people | True pairs among the candidates |\n|---|---|")
    for count in 10**5, 10**6:
        table, truth = made_up(count)
        tables = [Table.of(table)]
        prepared = prepare_tables(tables, RecordConfig.from_options(tables, Options()), Options().engine)
        rows = pl.DataFrame({"person": truth, "record": prepared.record_ids[0]}).with_row_index()
        true = rows.join(rows, on="person").filter(pl.col("index") < pl.col("index_right"))
        pairs = Pairs(*np.sort(true.select("record", "record_right").to_numpy()).T)
        listed = np.isin(pairs.to_codes(), prepared.store.get_candidates().to_codes()) | (pairs.left == pairs.right)
        print(f"| {count:,} | {listed.mean():.1%} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.records", description=__doc__.partition(":")[0])
    parser.add_argument("sets", nargs="*", help="some of the sets; all, and the checks on safety, if none")
    parser.add_argument("--spoiled", action="store_true")
    parser.add_argument("--keys", action="store_true")
    wanted = parser.parse_args()
    if wanted.keys:
        record_store.MAX_SEARCHED_PAIRS = 0
    names = wanted.sets or [data_set.name for data_set in datasets.list_data_sets()]
    print_accuracy({name: run_data_set(name) for name in names})
    if not wanted.sets:
        (candidates_by_keys if wanted.keys else print_safety)()
    if wanted.spoiled:
        spoiled()
