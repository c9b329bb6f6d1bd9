"""Column selection and choice of encoder in TableEncoder."""

import numpy as np
import pandas as pd
import pytest

from foldwise.errors import InputError
from foldwise.steps.encoder import TableEncoder
from tests.support.datasets import build_dataset_from_tables
from tests.support.tables import make_classification_table
from tests.support.training import preprocess_fold

TOWNS = pd.DataFrame({"town": [f"t{index % 40}" for index in range(120)]})


def test_unknown_column_in_feature_set_is_rejected_with_suggestion(tmp_path):
    dataset = build_dataset_from_tables(tmp_path, make_classification_table(), id="id")
    with pytest.raises(InputError, match=r"lists 'color', which is not a feature\. Did you mean 'colour'"):
        preprocess_fold(dataset, feature_set={"method": "all", "keep": ["color"]})


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({}, {"a": 1, "b": 2}),
        ({"keep": ["b"]}, {"b": 2}),
        ({"drop": ["b"]}, {"a": 1}),
        ({"certain_fills": False}, {"a": 3, "b": 2}),
    ],
)
def test_parameters_select_input_columns(params, expected):
    X = pd.DataFrame([{"a": 1, "b": 2, "(unfilled) a": 3, "(group)": 4, "(time)": 5}])
    assert TableEncoder(**params).fit_transform(X).iloc[0].to_dict() == expected


@pytest.mark.parametrize(
    ("params", "expected_names"),
    [
        ({"class_names": ["no", "yes"]}, ["town (frequency)", "town (share of yes)"]),
        ({"task": "regression"}, ["town (frequency)", "town (mean target)", "town (effect)"]),
        ({"many_levels": "frequency"}, ["town (frequency)"]),
    ],
)
def test_high_cardinality_column_becomes_statistics(params, expected_names):
    encoder = TableEncoder(**params).fit(TOWNS, np.arange(120) % 2)
    assert encoder.get_feature_names_out().tolist() == expected_names


def test_table_without_remaining_feature_is_rejected():
    with pytest.raises(ValueError, match=r"No feature remains .*many_levels='drop'"):
        TableEncoder(many_levels="drop").fit(TOWNS)


def test_date_is_compared_with_later_date():
    X = pd.DataFrame({"end": pd.to_datetime(["2024-01-11"]), "start": pd.to_datetime(["2024-01-01"])})
    assert TableEncoder().fit_transform(X).iloc[0].to_dict() == {"start (days to end)": 10}


def test_derived_feature_does_not_replace_input_column():
    X = pd.DataFrame({"note": ["abc"], "note (length)": [7]})
    encoded = TableEncoder(text_columns=["note"]).fit_transform(X)
    assert encoded.iloc[0].to_dict() == {"note (length)_": 3, "note (length)": 7}


def test_array_is_returned_unchanged():
    X = np.array([[1, np.nan], [2, 3]])
    np.testing.assert_array_equal(TableEncoder().fit(X).transform(X), X)
