"""The word lists of normalization and type inference. Each is a TOML file in this directory."""

import functools
import tomllib
from importlib import resources
from typing import Any


@functools.cache
def load_lexicon(name: str) -> dict[str, Any]:
    """Return the contents of `name`.toml."""
    return tomllib.loads(resources.files(__name__).joinpath(f"{name}.toml").read_text("utf-8"))


def list_words(name: str, key: str) -> list[str]:
    """Return the whitespace-separated entries under `key` in the lexicon `name`."""
    return load_lexicon(name)[key].split()


def map_variants(name: str, key: str) -> dict[str, str]:
    """Map each variant to its canonical form, from a table of `canonical = "variant, variant"`."""
    table = load_lexicon(name)[key]
    return {variant.strip(): canonical for canonical, variants in table.items() for variant in variants.split(",")}
