"""The methods, the draws and the summary of `foldwise.impute`."""

import numpy as np
import pandas as pd
import pytest
import yaml
from pandas.testing import assert_frame_equal

import foldwise
from foldwise.completion.methods import UNUSABLE_METHODS
from foldwise.config.data import DataConfig
from foldwise.pipeline.registry import IMPUTERS

NOISE_SCALE = 0.5


def create_table(row_count=400):
    """`y` follows from `x` up to `NOISE_SCALE`, `sign` mostly does, and `noise` does not."""
    rng = np.random.default_rng(1)
    x = rng.normal(size=row_count)
    return pd.DataFrame(
        {
            "x": x,
            "y": 2 * x + rng.normal(scale=NOISE_SCALE, size=row_count),
            "sign": np.where(x + rng.normal(scale=0.2, size=row_count) > 0, "plus", "minus"),
            "noise": rng.normal(size=row_count),
        }
    )


def mask_values(frame, names, fraction=0.2):
    rng = np.random.default_rng(2)
    return frame.assign(**{name: frame[name].mask(rng.random(len(frame)) < fraction) for name in names})


def impute_with_summary(frame, **options):
    return foldwise.impute(frame, verbose=False, return_summary=True, **options)


@pytest.mark.parametrize("method", [name for name in IMPUTERS if name not in UNUSABLE_METHODS])
def test_method_fills_exactly_the_missing_values(method):
    frame = mask_values(create_table(15), ["y", "sign"]).assign(unit=np.arange(15) // 5, week=np.arange(15) % 5)
    imputed, _ = impute_with_summary(frame, method=method, group_by="unit", time_by="week")
    assert imputed.notna().all(axis=None)
    assert_frame_equal(imputed.where(frame.notna()), frame)


@pytest.mark.parametrize("method", ["auto", "iterative"])
def test_summary_has_true_errors_and_names_unrestorable_columns(method):
    table = create_table()
    frame = mask_values(table, ["y", "sign", "noise"]).assign(rare=table["x"][:10] ** 2)
    imputed, summary = impute_with_summary(frame, method=method)
    true_error = np.sqrt(np.mean((imputed["y"] - table["y"])[frame["y"].isna()] ** 2))

    columns = summary.columns
    assert columns["filled"].to_dict() == frame.isna().sum().drop("x").to_dict()
    assert columns.loc["y", "error"] == pytest.approx(true_error, rel=0.2)
    assert columns.loc["y", "baseline_error"] == pytest.approx(table["y"].std(), rel=0.1)
    assert columns.loc["sign", "error"] < 0.15 < 0.4 < columns.loc["sign", "baseline_error"]
    assert "Not restored significantly better than by the mean or mode: 'noise'." in str(summary)
    assert "Too few observed values to measure the error: 'rare'." in str(summary)


def test_error_is_measured_without_predictors_that_are_missing_too():
    frame = create_table()[["x", "y", "noise"]]
    frame.loc[:99, ["x", "y"]] = np.nan
    _, summary = impute_with_summary(frame, method="iterative")
    assert summary.columns["restored"].to_dict() == {"x": False, "y": False}


def test_many_categories_are_imputed_as_categories():
    codes = np.arange(900) % 150
    frame = pd.DataFrame({"city": [f"city {code}" for code in codes], "longitude": codes / 3})
    imputed, summary = impute_with_summary(mask_values(frame, ["city"]), method="knn")
    assert set(imputed["city"]) <= set(frame["city"])
    assert summary.columns.loc["city", "measure"] == "error rate"


def test_draws_differ_by_reported_uncertainty():
    frame = mask_values(create_table(), ["y", "sign"])
    draws, summary = impute_with_summary(frame, method="mice", draws=6)

    assert len(draws) == 6
    for draw in draws:
        assert_frame_equal(draw.where(frame.notna()), frame)
    drawn_values = np.array([draw["y"][frame["y"].isna()] for draw in draws])
    assert summary.columns.loc["y", "uncertainty"] == pytest.approx(np.sqrt(drawn_values.var(axis=0, ddof=1).mean()))
    assert summary.columns.loc["y", "uncertainty"] == pytest.approx(NOISE_SCALE, rel=0.25)
    assert 0 < summary.columns.loc["sign", "uncertainty"] < 0.25


def test_result_depends_only_on_seed():
    frame = mask_values(create_table(15), ["y"])
    first, second, other = (foldwise.impute(frame, "distribution", verbose=False, seed=seed) for seed in (0, 0, 1))
    assert_frame_equal(first, second)
    assert not first.equals(other)


@pytest.mark.parametrize("draws", [None, 2])
def test_rules_are_counted_and_printed_as_config(draws):
    rng = np.random.default_rng(3)
    table = pd.DataFrame(rng.integers(100, 9000, (200, 2)) / 100, columns=["net", "tax"])
    table["gross"] = (table["net"] + table["tax"]).round(2)
    frame = mask_values(table, ["tax"])

    imputed, summary = impute_with_summary(frame, draws=draws)

    assert_frame_equal(imputed[0] if draws else imputed, table)
    assert summary.columns.loc["tax", "by_rules"] == frame["tax"].isna().sum()
    _, _, printed_rules = str(summary).partition("config:\n")
    [rule] = DataConfig(train="train.csv", target="y", **yaml.safe_load(printed_rules)).fills
    assert sorted(rule.column_names) == ["gross", "net", "tax"]


@pytest.mark.parametrize("method", ["auto", "interpolate"])
def test_panel_in_index_is_imputed_from_earlier_and_later_rows(method):
    rng = np.random.default_rng(4)
    index = pd.MultiIndex.from_product([range(40), range(2000, 2010)], names=["country", "year"])
    walks = rng.normal(scale=20, size=(40, 1)) + rng.normal(size=(40, 10)).cumsum(axis=1)
    table = pd.DataFrame({"gdp": walks.ravel()}, index)
    frame = table.mask((np.arange(400) % 10 == 0)[:, np.newaxis])

    imputed, summary = impute_with_summary(frame, method=method, group_by="country", time_by="year")

    assert (imputed - table)["gdp"].abs().max() < 6
    assert summary.columns.loc["gdp", "error"] < 3


def test_error_of_whole_numbers_is_measured_after_rounding():
    x = np.linspace(0, 9, 300)
    frame = mask_values(pd.DataFrame({"x": x, "count": x.round()}), ["count"])
    _, summary = impute_with_summary(frame, method="iterative")
    assert summary.columns.loc["count", "error"] < 0.2  # It is 0.29 before rounding.


@pytest.mark.parametrize("method", ["auto", "interpolate"])
def test_reported_error_of_a_series_is_that_of_its_long_gaps(method):
    times = np.arange(3000)
    values = pd.Series(np.random.default_rng(0).normal(size=len(times)).cumsum())
    frame = pd.DataFrame({"time": times, "level": values.mask(times % 150 >= 120)})
    imputed, summary = impute_with_summary(frame, method=method, time_by="time")
    true_error = np.sqrt(np.mean((imputed["level"] - values)[frame["level"].isna()] ** 2))
    assert 0.75 < summary.columns.loc["level", "error"] / true_error < 1.75


def test_consecutive_years_are_a_predictor():
    years = np.arange(1900, 2020)
    population = pd.Series(3.5 * years + np.random.default_rng(0).normal(size=len(years)))
    imputed, _ = impute_with_summary(pd.DataFrame({"year": years, "population": population.mask(years % 5 == 1)}))
    assert (imputed["population"] - population).abs().max() < 10


def test_rule_for_complete_columns_is_not_listed():
    table = create_table().assign(is_positive=lambda table: table["x"] > 0)
    _, summary = impute_with_summary(mask_values(table, ["noise"]))
    assert summary.rules == []
    _, summary = impute_with_summary(mask_values(table, ["is_positive"]))
    assert summary.rules


def test_constant_column_is_filled_without_error():
    imputed, summary = impute_with_summary(mask_values(create_table().assign(quarter="Q3"), ["quarter"]))
    assert (imputed["quarter"] == "Q3").all()
    assert summary.columns.loc["quarter", ["method", "error"]].tolist() == ["mean", 0]
