"""How long a reader waits for the book, and how much memory it takes."""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import nbformat
import psutil
from harness import Report, seconds

COMMAND = [sys.executable, "-m", "fuzzyrepro"]
RELEASE = "8e4bc96"
CHAPTER = """
import fuzzyrepro as fr
from fuzzyrepro.study import claims, style
from fuzzyrepro.study.chapter import Chapter

chapter = Chapter("mine", globals(), protocol={"runs": 10})
cost = fr.TuningProblem(*fr.datasets.benchmark_function(), rules=5)
curves = fr.compare({"CACS": fr.cacs, "SGA": fr.sga}, cost, cost.bounds, runs=runs, max_evals=2000)
figure, ax = style.subplots()
style.bands(ax, curves)
chapter.figure("mine-race", figure, caption="A race.", alt="Two falling curves")
final = curves.groupby(["method", "seed"])["best"].min()
lower = claims.ordering((final["CACS"], final["SGA"]))
chapter.claim("mine", "CACS ends lower", lower, basis="exact", data="eq. 8", evidence="mine-race")
chapter.close()
"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", nargs="?", help="keep the books here")
parser.add_argument(
    "--against-release",
    action="store_true",
    help=f"also time the paper build of {RELEASE}, which is the limit for ours; needs git",
)
parser.add_argument("--first-page", action="store_true", help="time that alone, and store nothing")
options = parser.parse_args()

report = Report(
    "The build",
    """Wall-clock time of one run of the command. "From nothing" is an empty output folder and an
    empty compiler cache, after install. Memory is the peak, sampled every two seconds, of the
    proportional set sizes of the build and all its processes. A first page is `init`, then
    `build --only` for one new notebook, from nothing, less that notebook's own time.""",
    ["jupyter-book", "papermill", "ipyparallel"],
)


def memory(process):
    with suppress(psutil.Error):
        info = process.memory_full_info()
        return getattr(info, "pss", info.uss)  # only Linux shares out the common pages
    return 0


def build(folder, profile, **variables):
    """Seconds, peak gigabytes, and whether a cluster was seen."""
    command = [*COMMAND, "build", folder / "book", "--out", folder / profile, "--profile", profile]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / f"compiled-{profile}")} | variables
    start, peak, cluster, sampled = time.perf_counter(), 0, False, 0
    process = psutil.Popen(command, env=environment, cwd=folder)
    while process.poll() is None:
        if time.perf_counter() > sampled + 2:
            sampled = time.perf_counter()
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(map(memory, family)))
                cluster |= any("ipyparallel.controller" in p.cmdline() for p in family)
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"The {profile} build failed.")
    return time.perf_counter() - start, peak / 1e9, cluster


def first_page(folder):
    """Seconds from `init` to a page with its verdict, and those of them that its notebook took."""
    start = time.perf_counter()
    subprocess.run([*COMMAND, "init", folder], check=True)
    cells = [
        nbformat.v4.new_markdown_cell("# Mine\n\nThe claim is {{ verdict_mine }}."),
        nbformat.v4.new_code_cell('runs = 10\nout_dir = "."', metadata={"tags": ["parameters"]}),
        nbformat.v4.new_code_cell(CHAPTER),
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), folder / "notebooks" / "mine.ipynb")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "compiled")}
    subprocess.run([*COMMAND, "build", "--only", "mine"], cwd=folder, env=environment, check=True)
    duration, out = time.perf_counter() - start, folder / "_build"
    (claim,) = csv.DictReader((out / "results/claims.csv").read_text("utf-8").splitlines())
    page = (out / "html/notebooks/mine.html").read_text("utf-8")
    if claim["verdict"] == "not comparable" or f"The claim is {claim['verdict']}." not in page:
        sys.exit("The first page does not show its real verdict.")
    return duration, json.loads((out / "results/provenance.json").read_bytes())["seconds"]["mine"]


def release_minutes(folder):
    """The paper build of the release, with its own library and sources."""
    folder.mkdir()
    command = ["git", "archive", "--output", folder / "book.zip", RELEASE]
    subprocess.run(command, cwd=Path(__file__).parent.parent, check=True)
    with zipfile.ZipFile(folder / "book.zip") as archive:
        archive.extractall(folder / "book")
    return build(folder, "paper", PYTHONPATH=str(folder / "book"))[0] / 60


def help_text():
    subprocess.run([*COMMAND, "--help"], check=True, capture_output=True)


report.add("Printing the help", sorted(seconds(help_text) for _ in range(5))[2], "s", at_most=0.3)

with tempfile.TemporaryDirectory() as scratch:
    folder = Path(options.folder or scratch).resolve()
    duration, own = first_page(folder / "first")
    note = f"the notebook took {own:.0f} s more"
    report.add("From init to a first page", duration - own, "s", at_most=30, note=note)
    if options.first_page:
        sys.exit()
    subprocess.run([*COMMAND, "init", folder / "book"], check=True)
    minutes = build(folder, "quick")[0] / 60
    report.add("The quick book from nothing", minutes, "min", at_most=3, headline=True)
    duration, peak, _ = build(folder, "paper")
    limit = round(release_minutes(folder / "release"), 2) if options.against_release else None
    note = f"the limit is the time of release {RELEASE} on this machine" if limit else ""
    what = "The whole book from nothing"
    report.add(what, duration / 60, "min", at_most=limit, note=note, headline=True)
    report.add("The whole book, on 16 engines: peak memory", peak, "GB", at_most=4)
    for what, addition in ("nothing changed", ""), ("one prose page changed", "\n<!-- edit -->\n"):
        with (folder / "book" / "book" / "rerun.md").open("a", encoding="utf-8") as page:
            page.write(addition)
        duration, _, cluster = build(folder, "paper")
        note = "a cluster started" if cluster else "no cluster started"
        report.add(f"Build with {what}", duration, "s", at_most=15, note=note)
report.save()
