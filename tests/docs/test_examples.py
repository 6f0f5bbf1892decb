"""The manual's examples run, and give what it shows. In shown output, `...` stands for any text."""

import doctest
import re
import runpy
import shlex
import shutil

import pytest


@pytest.fixture(autouse=True)
def beside_the_examples(root, tmp_path, monkeypatch):
    shutil.copytree(root / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def client_if_needed(page):
    if page.path.name != "cluster.md":
        yield
        return
    from distributed import Client

    from howalike.cluster.commands import local_cluster

    with local_cluster(1) as cluster, Client(cluster):
        yield


def test_no_block_escapes_the_tests(page):
    """A block of ```python would not be run. Those without a language are diagrams."""
    assert {block.info for block in page.blocks} <= {"pycon", "console", "sh", "text", ""}
    assert not [block.content for block in page.blocks if block.info in ("text", "") and ">>>" in block.content]


@pytest.mark.usefixtures("client_if_needed")
def test_python(page):
    session = "\n".join(block.content for block in page.blocks if block.info == "pycon")
    test = doctest.DocTestParser().get_doctest(session, {"__name__": "example"}, page.path.name, None, None)
    assert doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS).run(test).failed == 0


def commands(page):
    """(arguments, shown output) for each call of howalike. Installing and benchmarks are not for a test to run."""
    for block in page.blocks:
        if block.info == "console":
            yield from re.findall(r"^\$ howalike (.*)\n((?:[^$].*\n)*)", block.content, re.MULTILINE)
        elif block.info == "sh":
            yield from re.findall(r"(?:^|&& )howalike (.*)()", block.content, re.MULTILINE)


def test_commands(page, howalike):
    for line, shown in commands(page):
        run = howalike(*shlex.split(line, comments=True))
        assert run.code == 0, f"{line}\n{run.err}"
        printed = (run.out + re.sub(r"Compiling .*\n", "", run.err)).replace("\r\n", "\n")
        assert not shown or doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), f"{line}\n{printed}"


def test_every_command_has_a_recipe(pages):
    from typer.main import get_command

    from howalike.cli import app

    assert {line.split()[0] for line, _ in commands(pages["recipes.md"])} == set(get_command(app).commands)


def test_textbook(capsys):
    """It stops at any answer that differs from the one worked out by hand."""
    runpy.run_path("examples/textbook.py")["main"]()
    printed = capsys.readouterr().out
    assert "good → gold → golde → golden = 3" in printed
    assert "0 / 0, by convention = 0" in printed
