import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.inspection.associations import OTHER_CATEGORIES
from foldwise.report.directions import MISSING_LABEL, compute_mean_effects, describe_mean_effects


@given(st.lists(st.none() | st.floats(-1e6, 1e6) | st.sampled_from([0.0, 1.0]), min_size=1, max_size=80))
def test_group_effect_is_the_mean_over_its_rows(numbers):
    values = pd.Series(numbers * 3, dtype=float)
    table = compute_mean_effects(values, np.where(values.isna(), 1.0, -1.0))
    assert table["rows"].sum() == len(values)
    assert table["value"].is_unique
    assert (table["effect"] == np.where(table["value"] == MISSING_LABEL, 1, -1)).all()
    description = describe_mean_effects(table, column="x", outcome="y")
    assert ("is missing, it raises" in description) == values.isna().any()


def test_numbers_are_binned_where_the_effect_changes():
    table = compute_mean_effects(pd.Series(np.arange(1.0, 25)), np.repeat([0.0, 2, 1], [10, 8, 6]))
    assert table["value"].tolist() == ["1 to 10", "11 to 18", "19 to 24"]
    assert table["effect"].tolist() == [0, 2, 1]


@pytest.mark.parametrize("scale", [1e-12, 1, 1e40])
def test_short_tail_with_the_opposite_effect_has_its_own_bin(scale):
    values = pd.Series(np.arange(500.0))
    table = compute_mean_effects(values, scale * np.where(values < 494, -0.06, 0.7))
    assert table["value"].tolist() == ["0 to 493", "494 to 499"]


def test_frequent_maximum_has_its_own_bin():
    values = pd.Series([*range(10), *[99] * 90], dtype=float)
    assert compute_mean_effects(values, np.repeat([0.0, 1], [10, 90]))["value"].tolist() == ["0 to 9", "99"]


def test_dates_are_binned():
    dates = pd.Series(pd.date_range("2024-01-01", periods=24))
    assert compute_mean_effects(dates, np.repeat([0.0, 1], [5, 19]))["value"].iloc[0] == "2024-01-01 to 2024-01-05"


def test_rare_categories_are_pooled():
    values = pd.Series([*"abcdefg" * 3, *"xyz"], dtype="category")
    assert compute_mean_effects(values, np.zeros(24))["value"].tolist() == [*"abcdefg", "(others)"]


def test_anonymized_categories_join_the_pooled_ones():
    values = pd.Series([OTHER_CATEGORIES] * 9 + ["a"] * 3)
    assert compute_mean_effects(values, np.zeros(12))["value"].tolist() == ["a", "(others)"]


@pytest.mark.parametrize(
    ("effects", "expected"),
    [
        ([0.25, -1234.5], "Where size is S, it raises y by 0.25. Where it is L, it lowers that by 1,234."),
        ([0.0, -0.5], "Where size is L, it lowers y by 0.5."),
        ([0.0, 0.0], "size has no effect on y."),
    ],
)
def test_describe_mean_effects(effects, expected):
    table = pd.DataFrame({"value": ["S", "L"], "effect": effects})
    assert describe_mean_effects(table, column="size", outcome="y") == expected
