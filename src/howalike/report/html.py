"""A page as HTML that loads nothing else."""

import base64
import functools
import hashlib
import itertools
import os
from pathlib import Path
from typing import Any

from howalike import __version__
from howalike.report.blocks import Page, Review, Table
from howalike.report.terminal import numeric_columns, spell
from howalike.runtime.atomic import atomic_write

_TEMPLATES = Path(__file__).with_name("templates")


@functools.cache
def _templates() -> Any:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(spell=spell, numeric_columns=numeric_columns, kind=lambda value: type(value).__name__)
    environment.globals.update(version=__version__)
    return environment


def as_html(page: Page, template: str = "page.html") -> str:
    """With "fragment.html", the part that goes into a notebook."""
    runs = [(kind.__name__, list(blocks)) for kind, blocks in itertools.groupby(page.blocks, type)]
    filtered = any(isinstance(block, Table) and block.cases for block in page.blocks)
    wanted = {"filter.js": filtered, "review.js": any(isinstance(block, Review) for block in page.blocks)}
    script = "".join((_TEMPLATES / name).read_text("utf-8") for name in wanted if wanted[name])
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    values = {"page": page, "runs": runs, "filtered": filtered, "script": script, "script_digest": digest}
    return _templates().get_template(template).render(values)


def check_name(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"{path} would be a web page, so its name must end in .html.")


def save(page: Page, name: str | os.PathLike) -> None:
    path = Path(name).expanduser()
    check_name(path)
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.parent}.")
    text = as_html(page)
    with atomic_write(path) as temporary:
        temporary.write_text(text, "utf-8", newline="")
