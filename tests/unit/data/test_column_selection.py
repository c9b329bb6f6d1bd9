"""Which columns are excluded from the features, and why."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from foldwise.data.column_selection import ExclusionReason
from foldwise.errors import InputError
from tests.support.datasets import (
    build_dataset_from_tables,
    build_dataset_with_exact_column,
    get_column_summary,
    get_feature_values,
    join_notes,
    make_table_with_column,
    transform_new_rows,
)

CATEGORICAL_IDS = [f"k{number}" for number in range(40)]


@pytest.mark.parametrize(
    ("values", "config", "reason"),
    [
        ([""] * 40, {}, "it is empty"),
        (["7"] * 40, {}, "it is constant"),
        (CATEGORICAL_IDS, {}, "it looks like an id"),
        (list(range(40)), {}, "it looks like an id"),
        (np.arange(40) // 4, {"time_by": "x"}, "it is a time index, so new rows lie outside its training range"),
    ],
)
def test_uninformative_column_is_excluded_with_a_note(tmp_path, values, config, reason):
    dataset = build_dataset_with_exact_column(tmp_path, values, **config)
    assert get_column_summary(dataset, "x").exclusion_description == reason
    assert list(dataset.labelled.features) == ["other"]
    assert dataset.preprocessor.required_inputs == ["other"]
    assert f"Excluded because {reason}: 'x'." in join_notes(dataset)


@pytest.mark.parametrize(
    ("values", "config"),
    [
        (CATEGORICAL_IDS, {"keep": ["x"]}),
        (CATEGORICAL_IDS, {"columns": {"x": "category"}}),
        (["x", "", ""] * 10, {}),
        (np.arange(40) ** 2, {}),
    ],
    ids=["keep", "declared type", "checkbox", "unique measurements"],
)
def test_column_that_only_resembles_an_uninformative_one_is_a_feature(tmp_path, values, config):
    assert get_column_summary(build_dataset_with_exact_column(tmp_path, values, **config), "x").is_feature


def test_column_observed_only_in_unlabelled_rows_is_not_reported_as_empty(tmp_path):
    table = pd.concat([make_table_with_column([None]), make_table_with_column([1, 2, 3]).assign(y=None)])
    column = get_column_summary(build_dataset_from_tables(tmp_path, table), "v")
    assert column.exclusion_description == "it is observed only in unlabelled rows"


def test_column_that_restates_the_target_is_excluded_with_a_warning(tmp_path):
    dataset = build_dataset_from_tables(tmp_path, make_table_with_column(["stays", "leaves"]))
    [warning] = dataset.summary.validity_warnings
    assert list(dataset.labelled.features) == ["noise"]
    assert warning.startswith("'v' is excluded because it restates the target")


def test_table_without_features_raises(tmp_path):
    with pytest.raises(InputError, match=r"No column is left to use as a feature \(x: it is constant\)"):
        build_dataset_from_tables(tmp_path, "x,y\n1,a\n1,b\n")


@pytest.mark.parametrize("load_table", [datasets.load_iris, datasets.load_wine, datasets.load_breast_cancer])
def test_scikit_learn_tables_keep_all_columns_and_have_no_groups(tmp_path, load_table):
    table = load_table(as_frame=True).frame.rename(columns={"target": "y"})
    dataset = build_dataset_from_tables(tmp_path, table)
    assert list(dataset.labelled.features) == list(table.columns.drop("y"))
    assert dataset.grouping.groups is None


def test_exclusion_reasons_have_distinct_descriptions():
    assert len({reason.description for reason in ExclusionReason}) == len(ExclusionReason)


@pytest.mark.parametrize(("value", "other_value"), [("overdue", "paid"), ("1", "0"), ("2024-01-31", "2024-02-01")])
@pytest.mark.parametrize("config", [{}, {"keep": ["x"]}])
def test_column_with_one_value_and_blanks_is_a_flag(tmp_path, value, other_value, config):
    dataset = build_dataset_with_exact_column(tmp_path, [value, "", "", "", value] * 9, **config)
    assert get_feature_values(dataset, "x")[:5] == ["yes", "no", "no", "no", "yes"]
    new_features = transform_new_rows(dataset, tmp_path, f"x,other\n{value},1\n,1\n{other_value},1\n")
    assert new_features["x"].tolist() == ["yes", "no", "no"]


@pytest.mark.parametrize(
    ("observed_values", "row_count", "config", "is_feature"),
    [
        ([1.5, 2.5, 3.5, 4.5], 40, {}, False),
        ([1.5, 2.5, 3.5, 4.5, 5.5], 40, {}, True),
        ([1.5, 2.5, 3.5], 40, {"keep": ["x"]}, True),
        ([1.5, 2.5, 3.5], 20, {}, True),
        ([1, 1, 1], 40, {}, True),
    ],
)
def test_number_of_few_entities_is_excluded(tmp_path, observed_values, row_count, config, is_feature):
    values = observed_values + [np.nan] * (row_count - len(observed_values))
    dataset = build_dataset_with_exact_column(tmp_path, values, **config)
    assert ("x" in dataset.labelled.features) == is_feature
    assert ("fewer than 5 entities have a value" in join_notes(dataset)) != is_feature
