"""Decimal separators, units and percentages mean the same in training and in prediction."""

import pandas as pd
import pytest

from foldwise.data.schema.numbers import parse_plain_numbers
from foldwise.errors import AmbiguousInputError, InputError
from foldwise.io.frames import read_frame
from tests.support.datasets import (
    ROW_COUNT,
    build_dataset_from_file,
    build_dataset_from_tables,
    build_dataset_with_column,
    get_feature_values,
    make_table_with_column,
    transform_new_rows,
    write_workbook,
)


def transform_values(dataset, values):
    table = read_frame(pd.DataFrame({"v": values, "noise": "0"}), "new")
    return dataset.preprocessor.transform(table).features["v"].tolist()


@pytest.mark.parametrize("delimiter", ["\t", ";", "|"])
@pytest.mark.parametrize(
    ("training_texts", "expected"),
    [(["0,492", "1,733", "2,05"], 1.419), (["1,200.5", "980.25", "2,310"], 1419)],
)
def test_training_resolves_an_ambiguous_decimal_separator(tmp_path, delimiter, training_texts, expected):
    table = make_table_with_column(training_texts).drop(columns="noise")
    dataset = build_dataset_from_tables(tmp_path, table.to_csv(index=False, sep=delimiter))
    new_features = transform_new_rows(dataset, tmp_path, f"v{delimiter}other\n1,419{delimiter}x\n")
    assert new_features["v"].tolist() == [expected]
    assert transform_values(dataset, ["1,419"]) == [expected]
    assert transform_values(dataset, [1.419]) == [1.419]


def test_unresolvable_decimal_separator_raises(tmp_path):
    with pytest.raises(AmbiguousInputError, match=r"line 2: '1.200' in 'x' can be read in two ways.*`decimal"):
        build_dataset_from_tables(tmp_path, "x;y\n1.200;a\n2.500;b\n")


@pytest.mark.parametrize("training_format", ["xlsx", "csv"])
def test_percent_formatted_value_equals_its_displayed_number(tmp_path, training_format):
    rows = [["v", "noise", "y"], *make_table_with_column([0.12, 0.5, 0.035]).to_numpy().tolist()]
    if training_format == "xlsx":
        dataset = build_dataset_from_file(write_workbook(tmp_path / "train.xlsx", rows, {"A": "0.0%"}))
    else:
        dataset = build_dataset_with_column(tmp_path, ["12%", "50%", "3.5%"])
    new_workbook = write_workbook(tmp_path / "new.xlsx", rows[:2], {"A": "0%"})
    assert get_feature_values(dataset, "v")[:3] == [12, 50, 3.5]
    assert transform_new_rows(dataset, tmp_path, "v,noise\n12%,0\n")["v"].tolist() == [12]
    assert transform_new_rows(dataset, tmp_path, new_workbook)["v"].tolist() == [12]


def test_percent_text_is_a_fraction_if_training_had_fractions(tmp_path):
    dataset = build_dataset_with_column(tmp_path, [0.12, 0.5, 0.9])
    assert transform_new_rows(dataset, tmp_path, "v,noise\n12%,0\n")["v"].tolist() == [0.12]


def test_stored_fraction_is_rescaled_if_training_had_percentages(tmp_path):
    dataset = build_dataset_with_column(tmp_path, ["12%", "50%", "3.5%"])
    assert transform_values(dataset, [0.12]) == [12]
    assert transform_values(dataset, [12.0]) == [12]


def test_stored_fraction_is_ambiguous_if_training_had_percentages_below_one(tmp_path):
    dataset = build_dataset_with_column(tmp_path, ["12%", "50%", "0.5%"])
    with pytest.raises(AmbiguousInputError, match=r"0\.12 may be a fraction or a percentage"):
        transform_values(dataset, [0.12])


def test_binary_flag_accepts_booleans(tmp_path):
    dataset = build_dataset_with_column(tmp_path, [0, 1, 1])
    assert transform_new_rows(dataset, tmp_path, "v,noise\nTRUE,0\nno,0\n1,0\n")["v"].tolist() == [1, 0, 1]


@pytest.fixture
def kilogram_dataset(tmp_path):
    return build_dataset_with_column(tmp_path, [f"{60 + index / 2} kg" for index in range(ROW_COUNT)])


def test_training_unit_is_optional_in_new_rows(tmp_path, kilogram_dataset):
    assert transform_new_rows(kilogram_dataset, tmp_path, "v,noise\n70,0\n71kg,0\n")["v"].tolist() == [70, 71]


def test_other_unit_in_new_rows_raises(tmp_path, kilogram_dataset):
    with pytest.raises(InputError, match="line 2: '150 lb' in 'v' is not in 'kg'"):
        transform_new_rows(kilogram_dataset, tmp_path, "v,noise\n150 lb,0\n")


def test_fast_path_parses_plain_numbers():
    table = read_frame(pd.DataFrame({"v": ["-1.25", "3", "1e2"]}), "train")
    plain_numbers = parse_plain_numbers(table, "v", missing_markers=())
    assert plain_numbers.values.tolist() == [-1.25, 3, 100]
    assert plain_numbers.decimal_separator == "."


@pytest.mark.parametrize(("text", "missing_markers"), [("1.250", ()), ("007", ()), ("1,5", ()), ("99", ("99",))])
def test_fast_path_declines_texts_that_need_interpretation(text, missing_markers):
    table = read_frame(pd.DataFrame({"v": [text]}), "train")
    assert parse_plain_numbers(table, "v", missing_markers) is None
