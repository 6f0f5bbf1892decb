"""Without a package that may be absent, what needs it says how to install it, and the rest works."""

import importlib
import sys

import numpy as np
import pytest
from scipy import sparse

import howalike as ha


@pytest.fixture
def without(monkeypatch):
    def hide(package):
        for name in {package, *(name for name in sys.modules if name.startswith(f"{package}."))}:
            monkeypatch.setitem(sys.modules, name, None)

    return hide


def test_only_sequence_files_need_dnaio(without, howalike, file, monkeypatch):
    without("dnaio")
    monkeypatch.delitem(sys.modules, "howalike.tables.sequences", raising=False)
    assert howalike("find", "ACGT", file("a.txt", "TTACGT")).column("start") == ["2"]
    for command in ("find", "ACGT"), ("dedupe",):
        run = howalike(*command, file("a.fasta", ">one", "TTACGT"))
        assert run.code == 2 and "pip install dnaio" in run.err


def test_only_the_transformer_needs_scikit_learn(without, monkeypatch):
    without("sklearn")
    monkeypatch.delitem(sys.modules, "howalike.sklearn", raising=False)
    with pytest.raises(ModuleNotFoundError, match="pip install 'scikit-learn"):
        importlib.import_module("howalike.sklearn")
    with pytest.warns(UserWarning, match="zero_division"):
        assert ha.jaccard_score([0, 0], [0, 0]) == 0

    rows = np.random.default_rng(0).normal(size=(70, 5)).clip(0)
    rows[:, :3] = rows[:, :3] * [0, 0, 1] + [0, 0.1, 1e6]  # empty, constant, and far from zero
    queries = rows[:3] + 1
    expected = ha.cdist(queries, rows, ha.SEuclidean().fit(rows))
    np.testing.assert_allclose(ha.cdist(queries, rows, ha.SEuclidean().fit(sparse.csr_array(rows))), expected, 1e-8)
