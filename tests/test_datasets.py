import hashlib
import re
import subprocess
import sys

import numpy as np
import pytest

from fuzzyrepro import datasets


def test_curve_matches_hand_calculation():
    x = [0, 1 / 6, 1 / 3, 0.4, 0.5, 3.85 / 4.5]
    expected = [1 / 3, 7 / 12, 1 / 3, 7 / 15, 0.03 / 2.59, 1]
    np.testing.assert_allclose(datasets.benchmark_curve(x), expected)


def test_samples_are_hundredths_with_one_half_beyond_the_jump():
    x, y = datasets.benchmark_function()
    assert x.tolist() == [p / 100 for p in range(1, 101)]
    np.testing.assert_allclose(y[48:50], [0.98 - 1 / 3, 0.03 / 2.59])
    assert datasets.benchmark_function(4)[0].tolist() == [0.25, 0.5, 0.75, 1]


def test_benchmark_function_needs_no_pandas():
    code = "import sys, fuzzyrepro; fuzzyrepro.datasets.benchmark_function(5); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "numpy" in loaded and "pandas" not in loaded


@pytest.mark.parametrize(
    ("load", "shape", "target"),
    [
        (datasets.landsat, (4435, 36), "soil"),
        (lambda: datasets.landsat("test"), (2000, 36), "soil"),
        (datasets.power_plant, (9568, 4), "PE"),
        (datasets.concrete, (1030, 8), "strength"),
        (datasets.vehicle, (846, 18), "vehicle"),
        (datasets.penguins, (344, 7), "species"),
        (datasets.heat_exchanger, (1126, 3), "cold_outlet"),
    ],
)
def test_tables_have_their_published_shape(load, shape, target):
    X, y = load()
    assert (X.shape, len(y), y.name) == (shape, shape[0], target)


def test_every_table_matches_its_checksum():
    folder = datasets.path("penguins").parent
    listed = re.findall(r"(\w{64})  (\S+)", (folder / "README.md").read_text(encoding="utf-8"))
    found = {(hashlib.sha256(f.read_bytes()).hexdigest(), f.name) for f in folder.glob("*.csv")}
    assert found == set(listed)


def test_the_environment_chooses_the_folder(tmp_path, monkeypatch):
    (tmp_path / "concrete.csv").write_text("a,b\n1,2\n", encoding="utf-8")
    monkeypatch.setenv("FUZZYREPRO_DATA", str(tmp_path))
    assert datasets.concrete()[1].tolist() == [2]
    with pytest.raises(ValueError, match=r"no table 'penguins'.*holds concrete"):
        datasets.penguins()


def test_heat_exchanger_is_seeded_and_obeys_the_second_law():
    X, y = datasets.heat_exchanger(seed=1)
    assert y.equals(datasets.heat_exchanger(seed=1)[1])
    assert not y.equals(datasets.heat_exchanger(seed=2)[1])
    hot_outlet = X.hot_inlet - (y - 15) * X.cold_flow / X.hot_flow
    assert (y > 15).all() and (y < X.hot_inlet).all() and (hot_outlet > 15).all()
