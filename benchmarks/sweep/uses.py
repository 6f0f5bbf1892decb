"""`edits`, `error_rate` and `find`, beside RapidFuzz, jiwer and edlib."""

import random
from functools import partial

import edlib
import jiwer
from rapidfuzz import distance

import howalike as ha
from benchmarks.harness import LazyRace, row
from benchmarks.rows.uses import PRIMER, genes, same_best_hits, same_counts, utterances


def _pair():
    text, rng = genes(100_000), random.Random(1)
    return text, "".join(rng.choice("ACGT") if rng.random() < 0.01 else base for base in text)


def _as_many(ours, theirs):
    assert len(ours) == len(theirs)


@row("uses edits")
def steps():
    def make(name):
        pair, editops = _pair(), getattr(distance, name).editops
        hint = {"score_hint": 64} if name == "Levenshtein" else {}
        return partial(ha.edits, *pair, name), {"RapidFuzz": lambda: list(editops(*pair, **hint))}

    for name in "Levenshtein", "Indel":
        yield LazyRace(f"`edits`, {name}, two of 100,000 bases", partial(make, name), _as_many)


@row("uses error_rate")
def error_rates():
    def make(unit, count, together):
        sides = [[" ".join(side)] if together else side for side in utterances(count)]
        peer = jiwer.process_words if unit == "word" else jiwer.process_characters
        return partial(ha.error_rate, *sides, unit), {"jiwer": partial(peer, *sides)}

    def same_total(ours, theirs):  # a long text is aligned in a band, where a tie may fall another way
        assert ours.errors == theirs.substitutions + theirs.deletions + theirs.insertions

    for unit in "word", "char":
        for count, together in (100, False), (500, True):
            job = f"`error_rate` by {unit}, {count} utterances{' as one text' * together}"
            yield LazyRace(job, partial(make, unit, count, together), same_total if together else same_counts, 1)


@row("uses find")
def patterns():
    def make(length, size, limit, start):
        text = genes(size)
        pattern = PRIMER if length == len(PRIMER) else text[start : start + length]
        ours = partial(ha.find, pattern, text, max_distance=limit)
        return ours, {"edlib": partial(edlib.align, pattern, text, "HW", "locations", limit)}

    large = (20, 0), (20, 6), (150, 10), (150, 40), (1526, 15), (1526, 100), (1526, 300)
    for length, size, limit in ((m, 2_000_000, k) for m, k in large):
        # edlib gives only the best places, so the sooner that it meets the pattern itself, the less it has to do.
        for start in (0, size // 2) if limit >= 40 else (size // 2,):
            job = f"`find`, {length:,} bases{' from the start' * (not start)} in {size:,}, {limit} edits"
            yield LazyRace(job, partial(make, length, size, limit, start), same_best_hits, 1)
