"""A classifier's labels as a model file holds them, so that they keep their type."""

import re
from typing import Any

import numpy as np
from msgspec import Struct

_TYPES = re.compile(r"str|object|bool|u?int(8|16|32|64)|float(16|32|64)|datetime64\[([mun]?s|D)\]")


class Labels(Struct):
    type: str
    labels: list[bool | int | float | str]

    def __post_init__(self) -> None:
        if not _TYPES.fullmatch(self.type):
            raise ValueError(
                f"saved labels cannot have the type {self.type!r}; convert them to text"
            )

    @classmethod
    def of(cls, classes: np.ndarray) -> "Labels":
        labels: Any = (classes.astype(str) if classes.dtype.kind == "M" else classes).tolist()
        if not all(isinstance(label, int | float | str | np.generic) for label in labels):
            raise ValueError("labels must be text or numbers to be saved")
        return cls("str" if classes.dtype.kind == "U" else classes.dtype.name, labels)

    def array(self) -> np.ndarray:
        classes = np.array(self.labels, dtype=self.type)
        distinct = {label for label in self.labels if label == label}
        if not 0 < len(distinct) == len(classes) or Labels.of(classes).labels != self.labels:
            raise ValueError(f"'labels' must be distinct and of type {self.type}")
        return classes
