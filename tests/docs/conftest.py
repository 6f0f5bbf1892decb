from pathlib import Path
from typing import NamedTuple

import pytest
from markdown_it import MarkdownIt
from markdown_it.token import Token

ROOT = Path(__file__).parents[2]


class Page(NamedTuple):
    path: Path
    tokens: list[Token]

    @property
    def blocks(self):
        return [token for token in self.tokens if token.type in ("fence", "code_block")]

    def inline(self, *types):
        return [child for token in self.tokens for child in token.children or () if child.type in types]

    @property
    def code(self):
        """The spans of code in the text and tables."""
        return [span.content for span in self.inline("code_inline")]

    @property
    def sections(self):
        """The page under each heading, up to the next, by title."""
        starts = [place for place, token in enumerate(self.tokens) if token.type == "heading_open"]
        spans = zip(starts, [*starts[1:], None])
        return {self.tokens[start + 1].content: Page(self.path, self.tokens[start:stop]) for start, stop in spans}


PAGES = {
    path.name: Page(path, MarkdownIt().enable("table").parse(path.read_text(encoding="utf-8")))
    for path in sorted([ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")])
}


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def pages():
    return PAGES


@pytest.fixture(params=PAGES)
def page(request):
    return PAGES[request.param]
