"""Reading the column that `sample_weight` names."""

import numpy as np
import pandas as pd
import pytest

from foldwise.errors import InputError
from foldwise.tasks.registry import get_task
from foldwise.utils.object_hashing import hash_object
from tests.support.datasets import (
    ROW_COUNT,
    build_dataset_from_tables,
    join_notes,
    make_table_with_column,
    transform_new_rows,
)


def make_weighted_table(weights):
    return make_table_with_column(weights).rename(columns={"v": "w"})


def build_weighted_dataset(directory, table, **config):
    return build_dataset_from_tables(directory, table, **{"sample_weight": "w"} | config)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["1", "2", "3"], [1, 2, 3]),
        (["1,5", "0,25", "3"], [1.5, 0.25, 3]),
        (["1,200.5", "3.5", "2e3"], [1200.5, 3.5, 2000]),
        (["$10", "$2.50", "$7"], [10, 2.5, 7]),
        (["20240131", "20240229", "20240331"], [20240131, 20240229, 20240331]),
    ],
)
def test_weights_are_parsed_as_numbers(tmp_path, texts, expected):
    dataset = build_weighted_dataset(tmp_path, make_weighted_table(texts))
    np.testing.assert_array_equal(dataset.sample_weight, np.resize(expected, ROW_COUNT))


@pytest.mark.parametrize("config", [{}, {"drop": ["w"]}])
def test_weight_column_is_no_feature_and_no_input(tmp_path, config):
    dataset = build_weighted_dataset(tmp_path, make_weighted_table([1, 7]), **config)  # It restates the target.
    assert dataset.preprocessor.feature_names == ["noise"]
    assert [column.name for column in dataset.summary.columns] == ["noise"]
    assert len(transform_new_rows(dataset, tmp_path, "noise\n0.5\n")) == 1


def test_weights_of_new_rows_are_read_if_present(tmp_path):
    dataset = build_weighted_dataset(tmp_path, make_weighted_table([1, 2, 3]))
    (tmp_path / "new.csv").write_text("noise,w\n0.5,4\n")
    preprocessor = dataset.get_preprocessor([])
    rows = preprocessor.transform_file(tmp_path / "new.csv", preprocessor.config.train)
    assert rows.auxiliary["w"].tolist() == [4]


@pytest.mark.parametrize("key", ["id", "stratum"])
def test_weights_come_from_a_side_table_that_prediction_does_not_read(tmp_path, key):
    table = make_table_with_column([0, 1, 2]).rename(columns={"v": "stratum"}).assign(id=range(100, 100 + ROW_COUNT))
    side_table = table.assign(w=table["stratum"] + 1)[[key, "w"]].drop_duplicates().iloc[::-1]
    files = {"train.csv": table, "weights.csv": side_table}
    dataset = build_weighted_dataset(tmp_path, files, id="id", tables=[{"file": "weights.csv", "key": key}])
    np.testing.assert_array_equal(dataset.sample_weight, table["stratum"] + 1)
    (tmp_path / "weights.csv").unlink()
    assert len(dataset.load_prediction_rows(tmp_path, dataset.preprocessor.config.train).ids) == ROW_COUNT


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("", r"missing or infinite in 20 labelled row\(s\), such as train.csv, line 4"),
        ("inf", r"in 20 (labelled )?row\(s\), such as .*train.csv, line 4"),
        ("-2", r"negative in 20 labelled row\(s\), such as train.csv, line 4"),
        ("heavy", r"not a number in 20 row\(s\), such as 'heavy' \(train.csv, line 4\)"),
    ],
)
def test_invalid_weights_are_counted_and_located(tmp_path, value, message):
    with pytest.raises(InputError, match=message):
        build_weighted_dataset(tmp_path, make_weighted_table(["1", "2", value]))


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([0], "is 0 in all 60 labelled"),
        ([1, 0], r"is 0 in all 30 row\(s\) of the class 'b', such as train.csv, line 3"),
    ],
)
def test_all_zero_weights_are_an_error(tmp_path, weights, message):
    with pytest.raises(InputError, match=message):
        build_weighted_dataset(tmp_path, make_weighted_table(weights))


def test_unlabelled_rows_need_no_weight(tmp_path):
    table = pd.concat([make_weighted_table([1, 2, 3]), pd.DataFrame({"noise": [0.5]})])
    assert len(build_weighted_dataset(tmp_path, table).unlabelled.ids) == 1


def test_rows_of_weight_zero_are_like_absent_rows(tmp_path):
    table = make_weighted_table([1, 0, 3])
    dataset = build_weighted_dataset(tmp_path, table)
    expected = build_weighted_dataset(tmp_path, table[table["w"] > 0])
    assert hash_object(dataset.get_fit_inputs()) == hash_object(expected.get_fit_inputs())
    assert dataset.unlabelled.ids.empty
    assert "sample size is 32 of 40 rows. 20 row(s) of weight 0 are excluded" in join_notes(dataset)


def test_edited_weights_change_the_fit_inputs(tmp_path):
    datasets = [build_weighted_dataset(tmp_path, make_weighted_table([1, 2, weight])) for weight in (3, 4)]
    assert len({hash_object(dataset.get_fit_inputs()) for dataset in datasets}) == 2


def test_default_positive_class_is_the_weighted_minority(tmp_path):
    dataset = build_weighted_dataset(tmp_path, make_weighted_table([1, 9]))
    assert get_task("classification").fit(dataset).target.focus_index == 0


@pytest.mark.parametrize("config", [{"keep": ["w"]}, {"group_by": "w"}, {"target": "w"}, {"subgroups": ["w"]}])
def test_weight_column_has_no_other_role(tmp_path, config):
    with pytest.raises(InputError, match="'w' is also used in"):
        build_weighted_dataset(tmp_path, make_weighted_table([1, 2, 3]), **config)


def test_unknown_weight_column_is_an_error(tmp_path):
    with pytest.raises(InputError, match="names 'weight', which is not a column"):
        build_weighted_dataset(tmp_path, make_weighted_table([1, 2, 3]), sample_weight="weight")
