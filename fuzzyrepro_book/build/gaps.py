"""Mark each place where a page quotes a chapter that has not run.

A value, file or label that is missing may belong to such a chapter, so none is an error here.
A full build has no gaps to mark, and there each of them fails.
"""

import json
import re
from pathlib import PurePosixPath

from fuzzyrepro.study import markup
from fuzzyrepro_book.build import pages
from fuzzyrepro_book.build.folders import Files
from fuzzyrepro_book.build.unrun import Unrun

NOT_RUN = "*not run*"
_FIGURE = r"/figures/(?P<figure>[\w-]+)\.(?P<suffix>\*|png|svg)"
_QUOTE = re.compile(
    r"\{(?P<role>download|ref|numref|eq)\}`(?:(?P<words>[^`]*?) *<)?(?P<target>[^`<>]+)>?`"
    r"|(?P<code>`+).+?(?P=code)"
    r"|\{\{ (?P<value>\w+) \}\}"
    r"|\]\((?:[\w./-]*?(?P<chapter>[\w-]+)\.ipynb)?#(?P<label>[^)\s]+)\)"
    rf"|{_FIGURE}"
)
_LABEL = re.compile(r"\(([^()\s]+)\)=|\b(?:name|label): \"?([^\s\"]+)|\{#([\w-]+)|\$\$ *\((\S+)\)")
_SLIDES = re.compile(r"/teaching/.*\.(pptx|zip)")
_HEADING = re.compile(r"(?m)^#+ (.*)")


def mark_gaps(staged: Files, unrun: Unrun) -> tuple[Files, dict[str, list[str]]]:
    """The staged files without dangling quotes, and by page the names that no chapter spells."""
    books = {
        name: json.loads(content)
        if name.endswith(".ipynb")
        else _one_cell(content.decode(errors="replace"))
        for name, content in staged.items()
        if name.endswith(".md") or name.startswith("notebooks/")
    }
    prose = {
        name: [cell for cell in book["cells"] if cell["cell_type"] == "markdown"]
        for name, book in books.items()
    }
    text = {name: "\n".join(cell["source"] for cell in cells) for name, cells in prose.items()}
    labels = {"".join(groups) for page in text.values() for groups in _LABEL.findall(page)}
    files = dict(staged)
    unknown: dict[str, list[str]] = {}
    for name, cells in prose.items():
        anchors = {_anchor(heading) for heading in _HEADING.findall(text[name])}
        page = _Page(name, staged, labels | anchors, unrun)
        for cell in cells:
            cell["source"] = pages.replace_in_prose(_QUOTE, page.mark, cell["source"])
        if page.missing:
            unknown |= {name: page.unknown} if page.unknown else {}
            cells[0]["source"] = pages.under_title(cells[0]["source"], page.notice())
            content = cells[0]["source"] if name.endswith(".md") else json.dumps(books[name])
            files |= page.pictures | {name: content.encode()}
    return files, unknown


def missing_slide_pictures(sources: Files, figures: Files, unrun: Unrun) -> Files:
    lectures = [text for name, text in sources.items() if re.search(r"lecture-.*\.md$", name)]
    return _missing_pictures(b"".join(lectures).decode(errors="replace"), figures, unrun)


def _missing_pictures(markdown: str, files: Files, unrun: Unrun) -> Files:
    """A stand-in for each figure that the text shows and `files` lack."""
    names = {
        f"figures/{id}.{suffix.replace('*', 'png')}": id
        for id, suffix in re.findall(_FIGURE, markdown)
    }
    return {name: unrun.picture(id, name[-3:]) for name, id in names.items() if name not in files}


class _Page:
    """Marks one page's gaps, and remembers which chapters would fill them."""

    def __init__(self, name: str, staged: Files, labels: set[str], unrun: Unrun) -> None:
        self.name, self.staged, self.labels, self.unrun = name, staged, labels, unrun
        self.missing: dict[str, list[str]] = {}
        self.pictures: Files = {}

    @property
    def unknown(self) -> list[str]:
        return [name for name, makers in self.missing.items() if not makers]

    def mark(self, quote: re.Match[str]) -> str:
        if name := quote["value"]:
            link = self._link(name)
            return f"[[not run]({link})]{{.verdict}}" if name.startswith("badge_") else NOT_RUN
        if quote["figure"] and (pictures := _missing_pictures(quote[0], self.staged, self.unrun)):
            self._link(quote["figure"])
            self.pictures |= pictures
        elif quote["chapter"] in self.unrun.names:
            self.missing[quote["label"]] = [quote["chapter"]]
            return f" ({NOT_RUN})]({self._link(quote['label'])})"
        elif quote["label"] and not quote["chapter"] and quote["label"] not in self.labels:
            return f" ({NOT_RUN})]({self._link(quote['label'])})"
        elif quote["role"] and self._is_missing(quote["role"], target := quote["target"]):
            link = self._link(PurePosixPath(target).stem)
            return f"[{markup.text(quote['words'] or target)} ({NOT_RUN})]({link})"
        elif quote["role"] == "download" and _SLIDES.fullmatch(quote["target"]):
            for name in missing_slide_pictures(self.staged, self.staged, self.unrun):
                self._link(PurePosixPath(name).stem)
        return quote[0]

    def notice(self) -> str:
        chapters = [n for n in self.unrun.names if any(n in m for m in self.missing.values())]
        text = f"This page quotes {self.unrun.links(chapters)}, of which this build has no results."
        if unknown := self.unknown:
            names = ", ".join(map(markup.text, unknown))
            text = f"{text if chapters else ''} No chapter that has run gives {names}."
        return self.unrun.notice("Not run", text.strip(), [] if unknown else chapters)

    def _is_missing(self, role: str, target: str) -> bool:
        if role == "download":
            return target.startswith("/") and target[1:] not in self.staged
        return target not in self.labels

    def _link(self, name: str) -> str:
        makers = self.missing.setdefault(name, self.unrun.makers(name))
        return f"</notebooks/{makers[0]}.ipynb>" if makers else f"</{self.name}>"


def _one_cell(markdown: str) -> dict[str, list[pages.Cell]]:
    return {"cells": [pages.markdown_cell(markdown)]}


def _anchor(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-")
