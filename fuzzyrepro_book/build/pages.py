"""Turn sources and runs into the pages that Sphinx reads."""

import json
import re
from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

from fuzzyrepro.study import markup
from fuzzyrepro_book.build import BuildError
from fuzzyrepro_book.build.jobs import Job
from fuzzyrepro_book.build.runs import Run

Cell = dict[str, Any]

_VERBS = ("show", "hide")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})(.*)")
_PROSE_DIRECTIVE = re.compile(r"\{(?!code|raw|eval-rst)")
_CODE_OR_NAME = re.compile(r"(`+).+?\1|\{\{\s*([A-Za-z_]\w*)\s*\}\}")
_TITLE = re.compile(r"(?m)^# (.*)")
_OPENING = re.compile(r"(.*?^# .*?\n\s*\n.*?(?:\n\s*\n|\Z))(.*)", re.DOTALL | re.MULTILINE)


def substitute(markdown: str, values: Mapping[str, str], page: str) -> str:
    """Replace each `{{ name }}` outside code with its value."""

    def fill(match: re.Match[str]) -> str:
        try:
            return values[match[2]] if match[2] else match[0]
        except KeyError:
            raise BuildError(f"{page} uses {match[0]}, but no notebook gives that value") from None

    return replace_in_prose(_CODE_OR_NAME, fill, markdown)


def replace_in_prose(
    pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str], markdown: str
) -> str:
    """`pattern.sub`, line by line, outside the blocks of code."""
    lines = []
    blocks: list[tuple[str, bool]] = []  # each open fence, and whether it holds prose
    for line in markdown.split("\n"):
        in_prose = not blocks or blocks[-1][1]
        fence = _FENCE.match(line)
        if fence and blocks and fence[1].startswith(blocks[-1][0]) and not fence[2].strip():
            blocks.pop()
        elif fence and in_prose:
            blocks.append((fence[1], bool(_PROSE_DIRECTIVE.match(fence[2]))))
        start = fence.start(2) if fence else 0
        lines.append(line[:start] + pattern.sub(replace, line[start:]) if in_prose else line)
    return "\n".join(lines)


def under_title(markdown: str, block: str) -> str:
    """Put a block after the page's first heading."""
    heading = _TITLE.search(markdown)
    end = heading.end() if heading else len(markdown)
    return f"{markdown[:end]}\n\n{block}\n{markdown[end:]}"


def heading(job: Job) -> str:
    found = _TITLE.search("".join(job.notebook["cells"][0]["source"]))
    return found[1] if found else job.name


def title(run: Run) -> str:
    return heading(run.job)


def notebook_offer(name: str) -> str:
    link = markup.downloads({"Download this notebook": f"downloads/{name}.ipynb"})
    return markup.directive("container", "notebook-offer", link)


def text_page(markdown: str) -> bytes:
    """A notebook that holds only text."""
    cells = [markdown_cell(markdown) | {"id": "cell-0"}]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}).encode()


def executed_notebook(run: Run, values: Mapping[str, str]) -> bytes:
    """The notebook with its outputs, and with its prose filled in."""
    cells = _cells(run)
    for cell in cells:
        for output in cell.get("outputs", []):
            if output.get("metadata", {}).pop("fuzzyrepro", None):
                for kind in output["data"].keys() & {"text/markdown"}:
                    output["data"][kind] = substitute(output["data"][kind], values, run.job.name)
    return _notebook(run, cells, values)


def book_page(run: Run, values: Mapping[str, str]) -> bytes:
    """The notebook as a page: each output of its Chapter gives way to the book's own Markdown."""
    moved: dict[str, list[Cell]] = {"top": [], "lead": []}
    body: list[Cell] = []
    for cell in _cells(run):
        tags = cell["metadata"].get("tags", [])
        if "injected-parameters" in tags:
            body[-1]["source"] += f"\n\n# In this run:\n{cell['source']}"
            continue
        if "parameters" in tags:
            prompts = {f"code_prompt_{verb}": f"{verb.title()} the parameters" for verb in _VERBS}
            cell["metadata"] = {"tags": [*tags, "hide-input"], "mystnb": prompts}
        elif "check" in tags and body and "solution" in body[-1]["metadata"].get("tags", []):
            cell = _solution_with_check(body.pop(), cell)
        elif _is_folded(cell) and body and _is_folded(body[-1]) and not body[-1]["outputs"]:
            cell["source"] = f"{body.pop()['source']}\n\n{cell['source']}"  # one fold for both
        body.append(cell)
        outputs = cell.pop("outputs", None)
        if outputs is not None:
            cell["outputs"] = []
        for output in outputs or []:
            book = output.get("metadata", {}).get("fuzzyrepro")
            if book is None:
                if body[-1]["cell_type"] != "code":  # an output that follows a figure
                    body.append(_code_cell("", ["remove-input"]))
                body[-1]["outputs"].append(output)
            elif book["markdown"]:
                moved.get(book["place"], body).append(markdown_cell(book["markdown"]))

    name = run.job.name
    offer = notebook_offer(name)
    opening = _OPENING.match(body[0]["source"]) if body[0]["cell_type"] == "markdown" else None
    first, rest = opening.groups() if opening else (f"# {name}", "")
    start = [markdown_cell(first), *moved["top"], *moved["lead"], markdown_cell(rest)]
    return _notebook(run, [*start, *body[bool(opening) :], markdown_cell(offer)], values)


def _solution_with_check(solution: Cell, check: Cell) -> Cell:
    """One fold for both, since the check's outputs would give the solution away."""
    look = check["metadata"].get("mystnb", {}) | solution["metadata"].get("mystnb", {})
    return check | {
        "metadata": {"tags": ["hide-cell"], "mystnb": look},
        "source": f"{solution['source']}\n\n\n# The self-check\n{check['source']}",
        "outputs": solution["outputs"] + check["outputs"],
    }


def _is_folded(cell: Cell) -> bool:
    return cell["cell_type"] == "code" and cell["metadata"] == {"tags": ["hide-input"]}


def _cells(run: Run) -> list[Cell]:
    """The source's cells as they are now, with the outputs of the same code from the run."""
    cells, outputs = [], iter(deepcopy(run.outputs))
    for cell in deepcopy(run.job.notebook["cells"]):
        cells.append(cell | {"source": "".join(cell["source"])})
        if cell["cell_type"] == "code":
            cells[-1]["outputs"] = next(outputs)
        if "parameters" in cell["metadata"].get("tags", []):
            used = run.facts["parameters"].items()
            lines = [
                f"{name} = {value!r}" for name, value in used if value != run.job.defaults[name]
            ]
            cells += [_code_cell("\n".join(lines), ["injected-parameters"])] if lines else []
    return cells


def _notebook(run: Run, cells: list[Cell], values: Mapping[str, str]) -> bytes:
    count = 0
    for position, cell in enumerate(cells):
        cell["id"] = f"cell-{position}"
        if cell["cell_type"] == "code":
            cell["execution_count"] = count = count + 1
        else:
            cell["source"] = substitute(cell["source"], values, run.job.name)
    language = {"name": "python", "file_extension": ".py", "pygments_lexer": "ipython3"}
    metadata = run.job.notebook["metadata"] | {"language_info": language}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, indent=1).encode()


def markdown_cell(source: str) -> Cell:
    return {"cell_type": "markdown", "metadata": {}, "source": source}


def _code_cell(source: str, tags: list[str]) -> Cell:
    return {"cell_type": "code", "metadata": {"tags": tags}, "source": source, "outputs": []}
