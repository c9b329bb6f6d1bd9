import numpy as np
import pandas as pd
import pytest

from foldwise.data.raw_columns import RAW_GROUP_COLUMN, RAW_TIME_COLUMN
from foldwise.steps.auto import AutoImputer
from foldwise.steps.boosted import BoostedImputer
from foldwise.steps.multivariate import ChainedImputer, NeighbourImputer

ROW_COUNT = 1000


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def mask_first_column(table, is_masked):
    return table.assign(**{table.columns[0]: table.iloc[:, 0].mask(is_masked)})


def measure_error(imputer, table, is_masked):
    """Return the RMSE of the masked values of the first column, relative to the mean's."""
    imputed = imputer.fit_transform(mask_first_column(table, is_masked))
    expected = table.iloc[is_masked, 0]
    baseline = table.iloc[~is_masked, 0].mean()
    return np.sqrt(np.mean((imputed.iloc[is_masked, 0] - expected) ** 2) / np.mean((baseline - expected) ** 2))


def get_reported_error(imputer):
    result = imputer.column_results_[0]
    return np.sqrt(result.errors.mean() / result.baseline_errors.mean())


def make_auto(**params):
    return AutoImputer(random_state=0, max_complete=0, **params)


def make_linear_table(rng):
    X = rng.normal(size=(ROW_COUNT, 8))
    return pd.DataFrame(np.column_stack([X.sum(axis=1) + rng.normal(size=ROW_COUNT), X])).add_prefix("x")


def make_nonlinear_table(rng):
    X = rng.uniform(-2, 2, (ROW_COUNT, 8))
    y = np.sin(3 * X[:, 0]) + np.abs(X[:, 1]) + rng.normal(0, 0.2, ROW_COUNT)
    return pd.DataFrame(np.column_stack([y, X])).add_prefix("x")


