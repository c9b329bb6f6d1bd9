"""Folds are ordered in time if the data changes, and not for noise or for seasons."""

import numpy as np
import pytest

from tests.support.datasets import build_dataset_from_tables
from tests.support.diagnostic_tables import make_drifting_table
from tests.support.structured_tables import make_clustered_table, make_dated_table


def get_grouping(directory, table, **config):
    return build_dataset_from_tables(directory, table, **{"task": "regression"} | config).grouping


@pytest.mark.parametrize(
    ("name", "format_dates"),
    [
        ("day", lambda dates: dates),
        ("sold", lambda dates: dates.dt.strftime("%Y%m%d")),
        ("sold", lambda dates: dates.dt.strftime("%Y%m")),
        ("Jahr", lambda dates: dates.dt.year),
        ("quarter", lambda dates: dates.dt.to_period("Q").astype("str")),
        ("week", lambda dates: dates.dt.strftime("%G-W%V")),
        ("fiscal", lambda dates: dates.dt.strftime("FY%Y")),
        ("timestamp", lambda dates: dates.dt.as_unit("s").astype("int64")),
    ],
    ids=["date", "YYYYMMDD", "YYYYMM", "year", "quarter", "week", "fiscal year", "Unix time"],
)
def test_trend_orders_the_folds(tmp_path, name, format_dates):
    table = make_dated_table(yearly_increase=2)
    table[name] = format_dates(table.pop("day"))
    dataset = build_dataset_from_tables(tmp_path, table, task="regression")
    assert dataset.grouping.time_column == name
    assert name in dataset.labelled.features


def test_trend_within_one_year_orders_the_folds(tmp_path):
    table = make_dated_table(years=(0, 1), yearly_increase=6, seasonal_amplitude=3)
    assert get_grouping(tmp_path, table).scheme == "time"


@pytest.mark.parametrize("config", [{}, {"drop": ["day"]}], ids=str)
def test_rotating_class_boundary_orders_the_folds(tmp_path, config):
    assert get_grouping(tmp_path, make_drifting_table(rotation=2), task="classification", **config).scheme == "time"


@pytest.mark.parametrize(("year_count", "amplitude"), [(4, 0), (1, 8), (1.5, 8), (3, 8)])
@pytest.mark.parametrize("seed", range(3))
def test_noise_and_seasons_leave_the_folds_random(tmp_path, year_count, amplitude, seed):
    table = make_dated_table(years=(0, year_count), seasonal_amplitude=amplitude, seed=seed)
    dataset = build_dataset_from_tables(tmp_path, table, task="regression")
    assert dataset.grouping.scheme == "random"
    assert dataset.summary.validity_warnings == []


@pytest.mark.parametrize("name", ["birth_year", "year_built", "model_year"])
def test_year_that_is_an_attribute_does_not_order_the_folds(tmp_path, name):
    table = make_dated_table(yearly_increase=2)
    table[name] = table.pop("day").dt.year
    assert get_grouping(tmp_path, table).scheme == "random"


def test_year_with_a_long_tail_does_not_order_the_folds(tmp_path):
    table = make_dated_table().drop(columns="day")
    ages = np.random.default_rng(1).geometric(0.25, len(table))
    assert get_grouping(tmp_path, table.assign(year=2024 - ages, y=table["y"] - 2 * ages)).scheme == "random"


def test_similar_rows_of_one_day_are_not_a_trend(tmp_path):
    table = make_clustered_table().assign(day=make_dated_table(200)["day"].repeat(3).to_numpy())
    assert get_grouping(tmp_path, table, task="classification").scheme == "grouped"


def test_rows_without_a_date_are_never_tested(tmp_path):
    table = make_dated_table(yearly_increase=2)
    table.loc[:300, "day"] = None
    assert not get_grouping(tmp_path, table).time_codes[:301].any()


@pytest.mark.parametrize(("yearly_increase", "is_feature"), [(2, True), (0, False)])
def test_numeric_time_by_is_a_feature_only_if_the_data_changes(tmp_path, yearly_increase, is_feature):
    table = make_dated_table(yearly_increase=yearly_increase)
    table["quarter"] = 4 * table["day"].dt.year + table.pop("day").dt.quarter
    dataset = build_dataset_from_tables(tmp_path, table, task="regression", time_by="quarter")
    assert ("quarter" in dataset.labelled.features) == is_feature


@pytest.mark.parametrize(("name", "other_name"), [("day", "card_expiry"), ("date", "next_review")])
def test_later_irrelevant_date_does_not_hide_a_trend(tmp_path, name, other_name):
    table = make_dated_table(yearly_increase=2).rename(columns={"day": name})
    table[other_name] = make_dated_table(years=(5, 9), seed=1)["day"]
    assert get_grouping(tmp_path, table).time_column == name


def test_outlying_date_does_not_hide_that_the_rows_to_predict_are_later(tmp_path):
    table = make_dated_table(yearly_increase=2)
    table.loc[0, "day"] = np.datetime64("2099-12-31")
    files = {"train.csv": table, "new.csv": make_dated_table(50, years=(4, 5))}
    assert get_grouping(tmp_path, files, predict="new.csv").scheme == "time"


def test_any_number_is_a_time_if_the_rows_to_predict_lie_beyond_it(tmp_path):
    tables = {"train.csv": make_dated_table(yearly_increase=2), "new.csv": make_dated_table(50, years=(4.1, 5))}
    for table in tables.values():
        table["Woche"] = (table.pop("day") - np.datetime64("2018-01-01")).dt.days // 7
    assert get_grouping(tmp_path, tables, predict="new.csv").time_column == "Woche"
