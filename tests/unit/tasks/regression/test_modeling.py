import numpy as np
import pandas as pd
import pytest

from foldwise.tasks.regression.modeling import RegressionModeling
from tests.support.datasets import build_dataset_from_tables
from tests.support.training import preprocess_fold

MODELING = RegressionModeling()


def test_the_screening_target_is_unaffected_by_an_outlier():
    np.testing.assert_array_equal(MODELING.encode_for_screening([1, 2, 1e12]), MODELING.encode_for_screening([1, 2, 3]))


@pytest.mark.parametrize(("slope", "period_count", "expected"), [(1, 4, True), (0, 4, False), (1, 1, False)])
def test_a_trend_requires_periods_with_different_levels(slope, period_count, expected):
    periods = np.arange(200) % period_count
    y = slope * periods + np.random.default_rng(0).normal(size=200)
    assert MODELING.has_trend(y, periods) is expected


def test_label_conditional_imputes_training_rows_within_target_bins(tmp_path):
    y = np.arange(500.0)
    indices = np.arange(500)
    is_missing = indices % 2 == 0
    table = pd.DataFrame({"x": np.where(is_missing, np.nan, y % 499 // 7), "z": indices % 9, "y": y})
    dataset = build_dataset_from_tables(tmp_path, table, task="regression")
    _, fold = preprocess_fold(dataset, "label_conditional", split=(indices, indices))
    assert np.corrcoef(fold.X_train["x"][is_missing], y[is_missing])[0, 1] > 0.85
    assert np.corrcoef(fold.X_test["x"][is_missing], y[is_missing])[0, 1] < 0.3


@pytest.mark.parametrize(("has_size_column", "min_correlation"), [(True, 0.9), (False, 0.7)])
def test_the_effect_of_a_category_is_adjusted_for_the_other_columns(tmp_path, has_size_column, min_correlation):
    rng = np.random.default_rng(0)
    towns = rng.integers(100, size=1500)
    town_premiums, town_sizes = rng.normal(0, 0.3, (2, 100))
    size = town_sizes[towns] + rng.normal(size=1500)
    price = np.exp(size + town_premiums[towns] + rng.normal(0, 0.1, 1500))
    table = pd.DataFrame({"size": size, "town": np.char.add("t", towns.astype(str)), "y": price})
    expected_effects = town_premiums
    if not has_size_column:
        table = table.drop(columns="size")
        expected_effects = town_premiums + town_sizes
    dataset = build_dataset_from_tables(tmp_path, table, task="regression", group_by=False)

    _, fold = preprocess_fold(dataset, split=(np.arange(1200), np.arange(1200, 1500)))

    correlations = fold.X_test.corrwith(pd.Series(expected_effects[towns]))
    assert correlations["town (effect)"] > min_correlation
    assert correlations["town (effect)"] > correlations["town (mean target)"]
