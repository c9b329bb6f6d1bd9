"""The training dataset, its summary and its description."""

import pytest

from foldwise.data.summary import DataSummary
from foldwise.errors import InputError
from foldwise.validation.description import describe_data
from tests.support.datasets import build_dataset_from_tables

TRAIN_CSV = "id,x,town,y\nb,1,p,no\na,,q,yes\nc,3,p,\nd,4,q,no\n"


@pytest.fixture
def dataset(tmp_path):
    return build_dataset_from_tables(tmp_path, TRAIN_CSV, id="id", drop=["town"])


def test_frame_has_the_ids_labels_and_features_of_the_labelled_rows(dataset):
    assert dataset.to_frame().to_csv(index=False) == "id,y,x\na,yes,\nb,no,1.0\nd,no,4.0\n"


def test_missing_mask_is_in_the_order_of_the_labelled_rows(dataset):
    assert dataset.missing_mask.to_dict("list") == {"x": [True, False, False]}


def test_dropped_column_can_be_a_subgroup(dataset):
    assert dataset.get_subgroup_columns(["town"])["town"].tolist() == ["q", "p", "q"]


def test_unknown_subgroup_raises(dataset):
    with pytest.raises(InputError, match=r"subgroups: 'towns' is not a column\. Did you mean 'town'"):
        dataset.get_preprocessor(["towns"])


def test_unknown_target_raises(tmp_path):
    with pytest.raises(InputError, match=r"The target 'towns' is not a column of 'train\.csv'\. Did you mean 'town'"):
        build_dataset_from_tables(tmp_path, TRAIN_CSV, target="towns")


def test_prediction_rows_default_to_the_unlabelled_rows(tmp_path, dataset):
    assert dataset.load_prediction_rows(tmp_path, None).ids.tolist() == ["c"]


def test_prediction_rows_of_a_file_keep_its_order(tmp_path, dataset):
    rows = dataset.load_prediction_rows(tmp_path, dataset.preprocessor.config.train)
    assert rows.ids.tolist() == ["b", "a", "c", "d"]


def test_messages_start_with_the_size_of_the_data(dataset):
    assert dataset.get_messages() == ["Merged: 3 labelled rows, 1 without a label, 1 features, 2 classes."]


def test_summary_is_serialized_with_its_stored_keys(dataset):
    serialized = dataset.summary.to_dict()
    assert " ".join(serialized) == "rows labelled classes kind target tables fills columns notes doubts leaks warnings"
    assert serialized["columns"] == [
        {"column": "x", "type": "number", "distinct": 3, "gaps": 1, "gaps_after_fills": 1, "left_out": ""},
        {
            "column": "town",
            "type": "category",
            "distinct": 2,
            "gaps": 0,
            "gaps_after_fills": 0,
            "left_out": "it is in `drop`",
        },
    ]


def test_regression_summary_has_no_classes(tmp_path):
    dataset = build_dataset_from_tables(tmp_path, "x,y\n1,2.5\n2,0.5\n", task="regression")
    assert "classes" not in dataset.summary.to_dict()


def test_summary_round_trips_through_json(tmp_path, dataset):
    update = {
        "validity_warnings": ["first"],
        "leakage_warnings": ["second"],
        "is_generated": False,
        "format_version": 3,
    }
    summary = dataset.summary.model_copy(update=update)
    summary.write(tmp_path / "data.json")
    assert DataSummary.read(tmp_path / "data.json") == summary


def test_description_lists_the_rows_and_columns(tmp_path, dataset):
    assert describe_data(dataset.preprocessor.config, tmp_path).splitlines() == [
        "4 rows, 3 of them labelled; 1 to predict.",
        "Classes of y: no (2), yes (1).",
        "",
        "column  type      distinct  missing",
        "x       number           3    25.0%",
        "town    category         2     0.0%  excluded: it is in `drop`",
        "",
        "Dropped: town.",
    ]
