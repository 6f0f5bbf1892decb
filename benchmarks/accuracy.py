"""The exact search's precision and recall on public data: python -m benchmarks.accuracy (needs HOWALIKE_DATA)."""

import csv
import io
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.inputs import public_file
from howalike.tables.reading import read_table

LISTS = {
    "Abt-Buy": ("abt-buy/Abt.csv", "abt-buy/Buy.csv", "abt-buy/abt_buy_perfectMapping.csv", "name"),
    "DBLP-ACM": ("dblp-acm/DBLP2.csv", "dblp-acm/ACM.csv", "dblp-acm/DBLP-ACM_perfectMapping.csv", "title"),
}
QUESTIONS = {"LCQMC": "lcqmc_test.tsv", "AFQMC": "afqmc_dev.tsv"}


def howalike(*arguments):
    done = subprocess.run([sys.executable, "-m", "howalike", *map(str, arguments)], capture_output=True, check=True)
    return list(csv.DictReader(io.StringIO(done.stdout.decode(), newline="")))


def groups(texts, threshold):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "items.txt")
        path.write_text("\n".join(texts), encoding="utf-8")
        return [row["group"] for row in howalike("dedupe", path, "--min-similarity", threshold)]


def figures(right, claimed, true):
    return f"{right / claimed:.1%} / {right / true:.1%}"


def labelled_lists(left, right, truth, column):
    """Both lists as one, and whether each pair that has a label is a true one. Only pairs across the lists have."""
    a, b = (read_table(public_file(name)).cells for name in (left, right))
    rows_a, rows_b = ({key: start + n for n, key in enumerate(side["id"])} for side, start in ((a, 0), (b, len(a))))
    gold = [(rows_a[i], rows_b[j]) for i, j in read_table(public_file(truth)).cells.rows()]
    return [*a[column], *b[column]], len(a), gold


def dedupe_lists(files, threshold):
    texts, split, gold = labelled_lists(*files)
    group = groups(texts, threshold)
    on_the_left = Counter(group[:split])
    claimed = sum(on_the_left[number] for number in group[split:])
    return figures(sum(group[i] == group[j] for i, j in gold), claimed, len(gold))


def dedupe_questions(name, threshold):
    rows = [line.split("\t") for line in public_file(name).read_text(encoding="utf-8").split("\n")[1:] if line]
    group = groups([text for row in rows for text in row[:2]], threshold)
    merged = [row[2] == "1" for row, a, b in zip(rows, group[::2], group[1::2]) if a == b]
    return figures(sum(merged), len(merged), sum(row[2] == "1" for row in rows))


def match_lists(files, *options):
    left, right, truth, column = files
    gold = set(read_table(public_file(truth)).cells.rows())
    rows = howalike("match", public_file(left), public_file(right), "--column", column, *options)
    right = [row["status"] for row in rows if (row["id"], row["match_id"]) in gold]
    sure = figures(right.count("match"), sum(row["status"] == "match" for row in rows), len(dict(gold)))
    return sure


if __name__ == "__main__":
    print("dedupe, precision / recall:", *LISTS, *QUESTIONS, sep=" | ")
    for threshold in 0.7, 0.8, 0.85, 0.9, 0.95:
        lists = [dedupe_lists(files, threshold) for files in LISTS.values()]
        print(threshold, *lists, *(dedupe_questions(name, threshold) for name in QUESTIONS.values()), sep=" | ")
    print("match, precision / recall of the status match:", *LISTS, sep=" | ")
    for threshold in 0.4, 0.5, 0.6, 0.7, 0.8:
        print(threshold, *(match_lists(files, "--min-similarity", threshold) for files in LISTS.values()), sep=" | ")
