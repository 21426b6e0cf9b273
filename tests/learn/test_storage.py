import copy
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fuzzyrepro import FuzzyRuleClassifier, datasets, load

MODELS = Path(__file__).parent / "models"  # in formats 1 and 2; regenerating them defeats the test
NAMES = ["classifier", "regressor", "weighted_regressor"]
WITH_GAPS = ["gaps_classifier", "gaps_order_0", "gaps_order_1"]
TEMPERATURES = [[0], [1], [2], [8], [9], [10]]


def rows_for(name):
    """Rows, and in the column `name` what the model predicted when it was saved."""
    return pd.read_csv(MODELS / ("gaps_rows.csv" if name in WITH_GAPS else "rows.csv"))


def places(value, path=()):
    """The path of each field, and of the first and last item of each list."""
    yield path
    ends = {0, len(value) - 1} if isinstance(value, list) and value else ()
    for key in value if isinstance(value, dict) else ends:
        yield from places(value[key], (*path, key))


def changed(record, path, value):
    record = part = copy.deepcopy(record)
    for key in path[:-1]:
        part = part[key]
    if value is ...:
        del part[path[-1]]
    else:
        part[path[-1]] = value
    return json.dumps(record)


@pytest.mark.parametrize("name", NAMES + WITH_GAPS)
def test_a_stored_file_still_predicts_as_it_did(name):
    rows, model = rows_for(name), load(MODELS / f"{name}.json")
    output = model.predict_proba(rows)[:, 0] if "classifier" in name else model.predict(rows)
    np.testing.assert_allclose(output, rows[name], rtol=1e-9)


@pytest.mark.parametrize("name", NAMES + WITH_GAPS)
def test_saving_what_was_loaded_changes_nothing(name, tmp_path):
    model = load(MODELS / f"{name}.json")
    model.save(tmp_path / "again.json")
    again, rows = load(tmp_path / "again.json"), rows_for(name)
    assert (str(again), again.get_params()) == (str(model), model.get_params())
    assert_array_equal(again.predict(rows), model.predict(rows))


@pytest.mark.parametrize("name", [*NAMES, "today's"])
def test_any_damaged_field_is_refused_or_leaves_a_working_model(name, tmp_path):
    load(MODELS / "weighted_regressor.json").save(tmp_path / "today's.json")
    record = json.loads(((MODELS if name in NAMES else tmp_path) / f"{name}.json").read_bytes())
    rows, file = datasets.penguins()[0].head(5).assign(species="Adelie"), tmp_path / "m.json"
    refused = 0
    for path in list(places(record))[1:]:
        for value in (..., None, "text", -1, 10**6, 1e308, float("nan"), [], [[1], []], {}):
            file.write_text(changed(record, path, value), encoding="utf-8")
            try:
                model = load(file)
            except ValueError as error:
                assert str(error).startswith(str(file))
                refused += 1
                continue
            if path[0] != "columns" and path[-1] != "fill":  # or it may refuse these rows
                output = getattr(model, "predict_proba", model.predict)(rows)
                assert np.isfinite(output).all(), (path, value)
            assert str(model)
    assert refused > 300


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("version",), 4, "version 4.*upgrade"),
        (("format",), "other", "not a fuzzyrepro model"),
        (("estimator",), "cluster", "'cluster' - at `..estimator`"),
        (("parameters", "__class__"), 1, "no parameter '__class__'"),
        (("classes", "type"), "U2000000000", "cannot have the type"),
        (("columns", 0), ..., "damaged"),
    ],
)
def test_the_message_names_the_cause(tmp_path, path, value, message):
    record = json.loads((MODELS / "classifier.json").read_bytes())
    (tmp_path / "m.json").write_text(changed(record, path, value), encoding="utf-8")
    with pytest.raises(ValueError, match=message):
        load(tmp_path / "m.json")


@pytest.mark.parametrize("content", [b"", b"\x80\x04N.", b"[" * 100_000, b"[]"], ids=range(4))
def test_a_file_of_another_kind(tmp_path, content):
    (tmp_path / "m.json").write_bytes(content)
    with pytest.raises(ValueError, match="not a"):
        load(tmp_path / "m.json")


@pytest.mark.parametrize(
    "labels",
    [
        np.array(["no", "yes"]),
        np.array([7, -1], np.int8),
        np.array([2**62, 2**62 + 1]),
        np.array([True, False]),
        np.array([0.1, 2.0], np.float32),
        np.array(["1", 1], object),
        np.array(["2020-01-01", "2021-01-01"], "datetime64[D]"),
    ],
    ids=repr,
)
def test_labels_keep_their_type(tmp_path, labels):
    y = labels.repeat(3)
    FuzzyRuleClassifier().fit(TEMPERATURES, y).save(tmp_path / "m.json")
    assert_array_equal(load(tmp_path / "m.json").predict(TEMPERATURES), y, strict=True)
