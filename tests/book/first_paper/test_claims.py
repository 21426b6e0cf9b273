import numpy as np
import pandas as pd

from fuzzyrepro.tuning.published import TABLE_2, TABLE_3
from fuzzyrepro_book.first_paper.claims import judge_ants, judge_sga


def runs_like(row):
    """Runs that scatter closely about a printed row."""
    return pd.DataFrame({name: mean * np.linspace(0.9, 1.1, 20) for name, (mean, _) in row.items()})


def verdicts(judged):
    return {id: judgement.verdict for id, (_, judgement) in judged.items()}


def test_the_papers_own_table_2_bears_out_all_claims_but_the_fast_start():
    found = verdicts(judge_ants({k: runs_like(row) for k, row in TABLE_2.items()}))
    assert found.pop("cacs-five-ants-fast-start") == "contradicted"
    assert list(found.values()) == ["reproduced"] * 16


def test_the_papers_own_table_3_bears_out_its_claims_and_not_their_reverse():
    cacs, sga = map(runs_like, TABLE_3.values())
    assert list(verdicts(judge_sga(cacs, sga)).values()) == ["reproduced"] * 7
    swapped = verdicts(judge_sga(sga, cacs))
    assert swapped.pop("sga-same-order") == "reproduced"
    assert set(swapped.values()) == {"contradicted"}
