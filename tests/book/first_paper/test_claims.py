import numpy as np
import pandas as pd

from fuzzyrepro.study.readings import weigh
from fuzzyrepro.tuning.published import TABLE_2, TABLE_3
from fuzzyrepro_book.first_paper import claims, views

SCATTER = np.linspace(0.9, 1.1, 20)


def runs_like(method, row, **factors):
    """Runs that scatter closely about a printed row, each measure times its factor."""
    columns = {name: mean * SCATTER * factors.get(name, 1) for name, (mean, _) in row.items()}
    return pd.DataFrame({"method": method, "any_gain": columns["evals"], **columns})


def table_2(**factors):
    rows = [runs_like(f"{k} ants", row, **factors).assign(early=k) for k, row in TABLE_2.items()]
    return pd.concat(rows)


def sga_like(method, **factors):
    return runs_like(method, TABLE_3["SGA"], **factors)


def verdicts(judged):
    return {id: weigh(claim.readings)["verdict"] for id, claim in judged.items()}


def race(*genes):
    ants = runs_like("10 ants", TABLE_3["CACS"])
    return claims.judge_race(ants, pd.concat(genes), ants, sga_like("SGA"))


def test_the_papers_own_means_bear_out_its_claims_whatever_wider_bounds_give():
    found, wide = table_2(), table_2(best=9, evals=9, tenth=9)
    judged = verdicts(claims.judge_table_2(found, wide) | claims.judge_orderings(found, wide))
    spreads = [judged.pop(f"cacs-k{k}-spread") for k in TABLE_2]
    assert spreads == ["contradicted"] * 4  # these runs scatter less than the paper's
    assert list(judged.values()) == ["reproduced"] * 17


def test_only_claims_on_the_last_gain_depend_on_its_meaning():
    found = table_2().assign(any_gain=199_999)
    judged = verdicts(claims.judge_row(10, found, found) | claims.judge_orderings(found, found))
    depending = [id for id, verdict in judged.items() if verdict == "depends"]
    assert depending == ["cacs-k10-evals", "cacs-five-ants-stall"]


def test_the_fast_start_is_judged_on_the_early_error():
    found = table_2()
    found["early"] *= -1
    judged = verdicts(claims.judge_orderings(found, found))
    assert judged["cacs-five-ants-fast-start"] == "contradicted"


def test_the_sgas_own_values_are_never_judged():
    judged = claims.calibrate(sga_like("SGA"), sga_like("SGA"))
    assert list(verdicts(judged).values()) == ["not comparable"] * 3
    assert views.calibration_table(judged)["We find"].str.startswith("counts").all()


def test_an_sga_counts_only_on_the_measures_that_it_reproduces():
    assert list(verdicts(race(sga_like("SGA"))).values()) == ["reproduced"] * 4
    textbook = sga_like("SGA", best=23, evals=0.1, tenth=np.inf)
    assert set(verdicts(race(textbook)).values()) == {"not comparable"}
    judged = race(textbook, sga_like("SGA + elitism", best=5))
    assert list(verdicts(judged).values()) == ["not comparable"] * 2 + ["reproduced"] * 2
    rows = views.verdict_rows(judged).set_index("id")
    assert rows.loc["cacs-faster-than-sga", "The paper says"].endswith("(with SGA + elitism)")


def test_a_table_shows_each_claims_own_numbers_first():
    found = table_2().assign(any_gain=199_999)
    judged = claims.judge_row(10, found, found)
    rows = views.verdict_rows(judged)
    for id, first in rows.groupby("id").first().iterrows():
        weighed = weigh(judged[id].readings)
        assert (first["ours"], first["low"]) == (weighed["ours"], weighed["low"])
        assert first["We find"].startswith(weighed["verdict"])
    assert rows["We find"].iloc[2].startswith("contradicted: 199,999 (95%: 199,999 to")
    assert not views.verdict_rows(judged, comparable=False)["We find"].str.contains("repro").any()
