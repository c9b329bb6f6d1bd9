"""Notes on values that may have been misinterpreted."""

import numpy as np
import pytest

from tests.support.datasets import build_dataset_with_column, get_feature_values, join_notes

INCOMES = [*np.random.default_rng(0).integers(20_000, 90_000, 9), 99_999_999]
DATES = ["2021-03-04", "1900-01-01", "2020-01-05", "2020-02-05"]


@pytest.mark.parametrize(
    ("values", "expected_note"),
    [
        (INCOMES, "99999999 looks like a missing-value code"),
        (DATES, "1900-01-01 looks like a missing-value code"),
        (["EU", "NA", ""], "'NA' is read as a category"),
    ],
)
def test_questionable_value_adds_a_note(tmp_path, values, expected_note):
    assert expected_note in join_notes(build_dataset_with_column(tmp_path, values))


def test_extreme_value_close_to_the_others_adds_no_note(tmp_path):
    assert build_dataset_with_column(tmp_path, [10, 30, 50, 70, 99]).summary.notes == []


@pytest.mark.parametrize(("values", "marker", "index"), [(INCOMES, "99999999", 9), (DATES, "1900-01-01", 1)])
def test_sentinel_can_be_declared_missing(tmp_path, values, marker, index):
    dataset = build_dataset_with_column(tmp_path, values, missing=[marker])
    assert get_feature_values(dataset, "v")[index] is None
