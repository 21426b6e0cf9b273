"""Decide what each notebook runs with."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fuzzyrepro_book.build import BuildError, parameters
from fuzzyrepro_book.build.folders import digest
from fuzzyrepro_book.inputs import versions


@dataclass(frozen=True)
class Job:
    """One notebook, and the values it is to run with."""

    name: str
    folder: Path  # where it runs
    notebook: dict[str, Any]
    defaults: dict[str, Any]
    overrides: dict[str, Any]

    @property
    def code(self) -> list[str]:
        cells = self.notebook["cells"]
        return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]

    @property
    def key(self) -> str:
        """Stands for the notebook's code and the packages. A run records the files that it used."""
        return digest(self.code, versions())

    @property
    def parameters(self) -> dict[str, Any]:
        given = self.defaults | self.overrides
        return {name: value for name, value in given.items() if name not in parameters.RESERVED}

    @property
    def settings_key(self) -> str:
        """Stands for the parameters, and for the content of any file that one names."""
        files = parameters.named_files(self.parameters, self.folder)
        return digest(self.parameters, {name: file.read_bytes() for name, file in files.items()})

    @property
    def uses_cluster(self) -> bool:
        return "cluster_file" in self.defaults

    @property
    def exclusive(self) -> bool:
        """Whether it measures time, so that nothing may run beside it."""
        return bool(_metadata(self.notebook).get("exclusive"))

    @property
    def shares_cluster(self) -> bool:
        """Whether its author says that other notebooks may use the engines meanwhile."""
        return bool(_metadata(self.notebook).get("shares_cluster"))


def plan(source: Path, profile: str, only: Sequence[str], given: Mapping[str, str]) -> list[Job]:
    """A job for every notebook. An unknown notebook or parameter is refused here, before any work.

    With `only`, the `given` parameters apply to those notebooks alone.
    """
    paths = {path.stem: path for path in sorted((source / "notebooks").glob("[!.]*.ipynb"))}
    for name in only:
        if name not in paths:
            raise BuildError(f"There is no notebook {name!r}. The notebooks: {', '.join(paths)}")
    notebooks = {name: _read(path) for name, path in paths.items()}
    _check_names(given, [notebooks[name][1] for name in only or paths])

    jobs = []
    for name, (notebook, defaults) in notebooks.items():
        overrides = dict(_metadata(notebook).get("quick", {})) if profile == "quick" else {}
        for unknown in overrides.keys() - defaults.keys():
            raise BuildError(f"{name}'s quick profile sets {unknown!r}, which it does not declare")
        if name in only or not only:
            for known in given.keys() & defaults.keys():
                overrides[known] = parameters.interpret(
                    known, given[known], defaults[known], source
                )
        overrides = dict(sorted(overrides.items()))
        jobs.append(Job(name, source / "notebooks", notebook, defaults, overrides))
    return jobs


def _read(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """A notebook and its parameters' defaults."""
    try:
        notebook = json.loads(path.read_bytes())
        if not notebook["cells"]:
            raise ValueError("it has no cells")
        return notebook, parameters.declared(notebook)
    except (ValueError, SyntaxError, KeyError, TypeError) as error:
        raise BuildError(
            f"Cannot read {path}. It must be a Jupyter notebook whose parameters cell assigns "
            f"plain values: {error}"
        ) from error


def _check_names(given: Mapping[str, str], defaults: list[dict[str, Any]]) -> None:
    valid = sorted({name for names in defaults for name in names} - parameters.RESERVED.keys())
    for name in given:
        if name in parameters.RESERVED:
            raise BuildError(f"The build sets {name}. Use {parameters.RESERVED[name]} instead.")
        if name not in valid:
            raise BuildError(
                f"No notebook to be run has a parameter {name!r}. "
                f"The valid names: {', '.join(valid) or 'none'}"
            )


def _metadata(notebook: dict[str, Any]) -> dict[str, Any]:
    return notebook["metadata"].get("fuzzyrepro", {})
