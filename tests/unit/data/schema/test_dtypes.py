"""Conversion between parsed values and the dtypes of the pipelines."""

import pandas as pd

from foldwise.data.schema.columns import ColumnSchema
from foldwise.data.schema.dtypes import convert_dates_to_days, convert_to_model_dtype


def test_dates_convert_to_timestamps_and_back():
    timestamps = convert_to_model_dtype(ColumnSchema("day", "date"), pd.Series([1.5]))
    assert timestamps.tolist() == [pd.Timestamp("1970-01-02 12:00")]
    assert convert_dates_to_days(timestamps.to_frame("day"))["day"].tolist() == [1.5]


def test_unseen_ordered_category_comes_last():
    column = ColumnSchema("size", "ordered", categories={"s": "S", "m": "M"})
    values = convert_to_model_dtype(column, pd.Series(["M", "L"], dtype="category"))
    assert values.dtype == pd.CategoricalDtype(["S", "M", "L"], ordered=True)


def test_description_of_an_ordered_column_has_the_correct_article():
    assert ColumnSchema("size", "ordered").describe_type() == "an ordered category"
