"""The wheels that the package makes of itself, put where an installer would put them."""

import io
import os
import shutil
import subprocess
import sys
from base64 import urlsafe_b64encode
from hashlib import sha256
from importlib.metadata import Distribution
from zipfile import ZipFile

import pytest
import yaml

from fuzzyrepro.cli import main
from fuzzyrepro_book.build import source
from fuzzyrepro_book.build.wheel import library_wheel, whole_wheel


def install(wheel, folder):
    ZipFile(io.BytesIO(wheel.archive())).extractall(folder)
    return Distribution.at(next(folder.glob("*.dist-info")))


def python(folder, *arguments):
    """Run with the dependencies and `folder`, but without the repository or an editable install."""
    packages = [path for path in sys.path if path.endswith("site-packages")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), *packages])}
    command = [sys.executable, "-S", *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("make", [library_wheel, whole_wheel])
def test_a_wheel_describes_itself(make, tmp_path):
    wheel = make()
    installed = install(wheel, tmp_path)
    assert (installed.version, installed.requires) == (wheel.version, wheel.requirements)
    assert installed.entry_points["fuzzyrepro"].load() is main
    assert len(installed.files) == sum(path.is_file() for path in tmp_path.rglob("*"))
    for file in installed.files[:-1]:
        digest = urlsafe_b64encode(sha256(file.read_binary()).digest()).decode()
        assert f"{file.hash.value}=" == digest


def test_the_librarys_wheel_has_its_tables_and_says_that_it_lacks_the_book(tmp_path):
    install(library_wheel(), tmp_path)
    done = python(tmp_path, "-c", "import fuzzyrepro as fr; print(fr.datasets.path('penguins'))")
    assert done.stdout.startswith(str(tmp_path))
    done = python(tmp_path, "-m", "fuzzyrepro", "build")
    assert done.returncode == 1
    assert done.stderr.startswith("fuzzyrepro: This is the student pack's library")


def test_a_users_own_table_stays_out_of_the_librarys_wheel(tmp_path, monkeypatch):
    before = library_wheel()
    shutil.copytree(source.packaged_source() / "data", tmp_path / "data")
    (tmp_path / "data" / "patients.csv").write_text("name\n")
    monkeypatch.setattr(source, "packaged_source", lambda: tmp_path)
    assert library_wheel() == before


def test_an_installed_package_makes_the_same_wheels(tmp_path):
    install(whole_wheel(), tmp_path)
    code = """from fuzzyrepro_book.build import wheel
for made in wheel.library_wheel(), wheel.whole_wheel():
    open(made.name, "wb").write(made.archive())"""
    assert python(tmp_path, "-c", code).stderr == ""
    for wheel in library_wheel(), whole_wheel():
        made = ZipFile(tmp_path / wheel.name)
        assert {n: made.read(n) for n in made.namelist() if ".dist-info" not in n} == wheel.files


def test_init_copies_the_workflow_and_the_wheel_that_it_installs(tmp_path):
    (tmp_path / ".gitignore").write_text("mine")
    assert main(["init", str(tmp_path)]) == 0
    workflow = yaml.safe_load((tmp_path / ".github/workflows/pages.yml").read_bytes())
    commands = "".join(step.get("run", "") for step in workflow["jobs"]["build"]["steps"])
    (wheel,) = tmp_path.glob(commands.partition("pip install ")[2].split()[0])
    assert "fuzzyrepro_book/build/book.py" in ZipFile(wheel).namelist()
    assert (tmp_path / ".gitignore").read_text() == "mine"
