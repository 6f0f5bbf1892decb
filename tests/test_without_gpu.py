"""Asking for a GPU where there is none, and the plumbing for one that needs none to test."""

import sys
import types

import numpy as np
import pytest

import howalike as ha
from howalike.runtime import cache, gpu, threads


def test_missing_packages_are_named(monkeypatch, howalike):
    monkeypatch.setattr(gpu, "has_gpu_packages", lambda: False)
    with pytest.raises(ValueError, match="pip install 'cupy-cuda13x"), ha.options(device="cuda"):
        pass
    np.save("a.npy", np.eye(3))
    for command in "dedupe a.npy", "pairs a.npy", "match a.npy a.npy", "matrix a.npy":
        run = howalike(*command.split(), "--device", "cuda")
        assert run.code == 2 and "--device cuda needs an NVIDIA GPU" in run.err and not run.out
    assert howalike("matrix", "a.npy", "--device", "cpu") == howalike("matrix", "a.npy")


def no_driver():
    raise RuntimeError("cudaErrorNoDevice")


@pytest.mark.parametrize(("current", "message"), [(no_driver, "no NVIDIA GPU.*NoDevice"), (lambda: 2, "DEVICES=2")])
def test_a_missing_or_other_card_is_named(monkeypatch, current, message):
    cupy = types.SimpleNamespace(cuda=types.SimpleNamespace(runtime=types.SimpleNamespace(getDevice=current)))
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    monkeypatch.setattr(gpu, "has_gpu_packages", lambda: True)
    with pytest.raises(ValueError, match=message), ha.options(device="cuda"):
        pass


@pytest.mark.parametrize("device", ["gpu", "cuda:1", 0])
def test_other_devices_are_refused(device):
    with pytest.raises(ValueError, match="must be cpu or cuda"), ha.options(device=device):
        pass


@pytest.fixture
def as_if_there_were_one(monkeypatch):
    monkeypatch.setattr(threads, "require_gpu", lambda: None)


def test_what_it_does_not_cover_is_refused(as_if_there_were_one):
    rows, index = np.random.default_rng(0).random((9, 2)), ha.Index([(1.0, 2.0)])
    with ha.options(device="cuda"):
        assert ha.distance("cat", "cut") == 1 and ha.paired(["cat"], ["cut"]) == [1]
        for metric in "mahalanobis", "dtw", "haversine", lambda a, b: 1.0:
            with pytest.raises(ValueError, match="does not cover this metric"):
                ha.cdist(rows, rows, metric)
        with pytest.raises(ValueError, match="Index that was built for the CPU"):
            index.nearest(rows)
        with ha.options(workers=1), pytest.raises(ValueError, match="does not cover text"):
            ha.nearest(["cat"], ["dog", "cut"])
        with ha.options(device="cpu"):
            assert ha.nearest(["cat"], ["dog", "cut"]).index.item() == 1


def test_commands_that_would_not_use_it_say_so(as_if_there_were_one, howalike, file):
    np.save("a.npy", np.eye(3))
    people = file("people.csv", "name,town", "Ann Lee,York", "Anne Lee,York")
    texts = file("texts.txt", "one two three four five six seven eight nine ten")
    for what, arguments in {
        "the model of records": [people],
        "text": [people, "-c", "name", "-m", "levenshtein", "--max-distance", 1],
        "documents": [texts, "--against", texts],
        "clusters": ["a.npy", "--max-distance", 1, "--cluster", "local"],
    }.items():
        run = howalike("dedupe", *arguments, "--device", "cuda")
        assert run.code == 2 and f"--device cuda does not cover {what}" in run.err


def test_closures_of_plain_functions_are_stored_apart(tmp_path, monkeypatch):
    """A GPU's kernel calls functions that nothing has marked, and those of one file must not pass for each other."""
    monkeypatch.setattr(cache, "_folders", lambda: [tmp_path])

    def store(*helpers):
        def kernel():
            return helpers

        kernel.__module__ = "howalike.runtime.gpu"
        return cache.KernelStore(kernel)

    one, other = gpu.require_gpu, gpu.has_gpu_packages
    store(one, other, one).save((), lambda: b"code")
    assert store(one, other, one).load(()) == b"code"
    assert store(other, one, one).load(()) is None and store(one, other, other).load(()) is None
