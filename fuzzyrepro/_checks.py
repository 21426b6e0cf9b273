"""Checks of the arguments that several algorithms share."""

from numbers import Integral, Real

import numpy as np

Seed = int | np.random.Generator | None


def whole_number(name: str, value: object, low: int = 1, high: int | None = None) -> int:
    """Return `value` as an int within its limits. A float such as 2e5 counts as whole."""
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if not whole or isinstance(value, bool):
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    number = int(value)  # type: ignore[call-overload]
    if number < low:
        raise ValueError(f"{name} must be at least {low:,}, not {number:,}")
    if high is not None and number > high:
        raise ValueError(f"{name} is limited to {high:,}, but {number:,} was asked for")
    return number


def fraction(name: str, value: object) -> float:
    """Return `value` as a float from 0 to 1."""
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise ValueError(f"{name} must be a number from 0 to 1, not {value!r}")
    return abs(float(value))  # -0.0 would turn a division by it into minus infinity


def one_of(name: str, value: object, choices: tuple[str, ...]) -> int:
    """Return the position of `value` among the `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")
    return choices.index(value)


def generator(seed: Seed | np.random.RandomState) -> np.random.Generator:
    """Return the caller's generator, or a new one on SFC64, NumPy's fastest bit source."""
    if isinstance(seed, np.random.Generator):
        return seed
    if isinstance(seed, np.random.RandomState):  # as scikit-learn passes it
        seed = int(seed.randint(2**31, dtype=np.int64))
    if seed is not None:
        seed = whole_number("seed", seed, low=0)
    return np.random.Generator(np.random.SFC64(seed))
