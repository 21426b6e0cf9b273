"""Time the fit and predict commands on the penguins, and the reader on large files."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Report, side_by_side

from fuzzyrepro import datasets, read_table


def command(*arguments):
    start = "import sys; from fuzzyrepro.cli import main; sys.exit(main())"
    return partial(
        subprocess.run, [sys.executable, "-c", start, *arguments], check=True, capture_output=True
    )


report = Report(
    "Your own data",
    """Medians of three warm runs. Each command is a new process, with its imports. The reader
    gets CSV files of 100,000 rows: 20 columns of random numbers, or penguins drawn with
    replacement, which have text and gaps. It finds the encoding, separator, header and decimal
    mark and checks each column; pandas.read_csv is told the format, and recent versions use all
    cores.""",
    packages=("pandas", "scikit-learn"),
)
with tempfile.TemporaryDirectory() as name:
    folder, penguins = Path(name), datasets.path("penguins")
    fit = partial(command, "fit", penguins, "--model")
    times = side_by_side(
        {
            "fuzzyrepro fit, to classify species": fit(folder / "c.json", "--target", "species"),
            "fuzzyrepro fit, to predict body mass": fit(
                folder / "r.json", "--target", "body_mass_g"
            ),
            "fuzzyrepro predict": command("predict", folder / "c.json", penguins),
        },
        repeats=3,
    )
    for what, value in times.items():
        report.add(f"Penguins: {what}", value, "s", at_most=4 if "fit" in what else None)

    numbers = pd.DataFrame(np.random.default_rng(0).normal(size=(100_000, 20)).round(5))
    numbers = numbers.add_prefix("x")
    birds = pd.read_csv(penguins).sample(100_000, replace=True, random_state=0)
    for what, table, form in [
        ("numbers", numbers, {}),
        ("decimal commas", numbers, {"sep": ";", "decimal": ","}),
        ("penguins", birds, {}),
    ]:
        table.to_csv(file := folder / "large.csv", index=False, **form)
        calls = {"ours": partial(read_table, file), "pandas": partial(pd.read_csv, file, **form)}
        times = side_by_side(calls, repeats=3)
        report.add(f"read_table, 100,000 rows of {what}", times["ours"], "s")
        ratio = times["ours"] / times["pandas"]
        report.add(
            f"read_table, 100,000 rows of {what}, against pandas.read_csv",
            ratio,
            "times as long",
            at_most=3,
        )
report.save()
