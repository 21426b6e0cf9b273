"""Make wheels of the running package, which may itself be installed, with no network."""

import base64
import hashlib
import re
import tomllib
from dataclasses import dataclass
from typing import Any

from fuzzyrepro import __version__
from fuzzyrepro_book.build.folders import Files, read_folder, zipped
from fuzzyrepro_book.build.source import SOURCES, packaged_source, read_sources
from fuzzyrepro_book.inputs import LIBRARY

# What the library needs without the book and without a cluster. pyproject.toml has the versions.
LIBRARY_NEEDS = {
    "chardet",
    "matplotlib",
    "msgspec",
    "numba",
    "numpy",
    "openpyxl",
    "pandas",
    "platformdirs",
    "scikit-learn",
    "scipy",
    "threadpoolctl",
}


@dataclass(frozen=True)
class Wheel:
    version: str
    requirements: list[str]
    files: Files

    @property
    def name(self) -> str:
        return f"fuzzyrepro-{self.version}-py3-none-any.whl"

    def archive(self) -> bytes:
        """The wheel's bytes, which are the same for the same files."""
        project, info = _project(), f"fuzzyrepro-{self.version}.dist-info"
        texts = {
            "METADATA": [
                "Metadata-Version: 2.4",
                "Name: fuzzyrepro",
                f"Version: {self.version}",
                f"Summary: {project['description']}",
                f"License-Expression: {project['license']}",
                "License-File: LICENSE",
                f"Requires-Python: {project['requires-python']}",
                *(f"Requires-Dist: {line}" for line in self.requirements),
            ],
            "WHEEL": [
                "Wheel-Version: 1.0",
                "Generator: fuzzyrepro",
                "Root-Is-Purelib: true",
                "Tag: py3-none-any",
            ],
            "entry_points.txt": [
                "[console_scripts]",
                *(f"{name} = {function}" for name, function in project["scripts"].items()),
            ],
        }
        files = self.files | {f"{info}/{name}": _text(lines) for name, lines in texts.items()}
        files[f"{info}/licenses/LICENSE"] = (packaged_source() / "LICENSE").read_bytes()
        record = [_record(name, content) for name, content in files.items()]
        return zipped(files | {f"{info}/RECORD": _text([*record, f"{info}/RECORD,,"])})


def whole_wheel() -> Wheel:
    """What `pip wheel .` makes: the library, the builder and the book's sources."""
    book = read_folder(LIBRARY.with_name("fuzzyrepro_book"), under="fuzzyrepro_book")
    included = _settings()["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]
    book |= {f"{SOURCES}/{name}": content for name, content in read_sources(*included).items()}
    return Wheel(__version__, _project()["dependencies"], _library() | book)


def library_wheel() -> Wheel:
    """The library and its tables. It lacks the book, whose labs have their solutions.

    Its version differs from the whole wheel's, so that pip replaces either with the other.
    """
    data = read_sources("data")
    listed = ["README.md", *re.findall(r"`(\w+\.csv)`", data["data/README.md"].decode())]
    tables = {f"{SOURCES}/data/{name}": data[f"data/{name}"] for name in listed}  # not a user's
    requirements = [
        "chardet" if name == "chardet" else line  # Colab's is older, and no lab uses it
        for line in _project()["dependencies"]
        if (name := re.split(r"[^\w-]", line)[0]) in LIBRARY_NEEDS
    ]
    return Wheel(f"{__version__}+labs", requirements, _library() | tables)


def _library() -> Files:
    return read_folder(LIBRARY, under="fuzzyrepro")


def _settings() -> dict[str, Any]:
    return tomllib.loads((packaged_source() / "pyproject.toml").read_text(encoding="utf-8"))


def _project() -> dict[str, Any]:
    return _settings()["project"]


def _record(name: str, content: bytes) -> str:
    checksum = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f'"{name}",sha256={checksum},{len(content)}'


def _text(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()
