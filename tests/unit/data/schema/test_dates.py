"""Date formats, time zones, two-digit years and sentinel dates."""

import datetime

import numpy as np
import pandas as pd
import pytest

from foldwise.errors import InputError
from tests.support.datasets import (
    ROW_COUNT,
    build_dataset_from_file,
    build_dataset_from_tables,
    build_dataset_with_column,
    build_dataset_with_exact_column,
    get_column_summary,
    get_feature_values,
    make_table_with_column,
    transform_new_rows,
)


def build_parquet_dataset(directory, values, **config):
    make_table_with_column(values).to_parquet(directory / "train.parquet")
    return build_dataset_from_file(directory / "train.parquet", **config)


@pytest.mark.parametrize(
    "date_format",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%d-%m-%y",
        "%d %b %Y",
        "%B %d, %Y",
        "%d-%b-%y",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y-%m-%d %H:%M:%S",
        "%m/%d/%Y %I:%M %p",
        "%d.%m.%Y %H:%M",
    ],
)
def test_date_format_is_detected(tmp_path, date_format):
    dates = pd.to_datetime(["2024-02-01", "2023-12-25", "1999-03-04", "2024-02-29"])
    dataset = build_dataset_with_exact_column(tmp_path, dates.strftime(date_format))
    assert get_column_summary(dataset, "x").type == "date"
    assert get_feature_values(dataset, "x") == dates.tolist()


def test_eight_digits_are_parsed_in_a_declared_date_column(tmp_path):
    dataset = build_dataset_with_exact_column(tmp_path, ["19700102", "19700201"], columns={"x": "date"})
    assert get_feature_values(dataset, "x") == [pd.Timestamp("1970-01-02"), pd.Timestamp("1970-02-01")]


def test_serial_dates_are_parsed_in_a_declared_date_column(tmp_path):
    dataset = build_dataset_with_column(tmp_path, 45_322 + 7 * np.arange(ROW_COUNT), columns={"v": "date"})
    assert get_feature_values(dataset, "v")[0] == pd.Timestamp("2024-01-31")
    assert transform_new_rows(dataset, tmp_path, "v,noise\n45323.5,0\n")["v"][0] == pd.Timestamp("2024-02-01 12:00")


@pytest.mark.parametrize("training_format", ["parquet", "csv"])
def test_zoned_timestamps_are_local_times_of_the_training_zone(tmp_path, training_format):
    # The range includes the change to daylight saving time.
    midnights = pd.date_range("2024-03-01", periods=ROW_COUNT, tz="Europe/Berlin")
    if training_format == "parquet":
        dataset = build_parquet_dataset(tmp_path, midnights)
    else:
        dataset = build_dataset_with_column(tmp_path, [midnight.isoformat() for midnight in midnights])
    new_features = transform_new_rows(dataset, tmp_path, "v,noise\n2024-05-05T23:30:00-08:00,0\n")
    assert get_feature_values(dataset, "v") == midnights.tz_localize(None).tolist()
    assert new_features["v"].tolist() == [pd.Timestamp("2024-05-06 09:30")]


@pytest.mark.parametrize("config", [{}, {"missing": ["9999-12-31"]}])
@pytest.mark.parametrize("build", [build_dataset_with_column, build_parquet_dataset])
def test_year_9999_is_a_missing_value(tmp_path, config, build):
    dates = [datetime.date(2021, 3, 4), datetime.date(9999, 12, 31), datetime.date(2022, 5, 6)]
    dataset = build(tmp_path, dates, **config)
    assert get_feature_values(dataset, "v")[:3] == [pd.Timestamp("2021-03-04"), None, pd.Timestamp("2022-05-06")]


def test_year_out_of_range_raises_with_its_line(tmp_path):
    with pytest.raises(InputError, match="line 4: '0202-05-06' in 'v' has a year outside 1000 to 2500"):
        build_dataset_with_column(tmp_path, ["2021-03-04", "2020-01-02", "0202-05-06"])


@pytest.mark.parametrize("name", ["born", "v"])
def test_two_digit_years_are_in_the_past(tmp_path, name):
    years = list(range(1938, 1998))
    table = make_table_with_column([f"25/03/{year % 100:02d}" for year in years]).rename(columns={"v": name})
    dataset = build_dataset_from_tables(tmp_path, table)
    new_features = transform_new_rows(dataset, tmp_path, f"{name},noise\n25/03/40,0\n25/03/03,0\n")
    assert dataset.labelled.features[name].dt.year.tolist() == years
    assert new_features[name].dt.year.tolist() == [1940, 2003]


def test_two_digit_year_far_in_the_future_raises(tmp_path):
    current_year = datetime.date.today().year
    texts = [f"25/03/{year % 100:02d}" for year in (current_year, current_year + 20)]
    with pytest.raises(InputError, match=f"may be in {current_year + 20} or in {current_year - 80}"):
        build_dataset_with_column(tmp_path, texts)


def test_undetermined_day_order_raises(tmp_path):
    with pytest.raises(InputError, match=r"'01/02/2021' in 'v' can be read in two ways.*day_first"):
        build_dataset_with_column(tmp_path, ["01/02/2021", "03/04/2021"])


@pytest.fixture
def day_first_dataset(tmp_path):
    return build_dataset_with_column(tmp_path, ["25/03/2021", "01/02/2021", "13/11/2020"])


def test_training_resolves_an_ambiguous_day_order(tmp_path, day_first_dataset):
    new_features = transform_new_rows(day_first_dataset, tmp_path, "v,noise\n03/04/2022,0\n")
    assert new_features["v"][0] == pd.Timestamp("2022-04-03")


def test_other_day_order_in_new_rows_raises(tmp_path, day_first_dataset):
    with pytest.raises(InputError, match="line 3: '03/25/2022' in 'v' has the month first"):
        transform_new_rows(day_first_dataset, tmp_path, "v,noise\n03/04/2022,0\n03/25/2022,0\n")
