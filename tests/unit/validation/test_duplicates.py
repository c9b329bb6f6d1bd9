"""Duplicate rows are grouped, and rows that are equal by coincidence are not."""

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.datasets import build_dataset_from_tables, join_notes, make_noise_table


def test_duplicate_rows_share_a_group(tmp_path):
    table = make_noise_table(50)
    dataset = build_dataset_from_tables(tmp_path, pd.concat([table, table.head(20)]))
    assert dataset.grouping.groups.tolist() == [*range(50), *range(20)]
    assert "Duplicate rows stay together" in join_notes(dataset)


@settings(max_examples=15)
@given(
    seed=st.integers(0, 1000), column_count=st.integers(2, 5), category_count=st.integers(2, 4), is_noisy=st.booleans()
)
def test_repeats_of_coarse_columns_are_not_duplicates(tmp_path_factory, seed, column_count, category_count, is_noisy):
    rng = np.random.default_rng(seed)
    X = rng.integers(category_count, size=(1500, column_count))
    table = pd.DataFrame(X).add_prefix("x")
    score = X[:, 0] + X[:, 1]
    if is_noisy:
        score = score + rng.normal(size=len(X))
        # Redundant columns make every row appear less probable than it is.
        table = table.join(pd.get_dummies(pd.DataFrame(X).astype(str)))
    table["y"] = score >= category_count - 1
    assert build_dataset_from_tables(tmp_path_factory.mktemp("coarse"), table).grouping.groups is None


def test_rows_that_share_mostly_missing_values_are_not_duplicates(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 12)).round(3)).add_prefix("x")
    table = table.assign(rating=rng.integers(3, size=300), y=rng.choice(["a", "b"], 300))
    table.iloc[:2] = [[np.nan] * 12 + [1, "a"]] * 2
    assert build_dataset_from_tables(tmp_path, table).grouping.groups is None
