"""The benchmark page's tables, from the reports in data/benchmarks/."""

import json
from pathlib import Path
from typing import Any

from fuzzyrepro.study import claims, markup
from fuzzyrepro_book.build import BuildError

Row = dict[str, Any]


def substitutions(source: Path) -> dict[str, str]:
    """Every report, and from all of them the headlines and the missed targets."""
    sections, headlines, misses = [], [], []
    for file in sorted((source / "data" / "benchmarks").glob("*.json")):
        try:
            report, label = json.loads(file.read_bytes()), f"benchmark-{file.stem}"
            sections.append(_section(report, label))
            link = f" [[{markup.text(report['title'])}](#{label})]{{.detail}}"
            headlines += [_cells(row, link) for row in report["rows"] if row.get("headline")]
            misses += [_cells(row, link) for row in report["rows"] if row["met"] is False]
        except (ValueError, KeyError, TypeError) as error:
            raise BuildError(f"{file} is not a benchmark's report: {error!r}") from error
    return {
        "benchmark_headlines": _table(headlines) if headlines else "No report marks a headline.",
        "benchmark_misses": _table(misses) if misses else "No stored figure misses its target.",
        "benchmark_reports": "\n\n".join(sections) or "These sources hold no reports.",
    }


def _section(report: dict[str, Any], label: str) -> str:
    versions = ", ".join(f"{name} {number}" for name, number in report["versions"].items())
    where = markup.text(f"on {report['date']}; {report['machine']}; {versions}")
    return "\n\n".join(
        [
            f"({label})=\n## {markup.text(report['title'])}",
            markup.text(report["method"]),
            _table([_cells(row) for row in report["rows"]]),
            f"[Measured by `{report['command']}` {where}.]{{.detail}}",
        ]
    )


def _table(rows: list[list[str]]) -> str:
    return markup.long_table(["What", "Measured", "Target"], rows, "55 25 20")


def _cells(row: Row, link: str = "") -> list[str]:
    what = markup.text(row["what"]) + markup.detail(row["note"]) + link
    measured = f"{claims.number(row['value'])} {row['unit']}".replace(" %", "%")
    return [what, markup.text(measured), _outcome(row)]


def _outcome(row: Row) -> str:
    if row["target"] is None:
        return ""
    word = "met" if row["met"] else "missed"
    return f"[{word}]{{.verdict .{word}}}{markup.detail(row['target'])}"
