"""Currencies, durations, times and dates in the notations that people use give the values of a clean file."""

import numpy as np
import pandas as pd
import pytest

from foldwise.config.tables import ColumnConfig
from foldwise.data.schema.inference import infer_column
from foldwise.data.schema.parsing import parse_column
from foldwise.errors import InputError
from foldwise.io.dates import convert_days_to_dates
from foldwise.io.frames import read_frame
from foldwise.io.readers import read_csv_text
from foldwise.utils.limits import LIMITS, Limit

AMOUNTS = list(range(5, 900, 23))


def make_table(texts, name="v"):
    return read_csv_text(pd.DataFrame({name: texts, "y": "a"}).to_csv(index=False), "t.csv", [name, "y"])


def infer_schema(texts, name="v", **column_options):
    return infer_column(make_table(texts, name), name, ColumnConfig(**column_options), [])


@pytest.mark.parametrize("amounts", [AMOUNTS, AMOUNTS[:3]], ids=["many", "few"])
@pytest.mark.parametrize(
    "template",
    [
        *("₹{}", "₩ {}", "{} ₽", "R$ {}", "US${}", "CHF {}", "CHF {}.-", "USD{}", "{} EUR", "${} USD", "{} zł"),
        *("{},- Kč", "kr {}", "Rs. {}", "Rs.{}/-", "RM{}.00", "R {}.00", "{} Ft", "S/ {}"),
    ],
)
def test_currency_amounts_are_numbers(template, amounts):
    column, values = infer_schema(list(map(template.format, amounts)))
    assert values.tolist() == amounts
    assert parse_column(make_table([template.format(7), "8"]), column).tolist() == [7, 8]


def test_negative_currency_amounts_keep_their_sign():
    _, values = infer_schema(["-CHF 1", "CHF -2", "(CHF 3)", "CHF 4-", "CHF 1'200.50"])
    assert values.tolist() == [-1, -2, -3, -4, 1200.5]


@pytest.mark.parametrize("template", ["R{}", "RM{}", "K {}", "Week {}", "E{}.9", "PEN{:03}", "{}D"])
def test_codes_are_not_currency_amounts(template):
    column, _ = infer_schema(list(map(template.format, AMOUNTS[:8])))
    assert column.type == "category"


@pytest.mark.parametrize("texts", [["₹5", "₹6", "$7"], ["CHF 5", "CHF 6", "EUR 7"]])
def test_second_currency_is_named(texts):
    with pytest.raises(InputError, match=r"line 4: .*7' in 'v' is not in"):
        infer_schema(texts)


@pytest.mark.parametrize(
    ("texts", "expected_hours"),
    [
        (["2h 30m", "0h 45m", "19h", "5m", "1h30"], [2.5, 0.75, 19, 5 / 60, 1.5]),
        (["45 min", "2 h", "1,5 hrs", "90 secs", "0"], [0.75, 2, 1.5, 0.025, 0]),
        (["1 day 02:00:00", "2 days, 0:30:00", "03:00:00", "-1 days +23:00:00"], [26, 48.5, 3, -1]),
        (["1 hour and 30 minutes", "2 Weeks 1 Day", "1,200 min"], [1.5, 360, 20]),
        (["P1DT2H", "PT90M", "PT1.5H", "P0DT0H0M36.0S", "-PT1H", "P-1DT23H0M0S"], [26, 1.5, 1.5, 0.01, -1, -1]),
    ],
)
def test_durations_are_read_in_hours(texts, expected_hours):
    column, values = infer_schema(texts)
    assert values.tolist() == pytest.approx(expected_hours)
    assert parse_column(make_table(["30 min", "PT2H"]), column).tolist() == [0.5, 2]


def test_single_unit_is_kept_in_singular_and_plural():
    _, values = infer_schema(["1 day", *(f"{count} days" for count in AMOUNTS)])
    assert values.tolist() == [1, *AMOUNTS]


@pytest.mark.parametrize("texts", [["1w", "1m", "3m"], ["2D", "3H", "4S"]])
def test_ambiguous_letters_are_not_durations(texts):
    column, _ = infer_schema(texts)
    assert column.type == "category"


def test_bare_number_among_durations_is_named():
    with pytest.raises(InputError, match="'90' in 'v' has no unit"):
        infer_schema([*(f"1h {minute}m" for minute in range(30)), "90"])


