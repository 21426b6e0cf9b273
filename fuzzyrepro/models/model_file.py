"""Write a model as versioned JSON. `fuzzyrepro.load` reads it, and the book describes it."""

from os import PathLike
from typing import Annotated

import msgspec
import numpy as np

from fuzzyrepro._files import write_atomically

FORMAT = "fuzzyrepro model"
VERSION = 3

Number = Annotated[float, msgspec.Meta(ge=-1e300, le=1e300)]
Position = Annotated[int, msgspec.Meta(ge=0)]


def write(path: str | PathLike[str], estimator: str, model: object, **fields: object) -> None:
    """Write a model's rules, and any `fields` that its estimator needs. Infinity becomes null."""
    record = {"format": FORMAT, "version": VERSION, "estimator": estimator, **fields}
    text = msgspec.json.encode(record | {"model": model}, enc_hook=_plain)
    write_atomically(path, msgspec.json.format(text, indent=1) + b"\n")


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise ValueError(f"{value!r} cannot be saved: labels and settings must be text or numbers")
