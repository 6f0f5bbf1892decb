"""Strings for the sweep of edit distances, and each operation as a skilled user of RapidFuzz would write it."""

import functools
import random

import numpy as np
from rapidfuzz import distance, process

from benchmarks import inputs
from benchmarks.harness import CORES
from benchmarks.rows.sequences import dictionary, misspellings
from benchmarks.rows.uses import genes


def _words(count):
    words = dictionary()
    if count <= len(words):
        return random.Random(1).sample(words, count)
    return (words + [word[::-1] + end for end in "-+*/" for word in words[: count // 2]])[:count]


def _genes(count):
    if lines := inputs.public_lines("rrna_16s.fasta.gz"):
        found = ["".join(record.split("\n")[1:]).upper() for record in "\n".join(lines).split(">")[1:]]
        return random.Random(1).sample(found, count)
    text = genes(1500 * count)
    return [text[1400 * n :][:1500] for n in range(count)]


KINDS = {
    "words": _words,
    "names": lambda count: inputs.names(count, seed=1),
    "Chinese names": lambda count: inputs.names(count, chinese=True, seed=1),
    "paragraphs": lambda count: inputs.texts(count, words=60, seed=1),
    "genes": _genes,
    "repeated names": lambda count: inputs.zipf(inputs.names(count // 20, seed=1), random.Random(1))(count),
}


@functools.cache
def strings(kind, queries, items):
    """Queries and items. Each string is a fresh object, in order in memory, as those read from a file are."""
    texts = "\n".join(KINDS[kind](items + queries)).split("\n")
    return misspellings(queries) if kind == "words" and queries < items else texts[items:], texts[:items]


class Peer:
    """`scale` of RapidFuzz's whole costs make one of ours."""

    def __init__(self, name, weights=None, scale=1, processor=None):
        self.module, self.scale = getattr(distance, name), scale
        self.weights = {"weights": weights} if weights else {}
        self.options = {"scorer_kwargs": self.weights, "processor": processor}

    def _scoring(self, similarity):
        return {"scorer": self.module.normalized_similarity if similarity else self.module.distance, **self.options}

    def _cutoff(self, min_similarity=None, max_distance=None):
        return min_similarity - 1e-9 if min_similarity else max_distance and max_distance * self.scale

    def matcher(self, items, min_similarity=None, max_distance=None):
        return process.Matcher(items, **self._scoring(min_similarity))

    def paired(self, a, b, similarity=False):
        return process.cpdist(a, b, workers=CORES, **self._scoring(similarity))

    def cdist(self, a, b, similarity=False):
        return process.cdist(a, b, workers=CORES, **self._scoring(similarity))

    def pdist(self, items):
        from scipy.spatial.distance import squareform

        return squareform(self.cdist(items, items), checks=False)

    def nearest(self, queries, items, k=1, **limit):
        matcher = items if isinstance(items, process.Matcher) else self.matcher(items, **limit)
        cutoff = self._cutoff(**limit)
        return matcher.topk(queries, k, score_cutoff=cutoff, exclude_self=queries is None, workers=CORES).scores

    def extract(self, queries, items, k=1, **limit):
        """For one query, without a `Matcher`."""
        options = {"score_cutoff": self._cutoff(**limit), "workers": CORES, **self._scoring(False)}
        if k == 1:
            return [[process.extractOne(queries[0], items, **options)[1]]]
        return [[found[1] for found in process.extract(queries[0], items, limit=k, **options)]]

    def pairs(self, queries, items, **limit):
        matcher = items if isinstance(items, process.Matcher) else self.matcher(items, **limit)
        found = matcher.within(queries, score_cutoff=self._cutoff(**limit), workers=CORES)
        left, right = found.query_indices, found.indices
        return (left, right) if queries is not None else (left[left < right], right[left < right])

    def dedupe(self, items, **limit):
        """The kept items. Copies are dropped first."""
        distinct = list(dict.fromkeys(items))
        keep = [True] * len(distinct)
        for left, right in zip(*map(np.ndarray.tolist, self.pairs(None, distinct, **limit))):
            if keep[left]:
                keep[right] = False
        return [item for item, kept in zip(distinct, keep) if kept]
