import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzyrepro.study.teaching.selfcheck import check, fingerprint


@pytest.mark.parametrize(
    ("answer", "expected", "message"),
    [
        (..., 1, "not answered"),
        ([1, ...], [1, 2], "not answered"),
        (None, fingerprint(1), "not answered"),
        ("0,6", 0.6, "must be numbers"),
        ([[1], [1, 2]], [1, 2], "must be numbers"),
        (1, [1, 1], r"shape \(2,\), but got one value"),
        (np.nan, 1, "the hint"),
        (1.01, 1, "the hint"),
        (False, True, "the hint"),
        ([2, 1], fingerprint([1, 2]), "the hint"),
    ],
)
def test_a_blank_or_wrong_answer_stops_with_its_cause(answer, expected, message):
    with pytest.raises(AssertionError, match=message):
        check("1.1", answer, expected, "the hint")


def test_a_failure_does_not_show_the_answer():
    with pytest.raises(AssertionError) as failure:
        check("first", 1, 42, "Think again.")
    assert "42" not in str(failure.value)


@settings(derandomize=True, deadline=None)
@given(st.integers(-10_000, 10_000), st.floats(-0.004, 0.004))
def test_a_fingerprint_depends_on_two_decimals_and_no_more(hundredths, noise):
    value = hundredths / 100
    assert fingerprint(value + noise) == fingerprint(value) != fingerprint(value + 0.01)
