"""Cross-validation is not inflated by duplicate rows or by several rows of one entity."""

import numpy as np
import pandas as pd
import pytest

from tests.support.datasets import build_dataset_from_tables, join_notes, make_noise_table, make_visits_table
from tests.support.training import cross_validate_roc_auc

# No feature predicts the labels, so a valid ROC AUC is about 0.5.
MAX_VALID_ROC_AUC = 0.62
MIN_INFLATED_ROC_AUC = 0.75


def duplicate_all_rows(table):
    return pd.concat([table, table], ignore_index=True)


def triplicate_some_rows(table):
    return pd.concat([table, table[:100], table[:100]], ignore_index=True)


def oversample_one_class(table):
    minority_rows = table[table["y"] == "yes"][:30]
    return pd.concat([table, *[minority_rows] * 12], ignore_index=True)


def duplicate_coarse_rows(table):
    coarse_columns = {f"x{index}": np.random.default_rng(index).integers(6, size=len(table)) for index in range(5)}
    return duplicate_all_rows(table.assign(**coarse_columns))


@pytest.mark.parametrize(
    ("add_duplicates", "has_unique_ids"),
    [
        (duplicate_all_rows, False),
        (triplicate_some_rows, False),
        (oversample_one_class, False),
        (duplicate_coarse_rows, False),
        (duplicate_all_rows, True),
    ],
)
def test_duplicates_inflate_the_score_only_without_grouping(tmp_path, add_duplicates, has_unique_ids):
    table = add_duplicates(make_noise_table(300))
    ungrouped_dataset = build_dataset_from_tables(tmp_path, table, group_by=False)
    if has_unique_ids:
        table["order_id"] = table.index
    dataset = build_dataset_from_tables(tmp_path, table)
    assert "Duplicate rows stay together" in join_notes(dataset)
    assert cross_validate_roc_auc(dataset, "extra_trees") < MAX_VALID_ROC_AUC
    assert cross_validate_roc_auc(ungrouped_dataset, "extra_trees") > MIN_INFLATED_ROC_AUC


@pytest.mark.parametrize(
    ("name", "format_id", "config"),
    [
        ("patient_id", "P{}".format, {}),
        ("patient_id", "P{}".format, {"drop": ["patient_id"]}),
        ("SubjectNo", int, {}),
        ("Kunde", "K-{}".format, {}),
        ("nr", lambda number: number * 7919 % 1000, {"drop": ["nr"]}),
    ],
)
def test_repeated_id_does_not_inflate_the_score(tmp_path, name, format_id, config):
    dataset = build_dataset_from_tables(tmp_path, make_visits_table(name, format_id=format_id), **config)
    assert cross_validate_roc_auc(dataset, "extra_trees") < MAX_VALID_ROC_AUC


def test_high_cardinality_noise_that_is_constant_per_group_does_not_lower_the_score(tmp_path):
    table = make_visits_table(group_count=400)
    table["x0"] += 1.5 * (table["y"] == "yes")
    patient_numbers = table["patient_id"].str.removeprefix("P").astype(int)
    noisy_table = table.assign(ward=[f"w{number % 350}" for number in patient_numbers])
    clean_score = cross_validate_roc_auc(build_dataset_from_tables(tmp_path, table, group_by="patient_id"))
    noisy_score = cross_validate_roc_auc(build_dataset_from_tables(tmp_path, noisy_table, group_by="patient_id"))
    assert clean_score > 0.72
    assert noisy_score > clean_score - 0.02
