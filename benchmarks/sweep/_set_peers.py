"""What a skilled user would write to compare sets, weights and texts. Every peer gives similarities."""

import heapq
import itertools
import math
import operator
import re
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.harness import CORES

UNIVERSE = 60_000

# Of what two items share and what each shares with itself, as numbers or as arrays.
FORMULAS = {
    "jaccard": lambda n, a, b: n / (a + b - n),
    "dice": lambda n, a, b: 2 * n / (a + b),
    "sokalsneath": lambda n, a, b: n / (2 * (a + b) - 3 * n),
    "overlap": lambda n, a, b: 2 * n / (a + b - abs(a - b)),
    "containment": lambda n, a, b: n / a,
    "cosine": lambda n, a, b: n / (a * b) ** 0.5,
    "tanimoto": lambda n, a, b: n / (a + b - n),
    "weighted_jaccard": lambda n, a, b: n / (a + b - n),
    "simple_matching": lambda n, a, b: 1 - (a + b - 2 * n) / UNIVERSE,
    "rogerstanimoto": lambda n, a, b: (UNIVERSE - (a + b - 2 * n)) / (UNIVERSE + a + b - 2 * n),
    "russellrao": lambda n, a, b: n / UNIVERSE,
    "matthews": lambda n, a, b: (n * UNIVERSE - a * b) / (a * (UNIVERSE - a) * 1.0 * b * (UNIVERSE - b)) ** 0.5,
    "yule": lambda n, a, b: 1 - 2 * (a - n) * (b - n) / (n * (UNIVERSE - a - b + n) + (a - n) * (b - n)),
}
WEIGHTED = "cosine", "tanimoto", "weighted_jaccard"
_words = re.compile(r"\w+").findall


def _chinese_words(text):
    import rjieba

    return [word for word in rjieba.cut(text) if word.isalnum()]


def _three_words(text):
    words = _words(text)
    return list(zip(words, words[1:], words[2:]))


CUTTERS = {
    "Words()": _words,
    "Words(3)": _three_words,
    "Chinese Words()": _chinese_words,
    "Chars(2)": lambda text: list(map(operator.add, text, text[1:])),
    "Chars(3)": lambda text: [text[at : at + 3] for at in range(len(text) - 2)],
}


def _as_list(items):
    return next((getattr(items, way)() for way in ("to_pylist", "to_list", "tolist") if hasattr(items, way)), items)


def _first_kept(close):
    """Which items `dedupe` keeps, from the close pairs in the order of the later item."""
    dropped = set()
    for later, earlier in close:
        if earlier not in dropped:
            dropped.add(later)
    return sorted(dropped)


class Python:
    """Set arithmetic, or sums over dicts."""

    name = "Python"

    def __init__(self, metric, cut=None):
        self.metric, self.formula, self.cut = metric, FORMULAS[metric], cut

    def _bags(self, items):
        """Each item as a set or a dict, with what it shares with itself."""
        items = _as_list(items)
        if self.cut:
            items = list(map(Counter if self.metric in WEIGHTED else set, map(self.cut, items)))
        if isinstance(items[0], dict):
            own = sum if self.metric == "weighted_jaccard" else lambda weights: math.hypot(*weights) ** 2
            return [(bag, own(bag.values())) for bag in items]
        items = items if isinstance(items[0], set) else list(map(set, items))
        return zip(items, map(len, items))

    def _scores(self, pairs):
        formula, term = self.formula, min if self.metric == "weighted_jaccard" else operator.mul
        return [
            formula(len(a & b) if type(a) is set else sum([term(a[t], b[t]) for t in a.keys() & b.keys()]), x, y)
            for (a, x), (b, y) in pairs
        ]

    def similarity(self, a, b):
        if type(a) is set:
            return self.formula(len(a & b), len(a), len(b))
        return self._scores([self._bags([a, b])])[0]

    def paired(self, xs, ys):
        return self._scores(zip(self._bags(xs), self._bags(ys)))

    def cdist(self, xs, ys):
        return np.reshape(self._scores(itertools.product(self._bags(xs), self._bags(ys))), (len(xs), -1))

    def pdist(self, items):
        return self._scores(itertools.combinations(self._bags(items), 2))

    def nearest(self, queries, items, k):
        bags = self._bags(items) if len(queries) == 1 else list(self._bags(items))
        return [heapq.nlargest(k, self._scores(zip(itertools.repeat(own), bags))) for own in self._bags(queries)]

    def pairs(self, items, least):
        return sum(value >= least for value in self.pdist(items))

    def dedupe(self, items, least):
        kept, dropped = [], []
        for n, own in enumerate(self._bags(items)):
            close = max(self._scores(zip(itertools.repeat(own), kept)), default=0) >= least
            dropped.append(n) if close else kept.append(own)
        return dropped


