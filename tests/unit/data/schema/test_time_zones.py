import pandas as pd
import pytest

from foldwise.io.dates import convert_days_to_dates
from tests.support.columns import parse_by_training_schema

BERLIN_TIMES = pd.Series(pd.date_range("2023-01-01 09:00", periods=60, freq="6D", tz="Europe/Berlin"))
SUMMER_NOON = pd.Timestamp("2024-07-01 12:00", tz="Europe/Berlin")


def parse_time_of_day(training_values, new_value):
    days, _ = parse_by_training_schema(training_values, [new_value])
    return convert_days_to_dates(days.to_numpy())[0].strftime("%H:%M")


@pytest.mark.parametrize("training_values", [BERLIN_TIMES, BERLIN_TIMES.astype("str")], ids=["typed", "text"])
@pytest.mark.parametrize(
    "new_value",
    [
        SUMMER_NOON,
        SUMMER_NOON.tz_convert("Asia/Kolkata"),
        SUMMER_NOON.tz_localize(None),
        SUMMER_NOON.value // 10**6,
        "2024-07-01T10:00:00.000Z",
        "2024-07-01 10:00 UTC",
        "2024-07-01 06:30:00-0330",
        "2024/07/01 01:00:00 PM GMT+3",
        "2024-07-01 10:00:00 +0000 UTC",
        "2024-07-01T19:00:00+09:00[Asia/Tokyo]",
    ],
)
def test_new_time_is_converted_to_the_zone_of_training(training_values, new_value):
    assert parse_time_of_day(training_values, new_value) == "12:00"


def test_summer_time_is_local_after_training_on_winter_text():
    assert parse_time_of_day(BERLIN_TIMES.head(10).astype("str"), str(SUMMER_NOON)) == "12:00"


def test_training_in_utc_converts_local_times():
    assert parse_time_of_day(BERLIN_TIMES.dt.tz_convert("UTC").astype("str"), "2024-01-05 12:00+01:00") == "11:00"


@pytest.mark.parametrize(
    "training_values", [["2024-01-01 09:00", "2024-01-02 09:00"], ["2024-01-01 09:00+09:00", "2024-01-02 09:00-05:00"]]
)
def test_time_is_read_as_written_if_training_had_no_single_zone(training_values):
    assert parse_time_of_day(training_values, SUMMER_NOON) == "12:00"
