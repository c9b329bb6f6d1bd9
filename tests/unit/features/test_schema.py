"""Conversion between typed DataFrames and feature matrices."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from foldwise.features.schema import FLAG_DTYPE, FeatureSchema, FeatureSpec, get_category_codes

COLUMN_TYPES = ["float64", "float32", "Int64", "Float64", "category", "str", "date"]


@given(st.lists(st.sampled_from(COLUMN_TYPES), max_size=6))
def test_to_matrix_keeps_column_order_and_missing_values(column_types):
    frame = pd.DataFrame(index=range(3))
    expected = np.empty((3, len(column_types)))
    for index, column_type in enumerate(column_types):
        values = pd.Series([index + 1, None, index], dtype="Int64")
        if column_type == "date":
            frame[f"c{index}"] = pd.to_datetime(values.astype(float), unit="D")
        else:
            frame[f"c{index}"] = values.astype(column_type)
        is_categorical = column_type in ("category", "str")
        expected[:, index] = [1, np.nan, 0] if is_categorical else [index + 1, np.nan, index]
    np.testing.assert_array_equal(FeatureSchema.from_frame(frame).to_matrix(frame), expected)


def test_frame_round_trip_keeps_schema_and_values():
    schema = FeatureSchema(
        [
            FeatureSpec("town (frequency)", source="town", is_category_statistic=True),
            FeatureSpec("member", source="member", categories=FLAG_DTYPE),
            FeatureSpec("day", source="day", is_date=True),
        ]
    )
    matrix = np.array([[0.5, 1, 365], [np.nan, np.nan, np.nan]])
    frame = schema.to_frame(matrix)
    assert frame.iloc[0].tolist() == [0.5, "yes", pd.Timestamp("1971-01-01")]
    assert FeatureSchema.from_frame(frame) == schema
    np.testing.assert_array_equal(schema.to_matrix(frame), matrix)


def test_missing_and_unknown_values_have_code_minus_one():
    codes = get_category_codes(pd.Series(["b", None, "new", "a"]), pd.Index(["b", "a"]))
    assert codes.tolist() == [0, -1, -1, 1]
