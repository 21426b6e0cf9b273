"""The chapters that a build with `--only` has no current results for, and how to get them."""

import ast
import io
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property

from fuzzyrepro.study import markup
from fuzzyrepro_book.build import pages
from fuzzyrepro_book.build.jobs import Job
from fuzzyrepro_book.inputs import LIBRARY, imported_names

_OF_A_CLAIM = re.compile(r"(?:badge|verdict|ours|where)_(.*?)(?:_\d)?")
_BOOK = "fuzzyrepro_book."
_MAKERS = {"figure", "table", "live", "claim", "glue"}  # methods of a Chapter


@dataclass(frozen=True)
class Unrun:
    """Those chapters, each with the reason, such as "has not run"."""

    chapters: list[tuple[Job, str]]
    profile: str
    elsewhere: bool  # whether the build was given a SOURCE or an --out

    @property
    def names(self) -> list[str]:
        return [job.name for job, _ in self.chapters]

    def command(self, names: list[str]) -> str:
        """The command that runs these chapters, or all that is due if there are none."""
        profile = ["--profile", self.profile] if self.profile != "paper" else []
        return shlex.join(["fuzzyrepro", "build", *profile, *(["--only", *names] if names else [])])

    def notice(self, title: str, text: str, names: list[str]) -> str:
        folders = ", with the same folders as this build" if self.elsewhere else ""
        command = markup.directive("code-block", "bash", self.command(names))
        body = f"{text} To get the results, run this{folders}:\n\n{command}"
        return markup.directive("admonition", title, body, class_="warning")

    def page(self, job: Job, reason: str) -> str:
        """What stands in a chapter's place."""
        text = f"This chapter {markup.text(reason)}. Its numbers and verdicts are left out."
        notice = self.notice("Not run", text, [job.name])
        return f"# {pages.heading(job)}\n\n{notice}\n\n{pages.notebook_offer(job.name)}"

    def summary(self) -> str:
        """For the pages that speak of all chapters."""
        text = f"This build has no current results of {self.links(self.names)}."
        return self.notice("Not run", text, [])

    def links(self, names: list[str]) -> str:
        return ", ".join(f"[{markup.text(name)}](</notebooks/{name}.ipynb>)" for name in names)

    def picture(self, id: str, suffix: str) -> bytes:
        """What stands in a figure's place, on a page or a slide."""
        return _picture(
            f"This figure's chapter has not run.\n\n{self.command(self.makers(id))}", suffix
        )

    def makers(self, name: str) -> list[str]:
        """The chapters whose code spells out this id or glued name, as far as one can tell."""
        claim = _OF_A_CLAIM.fullmatch(name)
        wanted = {name, claim[1] if claim else name}
        wanted |= {word.replace("_", "-") for word in wanted}
        for certainty in range(3):
            found = [
                chapter
                for chapter, patterns in self._patterns.items()
                if any(map(patterns[certainty].fullmatch, wanted))
            ]
            if found:
                return found
        return []

    @cached_property
    def _patterns(self) -> dict[str, list[re.Pattern[str]]]:
        return {job.name: _spelled(job.code + _book_modules(job)) for job, _ in self.chapters}


def _book_modules(job: Job) -> list[str]:
    """The source of the book's modules that a notebook imports, where its claims may be named."""
    names = {name for cell in job.code for name in imported_names(cell)}
    paths = {LIBRARY.parent.joinpath(*n.split(".")) for n in names if n.startswith(_BOOK)}
    files = {file.with_suffix(".py") for path in paths for file in (path, path.parent)}
    return [file.read_text(encoding="utf-8") for file in files if file.is_file()]


def _spelled(cells: list[str]) -> list[re.Pattern[str]]:
    """Patterns for the names given to a Chapter, for any other words, and for f-strings."""
    given: list[object] = []
    words: list[object] = []
    templates = set()
    for cell in cells:
        with suppress(SyntaxError):
            for node in ast.walk(ast.parse(cell)):
                match node:
                    case ast.Call(ast.Attribute(_, "glue"), _, keywords):
                        given += [keyword.arg for keyword in keywords]
                    case ast.Call(ast.Attribute(_, verb), [ast.Constant(id), *_]) if (
                        verb in _MAKERS
                    ):
                        given.append(id)
                    case ast.Constant(word) | ast.keyword(word):
                        words.append(word)
                    case ast.JoinedStr(parts):
                        pieces = [p.value if isinstance(p, ast.Constant) else "\0" for p in parts]
                        if re.search(r"\w{3}", template := "".join(map(str, pieces))):
                            templates.add(re.escape(template).replace("\0", ".+"))
    exact = ({w for w in group if isinstance(w, str) and _is_name(w)} for group in (given, words))
    return [re.compile("|".join(group)) for group in (*exact, templates)]


def _is_name(word: str) -> bool:
    return word.replace("-", "_").isidentifier()


@cache
def _picture(text: str, suffix: str) -> bytes:
    from matplotlib.figure import Figure

    figure, file = Figure(figsize=(7, 2.4), facecolor="#e9ecef"), io.BytesIO()
    figure.text(0.5, 0.5, text, ha="center", va="center", size=14, wrap=True, parse_math=False)
    figure.savefig(file, format=suffix, metadata={"Date": None})
    return file.getvalue()
