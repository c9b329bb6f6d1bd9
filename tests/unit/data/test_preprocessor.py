"""The fitted preprocessor transforms new rows as in training, and is narrowed only by copying."""

import pickle

import numpy as np
import pandas as pd
import pytest

from foldwise.config.schema import load_config
from foldwise.config.tables import FileConfig
from foldwise.errors import InputError
from foldwise.io.frames import read_frame
from foldwise.validation.preparation import prepare_dataset
from tests.support.datasets import (
    build_dataset_from_file,
    build_dataset_from_tables,
    build_dataset_with_column,
    make_table_with_column,
    transform_new_rows,
)

TRAIN_FILE = FileConfig(file="train.csv")


@pytest.fixture
def preprocessor(tmp_path):
    """A preprocessor with an imputation rule, dropped columns, and the labels in a side table."""
    (tmp_path / "train.csv").write_text("id,a,b,c,town,name\n1,1,,5,p,Ann\n2,2,2,6,q,Bob\n3,4,4,8,q,Cleo\n")
    (tmp_path / "labels.csv").write_text("id,y\n1,no\n2,yes\n3,no\n")
    config = {
        "train": "train.csv",
        "target": "y",
        "id": "id",
        "tables": ["labels.csv"],
        "drop": ["town", "name"],
        "fills": [{"sum": "a", "plus": ["b"]}],
    }
    return prepare_dataset(load_config(config), tmp_path).preprocessor


def test_fit_sets_the_fitted_attributes(preprocessor):
    assert preprocessor.classes_ == ["no", "yes"]
    assert preprocessor.feature_names == ["a", "b", "c"]
    assert preprocessor.required_inputs == ["a", "b", "c"]
    assert list(preprocessor.auxiliary_columns_) == ["town", "name", "y"]


def test_transform_applies_the_imputation_rules(preprocessor):
    rows = preprocessor.transform(read_frame(pd.DataFrame({"a": [3.0], "b": [np.nan], "c": [1.0]}), "new"))
    assert rows.ids.tolist() == ["1"]
    assert rows.features["b"].tolist() == [3]
    assert rows.unfilled_features["b"].isna().all()


def test_with_used_inputs_makes_other_inputs_optional(preprocessor):
    narrowed = preprocessor.with_used_inputs(["a"], keep_unfilled=False)
    rows = narrowed.transform(read_frame(pd.DataFrame({"a": [3.0], "b": [3.0]}), "new"))
    assert narrowed.required_inputs == ["a", "b"]
    assert [column.name for column in narrowed.used_feature_columns] == ["a"]
    assert rows.features["c"].isna().all()
    assert rows.unfilled_features is None


def test_invalid_value_in_an_unused_column_gives_only_a_note(preprocessor):
    table = read_frame(pd.DataFrame({"a": [3.0], "b": [3.0], "c": ["many"]}), "new")
    rows = preprocessor.with_used_inputs(["a"], keep_unfilled=False).transform(table)
    assert rows.features["a"].tolist() == [3]
    assert rows.notes[0].startswith("'c' is not used")


def test_with_auxiliary_columns_removes_the_categories_of_other_columns(preprocessor):
    narrowed = preprocessor.with_auxiliary_columns(["town"], group_column=None)
    assert list(narrowed.auxiliary_columns_) == ["y", "town"]
    assert b"Cleo" not in pickle.dumps(narrowed)


def test_with_evaluation_sources_reads_the_labels_from_a_side_table(tmp_path, preprocessor):
    assert "y" not in preprocessor.transform_directory(tmp_path, TRAIN_FILE).auxiliary
    rows = preprocessor.with_evaluation_sources().transform_directory(tmp_path, TRAIN_FILE)
    assert rows.auxiliary["y"].tolist() == ["no", "yes", "no"]


def test_with_predict_file_sets_the_config(preprocessor):
    assert preprocessor.with_predict_file(TRAIN_FILE).config.predict == TRAIN_FILE


