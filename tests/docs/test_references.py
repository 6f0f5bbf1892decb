"""Links lead somewhere, and the reference pages keep up with the product."""

import inspect
import re

import pytest
from typer.main import get_command

import howalike as ha
from howalike.cli import app
from howalike.metrics.base import METRICS

PROGRAM = get_command(app)


def anchor(title):
    """As GitHub makes it."""
    return re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")


def links(page):
    return [link.attrs.get("href") or link.attrs["src"] for link in page.inline("link_open", "image")]


def words(*pages):
    return set(re.findall(r"[\w-]+", " ".join(span for page in pages for span in page.code)))


def options(command):
    return {name for option in command.params for name in option.opts + option.secondary_opts if name[0] == "-"}


def test_links_resolve(page, pages):
    for link in links(page):
        if not link.startswith("https://"):
            file, _, place = link.partition("#")
            target = page.path.parent / file if file else page.path
            assert target.exists(), link
            assert not place or place in map(anchor, pages[target.name].sections), link


def test_the_readme_lists_every_page(pages, root):
    assert {f"docs/{path.name}" for path in root.glob("docs/*.md")} <= set(links(pages["README.md"]))


def test_the_source_names_pages_that_exist(root):
    source = "".join(path.read_text(encoding="utf-8") for path in root.glob("src/**/*.py"))
    assert [name for name in re.findall(r"docs/[\w.-]+\.md", source) if not (root / name).exists()] == []


def test_every_public_name_is_described(pages):
    assert set(ha.__all__) - words(pages["api.md"], pages["metrics.md"]) == set()
    assert set(ha.cluster.__all__) - words(pages["cluster.md"]) == set()


def test_every_metric_is_described(pages):
    described = {name.replace("_", "") for name in words(pages["metrics.md"])}
    built_in = {name for name, metric in METRICS.items() if metric.__module__.startswith("howalike.")}
    assert {name.replace("_", "") for name in built_in} - described == set()


def test_signatures_are_the_real_ones(pages):
    functions = [value for name in ha.__all__ if inspect.isfunction(value := getattr(ha, name))]
    for function in [*functions, ha.Bits, ha.Confusion, ha.Index, ha.sklearn.NeighborsTransformer]:
        plain = [part.replace(annotation=part.empty) for part in inspect.signature(function).parameters.values()]
        assert function.__name__ + str(inspect.Signature(plain)).replace("'", '"') in pages["api.md"].code


@pytest.mark.parametrize("name", PROGRAM.commands)
def test_every_option_is_described(name, pages):
    sections = pages["commands.md"].sections
    shared = words(sections["Shared options"], sections["Options for comparing rows"])
    assert options(PROGRAM.commands[name]) - shared - words(sections[name]) == set()


def test_every_option_that_is_described_exists(pages):
    real = {"--help"}.union(options(PROGRAM), *map(options, PROGRAM.commands.values()))
    assert {word for word in words(pages["commands.md"]) if word.startswith("-") and word[-1].isalpha()} == real
