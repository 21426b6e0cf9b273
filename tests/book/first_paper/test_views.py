import numpy as np
import pandas as pd

from fuzzyrepro.tuning.published import TABLE_3
from fuzzyrepro_book.first_paper import views

FOUND = pd.DataFrame(
    {
        "method": ["SGA"] * 3 + ["CACS"] * 3,
        "best": [1, 2, 6, 4, 4, 4],
        "evals": [10, 20, 30, 40, 50, 60],
        "tenth": [5, np.inf, 7, 1, 2, 3],
    }
)


def test_plot_puts_the_papers_values_in_their_rows_and_counts_unfinished_runs():
    best, _, tenth = views.every_run(FOUND, TABLE_3).axes
    assert [label.get_text() for label in best.get_yticklabels()] == ["SGA", "CACS"]
    assert best.lines[-1].get_xydata().tolist() == [[0.0098, 1], [0.0067, 0]]
    assert [(text.get_text(), text.get_position()[1]) for text in tenth.texts] == [("1 never", 0)]
