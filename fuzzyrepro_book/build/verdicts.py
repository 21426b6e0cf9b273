"""claims.csv, and what the pages say about the claims."""

import csv
import math
from pathlib import Path
from typing import Any

from fuzzyrepro._files import csv_bytes
from fuzzyrepro.study import claims, markup
from fuzzyrepro_book.build import pages
from fuzzyrepro_book.build.runs import Run

PUBLISHED = "book/published-claims.csv"
COLUMNS = ["id", "data", "statement", "basis", "reported", "ours", "low", "high", "runs", "verdict"]
COLUMNS += ["readings", "holds_in", "turns_on"]

Row = dict[str, Any]


def claims_csv(runs: list[Run]) -> bytes:
    return csv_bytes(COLUMNS, ([row[key] for key in COLUMNS] for row in _rows(runs)))


def substitutions(runs: list[Run], source: Path) -> dict[str, str]:
    """Markdown for the pages.

    `badge_ID` is a claim's verdict on each set of data, linked to its evidence.
    `claims_all` is a table of the claims of each notebook.
    `claims_changed` compares this build's verdicts with the published ones.
    """
    badges: dict[str, list[str]] = {}
    for row in _rows(runs):
        badges.setdefault(f"badge_{row['id'].replace('-', '_')}", []).append(_badge(row))
    judging = [run for run in runs if run.record["claims"]]
    sections = [f"### {pages.title(run)}\n\n{_table(run.record['claims'])}" for run in judging]
    return {name: " ".join(links) for name, links in badges.items()} | {
        "claims_all": "\n\n".join(sections),
        "claims_changed": _changes(_rows(runs), source / PUBLISHED),
    }


def _rows(runs: list[Run]) -> list[Row]:
    return [row for run in runs for row in run.record["claims"]]


def _badge(row: Row) -> str:
    return (
        f"[[{row['verdict']}](#{row['evidence']})]{{.verdict .{row['verdict'].replace(' ', '-')}}}"
    )


def _table(rows: list[Row]) -> str:
    lines = []
    for row in rows:
        ours = claims.number(row["ours"])
        if not math.isnan(row["low"]):
            ours += markup.detail(f"{claims.number(row['low'])} to {claims.number(row['high'])}")
        runs = f" {row['runs']} runs." if row["runs"] > 1 else ""
        detail = markup.detail(f"{row['id']}, on {row['data']}.{runs} {row['note']}")
        where = markup.detail(row["where"]) if len(row["by_reading"]) > 1 else ""
        claim = markup.text(row["statement"]) + where + detail
        verdict = _badge(row) + markup.detail(row["basis"])
        reported = row["reported"] if isinstance(row["reported"], str) else f"{row['reported']:,g}"
        lines.append([claim, verdict, markup.text(reported), ours])
    return markup.long_table(["The paper says", "Verdict", "Paper", "Ours"], lines, "50 20 12 18")


def _changes(rows: list[Row], file: Path) -> str:
    if not file.is_file():
        return "These sources hold no published verdicts to compare with."
    with file.open(encoding="utf-8-sig", newline="") as lines:
        published = {(row["id"], row["data"]): row["verdict"] for row in csv.DictReader(lines)}
    changed, aside = [], 0
    for row in rows:
        before = published.get((row["id"], row["data"]), "not published")
        if before != row["verdict"]:
            aside += row["verdict"] == claims.NOT_COMPARABLE
            claim = markup.text(f"{row['statement']} ({row['data']})")
            changed.append([claim, before, _badge(row)])
    if not changed:
        return "Every verdict on this page is the same as in the published build."
    summary = f"Verdicts that differ from the published build's: {len(changed)}."
    if aside:
        summary += f" Of these, {aside} differ because this run departs from the protocol."
    table = markup.long_table(["Claim", "Published", "This build"], changed, "60 20 20")
    return f"{summary}\n\n{markup.directive('dropdown', 'Show the differences', table)}"
