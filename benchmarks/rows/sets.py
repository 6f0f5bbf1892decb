"""Sets and text."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

import howalike as ha
from benchmarks import inputs
from benchmarks.harness import CORES, Race, row


def pair_codes(left, right):
    left, right = np.asarray(left, np.int64), np.asarray(right, np.int64)
    return np.unique(np.minimum(left, right) << 32 | np.maximum(left, right))


def same_pairs(ours, theirs):
    np.testing.assert_array_equal(pair_codes(ours.left, ours.right), pair_codes(*theirs))


def by_prefix_filter(sets, threshold):
    from SetSimilaritySearch import all_pairs

    # It rounds its own bounds, and loses pairs on the threshold unless that is eased.
    found = [(i, j) for i, j, value in all_pairs(sets, similarity_threshold=threshold - 1e-9)]
    return np.array(found).T


def by_sparse_product(sets, threshold):
    from scipy.sparse import csr_array

    sizes = np.fromiter(map(len, sets), np.int32)
    members = np.fromiter(itertools.chain.from_iterable(sets), np.int32)
    matrix = csr_array((np.ones(len(members), np.int16), members, np.append(0, np.cumsum(sizes)).astype(np.int32)))

    def block(start):
        shared = (matrix[start : start + 500] @ matrix[: start + 500].T).tocoo()
        i, j = shared.row + start, shared.col
        close = (j < i) & (shared.data / (sizes[i] + sizes[j] - shared.data) >= threshold)
        return i[close], j[close]

    with ThreadPoolExecutor(CORES) as pool:
        return np.concatenate(list(pool.map(block, range(0, len(sets), 500))), axis=1)


@row("S1")
def baskets():
    sets = inputs.baskets(80_000)
    for threshold, target in (0.5, 100), (0.8, 20):
        peers = {"SciPy product": by_sparse_product}
        if threshold > 0.5:  # at 0.5 it takes minutes, over ten times as long as the product
            peers["SetSimilaritySearch"] = by_prefix_filter
        yield Race(
            f"`pairs`, Jaccard ≥ {threshold}, 80,000 baskets",
            partial(ha.pairs, sets, metric="jaccard", min_similarity=threshold),
            {name: partial(peer, sets, threshold) for name, peer in peers.items()},
            same_pairs,
            target,
        )


def minhash_pairs(texts):
    from rensa import RMinHash, RMinHashLSH

    sketches = RMinHash.from_token_sets(map(str.split, texts), num_perm=128, seed=42)
    index = RMinHashLSH(threshold=0.8, num_perm=128, num_bands=16)
    index.insert_many(sketches)
    candidates = ((i, j) for i, found in enumerate(index.query_all(sketches)) for j in found if j < i)
    return np.array([(i, j) for i, j in candidates if sketches[i].jaccard(sketches[j]) >= 0.8]).T


def minhash_flags(texts, sketch):
    """Which texts have a duplicate: less than `dedupe` tells, and the quickest thing that rensa does."""
    from rensa import RMinHash, RMinHashLSH

    matrix = getattr(RMinHash, sketch)(map(str.split, texts), 128, 42)
    return RMinHashLSH(threshold=0.8, num_perm=128, num_bands=8).query_duplicate_flags_matrix_one_shot(matrix)


def recall_of_pairs(ours, theirs):
    return f"recall {np.isin(pair_codes(ours.left, ours.right), pair_codes(*theirs)).mean():.1%}"


def recall_of_flags(ours, theirs):
    grouped, flagged = np.bincount(ours.group)[ours.group] > 1, np.array(theirs)
    return f"recall {flagged[grouped].mean():.1%}"


@row("S2")
def documents():
    texts = inputs.texts(200_000)
    job = "Jaccard ≥ 0.8, 200,000 texts of 40 words"
    ours = partial(ha.pairs, texts, metric="jaccard", min_similarity=0.8)
    yield Race(f"`pairs`, {job}", ours, {"rensa": partial(minhash_pairs, texts)}, recall_of_pairs, 2)
    peers = {
        "rensa": partial(minhash_flags, texts, "digest_matrix_from_token_sets"),
        "rensa rho": partial(minhash_flags, texts, "digest_matrix_from_token_sets_rho"),
    }
    yield Race(f"`dedupe`, {job}", partial(ha.dedupe, texts, "jaccard", min_similarity=0.8), peers, recall_of_flags, 2)


def tf_idf_product(names, letters, top, threshold=None):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sparse_dot_topn import sp_matmul_topn

    analyzer = "char_wb" if letters == 3 else "char"
    matrix = TfidfVectorizer(analyzer=analyzer, ngram_range=(letters, letters), dtype=np.float32).fit_transform(names)
    return sp_matmul_topn(matrix, matrix.T.tocsr(), top, threshold, sort=True, n_threads=CORES)


def same_similarities(ours, theirs):
    """Theirs has each name itself first, and leaves out similarities of 0."""
    expected = np.zeros((len(ours), 11))
    theirs = theirs.tocsr()
    sizes = np.diff(theirs.indptr)
    expected[np.arange(11) < sizes[:, None]] = theirs.data
    np.testing.assert_allclose(ours.similarity, expected[:, 1:], atol=1e-5)


def same_but_for_rounding(ours, theirs):
    theirs = theirs.tocoo()
    other = theirs.row != theirs.col
    mine, sure = pair_codes(ours.left, ours.right), other & (theirs.data > 0.8 + 1e-5)
    assert np.isin(mine, pair_codes(theirs.row[other], theirs.col[other])).all()
    assert np.isin(pair_codes(theirs.row[sure], theirs.col[sure]), mine).all()


def both_languages():
    yield "English", inputs.names(100_000), ha.Cosine(ha.Chars(), idf=True), 3
    chinese = inputs.names(100_000, chinese=True)
    yield "Chinese", [name.lower() for name in chinese], ha.Cosine(ha.Chars(2), idf=True), 2


@row("S3")
def nearest_names():
    real = [("real", names, ha.Cosine(ha.Chars(), idf=True), 3) for names in [inputs.real_names()] if names]
    for language, names, metric, letters in [*real, *both_languages()]:
        yield Race(
            f"`nearest`, TF-IDF cosine, k = 10, 100,000 {language} names",
            partial(ha.nearest, names, metric=metric, k=10),
            {"sparse_dot_topn": partial(tf_idf_product, names, letters, 11)},
            same_similarities,
            10 if language == "real" else 5,
        )


@row("S4")
def close_names():
    for language, names, metric, letters in both_languages():
        ours = partial(ha.pairs, names, metric=metric, min_similarity=0.8)
        found = ours()
        most = int(np.bincount(np.append(found.left, found.right)).max()) + 8  # the least top_n that loses nothing
        yield Race(
            f"`pairs`, TF-IDF cosine ≥ 0.8, 100,000 {language} names",
            ours,
            {"sparse_dot_topn": partial(tf_idf_product, names, letters, most, 0.8 - 1e-5)},
            same_but_for_rounding,
            10,
        )
