"""What a skilled user would write in place of each command: python _scripts.py NAME OUTPUT REPORT INPUT...

Each imports only what it needs, and gives a table whose last column is the answer that is checked.
None reads untidy files, tells numbers and codes apart, tries other thresholds or gives intervals, as the commands do.
"""

import sys
from pathlib import Path


def read(path):
    import polars as pl

    readers = {".csv": pl.read_csv, ".xlsx": pl.read_excel, ".parquet": pl.read_parquet, ".jsonl": pl.read_ndjson}
    return readers[Path(path).suffix](path)


def lines(path):
    return Path(path).read_text("utf-8").splitlines()


def tf_idf():
    import numpy as np
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32)


def close_names(names):
    from sparse_dot_topn import sp_matmul_topn

    vectors = tf_idf().fit_transform(names)
    return sp_matmul_topn(vectors, vectors.T, 30, threshold=0.9, n_threads=-1)


def dedupe(path):
    table = read(path)
    names = table["name"].unique(maintain_order=True)
    close, keep = close_names(names), []
    for n in range(len(names)):
        keep.append(not any(keep[m] for m in close.indices[close.indptr[n] : close.indptr[n + 1]] if m < n))
    return table.with_columns(
        keep=table["name"].is_first_distinct() & table["name"].is_in(names.filter(keep).implode())
    )


def pairs(path):
    import polars as pl

    names = read(path)["name"]
    close = close_names(names).tocoo()
    found = pl.DataFrame(
        {"a": names[close.row], "b": names[close.col], "similarity": close.data, "right": close.col + 1}
    )
    return found.filter(close.row < close.col)


def pairs_of_points(path):
    import polars as pl
    from scipy.spatial import cKDTree

    table = read(path)
    left, right = cKDTree(table.select("x", "y", "z").to_numpy()).query_pairs(0.01, output_type="ndarray").T
    return pl.concat([table[left], table[right].select(pl.all().name.prefix("b"))], how="horizontal").with_columns(
        right=right + 1
    )


def match(left, right):
    from sparse_dot_topn import sp_matmul_topn

    ours, theirs, model = read(left), read(right), tf_idf()
    items = model.fit_transform(theirs["name"])
    best = sp_matmul_topn(model.transform(ours["name"]), items.T, 2, n_threads=-1).argmax(axis=1).A1
    return ours.with_columns(match_name=theirs["name"][best])


def match_by_edits(left, right):
    from rapidfuzz import distance, process

    ours, names = read(left), read(right)["name"]
    scores = process.cdist(
        ours["name"], names.to_list(), scorer=distance.Levenshtein.normalized_similarity, dtype=float, workers=-1
    )
    return ours.with_columns(match_name=names[scores.argmax(axis=1)], similarity=scores.max(axis=1))


def index(path):
    import pickle

    table, model = read(path), tf_idf()
    Path(path).with_suffix(".pickle").write_bytes(pickle.dumps((table, model.fit_transform(table["name"]), model)))
    return {"rows": len(table)}


def matrix(path):
    import polars as pl
    from scipy.spatial.distance import cdist

    points = read(path).drop("id").to_numpy()
    return pl.DataFrame(cdist(points, points))


def compare(a, b):
    from scipy.spatial import distance

    a, b = ([float(number) for number in text.split(",")] for text in (a, b))
    names = "euclidean sqeuclidean cityblock chebyshev cosine correlation hamming canberra braycurtis jensenshannon"
    return {name: float(getattr(distance, name)(a, b)) for name in names.split()}


def outliers(path):
    from scipy.special import chdtrc
    from sklearn.covariance import MinCovDet

    table = read(path)
    points = table.drop("id").to_numpy()
    squares = MinCovDet(random_state=0).fit(points[:2000]).mahalanobis(points)
    p_value = chdtrc(points.shape[1], squares)
    return table.with_columns(distance=squares**0.5, p_value=p_value, outlier=p_value < 0.025)


def score(path):
    from sklearn import metrics

    truth, predicted = (column.to_numpy() for column in read(path))
    by_class = metrics.classification_report(truth, predicted, output_dict=True)
    return {"matthews": metrics.matthews_corrcoef(truth, predicted), "by_class": by_class}


def wer(reference, hypothesis):
    import jiwer

    return {"rate": jiwer.process_words(lines(reference), lines(hypothesis)).wer}


def spell(path, dictionary):
    import re

    from rapidfuzz import distance, process

    words, unknown = lines(dictionary), []
    known = set(words)
    for line in lines(path):
        unknown += [word for word in re.findall(r"\w+", line) if word not in known]
    distinct = list(dict.fromkeys(unknown))
    edits = process.cdist(distinct, words, scorer=distance.OSA.distance, score_cutoff=2, dtype="uint8", workers=-1)
    near = {word: "; ".join(words[n] for n in (row < 3).nonzero()[0][:5]) for word, row in zip(distinct, edits)}
    return [("suggestions", "word"), *((near[word], word) for word in unknown)]


def find(pattern, path):
    import edlib

    hits = ((edlib.align(pattern, line, "HW", "locations", 1), n) for n, line in enumerate(lines(path), 1))
    return [("end", "line"), *((hit["locations"][0][1], n) for hit, n in hits if hit["locations"])]


def copied(folder):
    """Only word-for-word copies."""
    first, found = {}, {}
    for path in sorted(Path(folder).iterdir()):
        words = path.read_text("utf-8").lower().split()
        for run in zip(*(words[n:] for n in range(12))):
            if first.setdefault(run, path.name) != path.name:
                found[first[run], path.name] = None
    return [("left", "right"), *found]


def write(result, path):
    if isinstance(result, dict):
        import json

        path.write_text(json.dumps(result))
    elif isinstance(result, list):
        path.write_text("".join(f"{a},{b}\n" for a, b in result), "utf-8")
    else:
        writers = {".csv": "write_csv", ".xlsx": "write_excel", ".parquet": "write_parquet", ".jsonl": "write_ndjson"}
        getattr(result, writers[path.suffix])(path)


def report(table, path):
    """One histogram, and the first rows."""
    import html
    import io

    from matplotlib.figure import Figure

    figure, picture = Figure(), io.StringIO()
    figure.add_subplot().hist(table.to_series(-1).to_physical().rank("dense"), 60)
    figure.savefig(picture, format="svg")
    rows = ("<tr>" + "".join(f"<td>{html.escape(str(cell))}" for cell in row) for row in table[:500, :20].rows())
    path.write_text(f"{picture.getvalue()}<table>{''.join(rows)}</table>", "utf-8")


if __name__ == "__main__":
    name, output, page, *given = sys.argv[1:]
    write(result := globals()[name](*given), Path(output))
    if page:
        report(result, Path(page))
