"""Where a build's results came from. Nothing here names a user, a host or a folder."""

import json
import platform
import re
import subprocess
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from typing import Any

import psutil

from fuzzyrepro import __version__
from fuzzyrepro.study import markup
from fuzzyrepro_book.build.runs import Run
from fuzzyrepro_book.inputs import versions


def cpu_name(cpuinfo: Path = Path("/proc/cpuinfo")) -> str:
    """With its family and model, since a cloud gives CPUs of several generations one name."""
    text = cpuinfo.read_text(encoding="utf-8") if cpuinfo.exists() else ""
    facts = dict(re.findall(r"(?m)^(.+?)\s*: (.*)", text))
    if not {"model name", "cpu family", "model", "flags"} <= facts.keys():
        return facts.get("model name") or platform.processor() or platform.machine()
    vectors = "AVX-512" if "avx512f" in facts["flags"].split() else "no AVX-512"
    return (
        f"{facts['model name']} (family {facts['cpu family']}, model {facts['model']}, {vectors})"
    )


def machine(source: Path) -> dict[str, Any]:
    """The commit and the computer, as they are now."""
    return {
        "commit": _commit(source),
        "cpu": cpu_name(),
        "cores": psutil.cpu_count(logical=False) or psutil.cpu_count(),
        "system": platform.system(),
    }


def record(runs: list[Run], source: Path, profile: str, not_run: list[str]) -> dict[str, Any]:
    """The content of provenance.json. A cached notebook keeps the commit and CPU it ran on."""
    notebooks = {
        run.job.name: {key: fact for key, fact in run.facts.items() if key != "settings_key"}
        for run in runs
    }
    parameters = {name: facts.pop("parameters") for name, facts in notebooks.items()}
    return {
        **machine(source),
        "versions": {"fuzzyrepro": __version__, **versions()},
        "profile": profile,
        "parameters": parameters,
        "seeds": {name: given["seed"] for name, given in parameters.items() if "seed" in given},
        "seconds": {name: facts.pop("seconds") for name, facts in notebooks.items()},
        "notebooks": notebooks,
        "not_run": not_run,
    }


def substitutions(facts: dict[str, Any], runs: list[Run]) -> dict[str, str]:
    """The tables of the provenance and protocol pages."""
    summary = {
        "Profile": facts["profile"],
        "Commit": facts["commit"] or "unknown: the sources are not in a Git repository",
        "Last run": max((run.facts["date"][:10] for run in runs), default="never"),
        "Machine": f"{facts['cpu']}, {facts['cores']} cores, {facts['system']}",
        "Versions": ", ".join(f"{name} {number}" for name, number in facts["versions"].items()),
    }
    times = [
        [
            markup.text(run.job.name),
            _settings(run.facts["parameters"]),
            f"{run.facts['seconds']:.0f}",
        ]
        for run in runs
    ]
    protocol = [
        [
            markup.text(run.job.name),
            _settings(run.record["protocol"]),
            _settings({name: run.facts["parameters"][name] for name in run.record["departures"]}),
        ]
        for run in runs
        if run.record["protocol"]
    ]
    return {
        "build_summary": "\n".join(f"- **{k}:** {markup.text(v)}" for k, v in summary.items()),
        "build_notebooks": markup.long_table(
            ["Notebook", "Parameters", "Seconds"], times, "22 66 12"
        ),
        "build_protocol": markup.long_table(
            ["Notebook", "Protocol", "Changed here"], protocol, "20 50 30"
        ),
    }


def _settings(parameters: dict[str, Any]) -> str:
    pairs = (
        f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in parameters.items()
    )
    return markup.text("; ".join(pairs)) or "none"


def _commit(source: Path) -> str | None:
    """The sources' commit, or else the one that pip installed from."""
    if (source / ".git").exists():
        command = ["git", "describe", "--always", "--abbrev=40", "--dirty", "--exclude=*"]
        with suppress(OSError, subprocess.CalledProcessError):
            return subprocess.run(
                command, cwd=source, capture_output=True, text=True, check=True
            ).stdout.strip()
    with suppress(PackageNotFoundError):
        origin = json.loads(distribution("fuzzyrepro").read_text("direct_url.json") or "{}")
        return origin.get("vcs_info", {}).get("commit_id")
    return None
