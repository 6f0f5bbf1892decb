"""Any of the metrics in a scikit-learn pipeline, through a graph of nearest neighbours."""

import numbers
import warnings
from typing import Any, Self

import numpy as np
from scipy import sparse

from howalike.inputs.collection import Collection, read
from howalike.inputs.schema import Schema
from howalike.metrics.base import Metric
from howalike.metrics.blanks import Gower, NanEuclidean
from howalike.metrics.globe import Haversine
from howalike.metrics.names import MetricLike, resolve
from howalike.metrics.series import DTW
from howalike.operations.index import Index
from howalike.runtime.machine import cores
from howalike.runtime.threads import options, workers

try:
    from sklearn import get_config
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise type(error)(
        "howalike.sklearn needs scikit-learn. Install it with: pip install 'scikit-learn>=1.10'"
    ) from error

__all__ = ["NeighborsTransformer"]
type Graph = sparse.csr_matrix | sparse.csr_array


class NeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """`KNeighborsTransformer` for any metric and any items: vectors, sets, bits or text.

    Parameters
    ----------
    mode : "distance" or "connectivity"
        With distances a row has one entry more, since a fitted item is its own nearest neighbour.
    n_neighbors : int
    metric : str, Metric or callable, optional
        A name, an object, or a function of two items. By default, the usual metric for the kind of data.
    p : float, optional
        Short for `metric_params={"p": p}`.
    metric_params : dict, optional
        The options of a metric that is given by name.
    n_jobs : int, optional
        Threads. By default, as for any other operation.

    Examples
    --------
    >>> ha.sklearn.NeighborsTransformer(n_neighbors=1).fit_transform(["cat", "cut", "dog"]).shape
    (3, 3)
    """

    def __init__(
        self,
        *,
        mode: str = "distance",
        n_neighbors: int = 5,
        metric: MetricLike = None,
        p: float | None = None,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.mode, self.n_neighbors, self.n_jobs = mode, n_neighbors, n_jobs
        self.metric, self.p, self.metric_params = metric, p, metric_params

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _threads(self) -> Any:
        jobs = workers() if self.n_jobs is None else self.n_jobs
        return options(max(1, cores() + 1 + jobs) if jobs < 0 else jobs)  # -1 is every core

    def _metric(self, items: Collection) -> Metric:
        keywords = (self.metric_params or {}) | ({} if self.p is None else {"p": self.p})
        metric = "minkowski" if self.metric is None and "p" in keywords else self.metric
        return resolve(metric, keywords, Schema.of(items))

    def _is_table(self, X: Any) -> bool:
        """Whether X is meant as rows of numbers, and not as text, sets, bits, members or sequences."""
        if self.metric is not None:
            metric = self._metric(read([], "X"))
            if isinstance(metric, DTW | Gower | Haversine | NanEuclidean) or getattr(metric, "sees_nan", False):
                return False  # They take blanks, unequal lengths or named columns, which the checks would lose.
        if sparse.issparse(X):
            return True
        if hasattr(X, "__array__"):
            array = np.asarray(X)
            return array.dtype.kind in "biufc" or (array.ndim == 2 and array.shape[1] != 1 and array.dtype == object)
        if not (isinstance(X, list | tuple) and _are_numbers(items := read(X, "X"))):
            return False
        metric = self._metric(items)
        return getattr(metric, "numbers_are_vectors", not hasattr(metric, "ignore"))

    def _read(self, X: Any, fitting: bool) -> Collection:
        """Tables of numbers get scikit-learn's own checks, and its count and names of features."""
        if not (self._is_table(X) if fitting else hasattr(self, "n_features_in_")):
            return read(X, "X")
        return read(validate_data(self, X, accept_sparse="csr", reset=fitting), "X")

    def fit(self, X: Any, y: Any = None) -> Self:
        _check_mode(self.mode)
        _check_count(self.n_neighbors)
        for name in "n_features_in_", "feature_names_in_":
            self.__dict__.pop(name, None)
        items = self._read(X, True)
        self.effective_metric_ = self._metric(items)
        with self._threads():
            self.index_ = Index(items, self.effective_metric_)
        self.n_samples_fit_ = self._n_features_out = len(items)
        return self

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[np.ndarray, np.ndarray] | np.ndarray:
        """Distances and indices, nearest first. Without `X`, each fitted item's nearest others."""
        check_is_fitted(self)
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        queries = None if X is None else self._read(X, False)
        if _check_count(k) > self.n_samples_fit_ - (X is None):
            raise ValueError(
                f"{k} neighbours are needed, but n_samples_fit = {self.n_samples_fit_}. Lower n_neighbors."
            )
        with self._threads():
            found = self.index_.nearest(queries, k=k)
        if len(short := np.flatnonzero(found.index[:, -1] < 0)):
            warnings.warn(
                f"X[{short[0]}] has fewer than {k} neighbours ({len(short):,} items in all), since an empty or missing "
                "item matches nothing. DBSCAN takes those for noise; for other estimators, drop them first.",
                stacklevel=2,
            )
        return (found.distance, found.index) if return_distance else found.index

    def kneighbors_graph(self, X: Any = None, n_neighbors: int | None = None, mode: str = "connectivity") -> Graph:
        """A CSR graph with each row in order of distance. A distance of 0 is a stored entry."""
        _check_mode(mode)
        distance, index = self.kneighbors(X, n_neighbors)
        found, arrays = index >= 0, get_config().get("sparse_interface") == "sparray"
        values = distance[found] if mode == "distance" else np.ones(np.count_nonzero(found))
        parts = values, index[found], np.append(0, found.sum(axis=1).cumsum())
        graph = sparse.csr_matrix(parts, (len(index), self.n_samples_fit_))  # which narrows the indices, as t-SNE needs
        return sparse.csr_array(graph) if arrays else graph

    def transform(self, X: Any) -> Graph:
        """The graph from each item of `X` to its nearest fitted items."""
        if X is None:
            raise TypeError("X must be a collection of items, not None.")
        return self.kneighbors_graph(X, self.n_neighbors + (self.mode == "distance"), self.mode)


def _are_numbers(items: Collection) -> bool:
    return items.kind in ("array", "bits") or bool(Schema.of(items).numeric)


def _check_mode(mode: str) -> None:
    if mode not in ("distance", "connectivity"):
        raise ValueError(f"mode must be 'distance' or 'connectivity', not {mode!r}.")


def _check_count(n_neighbors: Any) -> int:
    if not isinstance(n_neighbors, numbers.Integral) or n_neighbors < 1:
        raise ValueError(f"n_neighbors must be a whole number from 1 up, not {n_neighbors!r}.")
    return int(n_neighbors)
