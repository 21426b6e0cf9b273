"""Take the published verdicts, and the README's figure and results, from a finished paper build."""

import json
import re
import shutil
import sys
from pathlib import Path

from fuzzyrepro.study.claims import number

ROOT = Path(__file__).parent.parent
MARKED = r"(?s)(?<=<!-- {} -->\n).*?(?=<!-- end -->)"


def findings(build):
    """The front page's list as the build filled it in, with plain words for its badges."""
    front = (build / ".fuzzyrepro-cache/site/source/index.md").read_text(encoding="utf-8")
    text = re.search(MARKED.format("findings"), front)[0]
    text = re.sub(r"\[\[([\w ]+)\]\(#[^)]*\)\]\{[^}]*\}", r"*\1*", text)
    return re.sub(r"(?<=\w)\* \*", "* and *", text)  # a verdict for each of two tables


def benchmarks():
    """The rows that the stored reports mark as headlines, in a table for each machine."""
    tables = {}
    for file in sorted((ROOT / "data" / "benchmarks").glob("*.json")):
        report = json.loads(file.read_bytes())
        for row in (row for row in report["rows"] if row.get("headline")):
            measured = f"{number(row['value'])} {row['unit']}".replace(" %", "%").strip()
            missed = f" (misses our target of {row['target']})" * (row["met"] is False)
            tables.setdefault(report["machine"], []).append(
                f"| {row['what']} | {measured}{missed} |"
            )
    head = "On {}:\n\n| What | Measured |\n|:--|:--|"
    return "\n".join("\n".join([head.format(cpu), *rows, ""]) for cpu, rows in tables.items())


def publish(build):
    facts = json.loads((build / "results" / "provenance.json").read_bytes())
    if facts["profile"] != "paper" or facts["not_run"]:
        sys.exit(f"{build} is not a whole paper build.")
    shutil.copyfile(build / "results" / "claims.csv", ROOT / "book" / "published-claims.csv")
    shutil.copyfile(build / "figures" / "sga-race.png", ROOT / ".github" / "readme-figure.png")
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    for name, text in {"findings": findings(build), "benchmarks": benchmarks()}.items():
        readme = re.sub(MARKED.format(name), lambda _, text=text: text, readme, count=1)
    (ROOT / "README.md").write_text(readme, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    publish(Path(sys.argv[1]))
