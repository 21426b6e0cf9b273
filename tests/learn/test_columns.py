import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fuzzyrepro.learn.columns import MAX_CATEGORIES, OTHER, Column, learn_columns

NAN = np.nan
FRAME = pd.DataFrame(
    {
        "size": pd.array([3, None, 1], dtype="Int64"),
        "town": ["Oslo", None, "Bern"],
        "wet": pd.array([True, False, None], dtype="boolean"),
        "zone": pd.Categorical([7, 2, 7]),
        "typed": ["1.5", "?", " 2 "],
    }
)
MATRIX = [[3, 1, 1, 1, 1.5], [NAN, NAN, 0, 0, NAN], [1, 0, NAN, 1, 2]]


def test_each_kind_of_column():
    columns, matrix = learn_columns(FRAME)
    assert_array_equal(matrix, MATRIX)
    assert list(columns) == [
        Column("size", None, 1, 3, True, "number"),
        Column("town", ("Bern", "Oslo"), 0, 1, True, "category"),
        Column("wet", ("False", "True"), 0, 1, True, "category"),
        Column("zone", ("2", "7"), 0, 1, False, "category"),
        Column("typed", None, 1.5, 2, True, "number"),
    ]


@pytest.mark.filterwarnings("ignore:X does not have valid")
def test_a_row_alone_in_another_order_or_as_a_list():
    columns, _ = learn_columns(FRAME)
    for i, expected in enumerate(MATRIX):
        assert_array_equal(columns.encode(FRAME.iloc[[i], ::-1].assign(extra=[[]])), [expected])
        assert_array_equal(columns.encode([FRAME.iloc[i].tolist()]), [expected])


def test_other_spellings_and_unseen_categories():
    columns, _ = learn_columns(FRAME[["town", "wet", "zone"]])
    new = pd.DataFrame({"Town ": ["oslo", "Rome"], "wet": ["TRUE", 0], "zone": [7.0, 3.0]})
    assert_array_equal(columns.encode(new), [[1, 1, 1], [OTHER, 0, OTHER]])


def test_na_is_missing_unless_it_was_a_category():
    for seen, expected in (("EU", NAN), ("NA", 0)):
        assert_array_equal(learn_columns([[seen]])[0].encode([["NA"]]), [[expected]])


def test_numbers_can_be_names():
    columns, _ = learn_columns(pd.DataFrame({400: [1], 410: [2]}))
    assert columns.encode(pd.DataFrame({410: [2], 400: [1]})).tolist() == [[1, 2]]


def test_dates_are_years_and_durations_seconds():
    frame = pd.DataFrame(
        {"day": pd.to_datetime(["2020-07-02", None]), "wait": pd.to_timedelta(["2min", None])}
    )
    matrix = learn_columns(frame)[1]
    np.testing.assert_allclose(matrix, [[2020.5, 120], [NAN, NAN]], atol=0.003)


def test_only_the_commonest_categories_are_kept():
    names = [f"n{i}" for i in range(1200)]
    frame = pd.DataFrame({"name": names + names[-MAX_CATEGORIES:]})
    columns, matrix = learn_columns(frame)
    assert set(columns[0].categories) == set(names[-MAX_CATEGORIES:])
    assert np.all(matrix[: 1200 - MAX_CATEGORIES] == OTHER)


def test_a_float_matrix_is_not_copied_and_others_are_normalised():
    X = np.arange(6.0).reshape(3, 2)
    columns, matrix = learn_columns(X)
    assert matrix is X
    for other in (np.asfortranarray(X), X.astype(np.float32), pd.DataFrame(X), X.astype(str)):
        encoded = columns.encode(other)
        assert_array_equal(encoded, X, strict=True)
        assert encoded.flags.c_contiguous and encoded.flags.writeable
    assert_array_equal(columns.encode(np.ma.masked_equal(X, 1))[0], [0, NAN])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame({"t": [0, 1, 2, "warm", 9]}), "row 3: column 't' has 'warm'"),
        (pd.DataFrame({"t": ["1,500", "2,500"]}), "row 0: column 't' has '1,500'"),
        (pd.DataFrame({"t": [0, np.inf]}), "'t' holds infinity"),
        (pd.DataFrame([[1, 2]], columns=["t", "t"]), "two columns named 't'"),
        (pd.DataFrame({"t": []}), "0 sample"),
    ],
)
def test_refusals_in_training(X, message):
    with pytest.raises(ValueError, match=message):
        learn_columns(X)


def test_refusals_in_prediction():
    columns, _ = learn_columns(FRAME)
    with pytest.raises(ValueError, match="no column 'town'"):
        columns.encode(FRAME.drop(columns="town"))
    with pytest.raises(ValueError, match=r"'size'.*'big'"):
        columns.encode(FRAME.assign(size="big"))


def test_blocks_hold_all_the_rows_and_name_an_infinite_cell_by_its_place_in_the_whole():
    X = np.arange(10_000.0).reshape(-1, 2)
    columns, _ = learn_columns(X)
    assert_array_equal(np.concatenate(list(columns.blocks(X, "the model"))), X)
    X[4500, 1] = np.inf
    with pytest.raises(ValueError, match="'x2' holds infinity at position 4500"):
        list(columns.blocks(X, "the model"))