def make_replicated_table(rng):
    return pd.DataFrame(
        rng.normal(size=(ROW_COUNT // 8, 9)).repeat(8, axis=0) + rng.normal(0, 0.1, (ROW_COUNT, 9))
    ).add_prefix("x")


@pytest.mark.parametrize(
    ("make_table", "best_imputer"),
    [
        (make_linear_table, ChainedImputer()),
        (make_nonlinear_table, BoostedImputer(random_state=0, max_complete=0)),
        (make_replicated_table, NeighbourImputer()),
    ],
)
def test_auto_matches_the_method_that_suits_the_table(rng, make_table, best_imputer):
    table = make_table(rng)
    is_masked = rng.random(ROW_COUNT) < 0.3
    imputer = make_auto()
    error = measure_error(imputer, table, is_masked)
    assert error < 1.03 * measure_error(best_imputer, table, is_masked)
    assert get_reported_error(imputer) == pytest.approx(error, rel=0.25)


@pytest.mark.parametrize(("row_count", "column_count", "category_count"), [(150, 60, 1000), (1000, 4, 6)])
def test_independent_column_is_not_reported_as_restored(rng, row_count, column_count, category_count):
    errors = []
    for _ in range(5):
        table = pd.DataFrame(rng.integers(category_count, size=(row_count, column_count))).add_prefix("x")
        table["x0"] = rng.normal(size=row_count)
        imputer = make_auto()
        errors.append([measure_error(imputer, table, rng.random(row_count) < 0.3), get_reported_error(imputer)])
    assert np.mean(errors, axis=0) == pytest.approx([1, 1], abs=0.03)


def test_reported_error_allows_for_a_predictor_that_is_missing_with_the_column(rng):
    values = rng.normal(size=ROW_COUNT)
    is_masked = rng.random(ROW_COUNT) < 0.3
    twin = np.where(is_masked, np.nan, values + rng.normal(0, 0.1, ROW_COUNT))
    table = pd.DataFrame({"value": values, "twin": twin, "weak": values + rng.normal(size=ROW_COUNT)})
    imputer = make_auto()
    assert measure_error(imputer, table, is_masked) == pytest.approx(np.sqrt(0.5), abs=0.07)
    assert get_reported_error(imputer) == pytest.approx(np.sqrt(0.5), abs=0.07)


def test_discovered_sum_is_applied_exactly(rng):
    parts = rng.uniform(0, 100, (ROW_COUNT, 2)).round(2)
    table = pd.DataFrame({"total": parts.sum(axis=1).round(2), "net": parts[:, 0], "tax": parts[:, 1]})
    imputer = make_auto()
    assert measure_error(imputer, table, rng.random(ROW_COUNT) < 0.2) < 1e-9
    assert imputer.column_results_[0].method == "rules"


def test_value_that_a_rule_derives_from_the_column_does_not_predict_it(rng):
    age = rng.integers(18, 90, ROW_COUNT).astype(float)
    senior = pd.Series(np.where(age >= 54, "yes", "no")).mask(rng.random(ROW_COUNT) < 0.7)
    imputer = make_auto()
    error = measure_error(imputer, pd.DataFrame({"age": age, "senior": senior}), rng.random(ROW_COUNT) < 0.3)
    assert imputer.rules_.to_config()
    assert get_reported_error(imputer) == pytest.approx(error, abs=0.08)


def test_frequent_value_far_from_the_others_is_restored(rng):
    is_contacted = rng.random(ROW_COUNT) < 0.1
    days = np.where(is_contacted, rng.integers(20, size=ROW_COUNT), 999.0)
    table = pd.DataFrame({"days": days, "calls": is_contacted + rng.normal(0, 0.1, ROW_COUNT)})
    assert measure_error(make_auto(), table, rng.random(ROW_COUNT) < 0.2) < 0.1


def test_one_extreme_outlier_does_not_distort_the_other_rows(rng):
    table = make_linear_table(rng)
    table.loc[0] = 1e9
    is_masked = np.arange(ROW_COUNT) % 5 == 1
    imputed = make_auto().fit_transform(mask_first_column(table, is_masked))
    assert np.sqrt(np.mean((imputed["x0"] - table["x0"])[is_masked] ** 2)) < 1.5


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_error_does_not_depend_on_the_scale(rng, scale):
    table = make_nonlinear_table(rng)
    is_masked = rng.random(ROW_COUNT) < 0.2
    expected = measure_error(make_auto(), table, is_masked)
    assert measure_error(make_auto(), table * scale, is_masked) == pytest.approx(expected, rel=0.1)


def test_column_of_many_categories_is_restored(rng):
    codes = rng.integers(100, size=ROW_COUNT)
    positions = rng.random((100, 2))[codes] + rng.normal(0, 0.003, (ROW_COUNT, 2))
    table = pd.DataFrame({"town": [f"t{code}" for code in codes], "x": positions[:, 0], "y": positions[:, 1]})
    is_masked = rng.random(ROW_COUNT) < 0.2
    imputed = make_auto().fit_transform(mask_first_column(table, is_masked))
    assert (imputed["town"].astype(str) == table["town"])[is_masked].mean() > 0.9


def test_predictor_of_many_small_categories_is_used(rng):
    codes = rng.integers(150, size=ROW_COUNT)
    values = rng.normal(size=150)[codes] + rng.normal(0, 0.1, ROW_COUNT)
    table = pd.DataFrame({"value": values, "country": [f"c{code}" for code in codes]})
    imputer = make_auto()
    error = measure_error(imputer, table, rng.random(ROW_COUNT) < 0.2)
    assert error < 0.2
    assert get_reported_error(imputer) == pytest.approx(error, abs=0.06)


def make_panel(rng):
    """Return 25 random walks of 40 times, with a noisy copy, in random row order."""
    values = rng.normal(size=(25, 40)).cumsum(axis=1).ravel()
    table = pd.DataFrame({"value": values, "noisy": values + rng.normal(0, 4, ROW_COUNT)})
    table[RAW_GROUP_COLUMN] = np.arange(25).repeat(40)
    table[RAW_TIME_COLUMN] = np.tile(np.arange(40), 25)
    return table.sample(frac=1, random_state=0)


def test_group_and_time_lower_the_error(rng):
    table = make_panel(rng)
    is_masked = rng.random(ROW_COUNT) < 0.2
    assert measure_error(make_auto(causal=False), table, is_masked) < 0.35 * measure_error(
        make_auto(), table, is_masked
    )


def test_causal_imputer_ignores_the_other_rows_of_the_batch(rng):
    table = mask_first_column(make_panel(rng), rng.random(ROW_COUNT) < 0.2)
    imputer = make_auto().fit(table)
    is_early = table[RAW_TIME_COLUMN] < 20
    pd.testing.assert_frame_equal(imputer.transform(table[is_early]), imputer.transform(table)[is_early])


def test_reported_error_allows_for_long_runs_of_missing_values(rng):
    table = make_panel(rng)
    is_masked = table[RAW_TIME_COLUMN].between(10, 25).to_numpy()
    imputer = make_auto(causal=False)
    error = measure_error(imputer, table, is_masked)
    assert get_reported_error(imputer) > 0.8 * error


def test_reported_error_ignores_the_own_value_in_a_group_mean(rng):
    groups = np.arange(ROW_COUNT) // 50
    table = pd.DataFrame({"noise": rng.normal(size=ROW_COUNT), "site": groups, RAW_GROUP_COLUMN: groups})
    imputer = make_auto(causal=False)
    assert measure_error(imputer, table, rng.random(ROW_COUNT) < 0.2) < 1.04
    assert get_reported_error(imputer) > 0.96


def test_value_that_is_recorded_once_per_group_is_copied_and_not_measured(rng):
    table = make_panel(rng)
    table["value"] = rng.normal(170, 9, 25)[table[RAW_GROUP_COLUMN]]
    imputer = make_auto(causal=False)
    assert measure_error(imputer, table, (table[RAW_TIME_COLUMN] > 0).to_numpy()) == 0
    assert len(imputer.column_results_[0].errors) == 0


def test_censored_end_is_extrapolated_linearly(rng):
    x = rng.normal(size=ROW_COUNT)
    table = pd.DataFrame({"y": x + rng.normal(0, 0.1, ROW_COUNT), "x": x})
    assert measure_error(make_auto(), table, x > 0.5) < 0.08


def test_extrapolation_keeps_a_positive_column_nonnegative(rng):
    x = rng.normal(size=ROW_COUNT)
    table = pd.DataFrame({"y": np.exp(0.7 * x + rng.normal(0, 0.05, ROW_COUNT)), "x": x})
    assert make_auto().fit_transform(mask_first_column(table, x < 0))["y"].min() >= 0


def test_lookup_that_fills_no_missing_value_does_not_count_in_the_error(rng):
    codes = rng.integers(50, size=ROW_COUNT)
    table = pd.DataFrame({"price": rng.normal(size=50)[codes], "product": [f"p{code}" for code in codes]})
    imputer = make_auto(embed=True).fit(mask_first_column(table, codes < 10))
    assert imputer.rules_.to_config([0]) == [{"lookup": "price", "by": "product", "embed": True}]
    assert get_reported_error(imputer) > 0.85
