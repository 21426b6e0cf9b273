import pytest

from fuzzyrepro.study import claims
from fuzzyrepro.study.claims import Judgement, Reading
from fuzzyrepro.study.readings import weigh

HOLDS = Judgement("reproduced", "above 0.5", 0.62, 0.57, 0.67)
FAILS = Judgement("contradicted", "above 0.5", 0.5, 0.45, 0.55)
WEAKER = Judgement("inconclusive", "above 0.5", 0.53, 0.48, 0.58)
FEW_RUNS = Judgement("inconclusive", "above 0.5", 0.5, 0.2, 0.8)


@pytest.mark.parametrize(
    ("main", "other", "verdict"),
    [
        (HOLDS, HOLDS, "reproduced"),
        (HOLDS, FAILS, "depends"),
        (FAILS, HOLDS, "depends"),
        (HOLDS, WEAKER, "depends"),
        (HOLDS, FEW_RUNS, "reproduced"),
        (FAILS, WEAKER, "contradicted"),
        (claims.fact(True), claims.fact(False), "depends"),
    ],
)
def test_a_reading_changes_the_verdict_only_if_it_can_tell(main, other, verdict):
    row = weigh([Reading("16 islands", main), Reading("4 islands", other, gap="islands")])
    assert (row["verdict"], row["ours"]) == (verdict, main.ours)
    assert row["turns_on"] == ("islands" if verdict == "depends" else "")


def test_the_numbers_are_those_of_the_first_reading_that_counts():
    ruled_out = Reading("textbook", FAILS, counts=False)
    row = weigh([ruled_out, Reading("a", HOLDS), Reading("b", FEW_RUNS), Reading("c", HOLDS)])
    assert [row[key] for key in ("verdict", "ours", "readings", "holds_in")] == [
        *("reproduced", 0.62, 3, 2)
    ]
    assert row["where"] == "It holds with a, and with c. It is undecided with b."
    assert row["by_reading"][0]["verdict"] == "contradicted"
    assert weigh([ruled_out])["verdict"] == "not comparable"


def test_a_departure_from_the_protocol_judges_nothing():
    row = weigh([Reading("a", HOLDS), Reading("b", FAILS)], comparable=False)
    assert {each["verdict"] for each in [row, *row["by_reading"]]} == {"not comparable"}
    assert (row["holds_in"], row["turns_on"]) == (0, "")


@pytest.mark.parametrize("given", [[], [Reading("a", HOLDS), Reading("a", FAILS)]])
def test_readings_need_names_of_their_own(given):
    with pytest.raises(ValueError, match="different name"):
        weigh(given)


def test_the_sentence_gathers_amounts_of_one_thing():
    names = ["16 islands", "8 islands", "4 islands", "random mates"]
    holding = [Reading(name, HOLDS) for name in names]
    assert weigh(holding)["where"] == "It holds under each of 4 readings."
    assert weigh([*holding, Reading("2 islands", FAILS)])["where"] == (
        "It holds with 16, 8 or 4 islands, and with random mates. It fails with 2 islands."
    )
