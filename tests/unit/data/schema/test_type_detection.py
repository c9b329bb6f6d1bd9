"""The type of a column is detected from its texts."""

import pandas as pd
import pytest

from foldwise.data.schema.text_column import TextColumn
from foldwise.data.schema.type_detection import detect_column_type, detect_null_markers
from foldwise.io.frames import read_frame
from tests.support.datasets import (
    ROW_COUNT,
    build_dataset_with_column,
    build_dataset_with_exact_column,
    get_column_summary,
    get_feature_values,
)


@pytest.mark.parametrize(
    ("texts", "expected_type", "expected_values"),
    [
        (["1", "-2.5", "1e3", "(4)", "5-"], "number", [1, -2.5, 1000, -4, -5]),
        (["12%", "7.5%", "", "inf"], "number", [12, 7.5, None, None]),
        (["02134", "90210", "02134", ""], "category", ["02134", "90210", "02134", None]),
        (["None", "NA", "?", ""], "category", ["None", "NA", None, None]),
        (["Red", "RED", "Red", "blue"], "category", ["Red", "Red", "Red", "blue"]),
        (["true", "F", "true", "NULL"], "boolean", ["true", "F", "true", None]),
        (["Yes", "No", "None", "No"], "category", ["Yes", "No", "None", "No"]),
        (["1", "2", "3+", "1.0"], "category", ["1.0", "2", "3+", "1.0"]),
    ],
)
def test_type_and_values_are_inferred(tmp_path, texts, expected_type, expected_values):
    dataset = build_dataset_with_exact_column(tmp_path, texts)
    assert get_column_summary(dataset, "x").type == expected_type
    assert get_feature_values(dataset, "x") == expected_values


@pytest.mark.parametrize(
    ("texts", "expected_type", "expected_first_value"),
    [
        (["2021-03-01 23:00:00 CET", "2021-07-02 08:00:00 CEST"], "date", pd.Timestamp("2021-03-01 23:00")),
        ([f"{month:02d}/{2019 + month % 4}" for month in range(1, 13)], "date", pd.Timestamp("2020-01-01")),
        (["Mar 2021", "Jul 2019", "Dec 2020"], "date", pd.Timestamp("2021-03-01")),
        ([f"{60 + index / 2} kg" for index in range(ROW_COUNT)], "number", 60),
        ([f"{hour}:30" for hour in range(7, 23)], "time", 7.5),
        (["1:15 PM", "9:00 AM", "12:45 AM"], "time", 13.25),
    ],
)
def test_months_units_and_times_are_detected(tmp_path, texts, expected_type, expected_first_value):
    dataset = build_dataset_with_column(tmp_path, texts)
    assert get_column_summary(dataset, "v").type == expected_type
    assert get_feature_values(dataset, "v")[0] == expected_first_value


@pytest.mark.parametrize(
    ("texts", "expected_type"),
    [
        (["f", "F"], "category"),
        (["Austin, TX", "Dallas, TX", "Reno, NV", "Provo, UT"], "category"),
        (["1,2", "1,3", "2,4"], "number"),
        (["36 months", "60 months"], "category"),
        ([f"{number}{letter}" for number, letter in enumerate("AB" * 10)], "category"),
    ],
)
def test_similar_texts_are_not_booleans_choices_or_quantities(texts, expected_type):
    table = read_frame(pd.DataFrame({"v": texts}), "train")
    assert detect_column_type(TextColumn(table, "v", missing_markers=())) == expected_type


@pytest.mark.parametrize(("last_code", "expected_markers"), [("c", ("na",)), ("", ())])
def test_null_word_among_numbers_is_a_marker_only_in_a_table_without_blanks(last_code, expected_markers):
    frame = pd.DataFrame({"number": ["1", "NA", "3"], "code": ["NA", "b", last_code]})
    assert detect_null_markers(read_frame(frame, "train")) == expected_markers


@pytest.mark.parametrize(
    ("values", "expected_type"),
    [
        (["20240131", "20240229"], "date"),
        (["20240131.0", "", "20240229.0"], "date"),
        (["20240131", "20240230"], "number"),
    ],
)
def test_integers_are_dates_if_all_of_them_are_valid_ones(tmp_path, values, expected_type):
    assert get_column_summary(build_dataset_with_column(tmp_path, values), "v").type == expected_type
