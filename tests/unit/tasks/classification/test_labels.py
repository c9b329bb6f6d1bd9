from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from foldwise.errors import InputError
from foldwise.serving import estimators
from tests.support.datasets import build_dataset_from_file, build_dataset_from_tables


def make_labelled_table(labels):
    return pd.DataFrame({"x": np.arange(len(labels)) % 7, "y": labels})


@pytest.mark.parametrize(
    ("labels", "config", "message"),
    [
        (np.arange(40) / 3, {}, "is continuous"),
        (["same"] * 40, {}, "only one class, 'same'"),
        ([f"k{number}" for number in range(40)], {}, "like an id"),
        (["Stay", "Leave", "Laeve"], {"classes": ["Stay", "Leave"]}, "line 4: 'Laeve' in 'y' .* Did you mean 'Leave'"),
    ],
)
def test_invalid_targets_are_rejected(tmp_path, labels, config, message):
    with pytest.raises(InputError, match=message):
        build_dataset_from_tables(tmp_path, make_labelled_table(labels), **config)


def test_labels_keep_their_format_and_unlabelled_rows_are_separated(tmp_path):
    dataset = build_dataset_from_tables(tmp_path, "x,y\n1,None\n2,007\n3,\n4,none\n5,None\n6,NA\n")
    assert dataset.preprocessor.classes_ == ["007", "None"]
    assert dataset.y.tolist() == [1, 0, 1, 1]
    assert dataset.unlabelled.ids.tolist() == ["3", "6"]
    assert "In 'y', 'NA' means no label. If it is a class, list it in `classes`." in dataset.summary.notes


def test_a_trailing_period_creates_no_new_class(tmp_path):
    dataset = build_dataset_from_tables(tmp_path, make_labelled_table(["low", "high"] * 20 + ["low.", "high."] * 10))
    assert dataset.preprocessor.classes_ == ["high", "low"]
    assert np.bincount(dataset.y).tolist() == [30, 30]
    assert "'low.' counts as the label 'low'" in " ".join(dataset.summary.notes)


def test_configured_classes_determine_the_order_and_the_format(tmp_path):
    dataset = build_dataset_from_tables(tmp_path, make_labelled_table(["high", "low"] * 10), classes=["Low", "High"])
    assert dataset.summary.class_counts == {"Low": 10, "High": 10}
    assert dataset.preprocessor.classes_ == ["Low", "High"]


@pytest.mark.parametrize(
    "expected_classes",
    [
        ["-1", "1"],
        ["-10", "-2", "0", "3"],
        ["-1", "0", "+1"],
        ["0.5", "2.5", "10.5"],
        ["0,5", "2,5", "10,5"],
        ["-0.5", "1", "1.5", "2", "10"],
        ["10", "2", "Banana", "apple"],
        ["18-34", "35-64", "65-"],
    ],
    ids=" ".join,
)
def test_numeric_labels_sort_by_value_and_text_labels_as_in_scikit_learn(tmp_path, expected_classes):
    dataset = build_dataset_from_tables(tmp_path, make_labelled_table(np.resize(expected_classes[::-1], 60)))
    assert dataset.preprocessor.classes_ == expected_classes


@pytest.mark.parametrize("labels", [[1, -1], [10.5, 0.5, 2.5]], ids=str)
def test_the_saved_model_has_the_class_order_of_scikit_learn(tmp_path, monkeypatch, labels):
    make_labelled_table(np.resize(labels, 60)).to_parquet(tmp_path / "train.parquet")
    preprocessor = build_dataset_from_file(tmp_path / "train.parquet").preprocessor
    metadata = SimpleNamespace(
        input_columns={}, class_names=preprocessor.classes_, class_labels=preprocessor.typed_classes_
    )
    monkeypatch.setattr(estimators, "load_frame_model", lambda directory: None)
    assert estimators.SavedClassifier(tmp_path, metadata).classes_.tolist() == np.unique(labels).tolist()
