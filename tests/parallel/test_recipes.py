"""The manual's SSH and Slurm recipes as printed, with stand-in commands that stay on loopback."""

import os
import re
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from fuzzyrepro.parallel.cluster import connect

MANUAL = (Path(__file__).parents[2] / "book/reference/clusters.md").read_text(encoding="utf-8")
STAND_INS = {
    "ssh": 'mkdir -p "$HOME/$1" && cd "$HOME/$1" && shift && exec sh -c "$*"',
    "scp": 'cd "$HOME" && cp $(echo "$1 $2" | sed "s|:|/|")',
    "sbatch": """tasks=$(sed -n 's/.*--ntasks=\\([0-9]*\\) .*/\\1/p' "$1")
        (sleep 5; SLURM_NTASKS=$tasks sh "$1") >/dev/null 2>&1 &
        echo Submitted batch job 7""",
    "srun": 'for task in $(seq $SLURM_NTASKS); do "$@" & done; wait',
    "scancel": "true",
}


@pytest.fixture
def home(tmp_path):
    """A home folder with the stand-ins. Whatever was started in it ends with the test."""
    (tmp_path / ".ipython/profile_default").mkdir(parents=True)
    for name, script in STAND_INS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    yield tmp_path
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("RECIPE_TEST") == str(tmp_path):
                process.kill()


@pytest.mark.skipif(os.name != "posix", reason="the stand-ins are shell scripts")
@pytest.mark.parametrize(
    ("section", "hosts"), [("Over SSH", ["node1", "node2"]), ("With Slurm", None)]
)
def test_a_recipe_ends_with_sixteen_engines_ready(home, section, hosts):
    text = MANUAL.split(f"## {section}\n")[1].split("\n## ")[0]
    settings, commands = re.findall(r"(?s)```\w+\n(.*?)```", text)
    settings = settings.replace("192.0.2.10", "127.0.0.1")
    settings = settings.replace("/path/to/.venv/bin/python", sys.executable)
    profile = home / ".ipython/profile_default"
    (profile / "ipcluster_config.py").write_text(settings)
    path = os.pathsep.join([str(home), str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"HOME": str(home), "PATH": path, "RECIPE_TEST": str(home)}
    environment["IPYTHONDIR"] = str(profile.parent)

    subprocess.run(["sh", "-ec", commands], cwd=home, env=environment, check=True)
    with closing(connect(profile / "security/ipcontroller-client.json")) as client:
        assert len(client.ids) == 16
        folders = sorted(Path(folder).name for folder in client[:].apply_sync(os.getcwd))
    assert folders == (sorted(hosts * 8) if hosts else [home.name] * 16)
