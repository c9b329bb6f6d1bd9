import numpy as np
import pandas as pd
import pytest

from foldwise.data.schema.parsing import ColumnParseError
from foldwise.errors import AmbiguousInputError
from tests.support.columns import parse_by_training_schema

DATES = pd.Series(pd.to_datetime(["1955-03-01", "1970-01-01", "1988-08-08", None, "2024-01-31"]))
HOURS = np.random.default_rng(0).lognormal(0, 1.5, 50).round(2) + 0.01


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_epoch_numbers_are_dates(unit):
    numbers = ((DATES - pd.Timestamp(0)) / pd.Timedelta(1, unit)).astype("Int64")
    np.testing.assert_allclose(parse_by_training_schema(DATES, numbers)[0], parse_by_training_schema(DATES, DATES)[0])


def test_small_number_is_no_date():
    with pytest.raises(ColumnParseError, match="'2024' in 'v' is not a date"):
        parse_by_training_schema(DATES, [2024])


@pytest.mark.parametrize(("factor", "unit"), [(3600, "seconds"), (3.6e6, "milliseconds"), (3.6e12, "nanoseconds")])
def test_numbers_in_a_duration_column_are_converted_with_a_note(factor, unit):
    hours, notes = parse_by_training_schema(pd.to_timedelta(HOURS, unit="h"), HOURS * factor)
    np.testing.assert_allclose(hours, HOURS)
    assert notes == [f"In 'v', a duration in training, the numbers are read as {unit}."]


@pytest.mark.parametrize("hours", [HOURS.min(), HOURS.max()])
@pytest.mark.parametrize("factor", [1, 3.6e6])
def test_one_extreme_duration_keeps_its_unit(hours, factor):
    parsed, _ = parse_by_training_schema(pd.to_timedelta(HOURS, unit="h"), [hours * factor])
    assert parsed.tolist() == pytest.approx([hours])


def test_typed_durations_take_the_unit_of_training():
    minutes, _ = parse_by_training_schema([f"{count} min" for count in range(20)], pd.to_timedelta(["90min"]))
    assert minutes.tolist() == pytest.approx([90])


def test_typed_durations_are_refused_for_numbers_without_a_unit():
    with pytest.raises(AmbiguousInputError, match="has durations, but had numbers without a time unit"):
        parse_by_training_schema(HOURS, pd.to_timedelta(["90min"]))


def test_milliseconds_of_one_date_near_1970_are_not_seconds():
    days, _ = parse_by_training_schema(pd.to_datetime(["1966-05-01", "1974-05-01"]), [47 * 86_400_000])
    assert days.tolist() == [47]
