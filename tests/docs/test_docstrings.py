"""Every public name has a NumPy-style docstring whose example runs, and a return type that says something."""

import doctest
import inspect
import typing
from annotationlib import Format, get_annotations

import pytest

import howalike as ha


def public(module):
    return {f"{module.__name__}.{name}": getattr(module, name) for name in module.__all__}


MODULES = ha, ha.sklearn, ha.cluster, ha.records, ha.cluster.records
PUBLIC = {name: value for module in MODULES for name, value in public(module).items()}
PUBLIC = {name: value for name, value in PUBLIC.items() if not inspect.ismodule(value)}


@pytest.fixture(scope="module")
def client():
    from distributed import Client

    with Client(processes=False, n_workers=1, threads_per_worker=1, dashboard_address=None) as client:
        yield client


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs(name, request):
    if name.startswith("howalike.cluster"):
        request.getfixturevalue("client")
    test = doctest.DocTestParser().get_doctest(
        PUBLIC[name].__doc__, {"ha": ha, "__name__": "example"}, name, None, None
    )
    result = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS).run(test)
    assert result.attempted and not result.failed


@pytest.mark.parametrize("name", PUBLIC)
def test_each_parameter_is_described(name):
    value = PUBLIC[name]
    text = inspect.getdoc(value)
    assert inspect.isclass(value) or "Returns\n-------" in text
    if "Attributes\n---" not in text and (wanted := set(inspect.signature(value).parameters)):
        entries = [line for line in text.partition("Parameters\n----------\n")[2].splitlines() if line[:1] != " "]
        assert wanted <= {word.strip(" *") for line in entries for word in line.partition(" : ")[0].split(",")}


@pytest.mark.parametrize("name", PUBLIC)
def test_no_call_returns_any(name):
    value = PUBLIC[name]
    members = [own for key, own in inspect.getmembers(value) if key[0] != "_"] if inspect.isclass(value) else [value]
    for call in (getattr(member, "fget", member) for member in members):
        if inspect.isfunction(call) and call.__module__.startswith("howalike."):
            assert get_annotations(call, format=Format.FORWARDREF)["return"] is not typing.Any, call


def test_types_name_the_averages():
    assert "Literal['binary', 'micro', 'macro', 'weighted']" in str(ha.jaccard_score.__annotations__["average"])
