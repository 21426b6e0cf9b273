"""The benchmark page's tables, from the reports in data/benchmarks/."""

import json
from pathlib import Path
from typing import Any

from fuzzyrepro.study import claims, markup
from fuzzyrepro_book.build import BuildError


def substitutions(source: Path) -> dict[str, str]:
    sections = []
    for file in sorted((source / "data" / "benchmarks").glob("*.json")):
        try:
            sections.append(_section(json.loads(file.read_bytes())))
        except (ValueError, KeyError, TypeError) as error:
            raise BuildError(f"{file} is not a benchmark's report: {error!r}") from error
    return {"benchmark_reports": "\n\n".join(sections) or "These sources hold no reports."}


def _section(report: dict[str, Any]) -> str:
    rows = [
        [
            markup.text(row["what"]) + markup.detail(row["note"]),
            markup.text(f"{claims.number(row['value'])} {row['unit']}"),
            _outcome(row),
        ]
        for row in report["rows"]
    ]
    versions = ", ".join(f"{name} {number}" for name, number in report["versions"].items())
    where = markup.text(f"on {report['date']}; {report['machine']}; {versions}")
    return "\n\n".join(
        [
            f"## {markup.text(report['title'])}",
            markup.text(report["method"]),
            markup.long_table(["What", "Measured", "Target"], rows, "55 20 25"),
            f"[Measured by `{report['command']}` {where}.]{{.detail}}",
        ]
    )


def _outcome(row: dict[str, Any]) -> str:
    if row["target"] is None:
        return ""
    word = "met" if row["met"] else "missed"
    return f"[{word}]{{.verdict .{word}}}{markup.detail(row['target'])}"
