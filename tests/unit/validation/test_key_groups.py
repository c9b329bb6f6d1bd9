"""A repeated id is detected as the group column, and a measurement or category is not."""

import numpy as np
import pandas as pd
import pytest

from tests.support.datasets import build_dataset_from_tables, join_notes, make_visits_table
from tests.support.structured_tables import make_clustered_table, make_independent_table, make_sales_table
from tests.support.tables import make_classification_table


@pytest.mark.parametrize(
    ("name", "format_id", "config"),
    [
        ("patient_id", "P{}".format, {}),
        ("patient_id", "P{}".format, {"drop": ["patient_id"]}),
        ("SubjectNo", int, {}),
        ("case_id", int, {}),
        ("Kunde", "K-{}".format, {}),
        ("nr", lambda number: number * 7919 % 1000, {"drop": ["nr"]}),
    ],
)
def test_repeated_id_is_the_group_column_and_not_a_feature(tmp_path, name, format_id, config):
    dataset = build_dataset_from_tables(tmp_path, make_visits_table(name, format_id=format_id), **config)
    assert dataset.grouping.group_column == name
    assert name not in dataset.labelled.features
    assert dataset.summary.leakage_candidates == {}
    assert f"Rows with the same value of {name!r} stay together" in join_notes(dataset)


def test_repeated_id_is_detected_if_the_label_varies_within_groups(tmp_path):
    table = make_visits_table("code")
    table["y"] = table["y"].where(np.random.default_rng(0).random(len(table)) < 0.7, "no")
    assert build_dataset_from_tables(tmp_path, table).grouping.group_column == "code"


@pytest.mark.parametrize("config", [{"group_by": False}, {"group_by": "false"}, {"keep": ["patient_id"]}])
def test_config_disables_group_detection(tmp_path, config):
    dataset = build_dataset_from_tables(tmp_path, make_visits_table(), **config)
    assert dataset.grouping.groups is None
    assert "patient_id" in dataset.labelled.features


@pytest.mark.parametrize("is_noisy", [True, False])
def test_measurements_and_categories_are_not_group_columns(tmp_path, is_noisy):
    row_count = 3000
    rng = np.random.default_rng(0)
    age = rng.integers(18, 90, row_count)
    town = rng.integers(300, size=row_count)
    risk = (age - 50) / 3 + rng.normal(0, 3, 300)[town] + rng.logistic(size=row_count)
    table = make_classification_table(row_count, missing_rate=0).drop(columns="id")
    table = table.assign(
        age=age,
        years=age - 17,
        town=[f"{number}x" for number in town],
        population=town * 7 % 300,
        shop_id=rng.integers(12, size=row_count),
        mass_index=age % 40,
        y=risk > 0 if is_noisy else age > 50,
    )
    dataset = build_dataset_from_tables(tmp_path, table)
    assert dataset.grouping.groups is None
    assert len(dataset.preprocessor.feature_columns_) == 11


@pytest.mark.parametrize("seed", [0, 1])
def test_detection_is_independent_of_the_seed_that_generated_the_labels(tmp_path, seed):
    rng = np.random.default_rng(seed)
    y = rng.random(20_000) < 0.35
    table = pd.DataFrame({"a": rng.normal(2 * y).round(3), "b": rng.normal(20 * y, 15).round(1), "y": y})
    assert build_dataset_from_tables(tmp_path, table).grouping.groups is None


@pytest.mark.parametrize("config", [{}, {"id": "sample"}], ids=str)
@pytest.mark.parametrize("id_format", ["F{}_{}", "{}-left-{}", "P{}v{}"])
def test_stem_of_an_id_groups_the_replicates(tmp_path, config, id_format):
    table = make_clustered_table(24, 5, spread=0.3)
    table["sample"] = [id_format.format(*divmod(index, 5)) for index in range(len(table))]
    dataset = build_dataset_from_tables(tmp_path, table, **config)
    assert np.bincount(dataset.grouping.groups).tolist() == [5] * 24
    assert "stem of 'sample'" in dataset.validation.reason


def test_partly_blank_id_groups_the_rows_that_have_it(tmp_path):
    table = make_clustered_table(200, 5, spread=1.5).assign(patient_id=np.arange(1000) // 5)
    table["patient_id"] = table["patient_id"].where(table["patient_id"] < 90)
    dataset = build_dataset_from_tables(tmp_path, table)
    assert dataset.grouping.group_column == "patient_id"
    assert np.bincount(dataset.grouping.groups).tolist() == [5] * 90 + [1] * 550


def test_entity_id_without_an_effect_is_excluded_and_leaves_the_folds_random(tmp_path):
    table = make_independent_table().assign(patient_id=np.arange(600) // 4)
    dataset = build_dataset_from_tables(tmp_path, table)
    assert dataset.grouping.scheme == "random"
    assert "patient_id" not in dataset.labelled.features


@pytest.mark.parametrize(("slope", "is_feature"), [(1, True), (0, False)])
def test_numeric_group_by_is_a_feature_if_it_helps_with_unseen_values(tmp_path, slope, is_feature):
    table = make_sales_table()
    table["altitude"] = table.pop("shop").str.removeprefix("S").astype(int)
    table["y"] += 2 * slope * table["altitude"]
    dataset = build_dataset_from_tables(tmp_path, table, task="regression", group_by="altitude")
    assert ("altitude" in dataset.labelled.features) == is_feature


@pytest.mark.parametrize("name", ["visits_per_patient", "spend per customer", "age_of_youngest_child"])
def test_measurement_whose_name_ends_with_an_entity_is_a_feature(tmp_path, name):
    table = make_independent_table()
    table[name] = (20 * table.pop("x0")).round()
    assert name in build_dataset_from_tables(tmp_path, table).labelled.features


@pytest.mark.parametrize("name", ["patient_id", "site", "nr"])
def test_higher_numbers_of_new_groups_are_not_a_time(tmp_path, name):
    table = make_clustered_table(14, 60, spread=0.3).assign(**{name: np.arange(840) // 60})
    files = {"train.csv": table[:600], "new.csv": table[600:]}
    grouping = build_dataset_from_tables(tmp_path, files, predict="new.csv").grouping
    assert (grouping.group_column, grouping.time_column) == (name, None)
