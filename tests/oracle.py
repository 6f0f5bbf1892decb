"""Independent answers: searches by scoring every pair."""

import copy
import functools
import math
import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import howalike as ha


def data_file(name):
    if "HOWALIKE_DATA" not in os.environ:
        pytest.skip("HOWALIKE_DATA does not name the folder of public data")
    return Path(os.environ["HOWALIKE_DATA"], name)


def select(items, rows):
    return [items[n] for n in rows] if isinstance(items, list) else items[rows]


def count(items):
    return len(items) if isinstance(items, list) else items.shape[0]


def forced(metric, strategy):
    """The same metric, whose backend must search by this strategy. Test data is too small to be given most of them."""
    if strategy is None or not isinstance(metric, ha.Metric):
        return metric
    changed = copy.copy(metric)
    changed.prepare = lambda items, workload: metric.prepare(items, workload._replace(strategy=strategy))
    return changed


class Table:
    """Every pair's exact values, with NaN where an item is not `usable` or the keys differ."""

    def __init__(self, a, b, metric, usable=lambda item: True, within=None, strategy="large"):
        self.ways = [metric, forced(metric, strategy)] if strategy == "large" else [forced(metric, strategy)]
        self.a, self.b, self.metric, self.within = a, b, metric, within
        b = a if b is None else b
        self.distance, self.similarity = np.full((2, count(a), count(b)), np.nan)
        rows, columns = ([n for n in range(count(side)) if usable(side[n])] for side in (a, b))
        left, right = np.repeat(rows, len(columns)).astype(int), np.tile(columns, len(rows)).astype(int)
        if len(left):
            xs, ys = select(a, left), select(b, right)
            self.distance[left, right] = ha.paired(xs, ys, metric)
            self.similarity[left, right] = ha.paired(xs, ys, metric, similarity=True)
        if within is not None:
            left_keys, right_keys = (within, within) if self.b is None else within
            self.distance[~np.array([[x is not None and x == y for y in right_keys] for x in left_keys])] = np.nan

    def close(self, min_similarity=-math.inf, max_distance=math.inf):
        return (self.similarity >= min_similarity) & (self.distance <= max_distance)

    def check_pairs(self, **limit):
        close = self.close(**limit)
        left, right = np.nonzero(np.triu(close, 1) if self.b is None else close)
        for found in (ha.pairs(self.a, self.b, metric, within=self.within, **limit) for metric in self.ways):
            assert_array_equal(found.left, left)
            assert_array_equal(found.right, right)
            assert_array_equal(found.distance, self.distance[left, right])
            assert_array_equal(found.similarity, self.similarity[left, right])

    @functools.cached_property
    def _nearest_first(self):
        return np.argsort(self.distance, axis=1, kind="stable")

    def check_nearest(self, k, **limit):
        close = self.close(**limit)
        if self.b is None:
            np.fill_diagonal(close, False)
        index = np.full((len(close), k), -1)
        for i, order in enumerate(self._nearest_first):
            best = order[close[i, order]][:k]
            index[i, : len(best)] = best
        filled, (distance, similarity) = index >= 0, (np.full(index.shape, blank) for blank in (math.inf, math.nan))
        winners = filled.nonzero()[0], index[filled]
        distance[filled], similarity[filled] = self.distance[winners], self.similarity[winners]
        for found in (ha.nearest(self.a, self.b, metric, k=k, within=self.within, **limit) for metric in self.ways):
            assert_array_equal(found.index, index, strict=True)
            assert_array_equal(found.distance, distance, strict=True)
            assert_array_equal(found.similarity, similarity, strict=True)

    def check_dedupe(self, **limit):
        close = self.close(**limit)
        ranks = -self.similarity if self.metric.two_orders else self.distance
        keep, group = np.zeros(len(close), bool), np.arange(len(close))
        for i in range(len(close)):
            if len(offers := (keep & close[i]).nonzero()[0]):
                group[i] = offers[ranks[i, offers].argmin()]
            keep[i] = group[i] == i
        for found in (ha.dedupe(self.a, metric, within=self.within, **limit) for metric in self.ways):
            assert_array_equal(found.group, group)
            assert_array_equal(found.keep, keep)
            assert_array_equal(found.similarity[~keep], self.similarity[~keep, group[~keep]])

    def check_chains(self, **limit):
        from scipy.sparse.csgraph import connected_components

        labels = connected_components(np.tril(self.close(**limit), -1), directed=False)[1].tolist()
        found = ha.dedupe(self.a, self.ways[-1], within=self.within, chain=True, **limit)
        assert found.group.tolist() == [labels.index(label) for label in labels]

    def check_all(self, ks=(1, 3), **limit):
        for k in ks:
            self.check_nearest(k, **limit)
        if limit:
            self.check_pairs(**limit)
        if limit and self.b is None:
            self.check_dedupe(**limit)
            self.check_chains(**limit)
