"""The scheme follows the config, else the rows to predict, else the kind of structure."""

import numpy as np
import pandas as pd
import pytest

from tests.support.datasets import build_dataset_from_tables
from tests.support.structured_tables import make_clustered_table, make_dated_table, make_panel_table, make_sales_table


def build_with_new_rows(directory, table, new_table=None, **config):
    if new_table is None:
        return build_dataset_from_tables(directory, table, **config)
    files = {"train.csv": table, "new.csv": new_table.drop(columns="y")}
    return build_dataset_from_tables(directory, files, predict="new.csv", **config)


def get_alternatives(dataset):
    return {item.grouping.scheme: item.config_text for item in dataset.validation.alternatives}


@pytest.mark.parametrize("name", ["shop", "Filiale"])
@pytest.mark.parametrize(
    ("new_shops", "config", "expected_scheme"),
    [
        (None, {}, "random"),
        (range(40), {}, "random"),
        (range(40, 80), {}, "grouped"),
        (range(40, 80), {"group_by": False}, "random"),
        (None, {"group_by": True}, "grouped"),
    ],
)
def test_shop_stays_a_feature_under_either_scheme(tmp_path, name, new_shops, config, expected_scheme):
    new_table = make_sales_table(200, name=name, shop_numbers=new_shops, seed=1) if new_shops else None
    dataset = build_with_new_rows(tmp_path, make_sales_table(name=name), new_table, task="regression", **config)
    assert dataset.grouping.scheme == expected_scheme
    assert name in dataset.labelled.features
    other_scheme = {"random": {"grouped": f"`group_by: {name}`"}, "grouped": {"random": "`group_by: false`"}}
    assert get_alternatives(dataset) == other_scheme[expected_scheme]


def test_few_categories_group_the_folds_only_if_the_rows_to_predict_have_others(tmp_path):
    table = make_sales_table(name="Werk", shop_numbers=range(4))
    assert build_with_new_rows(tmp_path, table, task="regression").validation.scope == ""
    new_table = make_sales_table(50, name="Werk", shop_numbers=[4])
    assert build_with_new_rows(tmp_path, table, new_table, task="regression").grouping.group_column == "Werk"


def test_mix_of_seen_and_unseen_shops_is_reproduced_by_the_folds(tmp_path):
    table = make_sales_table()
    dataset = build_with_new_rows(tmp_path, table, make_sales_table(400, shop_numbers=range(20, 60)), task="regression")
    is_kept_together = pd.Series(dataset.grouping.groups).groupby(table["shop"]).nunique() == 1
    assert is_kept_together.mean() == 0.5
    assert "50%" in dataset.validation.scope


def test_near_duplicates_are_split_if_the_rows_to_predict_have_some_in_training(tmp_path):
    table = make_clustered_table(cluster_size=4).sample(frac=1, random_state=0)
    dataset = build_with_new_rows(tmp_path, table[:600], table[600:])
    assert dataset.grouping.scheme == "random"
    assert get_alternatives(dataset) == {"grouped": "`group_by: true`"}
    assert build_with_new_rows(tmp_path, table, make_clustered_table(seed=1)).grouping.scheme == "grouped"


@pytest.mark.parametrize(("unlabelled_count", "expected_scheme"), [(10, "grouped"), (200, "random")])
def test_unlabelled_rows_count_as_rows_to_predict_unless_they_are_few(tmp_path, unlabelled_count, expected_scheme):
    table = make_clustered_table(cluster_size=4).sample(frac=1, random_state=0, ignore_index=True)
    table.loc[: unlabelled_count - 1, "y"] = None
    assert build_dataset_from_tables(tmp_path, table).grouping.scheme == expected_scheme


@pytest.mark.parametrize(
    ("new_years", "config", "expected_scheme"),
    [
        ((4, 5), {}, "time"),
        ((0, 4), {}, "random"),
        ((0, 4), {"time_by": "day"}, "time"),
        ((4, 5), {"time_by": False}, "random"),
    ],
)
def test_trend_orders_the_folds_if_the_rows_to_predict_are_later(tmp_path, new_years, config, expected_scheme):
    new_table = make_dated_table(100, years=new_years, seed=1)
    dataset = build_with_new_rows(tmp_path, make_dated_table(yearly_increase=2), new_table, task="regression", **config)
    assert dataset.grouping.scheme == expected_scheme
    assert {dataset.grouping.scheme, *get_alternatives(dataset)} == {"random", "time"}


def test_kept_entity_column_gives_the_score_for_seen_entities(tmp_path):
    assert build_dataset_from_tables(tmp_path, make_panel_table(), task="regression").grouping.group_column == "country"
    dataset = build_dataset_from_tables(tmp_path, make_panel_table(), task="regression", keep=["country"])
    assert dataset.grouping.scheme == "random"
    assert dataset.validation.scope == "rows that have a value of 'country' that is in training"
    assert get_alternatives(dataset) == {"grouped": "`group_by: country`"}


def test_panel_with_later_rows_of_the_same_entities_is_ordered_in_time(tmp_path):
    table = make_panel_table(yearly_increase=1)
    is_last = table["year"] == table["year"].max()
    dataset = build_with_new_rows(tmp_path, table[~is_last], table[is_last], task="regression")
    assert (dataset.grouping.time_column, dataset.grouping.groups) == ("year", None)
    assert {"country", "year"} <= set(dataset.labelled.features)
    assert set(get_alternatives(dataset)) == {"random", "grouped"}


def test_time_by_on_a_panel_warns_that_the_entities_are_seen(tmp_path):
    dataset = build_dataset_from_tables(tmp_path, make_panel_table(), task="regression", time_by="year")
    assert dataset.grouping.groups is None
    assert (
        "valid only for rows that have a value of 'country' that is in training" in dataset.summary.validity_warnings[0]
    )


def test_rows_to_predict_need_not_have_the_entity_id(tmp_path):
    table = make_clustered_table().assign(patient_id=np.arange(600) // 3)
    dataset = build_with_new_rows(tmp_path, table, make_clustered_table(20, seed=1))
    assert dataset.grouping.group_column == "patient_id"
    assert len(dataset.load_prediction_rows(tmp_path, dataset.preprocessor.config.predict).ids) == 60


def test_one_row_of_a_seen_entity_selects_seen_groups(tmp_path):
    table = make_sales_table(name="user_id")
    dataset = build_with_new_rows(tmp_path, table, table.head(1), task="regression")
    assert dataset.grouping.scheme == "random"
    assert "user_id" in dataset.labelled.features
