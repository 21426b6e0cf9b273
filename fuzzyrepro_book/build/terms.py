"""A Sphinx extension: a page's first use of each term of the glossary links to its entry."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.util.nodes import make_refnode

# These are everyday words too, so they count as terms only in italics.
EVERYDAY = {"basis", "cost", "depends", "profile", "rating", "rule"}
_PLAIN = str.maketrans("\n’", " '")
_NOT_PROSE = (
    *(nodes.Titular, nodes.reference, nodes.literal, nodes.math, nodes.raw, nodes.thead),
    *(nodes.FixedTextElement, nodes.Invisible, nodes.term, nodes.citation, nodes.inline),
    *(addnodes.desc, addnodes.download_reference, addnodes.glossary),
)


def _pattern(terms: Iterable[str]) -> re.Pattern[str]:
    """Whole words, singular or plural. The longest wins: "rule base" is no use of "rule"."""
    spelled = "|".join(map(re.escape, sorted(terms, key=len, reverse=True)))
    return re.compile(rf"(?<![\w-])({spelled})s?\b", re.IGNORECASE)


def _join_lines(node: nodes.Element) -> None:
    """MyST makes a node of each line, and a term may run over two."""
    joined: list[nodes.Node] = []
    for child in node.children:
        if joined and isinstance(child, nodes.Text) and isinstance(joined[-1], nodes.Text):
            child = nodes.Text(f"{joined.pop()}{child}")
        joined.append(child)
    node[:] = joined


def _prose(node: Any) -> Iterator[nodes.Text | nodes.reference]:
    """Running text and links, in the order of reading."""
    _join_lines(node)
    for child in list(node.children):
        if isinstance(child, nodes.Text | nodes.reference):
            yield child
        elif not isinstance(child, _NOT_PROSE):
            yield from _prose(child)


def _link_first_uses(app: Any, page: nodes.document, name: str) -> None:
    objects = app.env.get_domain("std").objects
    entries = {term: place for (kind, term), place in objects.items() if kind == "term"}
    if not entries or app.builder.format != "html":
        return
    terms = {term.lower(): term for term in entries}
    pattern, linked = _pattern(terms), set()
    for node in _prose(page):
        if isinstance(node, nodes.reference):
            linked.add(node.get("refuri", "").partition("#")[2])
            continue
        pieces: list[nodes.Node] = []
        text, done = str(node), 0
        for use in pattern.finditer(text.translate(_PLAIN)):
            term = terms[use[1].lower()]
            glossary, anchor = entries[term]
            everyday = term in EVERYDAY and node.parent.tagname != "emphasis"
            if anchor in linked or everyday or (term.isupper() and use[1] != term):  # as "heat"
                continue
            words = nodes.Text(text[use.start() : use.end()])
            link = make_refnode(app.builder, name, glossary, anchor, words)
            link["classes"].append("first-use")
            pieces += [nodes.Text(text[done : use.start()]), link]
            linked.add(anchor)
            done = use.end()
        place = next(i for i, child in enumerate(node.parent) if child is node)
        node.parent[place : place + 1] = [*pieces, nodes.Text(text[done:])]


def setup(app: Any) -> None:
    app.connect("doctree-resolved", _link_first_uses)
