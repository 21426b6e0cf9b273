"""Take the published verdicts, and the README's figure and table, from a finished paper build."""

import csv
import json
import re
import shutil
import sys
from pathlib import Path

from fuzzyrepro.study.claims import number

ROOT = Path(__file__).parent.parent
HEADLINES = [
    "cacs-table1-error",
    "cacs-k10-best",
    "cacs-faster-than-sga",
    "sga-better-minimum",
    "pollination-near-linear",
    "heat-pollination-better",
    "sat-pollination-no-better",
    "sat-neighborhood-inefficient",
]


def headline_table(claims_file):
    with claims_file.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    lines = ["| The papers say | On | Verdict | Basis |", "|:--|:--|:--|:--|"]
    for row in (row for id in HEADLINES for row in rows if row["id"] == id):
        verdict = f"**{row['verdict']}**"
        if row["basis"] == "exact" and row["reported"][0].isdigit():
            ours, *ends = (number(float(row[key])) for key in ("ours", "low", "high") if row[key])
            spread = f"; 95% of means of 10 runs lie from {' to '.join(ends)}" if ends else ""
            verdict += f" (ours: {ours}{spread})"
        statement = row["statement"].removesuffix(".")
        lines.append(f"| {statement} | {row['data']} | {verdict} | {row['basis']} |")
    return "\n".join(lines)


def publish(build):
    facts = json.loads((build / "results" / "provenance.json").read_bytes())
    if facts["profile"] != "paper" or facts["not_run"]:
        sys.exit(f"{build} is not a whole paper build.")
    shutil.copyfile(build / "results" / "claims.csv", ROOT / "book" / "published-claims.csv")
    shutil.copyfile(build / "figures" / "sga-race.png", ROOT / ".github" / "readme-figure.png")
    table = headline_table(ROOT / "book" / "published-claims.csv")
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    between = r"(?s)(?<=<!-- verdicts -->\n).*?(?=<!-- end -->)"
    readme = re.sub(between, lambda _: f"{table}\n", readme)
    (ROOT / "README.md").write_text(readme, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    publish(Path(sys.argv[1]))
