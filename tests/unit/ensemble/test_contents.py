"""What a final model stores of its training data, and what it then requires for prediction."""

import pickle
import struct

import numpy as np
import pandas as pd
import pytest

from foldwise.config.tables import FileConfig
from foldwise.errors import InputError
from foldwise.serving.batch import BatchSource
from foldwise.serving.evaluation import check_drift
from foldwise.serving.signature import make_input_example
from tests.support.markers import MARKED_TABLES_CONFIG, find_markers, find_markers_in_object, write_marked_tables
from tests.support.studies import build_study
from tests.support.tables import make_classification_table

TRAIN_FILE = FileConfig(file="train.csv")


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("marked")


@pytest.fixture(scope="module")
def study(directory):
    table = write_marked_tables(directory)
    return build_study(directory, table, pipeline_names=["distribution/none/logistic"], **MARKED_TABLES_CONFIG)


def transform_flat_table(model, table, directory):
    table.to_csv(directory / "flat.csv", index=False)
    return model.data_preprocessor.transform_file(directory / "flat.csv", FileConfig(file="flat.csv"))


@pytest.mark.parametrize("value", [np.array(["ZQ9XJname"]), pd.Series(["ZQ9XJname"], dtype="str").astype("category")])
def test_search_finds_markers_in_buffers(value):
    assert find_markers_in_object(value) == {"name"}
    assert find_markers("ZQ9XJname".encode("utf-16")) == {"name"}


def test_default_model_has_no_marker(study):
    assert find_markers_in_object(study.model) == set()
    assert study.model_summary.parts_with_training_rows == []


def test_regression_model_has_no_marker(tmp_path):
    table = write_marked_tables(tmp_path)
    table["y"] = table["amount"] + np.random.default_rng(1).normal(size=len(table))
    study = build_study(
        tmp_path, table, pipeline_names=["native/none/lightgbm"], task="regression", **MARKED_TABLES_CONFIG
    )
    assert find_markers_in_object(study.model) == set()


def test_embed_stores_the_table_and_is_reported(tmp_path):
    config = {"tables": [{"file": "customers.csv", "key": "holder", "embed": True}], "group_by": "holder"}
    study = build_study(tmp_path, write_marked_tables(tmp_path), pipeline_names=["mean/none/logistic"], **config)
    assert {"key", "surname"} <= find_markers_in_object(study.model)
    assert "height" not in study.model.data_preprocessor.required_inputs
    assert study.model_summary.to_dict()["holds_training_rows"] == ["customers.csv"]


def test_saved_preprocessor_gives_the_predictions_of_the_training_features(study, directory):
    model = study.model
    rows = model.data_preprocessor.transform_directory(directory, TRAIN_FILE)
    predictions = model.predict(rows.to_pipeline_input())
    expected = model.predict(study.data.dataset.labelled.to_pipeline_input())
    np.testing.assert_allclose(predictions.y_score, expected.y_score)
    assert check_drift(model, rows, predictions.y_pred).alerts == []
    assert model.training_row_filter.estimate_overlap(rows.features) == pytest.approx(1, abs=0.05)


def test_pooled_category_is_not_called_unseen(study, directory):
    preprocessor = study.model.data_preprocessor
    notes = " ".join(preprocessor.get_notes(preprocessor.transform_directory(directory, TRAIN_FILE)))
    assert "In 'plan', 12 new row(s) have a category that was rare or absent in training" in notes
    assert "unseen" not in notes


def test_flat_table_without_the_entity_columns_raises(study, tmp_path):
    with pytest.raises(InputError, match=r"lacks .*'height' from customers\.csv.*individuals.*`embed: true`"):
        transform_flat_table(study.model, study.data.dataset.to_frame().drop(columns="height"), tmp_path)


def test_small_lookup_is_stored_for_the_training_keys(study, tmp_path):
    table = study.data.dataset.to_frame()
    rows = transform_flat_table(study.model, table.drop(columns="climate"), tmp_path)
    assert rows.features["climate"].tolist() == table["climate"].tolist()
    with pytest.raises(InputError, match=r"lacks 'climate' from regions\.csv.*not for 'west'"):
        transform_flat_table(study.model, table.drop(columns="climate").assign(region="west"), tmp_path)


def test_directory_needs_no_file_for_a_stored_lookup(study, directory, tmp_path):
    for path in directory.glob("*.csv"):
        if path.name != "regions.csv":
            path.copy_into(tmp_path)
    preprocessor = study.model.data_preprocessor
    expected = BatchSource(directory).read(preprocessor).features
    features = BatchSource(tmp_path).read(preprocessor).features
    pd.testing.assert_frame_equal(features, expected, check_categorical=False)
    pd.read_csv(tmp_path / "train.csv").assign(region="west").to_csv(tmp_path / "train.csv", index=False)
    with pytest.raises(InputError, match=r"lacks 'climate' from regions\.csv.*not for 'west'"):
        BatchSource(tmp_path).read(preprocessor)


def test_contents_are_listed(study):
    contents = study.model_summary.to_dict()["contents"]
    assert contents["lookups"] == [
        {"name": "regions.csv", "key": ["region"], "rows": 3, "columns": ["climate"], "has_entity_rows": False}
    ]
    assert contents["category_names"]["plan"] == 2
    assert any("regions.csv (3 rows, 1 column)" in note for note in study.verdict.notes)


def test_no_measurement_of_a_single_row_is_stored(tmp_path):
    table = make_classification_table()
    table["b"] = np.append(987654.321, np.random.default_rng(0).normal(34, 1, len(table) - 1).round(8))
    content = pickle.dumps(build_study(tmp_path, table, pipeline_names=["distribution/none/logistic"]).model)
    # numpy writes little-endian floats, and pickle big-endian ones.
    stored_values = [value for value in table["b"] for order in "<>" if struct.pack(f"{order}d", value) in content]
    assert stored_values == []


def make_person_tables(person_count, rows_per_person):
    """Return rows without a person effect, and their persons. Three persons have a diagnosis of their own."""
    rng = np.random.default_rng(0)
    numbers = np.arange(person_count)
    persons = pd.DataFrame(
        {
            "guardian": [f"ZQ9XJkey{number}" for number in numbers],
            "full_name": [f"ZQ9XJname{number}" for number in numbers],
            "diagnosis": [f"ZQ9XJdiagnosis{number}" if number < 3 else "ab"[number % 2] for number in numbers],
        }
    )
    rows = pd.DataFrame({"guardian": rng.permutation(persons["guardian"].repeat(rows_per_person))})
    rows["x"] = rng.normal(size=len(rows))
    rows["y"] = np.where(rows["x"] + rng.normal(size=len(rows)) > 0, "yes", "no")
    return rows, persons


def test_persons_without_an_id_column_are_pooled(tmp_path):
    rows, persons = make_person_tables(100, 6)
    study = build_study(tmp_path, rows.merge(persons), pipeline_names=["mean/none/logistic"])
    assert find_markers_in_object(study.model) == set()
    assert study.model_summary.contents.hashed_categories == {}


@pytest.mark.parametrize("person_count", [20, 8])
def test_small_lookup_of_persons_is_not_stored(tmp_path, person_count):
    rows, persons = make_person_tables(person_count, 30)
    persons.to_csv(tmp_path / "persons.csv", index=False)
    tables = [{"file": "persons.csv", "key": "guardian"}]
    model = build_study(tmp_path, rows, pipeline_names=["mean/none/logistic"], tables=tables).model
    assert model.data_preprocessor.lookups_ == []
    assert make_input_example(model)["guardian"].tolist() == ["level"]
    if person_count == 20:
        assert find_markers_in_object(model) == set()