@pytest.mark.parametrize(
    "texts",
    [
        ["09.30.00", "13.15.00", "00.00.00"],
        ["9.30 a.m.", "1:15\u202fPM", "12 am"],
        ["9:30 Uhr", "13:15 CET", "00:00:00+01:00"],
        ["09:30 22 Mar", "13:15", "00:00+1"],
        ["09:30:00", "13:15:00", "1900-01-01 00:00:00"],
        ["Mon 9:30", "Mar 22, 1:15 PM", "0:00"],
    ],
)
def test_clock_times_are_read_as_hours_of_the_day(texts):
    column, values = infer_schema(texts)
    assert column.type == "time"
    assert values.tolist() == [9.5, 13.25, 0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2022/05/18 11:13:00 PM GMT+1", "2022-05-18 23:13"),
        ("2022-05-18 23:13:00 UTC+05:30", "2022-05-18 23:13"),
        ("2022-05-18 23:13:00 +0200 CEST", "2022-05-18 23:13"),
        ("2022-05-18T23:13:00+02:00[Europe/Paris]", "2022-05-18 23:13"),
        ("Wed May 18 2022 23:13:00 GMT+0200 (Central European Summer Time)", "2022-05-18 23:13"),
        ("Wed May 18 23:13:00 CEST 2022", "2022-05-18 23:13"),
        ("May 18, 2022 at 11:13\u202fp.m.", "2022-05-18 23:13"),
        ("18/05/2022 23.13.00", "2022-05-18 23:13"),
        ("23:13 18.05.2022", "2022-05-18 23:13"),
        ("2022年5月18日", "2022-05-18"),
        ("18.05.22", "2022-05-18"),
    ],
)
def test_date_is_read_as_written(text, expected):
    column, values = infer_schema([text])
    assert column.type == "date"
    assert convert_days_to_dates(values.to_numpy())[0] == pd.Timestamp(expected)


@pytest.mark.parametrize("name", ["order_date", "CreatedAt", "joined"])
def test_serial_numbers_are_dates_under_the_name_of_a_date(name):
    _, values = infer_schema(45_322 + np.array([0, *AMOUNTS]), name)
    assert convert_days_to_dates(values.to_numpy())[0] == pd.Timestamp("2024-01-31")


def test_serial_numbers_among_dates_are_dates():
    _, values = infer_schema(["2024-01-31", "45322", "45323"])
    assert (values - values.iloc[0]).tolist() == [0, 0, 1]


@pytest.mark.parametrize(("name", "note_count"), [("v", 1), ("zip", 0), ("salary", 0), ("units_created", 0)])
def test_serial_numbers_under_another_name_stay_numbers(name, note_count):
    numbers = 45_322 + np.array(AMOUNTS)
    table = read_frame(pd.DataFrame({name: numbers}), "train")
    assert infer_column(table, name, ColumnConfig(), ())[1].tolist() == numbers.tolist()
    assert sum("`columns: {v: date}`" in note for note in table.notes) == note_count


@pytest.mark.parametrize(
    "texts", [["1", "1-", "2", "2-"], ["R18.0", "R11.1", "R12.9"], ["TOP-109", "TOP-23"], ["PEN109", "PEN7"]]
)
def test_grades_and_codes_are_categories(texts):
    assert infer_schema(texts)[0].type == "category"


def test_numeric_marker_matches_any_notation():
    _, values = infer_schema(["$12.50", "$9,999.00", "$3.00"], missing=["9999"])
    np.testing.assert_array_equal(values, [12.5, np.nan, 3])


def test_text_in_memory_has_the_byte_limit_of_a_file(monkeypatch):
    monkeypatch.setitem(LIMITS, Limit.BYTES, 100)
    with pytest.raises(InputError, match="bytes; the limit is 100"):
        make_table(AMOUNTS)


def test_note_names_the_value_that_keeps_a_column_from_being_numbers():
    table = make_table([*map(str, AMOUNTS), *(f"{amount} to 999" for amount in AMOUNTS[:9])])
    infer_column(table, "v", ColumnConfig(), [])
    assert "9 of its 48 distinct values are of another kind, such as '5 to 999' (t.csv, line 41)" in table.notes[0]


def test_accounting_format_is_read():
    _, values = infer_schema(["$   1,200.00", "$ (30.00)", "$ -"])
    assert values.tolist() == [1200, -30, 0]


@pytest.mark.parametrize("texts", [["Rp10.000", "Rp500"], ["1.200 €", "3.500 €"]])
def test_amount_with_three_digits_after_a_point_is_ambiguous(texts):
    with pytest.raises(InputError, match=r"line 2: .* can be read in two ways"):
        infer_schema(texts)


@pytest.mark.parametrize("texts", [["10:00-12:00", "10:00-14:00"], ["10:00 left", "11:00 out"], ["$1.5M", "$300K"]])
def test_ranges_and_labels_stay_categories(texts):
    column, _ = infer_schema(texts)
    assert column.type == "category"
