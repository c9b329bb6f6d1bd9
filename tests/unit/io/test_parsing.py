import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from foldwise.io.parsing import normalize_full_width, parse_numbers, split_units


@given(st.floats(-1e12, 1e12), st.sampled_from([",.", ".,", " ,", "'."]))
def test_numbers_are_parsed_in_any_locale(value, separators):
    _, decimal = separators
    text = f"{value:,.2f}".translate(str.maketrans(",.", separators))
    assert parse_numbers(pd.Series([text], dtype="str"), decimal).tolist() == [float(f"{value:.2f}")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("($1,200)", -1200), ("12-", -12), ("5 %", 5), ("12,34,567", 1234567), ("1,2", np.nan), ("1e999", np.nan)],
)
def test_special_number_formats(text, expected):
    assert_array_equal(parse_numbers(pd.Series([text], dtype="str"), "."), [expected])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("12 KG", ["", "12", "KG"]),
        ("(R$ 3)", ["R$", "(3)", ""]),
        ("Rs.500", ["Rs", "500", ""]),
        ("$.5", ["$", ".5", ""]),
        ("7", ["", "7", ""]),
        ("red", ["", "red", ""]),
    ],
)
def test_units_are_split_from_numbers(text, expected):
    assert split_units(pd.Series([text], dtype="str")).iloc[0].tolist() == expected


def test_full_width_digits_are_normalized():
    assert normalize_full_width(pd.Series(["\uff11\uff12"], dtype="str")).tolist() == ["12"]
