import numpy as np
import pytest

from fuzzyrepro import TakagiSugeno, datasets
from fuzzyrepro.tuning.published import TABLE_1, table_1_model
from fuzzyrepro_book.first_paper.clues import feet, on_grid, output_slopes


def test_table_1s_feet_stand_on_hundredths_and_not_on_ninety_ninths():
    ends = feet(table_1_model())
    assert (len(ends), len(on_grid(ends, 100)), len(on_grid(ends, 99))) == (31, 10, 0)


def test_slopes_match_a_difference_and_rule_6s_vanishes_only_with_the_last_sample():
    x, y = datasets.benchmark_function()
    a, b, w = np.array(TABLE_1).T
    errors = [
        [TakagiSugeno(a, b, w + step).error(x, y) for step in sign * 1e-4 * np.eye(20)]
        for sign in (1, -1)
    ]
    slopes = output_slopes(table_1_model(), x)
    assert slopes.tolist() == pytest.approx(np.subtract(*errors) / 2e-4, abs=1e-9)
    assert abs(slopes[6]) < 1e-4 and abs(output_slopes(table_1_model(), x - 0.01)[6]) > 1e-2
