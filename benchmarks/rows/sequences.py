"""Edit distances."""

import functools
import random
from functools import partial

import numpy as np

import howalike as ha
from benchmarks import inputs
from benchmarks.harness import CORES, LazyRace, Race, row


def scorer(metric):
    from rapidfuzz import distance

    return getattr(distance, type(metric).__name__).distance


@functools.cache
def dictionary():
    return inputs.public_lines("words_en.txt.gz") or inputs.vocabulary()


def misspellings(count):
    rng = random.Random(0)
    if lines := inputs.public_lines("codespell_misspellings.tsv.gz"):
        return [line.split("\t")[0] for line in rng.sample(lines[1:], count)]
    words = rng.sample(dictionary(), count)
    return ["".join(inputs.edited(word, rng, lambda k: rng.choices("etaoinshr", k=k))) for word in words]


def matrix_by_rapidfuzz(a, b, metric):
    from rapidfuzz import process

    return process.cdist(a, b, scorer=scorer(metric), workers=CORES)


def matcher(items, metric):
    from rapidfuzz import process

    return process.Matcher(items, scorer=scorer(metric))


@row("E1")
def matrices():
    kinds = {
        "words": random.Random(0).sample(dictionary(), 8192),
        "names": inputs.names(8192),
        "titles of 8 words": inputs.texts(8192, words=8),
        "Chinese names": inputs.names(8192, chinese=True),
    }
    for kind, texts in kinds.items():
        given = texts[:4096], texts[4096:], ha.Levenshtein()
        peers = {"RapidFuzz": partial(matrix_by_rapidfuzz, *given)}
        job = f"`cdist`, Levenshtein, 4,096² {kind}"
        yield Race(job, partial(ha.cdist, *given), peers, np.testing.assert_array_equal, 2)


def within_by_rapidfuzz(queries, items, limit):
    found = matcher(items, ha.Levenshtein()).within(queries, score_cutoff=limit, workers=CORES)
    return np.repeat(np.arange(len(queries)), np.diff(found.indptr)), found.indices


def speller(items, limit):
    from symspellpy import SymSpell
    from symspellpy.editdistance import DistanceAlgorithm, EditDistance

    made = SymSpell(limit, distance_comparer=EditDistance(DistanceAlgorithm.LEVENSHTEIN_FAST))
    for place, item in enumerate(items, 1):
        made.create_dictionary_entry(item, place)  # the count carries the place
    return made


def look_up(made, queries):
    from symspellpy import Verbosity

    found = [(i, hit.count - 1) for i, query in enumerate(queries) for hit in made.lookup(query, Verbosity.ALL)]
    return np.array(found, int).reshape(-1, 2).T


def within_by_symspell(queries, items, limit):
    return look_up(speller(items, limit), queries)


def same_pairs(ours, theirs):
    codes = np.asarray(theirs[0], np.int64) << 32 | np.asarray(theirs[1], np.int64)
    np.testing.assert_array_equal(ours.left << 32 | ours.right, np.unique(codes))


@row("E2")
def close_words():
    queries, words = misspellings(10_000), dictionary()
    for limit in 1, 2:
        peers = {"RapidFuzz": within_by_rapidfuzz, "symspellpy": within_by_symspell}
        yield Race(
            f"`pairs`, Levenshtein ≤ {limit}, 10,000 misspellings in {len(words):,} words",
            partial(ha.pairs, queries, words, "levenshtein", max_distance=limit),
            {name: partial(peer, queries, words, limit) for name, peer in peers.items()},
            same_pairs,
            10,
        )


def nearest_by_rapidfuzz(queries, items, metric, k):
    return matcher(items, metric).topk(queries, k, workers=CORES).indices


@row("E3")
def nearest_words():
    queries, words = misspellings(10_000), dictionary()
    for metric in ha.Levenshtein(), ha.OSA():
        for k in 1, 5:
            yield Race(
                f"`nearest`, {type(metric).__name__}, k = {k}, 10,000 misspellings in {len(words):,} words",
                partial(ha.nearest, queries, words, metric, k=k),
                {"RapidFuzz": partial(nearest_by_rapidfuzz, queries, words, metric, k)},
                lambda ours, theirs: np.testing.assert_array_equal(ours.index, theirs),
                5,
            )


def similar_by_rapidfuzz(items, least):
    from rapidfuzz import distance, process

    found = process.Matcher(items, scorer=distance.Levenshtein.normalized_similarity).within(
        score_cutoff=least - 1e-9, workers=CORES
    )
    left = np.repeat(np.arange(len(items)), np.diff(found.indptr))
    return left[left < found.indices], found.indices[left < found.indices]


@row("Edit searches")
def among_names():
    names, metric = inputs.names(20_000), ha.Levenshtein()
    yield Race(
        "`pairs`, Levenshtein similarity ≥ 0.8, 20,000 names",
        partial(ha.pairs, names, metric=metric, min_similarity=0.8),
        {"RapidFuzz": partial(similar_by_rapidfuzz, names, 0.8)},
        same_pairs,
    )
    yield Race(
        "`nearest`, Levenshtein, k = 3, 2,000 names in 18,000",
        partial(ha.nearest, names[-2000:], names[:-2000], metric, k=3),
        {"RapidFuzz": partial(nearest_by_rapidfuzz, names[-2000:], names[:-2000], metric, 3)},
        lambda ours, theirs: np.testing.assert_array_equal(ours.index, theirs),
    )


@row("E6")
def pair_by_pair():
    def race(make):
        from rapidfuzz import process

        rng, texts = random.Random(0), make()
        left = ["".join(text) for text in rng.choices(list(map(list, texts)), k=10**6)]
        right = [
            "".join(inputs.edited(text, rng, lambda k, text=text: rng.choices(text, k=k)) if n % 2 else list(other))
            for n, (text, other) in enumerate(zip(left, reversed(left)))
        ]
        peer = partial(process.cpdist, left, right, scorer=scorer(ha.Levenshtein()), workers=CORES)
        return partial(ha.paired, left, right), {"RapidFuzz": peer}

    kinds = {
        "words": lambda: [word for word in dictionary() if len(word) > 2],
        "names": partial(inputs.names, 100_000),
        "Chinese names": partial(inputs.names, 100_000, chinese=True),
    }
    for kind, make in kinds.items():
        job = f"`paired`, Levenshtein, a million pairs of {kind}, half of them near"
        yield LazyRace(job, partial(race, make), np.testing.assert_array_equal, 1)
