"""The manual's pages, and the examples, links and code spans in them."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Example:
    place: str
    language: str
    text: str


class Page:
    def __init__(self, name, text):
        self.name, self.text = name, text
        self._blocks = MarkdownIt().enable("table").parse(text)
        self._inline = [token for block in self._blocks for token in block.children or ()]

    @classmethod
    def at(cls, path):
        return cls(path.relative_to(ROOT).as_posix(), path.read_text("utf-8"))

    @property
    def examples(self):
        """Indented blocks are among them, with no language."""
        blocks = (block for block in self._blocks if block.type in ("fence", "code_block"))
        return [Example(f"{self.name}:{block.map[0] + 1}", block.info, block.content) for block in blocks]

    @property
    def spans(self):
        return [token.content for token in self._inline if token.type == "code_inline"]

    @property
    def links(self):
        return [token.attrs[key] for token in self._inline for key in ("href", "src") if key in token.attrs]

    @property
    def anchors(self):
        """As GitHub makes them."""
        titles = (self._blocks[at + 1].content for at, block in enumerate(self._blocks) if block.type == "heading_open")
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


PAGES = {page.name: page for page in map(Page.at, sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]))}
