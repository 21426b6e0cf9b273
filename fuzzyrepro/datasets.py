"""The problems and tables that the book uses. `data/README.md` credits each table."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from fuzzyrepro._checks import Seed, generator, one_of, whole_number

if TYPE_CHECKING:
    import pandas as pd

Table = tuple["pd.DataFrame", "pd.Series"]

MAX_ROWS = 10_000_000


def path(name: str) -> Path:
    """Return the path of a bundled file. A name with no suffix, such as "penguins", is a CSV.

    The folder is ``$FUZZYREPRO_DATA`` if that is set, and otherwise the package's own.
    """
    package = Path(__file__).parent
    packaged = package.with_name("fuzzyrepro_book") / "_sources" / "data"  # in the same wheel
    own = packaged if packaged.is_dir() else package.parent / "data"
    folder = Path(os.environ.get("FUZZYREPRO_DATA") or own)
    file = folder / (name if Path(name).suffix else f"{name}.csv")
    if not file.is_file():
        present = ", ".join(sorted(table.stem for table in folder.glob("*.csv"))) or "no tables"
        raise ValueError(f"There is no table {name!r} in {folder}, which holds {present}")
    return file


def _table(name: str) -> Table:
    import pandas as pd

    frame = pd.read_csv(path(name), encoding="utf-8")
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def benchmark_curve(x: ArrayLike) -> np.ndarray:
    """Return the first paper's test function (eq. 8) at `x`, which lies in [0, 1].

    The paper misprints the third branch's interval. It is [1/2, 1], and includes the jump.
    """
    x = np.asarray(x, dtype=float)
    parabola = -9 * x**2 + 3 * x + 1 / 3
    line = 2 * x - 1 / 3
    peak = 0.03 / (0.03 + (4.5 * x - 3.85) ** 2)
    return np.select([x < 1 / 3, x < 1 / 2], [parabola, line], peak)


def benchmark_function(samples: int = 100) -> tuple[np.ndarray, np.ndarray]:
    """Return `x` and `y` of eq. 8 at x = 1/n, 2/n, ..., 1, for n `samples` up to 10 million.

    The default gives the first paper's samples, which its Table 1 shows to be multiples of 0.01.
    """
    samples = whole_number("samples", samples, low=2, high=MAX_ROWS)
    x = np.arange(1, samples + 1) / samples
    return x, benchmark_curve(x)


def landsat(split: str = "train") -> Table:
    """Return four spectral bands of 3 x 3 pixels, and the soil at the centre (SAT).

    `split` is ``"train"`` (4,435 rows) or ``"test"`` (2,000 rows).
    """
    one_of("split", split, ("train", "test"))
    return _table(f"landsat_{split}")


def power_plant() -> Table:
    """Return four measured ambient variables, and a power plant's output in MW (9,568 rows)."""
    return _table("power_plant")


def concrete() -> Table:
    """Return the mix and age of concrete, and its strength in MPa (1,030 rows)."""
    return _table("concrete")


def vehicle() -> Table:
    """Return 18 measures of a silhouette, and the kind of vehicle (846 rows)."""
    return _table("vehicle")


def penguins() -> Table:
    """Return measures of penguins, with text and gaps, and their species (344 rows)."""
    return _table("penguins")


def heat_exchanger(rows: int = 1126, seed: Seed = 0) -> Table:
    """Simulate a counterflow water heat exchanger, our stand-in for the unpublished HEAT data.

    Parameters
    ----------
    rows : int
        The number of steady operating points, drawn uniformly; at most 10 million.
    seed : int or Generator

    Returns
    -------
    X : DataFrame
        `hot_flow` in kg/s, `hot_inlet` in °C and `cold_flow` in kg/s.
    y : Series
        `cold_outlet` in °C by the effectiveness-NTU method, with 0.5 K of sensor noise.
    """
    import pandas as pd

    rows = whole_number("rows", rows, high=MAX_ROWS)
    rng = generator(seed)
    hot_flow = rng.uniform(0.4, 1.2, rows)
    hot_inlet = rng.uniform(60, 95, rows)
    cold_flow = rng.uniform(0.2, 1.6, rows)
    cold_inlet, specific_heat = 15.0, 4.18  # °C, kJ/(kg K)

    conductance = 8 / (hot_flow**-0.8 + cold_flow**-0.8)  # kW/K: two turbulent films in series
    smaller = np.minimum(hot_flow, cold_flow)
    ratio = smaller / np.maximum(hot_flow, cold_flow)
    decay = np.exp(-conductance / (specific_heat * smaller) * (1 - ratio))
    effectiveness = (1 - decay) / (1 - ratio * decay)
    rise = effectiveness * smaller / cold_flow * (hot_inlet - cold_inlet)

    X = pd.DataFrame({"hot_flow": hot_flow, "hot_inlet": hot_inlet, "cold_flow": cold_flow})
    return X, pd.Series(cold_inlet + rise + rng.normal(0, 0.5, rows), name="cold_outlet")
