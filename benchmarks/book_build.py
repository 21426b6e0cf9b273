"""How long a reader waits for the book, and how much memory it takes."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from harness import Report, seconds

COMMAND = [sys.executable, "-m", "fuzzyrepro"]

report = Report(
    "The build",
    """Wall-clock time of one run of the command. "From nothing" is an empty output folder and an
    empty compiler cache, after install. Memory is the peak, sampled every two seconds, of the
    proportional set sizes of the build and all its processes.""",
    ["jupyter-book", "papermill", "ipyparallel"],
)


def memory(process):
    with suppress(psutil.Error):
        info = process.memory_full_info()
        return getattr(info, "pss", info.uss)  # only Linux shares out the common pages
    return 0


def build(folder, profile):
    """Seconds, peak gigabytes, and whether a cluster was seen."""
    command = [*COMMAND, "build", folder / "book", "--out", folder / profile, "--profile", profile]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / f"compiled-{profile}")}
    start, peak, cluster, sampled = time.perf_counter(), 0, False, 0
    process = psutil.Popen(command, env=environment)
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


def help_text():
    subprocess.run([*COMMAND, "--help"], check=True, capture_output=True)


report.add("Printing the help", sorted(seconds(help_text) for _ in range(5))[2], "s", at_most=0.3)

with tempfile.TemporaryDirectory() as scratch:
    folder = Path(sys.argv[1] if sys.argv[1:] else scratch).resolve()  # name one to keep the books
    subprocess.run([*COMMAND, "init", folder / "book"], check=True)
    report.add("Quick build from nothing", build(folder, "quick")[0] / 60, "min", at_most=3)
    duration, peak, _ = build(folder, "paper")
    report.add("Paper build from nothing", duration / 60, "min", at_most=15)
    report.add("Paper build, 16 engines: peak memory", peak, "GB", at_most=4)
    for what, addition in ("nothing changed", ""), ("one prose page changed", "\n<!-- edit -->\n"):
        with (folder / "book" / "book" / "rerun.md").open("a", encoding="utf-8") as page:
            page.write(addition)
        duration, _, cluster = build(folder, "paper")
        note = "a cluster started" if cluster else "no cluster started"
        report.add(f"Build with {what}", duration, "s", at_most=15, note=note)
report.save()
