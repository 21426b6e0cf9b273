import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from fuzzyrepro.learn.scoring import held_out


@pytest.mark.parametrize(("rows", "scored"), [(400, 400), (2000, 500)])
def test_a_model_that_memorises_noise_gets_no_credit(rows, scored):
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame({"x": rng.random(rows)}), pd.Series(["a", "a", "a", "b"] * (rows // 4))
    score = held_out(KNeighborsClassifier(1), X, y)
    assert len(score.rows) == scored
    assert score.baseline == 0.25
    assert score.error == pytest.approx(2 * 0.25 * 0.75, abs=0.06)
    assert "no better than the baseline" in str(score)


def test_a_quantity_by_hand():
    X, y = pd.DataFrame({"x": [0, 1, 10, 11]}), pd.Series([0, 2, 10, 12])
    score = held_out(KNeighborsRegressor(1), X, y)
    assert score.error == 2
    assert score.baseline == pytest.approx(np.sqrt((8**2 + (16 / 3) ** 2) / 2))


def test_rows_in_time_order_can_be_scored_on_the_last_ones():
    X, y = pd.DataFrame({"t": range(400)}), pd.Series(np.arange(400.0))
    random, last = (held_out(KNeighborsRegressor(1), X, y, split=s) for s in ("random", "last"))
    assert random.error < 2
    assert "split is random" in str(random) and "--split last" in str(random)
    assert last.rows.index.tolist() == list(range(300, 400))
    assert last.error == pytest.approx(np.sqrt(np.mean(np.arange(1, 101) ** 2)))
