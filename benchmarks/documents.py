"""Cleaning JSON Lines shards, beside a MinHash script: python -m benchmarks.documents 0.5 (on Linux or macOS)

Both are timed as whole processes, on all cores, from shards to shards. The size is in GB.
"""

import argparse
import itertools
import json
import multiprocessing
import os
import shutil
import string
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SHARD = 25_000_000  # bytes
_BREAKS = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))


def write_shard(folder, number, size, chinese):
    """Sentences of Zipf words, some 500 words to a document, with a footer of 30 words on half of them.

    A fifth of the documents are copies with up to 3% of their words changed, so that they lie on both sides of 0.8.
    Those of the first few that a shard copies are in every shard.
    """
    import numpy as np

    from benchmarks.inputs import vocabulary

    plain, rng = vocabulary(chinese), np.random.default_rng([1, number])
    # Common words are short, as in real text.
    plain = [
        word[: 1 + (n + 1).bit_length() // (8 if chinese else 2)] if n < 4096 else word for n, word in enumerate(plain)
    ]
    marks = ["", "，", "。", "。\n"] if chinese else [" ", ", ", ". ", ".\n"]
    words = np.array([word + mark for mark in marks for word in plain], object)

    def draw(count, rng):
        ranks = np.exp(rng.random(count) * np.log(len(plain))).astype(int) - 1
        return ranks + len(plain) * np.searchsorted([0.88, 0.94, 0.99], rng.random(count))

    def fresh(rng):
        return draw(int(rng.lognormal(5.9, 0.8)) + 20, rng)

    everywhere = np.random.default_rng(0)
    footer, made = draw(30, everywhere), [fresh(everywhere) for _ in range(200)]
    with (folder / f"part-{number:04}.jsonl").open("wb") as file:
        for row in itertools.takewhile(lambda _: file.tell() < size, itertools.count()):
            if rng.random() < 0.2:
                text = made[rng.integers(len(made))].copy()
                changed = rng.random(len(text)) < rng.uniform(-0.005, 0.03)
                text[changed] = draw(changed.sum(), rng)
            else:
                text = np.append(fresh(rng), footer[: 30 * rng.integers(2)])
            made.append(text)
            line = {"id": f"{number}-{row}", "text": "".join(words[text].tolist())}
            file.write(json.dumps(line, ensure_ascii=False).encode() + b"\n")


def _sketches(shard):
    from rensa import RMinHash

    def runs(line):
        words = json.loads(line)["text"].lower().encode().translate(_BREAKS).split()
        return list(map(b" ".join, zip(words, words[1:], words[2:], words[3:], words[4:])))

    with shard.open("rb") as lines:
        return RMinHash.from_token_sets(map(runs, lines), num_perm=128, seed=42)


def _copy(shard, keep, folder):
    with shard.open("rb") as lines, (folder / shard.name).open("wb") as file:
        file.writelines(itertools.compress(lines, keep))


def minhash(folder, output):
    """A process for each core makes the sketches. A document goes if its estimate against a kept one reaches 0.8."""
    from rensa import RMinHashLSH

    shards, index, kept, keeps = sorted(folder.iterdir()), RMinHashLSH(0.8, num_perm=128, num_bands=16), [], []
    output.mkdir()
    with multiprocessing.Pool() as pool:
        for sketches in pool.imap(_sketches, shards):
            keeps.append([])
            for sketch in sketches:
                keeps[-1].append(not any(sketch.jaccard(kept[other]) >= 0.8 for other in index.query(sketch)))
                if keeps[-1][-1]:
                    index.insert(len(kept), sketch)
                    kept.append(sketch)
        pool.starmap(_copy, zip(shards, keeps, itertools.repeat(output)))


def measured(output, *arguments):
    """Seconds, CPU seconds, and the peak memory in GB of the largest process."""
    shutil.rmtree(output, ignore_errors=True)
    start, child = time.perf_counter(), subprocess.Popen([sys.executable, "-m", *arguments], stderr=subprocess.PIPE)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, child.stderr.read().decode()
    memory = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 2**-10 * 1e9)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, memory


def ids(folder):
    return {line.split(b",", 1)[0] for shard in folder.iterdir() for line in shard.open("rb")}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", type=float, nargs="?", default=0.5)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--chinese", action="store_true", help="Chinese text, without the peer.")
    parser.add_argument("--alone", action="store_true", help="Without the peer.")
    parser.add_argument("--peer", nargs=2, type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.peer:
        return minhash(*given.peer)
    with tempfile.TemporaryDirectory() as scratch:
        small, shards, ours, theirs = (Path(scratch, name) for name in ("small", "shards", "ours", "theirs"))
        count = max(round(given.size * 1e9 / SHARD), 2)
        jobs = [(small, 0, 10**6), *((shards, number, given.size * 1e9 / count) for number in range(count))]
        small.mkdir(), shards.mkdir()
        with multiprocessing.Pool() as pool:
            pool.starmap(write_shard, [(*job, given.chinese) for job in jobs])
        options = "-c", "text", "--drop", "-o", ours
        measured(ours, "howalike", "dedupe", small, *options)  # This compiles the kernels.
        runs = {"howalike": (ours, "howalike", "dedupe", shards, *options)}
        if not (given.alone or given.chinese):
            runs["rensa"] = theirs, "benchmarks.documents", "--peer", shards, theirs
        rounds = [[measured(*run) for run in runs.values()] for _ in range(given.repeats)]
        best = dict(zip(runs, map(min, zip(*rounds))))
        for name, (seconds, cpu, memory) in best.items():
            print(f"{name}: {seconds:.2f} s, {cpu:.1f} s of CPU, {memory:.2f} GB")
        every = ids(shards)
        exact = every - ids(ours)
        print(f"{given.size:g} GB, {len(every):,} documents, {len(exact):,} duplicates")
        print(f"The limit on memory is {0.5 + 2 * given.size:g} GB")
        if "rensa" in best:
            guessed = every - ids(theirs)
            print(f"D1: ratio {best['rensa'][0] / best['howalike'][0]:.1f}, target 2")
            print(
                f"rensa's recall is {len(guessed & exact) / len(exact):.1%}; it drops {len(guessed - exact):,} others"
            )


if __name__ == "__main__":
    main()
