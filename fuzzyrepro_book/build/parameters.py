"""Read a notebook's parameters, and the values that a user gives them with `-p`."""

import ast
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from fuzzyrepro_book.build import BuildError

# The build sets these itself, from the option named.
RESERVED = {"out_dir": "--out", "cluster_file": "--cluster"}


def declared(notebook: dict[str, Any]) -> dict[str, Any]:
    """The names and defaults in the cell tagged "parameters"."""
    defaults = {}
    for cell in notebook["cells"]:
        if "parameters" in cell["metadata"].get("tags", []):
            for line in ast.parse("".join(cell["source"])).body:
                match line:
                    case ast.Assign([ast.Name(name)], value):
                        defaults[name] = ast.literal_eval(value)
                    case ast.AnnAssign(ast.Name(name), _, value) if value:
                        defaults[name] = ast.literal_eval(value)
    return defaults


def interpret(name: str, text: str, default: Any, source: Path) -> Any:
    """The value that `-p NAME TEXT` means for a parameter with this default."""
    path = Path(text)
    if name == "data" or path.suffix[1:2].isalpha():
        for folder in Path.cwd(), source / "data":
            if file := _file(folder, text):
                return str(file.resolve())
    if name == "data" and path.suffix:
        raise BuildError(f"-p data: there is no file {text}")
    value = text if isinstance(default, str) or name == "target" else _literal(text)
    if default is not None and _kind(value) != _kind(default):
        raise BuildError(f"-p {name} needs {_kind(default)}, like {default!r}, not {text!r}")
    if isinstance(default, int) and isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def named_files(parameters: dict[str, Any], folder: Path) -> dict[str, Path]:
    """The parameters that hold the path of a file, for a notebook that runs in `folder`."""
    texts = {name: value for name, value in parameters.items() if isinstance(value, str)}
    return {name: file for name, text in texts.items() if (file := _file(folder, text))}


def for_show(parameters: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The parameters as a book may publish them: a file by its name alone."""
    return parameters | {name: path.name for name, path in named_files(parameters, folder).items()}


def _file(folder: Path, text: str) -> Path | None:
    with suppress(OSError, RuntimeError):  # not even a possible path
        if (path := folder / Path(text).expanduser()).is_file():
            return path
    return None


def _literal(text: str) -> Any:
    """A value typed as JSON or as Python, else the text itself."""
    with suppress(ValueError):
        return json.loads(text)
    with suppress(ValueError, SyntaxError, TypeError):
        return json.loads(json.dumps(ast.literal_eval(text)))
    return text


def _kind(value: Any) -> str:
    if isinstance(value, bool):
        return "true or false"
    if isinstance(value, int | float):
        return "a number"
    return "a list" if isinstance(value, list | tuple) else f"a {type(value).__name__}"
