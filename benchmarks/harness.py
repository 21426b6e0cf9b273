"""Time calls side by side, and store the figures that the book's benchmark page shows."""

import json
import platform
import statistics
import sys
import time
import tracemalloc
from datetime import date
from importlib.metadata import version
from pathlib import Path

import psutil

STORE = Path(__file__).parent.parent / "data" / "benchmarks"


def seconds(call):
    """Wall-clock seconds of one call."""
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def side_by_side(calls, repeats=5):
    """Median warm seconds of each named call. They take turns, so that noise hits all alike."""
    for call in calls.values():
        call()
    rounds = [{name: seconds(call) for name, call in calls.items()} for _ in range(repeats)]
    return {name: statistics.median(times[name] for times in rounds) for name in calls}


def peak_bytes(call):
    """The most memory that Python and NumPy hold during one call."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def process_peak_gb():
    """The most memory that this process has held so far."""
    import resource  # not on Windows, where the other benchmarks still run

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def machine():
    from fuzzyrepro_book.build.provenance import cpu_name  # kept out of the measured processes

    system = f"{platform.system()}, Python {platform.python_version()}"
    return f"{cpu_name()}, {psutil.cpu_count()} cores, {system}"


class Report:
    """The figures of one benchmark script, stored as data/benchmarks/SCRIPT.json."""

    def __init__(self, title, method, packages=()):
        self.name = Path(sys.argv[0]).stem
        self.record = {
            "title": title,
            "method": " ".join(method.split()),
            "command": f"make bench ONLY={self.name}",
            "machine": machine(),
            "date": date.today().isoformat(),
            "versions": {name: version(name) for name in ("numpy", "numba", *packages)},
            "rows": [],
        }

    def add(self, what, value, unit, *, at_least=None, at_most=None, note="", headline=False):
        """Record one figure, and whether it meets its target if it has one.

        A `headline` or a miss is also shown at the top of the page, so `what` must stand alone.
        """
        target = met = None
        if at_least is not None:
            target, met = f"at least {at_least:g}", bool(value >= at_least)
        if at_most is not None:
            target, met = f"at most {at_most:g}", bool(value <= at_most)
        row = {"what": what, "value": float(value), "unit": unit, "target": target, "met": met}
        self.record["rows"].append({**row, "note": note, "headline": headline})
        outcome = "" if target is None else f" [{target}: {'met' if met else 'MISSED'}]"
        print(f"{what}: {value:.4g} {unit}{outcome} {note}", flush=True)

    def save(self, **extra):
        """Write the report, with any further data that a chapter plots."""
        STORE.mkdir(exist_ok=True)
        text = json.dumps({**self.record, **extra}, indent=1) + "\n"
        (STORE / f"{self.name}.json").write_text(text, encoding="utf-8")
