"""Folds for cross-fitted target encoding."""

import numpy as np
import pandas as pd

from foldwise.features.inner_folds import GROUP_COLUMN, TIME_COLUMN, InnerFolds


def test_random_folds_keep_groups_together():
    groups = np.arange(40) // 4
    folds = InnerFolds(pd.DataFrame({GROUP_COLUMN: groups}), random_state=0)
    assert len(folds.splits) == 5
    assert folds.cold_start_indices.tolist() == []
    for train_indices, test_indices in folds.splits:
        assert set(groups[train_indices]).isdisjoint(groups[test_indices])


def test_time_folds_train_on_earlier_rows_of_other_groups():
    X = pd.DataFrame({TIME_COLUMN: range(20), GROUP_COLUMN: np.arange(20) % 4})
    train_indices, test_indices = InnerFolds(X, random_state=0).splits[3]
    assert test_indices.tolist() == [6, 7]
    assert train_indices.tolist() == [0, 1, 4, 5]


def test_first_period_is_cold_start():
    folds = InnerFolds(pd.DataFrame({TIME_COLUMN: range(20)}), random_state=0)
    assert folds.cold_start_indices.tolist() == [0, 1]
