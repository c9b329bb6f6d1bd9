"""Parsing by a fitted schema, and the error for a value of another type."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foldwise.config.tables import ColumnConfig
from foldwise.data.schema.inference import infer_column
from foldwise.data.schema.parsing import ColumnParseError, parse_column
from foldwise.io.frames import read_frame
from tests.support.datasets import (
    ROW_COUNT,
    build_dataset_from_file,
    build_dataset_with_exact_column,
    get_column_summary,
    get_feature_values,
    make_table_with_column,
    write_workbook,
)

NUMBERS_WITH_STRAY_TEXT = [*map(str, np.arange(30) / 2), "unknown"]


def test_stray_text_among_numbers_raises_with_its_location(tmp_path):
    with pytest.raises(ColumnParseError, match=r"line 32: 'unknown' in 'x' is not a number.*`missing`") as error_info:
        build_dataset_with_exact_column(tmp_path, NUMBERS_WITH_STRAY_TEXT)
    assert error_info.value.location == "train.csv, line 32"
    assert error_info.value.text == "unknown"
    assert error_info.value.column_name == "x"
    assert error_info.value.column_type == "number"


def test_stray_text_can_be_declared_missing(tmp_path):
    dataset = build_dataset_with_exact_column(tmp_path, NUMBERS_WITH_STRAY_TEXT, missing=["unknown"])
    assert get_column_summary(dataset, "x").missing_count == 1


def test_column_with_stray_text_can_be_declared_a_category(tmp_path):
    dataset = build_dataset_with_exact_column(tmp_path, NUMBERS_WITH_STRAY_TEXT, columns={"x": "category"})
    assert get_column_summary(dataset, "x").distinct_count == 31


def test_parse_error_message_can_omit_the_category_hint():
    error = ColumnParseError("train.csv, line 2", "n.a.", "x", "number")
    assert str(error).endswith("if the column is a category, set `columns: {x: category}`.")
    assert error.format_message(suggest_category=False) == (
        "train.csv, line 2: 'n.a.' in 'x' is not a number. If it denotes a missing value, add it to `missing`."
    )


def test_parse_error_is_picklable():
    error = ColumnParseError("train.csv, line 2", "n.a.", "x", "number")
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_merged_workbook_range_has_its_value_in_every_row(tmp_path):
    table = make_table_with_column(["north", None, None, "south", None, None])
    rows = [list(table.columns), *table.to_numpy().tolist()]
    merged_ranges = [f"A{first_row}:A{first_row + 2}" for first_row in range(2, ROW_COUNT + 2, 3)]
    dataset = build_dataset_from_file(write_workbook(tmp_path / "train.xlsx", rows, merged_ranges=merged_ranges))
    assert get_feature_values(dataset, "v") == (["north"] * 3 + ["south"] * 3) * 10


@settings(max_examples=60)
@given(
    categories=st.sampled_from([["red", "None", "Blue sky", "007", "x."], ["Yes", "No"], ["1.0", "2", "NA", "b"]]),
    indices=st.lists(st.integers(0, 5), min_size=1, max_size=6),
)
def test_fast_path_for_categories_equals_the_general_path(categories, indices):
    training_table = read_frame(make_table_with_column([*categories, ""]), "train")
    column, _ = infer_column(training_table, "v", ColumnConfig(), missing_markers=())
    texts = [categories[index] if index < len(categories) else "" for index in indices]
    fast_values = parse_column(read_frame(pd.DataFrame({"v": texts}), "new"), column)
    # Only the general path handles the missing-value marker "?".
    general_values = parse_column(read_frame(pd.DataFrame({"v": [*texts, "?"]}), "new"), column)
    assert fast_values.array.equals(general_values.array[:-1])
    assert fast_values.cat.categories.equals(general_values.cat.categories)
