"""The dependency lists agree with the code and each other, and have wheels on every system."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import nbformat
import pytest
import yaml
from packaging.requirements import Requirement

from fuzzyrepro_book.build.wheel import LIBRARY_NEEDS, library_wheel
from fuzzyrepro_book.inputs import imported_names

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
*CONDA, PIP = yaml.safe_load((ROOT / "environment.yml").read_bytes())["dependencies"]
UV = shutil.which("uv", path=sysconfig.get_path("scripts")) or shutil.which("uv")
SYSTEMS = ["x86_64-manylinux_2_28", "windows", "aarch64-apple-darwin", "x86_64-apple-darwin"]
each_system = pytest.mark.parametrize("system", SYSTEMS)
COLAB = (ROOT / "tests" / "colab.txt").read_text(encoding="utf-8").splitlines()[2:]
DISTRIBUTIONS = packages_distributions()


def name(requirement):
    return re.split(r"[^\w-]", requirement)[0].lower().replace("_", "-")


def imported_packages(paths):
    sources = []
    for path in paths:
        if path.suffix == ".py":
            sources.append(path.read_bytes())
        elif path.suffix == ".ipynb":
            sources += [c.source for c in nbformat.read(path, 4).cells if c.cell_type == "code"]
    modules = {module.partition(".")[0] for code in sources for module in imported_names(code)}
    return {name(found) for m in modules for found in DISTRIBUTIONS.get(m, [])} - {"fuzzyrepro"}


def uv(*arguments, lines=()):
    if UV is None:
        pytest.skip("needs uv")
    options = {"cwd": ROOT, "capture_output": True, "encoding": "utf-8"}
    done = subprocess.run([UV, *arguments], input="\n".join(lines), **options)
    if "Failed to fetch" in done.stderr:
        pytest.skip(f"needs the package index: {done.stderr}")
    assert done.returncode == 0, done.stderr
    return done.stdout


def resolve(lines, system, python, *options):
    """The packages that installing `lines` from wheels alone would bring, with their versions."""
    target = ["--python-platform", system, "--python-version", python, "--only-binary", ":all:"]
    plain = ["--no-config", "--no-header", "--no-annotate"]
    return uv("pip", "compile", "-", *target, *plain, *options, lines=lines).split()


def test_each_dependency_is_used_and_each_that_is_used_is_listed():
    folders = ("fuzzyrepro", "fuzzyrepro_book", "notebooks")
    used = imported_packages(path for folder in folders for path in (ROOT / folder).rglob("*"))
    used |= {"plotly", "sphinx-mathjax-offline"}  # the build copies their scripts
    assert used == {name(line) for line in PROJECT["dependencies"]}


def test_the_pack_installs_what_the_library_and_the_labs_import():
    files = [*ROOT.glob("fuzzyrepro/**/*.py"), *ROOT.glob("notebooks/lab-*")]
    files += ROOT.glob("book/teaching/assignment-*")
    with_jupyter_or_a_cluster = {"ipython", "cloudpickle", "ipyparallel", "joblib", "psutil"}
    assert imported_packages(files) - with_jupyter_or_a_cluster - {"pyzmq"} == LIBRARY_NEEDS


def test_the_conda_environment_has_the_same_dependencies():
    listed = {line.replace("-base", "").replace("_", "-") for line in CONDA[1:] + PIP["pip"]}
    everywhere = {line for line in PROJECT["dependencies"] if ";" not in line}
    assert listed == everywhere | {"jupyterlab", "pip", "."}


def test_binder_understands_the_python_version():
    assert re.fullmatch(r"python=3\.\d+", CONDA[0])


@each_system
def test_the_lock_file_has_wheels(system):
    options = ["--frozen", "--dry-run", "--no-build", "--no-install-project"]
    uv("sync", *options, "--python-platform", system)


@each_system
def test_the_floors_have_wheels(system):
    lowest = resolve(PROJECT["dependencies"], system, "3.11", "--resolution", "lowest-direct")
    assert "numba==0.61.2" in lowest


def test_an_intel_mac_is_never_sent_to_a_numba_without_a_wheel():
    (limit,) = (line for line in library_wheel().requirements if ";" in line)
    newest = resolve(["numba"], "x86_64-apple-darwin", "3.13")
    assert resolve([limit], "x86_64-apple-darwin", "3.13", "--only-binary", ":none:") == newest


@each_system
def test_the_pack_adds_at_most_35_packages_and_no_tool_of_the_book(system):
    needs = library_wheel().requirements
    added = {name(line) for line in resolve(needs, system, "3.13")} | {"fuzzyrepro"}
    assert len(added) <= 35
    assert not added & {"jupyter-book", "sphinx", "papermill", "python-pptx", "plotly"}
    resolve([*needs, "jupyterlab"], system, "3.13")


def test_the_pack_replaces_nothing_on_colab():
    together = resolve([*COLAB, *library_wheel().requirements], SYSTEMS[0], "3.13")
    new = {name(line) for line in together} - {name(line) for line in COLAB}
    assert new == {"msgspec", "jedi"}  # IPython asks for jedi, which Colab leaves out


@pytest.mark.skipif(sys.platform != "linux" or sys.version_info >= (3, 14), reason="unlike Colab")
def test_the_labs_run_on_the_packs_wheel_and_colabs_versions(tmp_path):
    wheel = library_wheel()
    (tmp_path / wheel.name).write_bytes(wheel.archive())
    pins = [line for line in COLAB if name(line) in LIBRARY_NEEDS]
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    python = tmp_path / "venv" / "bin" / "python"
    uv("pip", "install", "--no-config", "--python", python, tmp_path / wheel.name, *pins)
    environment = os.environ | {"MPLBACKEND": "agg", "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for lab in sorted(ROOT.glob("notebooks/lab-*.ipynb")):
        code = [cell.source for cell in nbformat.read(lab, 4).cells if cell.cell_type == "code"]
        command = [python, "-I", "-c", "\n".join(code)]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        assert b": correct" in done.stdout


def test_the_floor_excludes_the_ipyparallel_that_hangs_with_ipykernel_7():
    (line,) = (line for line in PROJECT["dependencies"] if name(line) == "ipyparallel")
    assert "9.0.1" not in Requirement(line).specifier
