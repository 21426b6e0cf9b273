import io

import pandas as pd
import pytest

from fuzzyrepro.study import style


def tidy(*rows):
    return pd.DataFrame(rows, columns=["method", "seed", "evals", "best"])


def test_a_run_keeps_its_last_value_between_records():
    runs = tidy(("A", 0, 1, 9), ("A", 0, 4, 1), ("A", 1, 2, 5), ("A", 1, 3, 3))
    table = style.band_table(runs)
    assert table[["evals", "median"]].to_numpy().tolist() == [[2, 7], [3, 6], [4, 2]]
    assert table.iloc[0][["low", "high"]].tolist() == [6, 8]


def test_a_long_run_is_thinned_but_keeps_both_ends():
    table = style.band_table(tidy(*(("A", 0, n, -n) for n in range(1, 5001))), log_x=True)
    assert len(table) <= 200 and table["median"].iloc[[0, -1]].tolist() == [-1, -5000]


def test_the_legend_ranks_the_final_results_and_names_stay_text():
    figure, ax = style.subplots()
    runs = tidy(("SGA", 0, 1, 3), (r"$\bad$", 0, 1, 1), ("SGA, elitist", 0, 1, 2))
    style.bands(ax, runs, rank=True)
    figure.savefig(io.BytesIO())  # raises if the name is read as mathematics
    labels = [text.get_text() for text in ax.get_legend().get_texts()]
    assert labels == [r"1. \$\bad\$ (1)", "2. SGA, elitist (2)", "3. SGA (3)"]
    plain, other, elitist = ax.lines
    assert plain.get_color() == elitist.get_color() == style.COLORS["SGA"] != other.get_color()
    assert plain.get_linestyle() != elitist.get_linestyle()


def test_a_mean_comes_with_its_standard_error():
    table = style.band_table(tidy(("A", 0, 1, 1), ("A", 1, 1, 2), ("A", 2, 1, 9)), center="mean")
    error = (19 / 3) ** 0.5
    assert table.iloc[0][["low", "mean", "high"]].tolist() == pytest.approx(
        [4 - error, 4, 4 + error]
    )


def test_a_rank_goes_only_to_the_digits_that_the_runs_support():
    finals = {"A": [0.4002, 0.4202], "B": [0.4004, 0.4204], "C": [0.5, 0.52]}
    runs = tidy(*((m, s, 1, v) for m, values in finals.items() for s, v in enumerate(values)))
    _, ax = style.subplots()
    style.bands(ax, runs, rank=True, center="mean")
    labels = [text.get_text() for text in ax.get_legend().get_texts()]
    assert labels == ["1. A (0.41)", "1. B (0.41)", "3. C (0.51)"]


def test_a_log_axis_keeps_negative_costs_and_the_legend_hides_no_curve():
    figure, ax = style.subplots()
    runs = tidy(*((f"method {m}", 0, n, 100 - 30 * n + m) for m in range(7) for n in range(1, 9)))
    style.bands(ax, runs, log_y=True)
    figure.draw_without_rendering()
    assert ax.get_ylim()[0] <= -140
    legend = ax.get_legend().get_window_extent()
    assert not legend.overlaps(ax.bbox) and legend.x1 <= figure.bbox.x1