class SciPy:
    """Sparse products, in blocks on every core."""

    name = "SciPy"

    def __init__(self, metric, cut=None, idf=False):
        self.metric, self.formula, self.cut, self.idf = metric, FORMULAS[metric], cut, idf

    def _matrices(self, *sides, width=None):
        from scipy.sparse import csr_array, issparse

        if issparse(sides[0]):
            return [side if self.metric in WEIGHTED else side.sign() for side in sides]
        rows = list(itertools.chain.from_iterable(map(_as_list, sides)))
        rows = list(map(self.cut, rows)) if self.cut else rows
        members = itertools.chain.from_iterable(rows)
        if type(next(iter(rows[0]))) is not int:
            self.numbers = self.numbers if width else defaultdict(itertools.count().__next__)
            members = map(self.numbers.__getitem__, members)
        columns = np.fromiter(members, np.int32)
        weights = np.ones(len(columns))
        if isinstance(rows[0], dict):
            weights = np.fromiter(itertools.chain.from_iterable(map(dict.values, rows)), float)
        offsets = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        matrix = csr_array((weights, columns, offsets), width and (len(rows), width))
        if isinstance(rows[0], list):
            matrix.sum_duplicates()
            matrix = matrix if self.metric in WEIGHTED else matrix.sign()
        matrices = [matrix] if len(sides) == 1 else [matrix[: len(sides[0])], matrix[len(sides[0]) :]]
        if self.idf:
            counts = np.bincount(matrices[-1].indices, minlength=matrix.shape[1])
            weights = np.log((1 + matrices[-1].shape[0]) / (1 + counts)) + 1
            for own in matrices:
                own.data *= weights[own.indices]
        return matrices

    def _own(self, matrix):
        return np.add.reduceat(matrix.data**2, matrix.indptr[:-1])

    def _blocks(self, sides, finish, dense=True):
        """finish(top, similarities) for each block of the first side's rows."""
        matrices = self._matrices(*sides)
        a, b = matrices[0], matrices[-1]
        own_a, own_b, height = self._own(a), self._own(b), max(1, 2**20 // b.shape[0])
        turned = None if a.shape[0] == 1 else b.T.tocsr()

        def block(top):
            own = own_a[top : top + height]
            if turned is None:
                return finish(top, self.formula(b @ a.toarray()[0], own, own_b)[None])
            shared = a[top : top + height] @ turned
            if dense:
                return finish(top, self.formula(shared.toarray(), own[:, None], own_b))
            shared = shared.tocoo()
            return finish(shared.row + top, shared.col, self.formula(shared.data, own[shared.row], own_b[shared.col]))

        if a.shape[0] <= height:
            return block(0)
        with ThreadPoolExecutor(CORES) as pool:
            return np.concatenate(list(pool.map(block, range(0, a.shape[0], height))))

    def paired(self, xs, ys):
        a, b = self._matrices(xs, ys)
        return self.formula((a * b).sum(axis=1), self._own(a), self._own(b))

    def cdist(self, xs, ys):
        return self._blocks([xs, ys], lambda top, values: values)

    def pdist(self, items):
        from scipy.spatial.distance import squareform

        return squareform(self._blocks([items], lambda top, values: values), checks=False)

    def nearest(self, queries, items, k):
        return self._blocks([queries, items], lambda top, values: np.sort(np.partition(values, -k)[:, -k:])[:, ::-1])

    def _close(self, items, least):
        def finish(later, earlier, values):
            close = (later > earlier) & (values >= least)
            return np.column_stack([later[close], earlier[close]])

        return self._blocks([items], finish, dense=False)

    def pairs(self, items, least):
        return len(self._close(items, least))

    def dedupe(self, items, least):
        return _first_kept(self._close(items, least).tolist())

    def index(self, items, k):
        """A search for one query, none of whose members is new."""
        (matrix,) = self._matrices(items)
        own, turned = self._own(matrix), matrix.T.tocsr()

        def search(query):
            (row,) = self._matrices(query, width=matrix.shape[1])
            shared = row @ turned
            values = self.formula(shared.data, self._own(row), own[shared.indices])
            return [np.sort(np.partition(values, -k)[-k:])[::-1]]

        return search


class TopN(SciPy):
    """For the cosine alone."""

    name = "sparse_dot_topn"

    def nearest(self, queries, items, k):
        from scipy.sparse import csr_matrix
        from sparse_dot_topn import sp_matmul_topn

        a, b = self._matrices(queries, items)
        a, b = (own.multiply(self._own(own)[:, None] ** -0.5).astype(np.float32) for own in (a, b))
        found, best = (
            sp_matmul_topn(csr_matrix(a), csr_matrix(b.T), k, sort=True, n_threads=CORES),
            np.zeros((a.shape[0], k)),
        )
        best[np.arange(k) < np.diff(found.indptr)[:, None]] = found.data
        return best


class PrefixFilter:
    name = "SetSimilaritySearch"

    def __init__(self, metric, cut=None):
        self.metric, self.cut = metric, cut

    def _close(self, items, least):
        from SetSimilaritySearch import all_pairs

        sets = [set(self.cut(text)) for text in items] if self.cut else items
        # It rounds its own bounds, and loses pairs on the threshold unless that is eased.
        return sorted((max(i, j), min(i, j)) for i, j, _ in all_pairs(sets, self.metric, least - 1e-9))

    def pairs(self, items, least):
        return len(self._close(items, least))

    def dedupe(self, items, least):
        return _first_kept(self._close(items, least))
