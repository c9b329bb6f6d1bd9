import datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from foldwise.io.dates import extract_two_digit_years, is_date_like, is_time_like, parse_dates, parse_hours


def make_texts(*texts):
    return pd.Series(texts, dtype="str")


def count_days(year, month, day):
    return (datetime.date(year, month, day) - datetime.date(1970, 1, 1)).days


@pytest.mark.parametrize(
    "text",
    ["2024-01-31", "31.01.2024", "31/1/24", "31 Jan 2024", "January 31st, 2024", "20240131", "45322"],
)
def test_date_format_is_parsed(text):
    assert parse_dates(make_texts(text), day_first=True).tolist() == [count_days(2024, 1, 31)]


def test_time_zone_is_ignored():
    days = parse_dates(make_texts("2024-01-31T12:00:00+05:00"), day_first=True)
    assert days.tolist() == [count_days(2024, 1, 31) + 0.5]


def test_day_and_month_are_never_swapped():
    days = parse_dates(make_texts("01/02/2024", "31/01/2024"), day_first=False)
    assert_array_equal(days, [count_days(2024, 1, 2), np.nan])


def test_latest_year_determines_the_century():
    days = parse_dates(make_texts("1/1/30", "1/1/31"), day_first=True, latest_year=2030)
    assert days.tolist() == [count_days(2030, 1, 1), count_days(1931, 1, 1)]


def test_two_digit_years_are_extracted():
    assert_array_equal(extract_two_digit_years(make_texts("1/1/98", "1/1/1998")), [98, np.nan])


def test_plain_numbers_are_not_date_like():
    assert is_date_like(make_texts("2024-01", "20240131", "45322")).tolist() == [True, False, False]


@pytest.mark.parametrize(("text", "expected"), [("12:30 AM", 0.5), ("1:15 pm", 13.25), ("1 days 06:00:00", 30)])
def test_time_is_parsed_as_hours(text, expected):
    assert is_time_like(make_texts(text)).all()
    assert parse_hours(make_texts(text)).tolist() == [expected]
