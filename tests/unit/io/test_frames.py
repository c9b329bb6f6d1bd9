from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from foldwise.config.tables import ColumnConfig
from foldwise.io.frames import read_frame

DTYPES = ["category", "Int64", "Float64", "float32", "str", "object", "boolean", "m8[s]"]


def make_column_with_missing_value(dtype):
    return pd.Series([1, None, 0], dtype="Int64").astype(dtype)


def read_as_text(values):
    return read_frame(values.to_frame("v"), "The frame").get_text("v")


@pytest.mark.parametrize("dtype", DTYPES)
def test_missing_value_becomes_empty_text(dtype):
    assert read_as_text(make_column_with_missing_value(dtype)).eq("").tolist() == [False, True, False]


@pytest.mark.parametrize("dtype", DTYPES)
def test_complete_column_has_no_empty_category(dtype):
    assert "" not in read_as_text(make_column_with_missing_value(dtype).dropna()).cat.categories


def test_categorical_and_digit_columns_are_declared():
    sizes = pd.Categorical(["S", "L"], ["S", "L"], ordered=True)
    table = read_frame(pd.DataFrame({"size": sizes, "zip": ["01", "02"], "x": [1.5, 2]}), "The frame")
    expected = {"size": ColumnConfig(type="ordered", levels=["S", "L"]), "zip": ColumnConfig(type="category")}
    assert table.declared_columns == expected


def test_boolean_values_are_preserved():
    table = read_frame(pd.DataFrame({"y": [True, False]}), "The frame")
    assert table.get_typed_values("y") == {"True": True, "False": False}


@pytest.mark.parametrize(
    "values", [[Decimal(3), None, Decimal("40.00")], [3, pd.NA, 40], [np.int8(3), np.nan, 40.0], [3, None, Decimal(40)]]
)
def test_object_numbers_are_numbers(values):
    table = read_frame(pd.DataFrame({"v": pd.Series(values, dtype=object)}), "The frame")
    np.testing.assert_array_equal(table.frame["v"].to_numpy(float, na_value=np.nan), [3, np.nan, 40])


@pytest.mark.parametrize("dtype", [object, pd.ArrowDtype(pa.decimal128(30, 0))])
@pytest.mark.parametrize("first_key", [2**60, 10**25])
def test_long_decimal_keys_stay_exact(dtype, first_key):
    keys = pd.Series([Decimal(first_key), None, Decimal(first_key + 1)], dtype=dtype)
    assert read_as_text(keys).tolist() == [str(first_key), "", str(first_key + 1)]


def test_long_integers_beside_a_fraction_stay_exact():
    assert read_as_text(pd.Series([2**60 + 1, 0.5], dtype=object)).tolist() == [str(2**60 + 1), "0.5"]


def test_mixed_objects_keep_their_numbers():
    table = read_frame(pd.DataFrame({"v": [1.234, "unknown", None, True]}), "The frame")
    assert table.get_text("v").tolist() == ["1.234", "unknown", "", "True"]
    assert table.get_typed_values("v") == {"1.234": 1.234, "True": True}


def test_lists_are_choices_and_an_empty_one_is_observed():
    table = read_frame(pd.DataFrame({"v": [["a", "b"], [], None, {"b", "a"}]}), "The frame")
    assert table.get_text("v").tolist() == ["a;b", "[]", "", "a;b"]
    assert table.declared_columns["v"].type == "choices"


def test_embeddings_are_not_choices():
    embeddings = list(np.random.default_rng(0).normal(size=(50, 8)))
    assert read_frame(pd.DataFrame({"v": embeddings}), "The frame").declared_columns == {}


def test_periods_are_text_as_in_a_file_and_intervals_are_ordered_categories():
    months = pd.period_range("2024-01", periods=2, freq="M")
    table = read_frame(pd.DataFrame({"month": months, "band": pd.cut([15, 5], [0, 10, 20])}), "The frame")
    assert table.get_text("month").tolist() == ["2024-01", "2024-02"]
    assert table.declared_columns["band"] == ColumnConfig(type="ordered", levels=["(0, 10]", "(10, 20]"])


@pytest.mark.parametrize("name", [("amount", "mean"), "('amount', 'mean')"])
def test_levels_of_a_column_name_are_joined(name):
    frame = pd.DataFrame({name: [1.5], ("age", ""): [30]}).rename_axis("customer")
    assert list(read_frame(frame, "The frame").frame) == ["customer", "amount_mean", "age"]
