"""F1 after some answers in the report: python -m benchmarks.review

It needs HOWALIKE_DATA. The answers are taken from each set's true labels, in the order in which the page asks.
"""

import argparse

import howalike as ha
from benchmarks.records import OneTable, load
from howalike.records.evaluation import Score, score_groups
from howalike.tables.table import Table

SETS = "walmart-amazon", "cora", "patstat-companies", "zh-procedures"
ANSWERS = 20, 100


def run(job, decisions=None):
    """The result, and its F1 in percent."""
    if isinstance(job, OneTable):
        found = ha.records.dedupe(job.table, id="id", decisions=decisions)
        truth = Table.of(job.table.select(true=job.groups))
        return found, 100 * score_groups(found.found.group, "true", truth).f1
    found = ha.records.match(job.left, job.right, id="id", decisions=decisions)
    pairs = set(found.found.pairs.rows())
    return found, 100 * Score(len(pairs & job.pairs), len(pairs), len(job.pairs)).f1


def answer(job, row, other):
    if isinstance(job, OneTable):
        left, right, same = job.table, job.table, job.groups[row] == job.groups[other]
    else:
        left, right, same = job.left, job.right, (row, other) in job.pairs
    return left["id"][row], right["id"][other], "same" if same else "different"


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.review", description=__doc__.partition(":")[0])
    parser.add_argument("sets", nargs="*", default=SETS)
    print("| Set | No answers | 20 | 100 | Errors gone after 100 |\n|---|---|---|---|---|")
    for name in parser.parse_args().sets:
        found, before = run(job := load(name))
        answers = [answer(job, *pair) for pair in found.questions]
        some, more = (run(job, answers[:count])[1] for count in ANSWERS)
        gone = (more - before) / max(100 - before, 1e-9)
        print(f"| {name} | {before:.1f} | {some:.1f} | {more:.1f} | {gone:.0%} |", flush=True)
