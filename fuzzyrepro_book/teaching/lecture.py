"""Read a lecture's Markdown page as slides.

Each heading starts a slide. Lists, display equations, tables, code and one picture go on the
slide, and paragraphs become its speaker notes.
"""

from dataclasses import dataclass, field
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.dollarmath import dollarmath_plugin


@dataclass
class Slide:
    """One section of a lecture."""

    title: str
    blocks: list[SyntaxTreeNode] = field(default_factory=list)
    picture: SyntaxTreeNode | None = None
    notes: list[str] = field(default_factory=list)


def read_lecture(path: Path) -> list[Slide]:
    """Return a lecture's slides, of which the first is the title slide."""
    parser = MarkdownIt("commonmark").enable("table").use(dollarmath_plugin)
    nodes = SyntaxTreeNode(parser.parse(path.read_text(encoding="utf-8-sig"))).children
    if not nodes or nodes[0].type != "heading":
        raise ValueError(f"{path.name} must start with a heading")
    slides: list[Slide] = []
    for node in nodes:
        pictures = [part for part in node.walk() if part.type == "image"]
        nested = any(part.type.endswith("_list") for part in node.walk(include_self=False))
        kind = "nested list" if nested else node.type
        if kind == "heading":
            slides.append(Slide(plain_text(node)))
        elif pictures:
            if slides[-1].picture or len(pictures) > 1:
                raise ValueError(f"{path.name}: {slides[-1].title!r} has more than one picture")
            slides[-1].picture = pictures[0]
        elif kind == "paragraph":
            slides[-1].notes.append(plain_text(node))
        elif kind in ("bullet_list", "ordered_list", "math_block", "table", "fence"):
            slides[-1].blocks.append(node)
        else:
            raise ValueError(f"{path.name}: a {kind} cannot go on slide {slides[-1].title!r}")
    return slides


def text_runs(node: SyntaxTreeNode, styles: tuple[str, ...] = ()) -> list[tuple[str, tuple]]:
    """Return the pieces of text under a node, each with the types of the nodes around it."""
    styles = (*styles, node.type)
    if node.children:
        return [run for child in node.children for run in text_runs(child, styles)]
    return [(" " if node.type == "softbreak" else node.content, styles)]


def plain_text(node: SyntaxTreeNode) -> str:
    """Return the text under a node without its markup."""
    return "".join(text for text, _ in text_runs(node))