def test_copies_leave_the_original_unchanged(preprocessor):
    preprocessor.with_used_inputs([], keep_unfilled=False)
    preprocessor.with_auxiliary_columns([], group_column=None)
    preprocessor.with_predict_file(TRAIN_FILE)
    preprocessor.with_evaluation_sources()
    assert preprocessor.required_inputs == ["a", "b", "c"]
    assert preprocessor.keeps_unfilled_
    assert list(preprocessor.auxiliary_columns_) == ["town", "name", "y"]
    assert preprocessor.config.predict is None
    assert [source.output_names for source in preprocessor.sources_] == [["a", "b", "c"], []]


def test_training_schema_applies_to_a_file_in_another_format(tmp_path):
    dataset = build_dataset_from_tables(tmp_path, "when,zip,amount,y\n25/12/2023,02134,1.5,a\n01/02/2024,90210,2,b\n")
    features = transform_new_rows(dataset, tmp_path, "AMOUNT;zip;when\n2,5;90210;03/04/2024\n")
    assert features.iloc[0].tolist() == [pd.Timestamp("2024-04-03"), "90210", 2.5]


def test_unseen_category_adds_a_note(tmp_path):
    preprocessor = build_dataset_from_tables(tmp_path, "row,flag,y\nA,yes,a\nB,no,b\n").preprocessor
    (tmp_path / "new.csv").write_text("row,flag\nA,maybe\nB,TRUE\n")
    rows = preprocessor.transform_file(tmp_path / "new.csv", FileConfig(file="new.csv"))
    assert preprocessor.get_notes(rows) == ["In 'flag', 1 new row(s) have a category unseen in training: 'maybe'."]


def test_invalid_auxiliary_column_only_adds_a_note(tmp_path):
    preprocessor = build_dataset_from_tables(tmp_path, "x,age,y\n1,30,a\n2,40,b\n", drop=["age"]).preprocessor
    (tmp_path / "new.csv").write_text("x,age\n1,old\n")
    [note] = preprocessor.transform_file(tmp_path / "new.csv", FileConfig(file="new.csv")).notes
    assert note.startswith("'age' is not used: new.csv, line 2: 'old' in 'age' is not a number.")


def test_id_name_avoids_existing_columns(tmp_path):
    assert build_dataset_from_tables(tmp_path, "row,flag,y\nA,yes,a\nB,no,b\n").preprocessor.id_name == "row_"


@pytest.mark.parametrize(("extension", "writer"), [("csv", "to_csv"), ("xlsx", "to_excel"), ("parquet", "to_parquet")])
def test_blank_row_without_an_id_keeps_its_position(tmp_path, extension, writer):
    path = tmp_path / f"new.{extension}"
    getattr(pd.DataFrame({"v": [1, None, 3], "noise": [0.5, None, 0.7]}), writer)(path, index=False)
    features = transform_new_rows(build_dataset_with_column(tmp_path, [1, 2, 3]), tmp_path, path)
    np.testing.assert_array_equal(features["v"], [1, np.nan, 3])


def test_workbook_with_two_matching_worksheets_needs_the_sheet_option(tmp_path):
    path = tmp_path / "book.xlsx"
    table = make_table_with_column([1, 2, 3])
    with pd.ExcelWriter(path) as writer:
        table.to_excel(writer, sheet_name="train", index=False)
        table.drop(columns="y").head(4).to_excel(writer, sheet_name="new", index=False)
    dataset = build_dataset_from_file(path)
    with pytest.raises(InputError, match=r"'train', 'new'.*`sheet`"):
        transform_new_rows(dataset, tmp_path, path)
    assert len(transform_new_rows(dataset, tmp_path, path, sheet="new")) == 4


def test_flat_table_without_the_aggregates_raises_with_their_descriptions(tmp_path):
    files = {"train.csv": "id,x,y\n1,1,a\n2,2,b\n", "orders.csv": "id,amount\n1,5\n1,7\n"}
    dataset = build_dataset_from_tables(tmp_path, files, id="id", tables=[{"file": "orders.csv", "aggregate": {}}])
    with pytest.raises(InputError, match=r"orders\.count: the number of rows in orders\.csv"):
        transform_new_rows(dataset, tmp_path, "id,x\n3,1\n")
