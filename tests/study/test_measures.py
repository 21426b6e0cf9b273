import numpy as np

from fuzzyrepro.study.measures import measure

HISTORY = {
    "evals": [10, 20, 30, 40],
    "best_at": [4, 17, 23, 23],
    "best": [0.5, 0.01234, 0.01231, 0.01231],
    "mean": [5.0, 0.5, 0.49, 0.1],
}


def test_the_last_gain_is_the_last_that_shows_in_the_given_decimals():
    assert measure(HISTORY) == {"best": 0.01231, "evals": 23, "tenth": 30}
    assert measure(HISTORY, decimals=4) == {"best": 0.01231, "evals": 17, "tenth": 30}


def test_a_tenth_that_never_comes_is_infinite_and_an_untold_one_is_nan():
    assert measure(HISTORY | {"mean": [5, 4, 3, 0.5]})["tenth"] == np.inf
    assert np.isnan(measure({"evals": [1], "best": [1.0]})["tenth"])
