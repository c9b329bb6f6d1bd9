"""Near-duplicates share a fold, and the clusters that any sample has do not."""

import numpy as np
import pandas as pd
import pytest

from foldwise.validation import near_duplicates
from tests.support.datasets import build_dataset_from_tables
from tests.support.structured_tables import make_clustered_table, make_frame, make_independent_table


def get_fraction_kept_together(groups, cluster_size):
    """Return the fraction of the pairs of consecutive rows of a cluster that share a group."""
    clusters = groups.reshape(-1, cluster_size)
    return np.mean(clusters[:, 1:] == clusters[:, :-1])


@pytest.mark.parametrize(
    ("cluster_count", "cluster_size", "spread", "column_count"),
    [(300, 2, 0.01, 4), (200, 3, 0.05, 6), (150, 5, 0.15, 6), (60, 15, 0.5, 30)],
)
def test_clusters_share_a_group(tmp_path, cluster_count, cluster_size, spread, column_count):
    table = make_clustered_table(cluster_count, cluster_size, spread=spread, column_count=column_count)
    groups = build_dataset_from_tables(tmp_path, table).grouping.groups
    assert get_fraction_kept_together(groups, cluster_size) > 0.9
    assert np.bincount(groups).max() <= 0.1 * len(table)


def test_clusters_with_different_missing_values_share_a_group(tmp_path):
    table = make_clustered_table(column_count=10)
    table.iloc[:, :-1] = table.iloc[:, :-1].mask(np.random.default_rng(1).random((len(table), 10)) < 0.1)
    assert get_fraction_kept_together(build_dataset_from_tables(tmp_path, table).grouping.groups, 3) > 0.9


def test_answers_that_differ_in_a_few_categories_share_a_group(tmp_path):
    rng = np.random.default_rng(0)
    answers = rng.choice(list("abcd"), (200, 20)).repeat(3, axis=0)
    answers = np.where(rng.random(answers.shape) < 0.05, "e", answers)
    table = pd.DataFrame(answers).add_prefix("q").assign(y=rng.choice(["no", "yes"], 200).repeat(3))
    assert get_fraction_kept_together(build_dataset_from_tables(tmp_path, table).grouping.groups, 3) > 0.9


def test_large_table_is_linked_by_region(tmp_path, monkeypatch):
    monkeypatch.setattr(near_duplicates, "MAX_REGION_SIZE", 300)
    groups = build_dataset_from_tables(tmp_path, make_clustered_table(400)).grouping.groups
    assert get_fraction_kept_together(groups, 3) > 0.97


def test_cells_of_categories_are_not_near_duplicates(tmp_path):
    rng = np.random.default_rng(0)
    codes = rng.integers(4, size=(1500, 4))
    measurement = rng.normal(size=(len(codes), 1))
    y = rng.normal(size=4**4)[codes @ 4 ** np.arange(4)] + measurement[:, 0]
    table = make_frame(measurement, y.round(2)).join(pd.DataFrame(np.array(list("abcd"))[codes]).add_prefix("q"))
    assert build_dataset_from_tables(tmp_path, table, task="regression").grouping.scheme == "random"


def test_similar_rows_with_independent_labels_are_not_grouped(tmp_path):
    table = make_clustered_table()
    table["y"] = np.random.default_rng(1).permutation(table["y"])
    assert build_dataset_from_tables(tmp_path, table).grouping.scheme == "random"


def test_category_that_only_near_duplicates_share_is_no_group_column(tmp_path):
    table = make_clustered_table(400)
    table["code"] = [f"c{code}" for code in np.random.default_rng(1).integers(40, size=400).repeat(3)]
    dataset = build_dataset_from_tables(tmp_path, table)
    assert dataset.validation.scope == "rows that have no near-duplicate in training"
    assert "code" in dataset.labelled.features


def test_independent_rows_get_random_folds_without_a_message(tmp_path):
    for seed in range(20):
        plan = build_dataset_from_tables(tmp_path, make_independent_table(300, seed=seed)).validation
        assert (plan.grouping.scheme, plan.scope, plan.warnings) == ("random", "", [])
