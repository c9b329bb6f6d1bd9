import numpy as np
import pandas as pd
import pytest

from foldwise.imputation.folds import FOLD_COUNT, FoldSampler
from foldwise.imputation.panel import PanelIndex

ROW_COUNT = 1000


@pytest.fixture
def rng():
    return np.random.default_rng(3)


def draw_folds(matrix, is_missing, rng, nominal_indices=(), panel=None):
    matrix[is_missing, 0] = np.nan
    return FoldSampler(matrix, nominal_indices, panel).draw_folds(0, rng.permutation(ROW_COUNT) % FOLD_COUNT, rng)


def count_folds_per_key(folds, keys, is_missing):
    return pd.Series(folds.indices[~is_missing]).groupby(keys[~is_missing]).nunique()


@pytest.mark.parametrize("seed", range(10))
def test_values_that_are_missing_at_random_keep_the_default_folds(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.integers(12, size=(ROW_COUNT, 3)).astype(float)
    panel = PanelIndex(np.arange(ROW_COUNT) // 4, np.arange(ROW_COUNT) % 4.0)
    assert not draw_folds(matrix, rng.random(ROW_COUNT) < 0.3, rng, [1, 2], panel).is_clustered


def test_runs_of_missing_values_give_folds_of_runs_in_time(rng):
    times = rng.permutation(ROW_COUNT).astype(float)
    panel = PanelIndex(np.zeros(ROW_COUNT, int), times)
    folds = draw_folds(rng.normal(size=(ROW_COUNT, 2)), times % 100 < 20, rng, panel=panel)
    assert (count_folds_per_key(folds, times // 20, np.zeros(ROW_COUNT, bool)) == 1).all()
    assert np.bincount(folds.indices).tolist() == [ROW_COUNT // FOLD_COUNT] * FOLD_COUNT


@pytest.mark.parametrize("key_type", ["group", "category", "duplicate"])
def test_key_whose_values_are_missing_together_stays_in_one_fold(rng, key_type):
    keys = rng.permutation(ROW_COUNT) // 10
    predictor = rng.normal(size=ROW_COUNT) if key_type == "group" else keys
    matrix = np.column_stack([rng.normal(size=ROW_COUNT), predictor])
    is_missing = keys < 20
    panel = PanelIndex(keys) if key_type == "group" else None
    folds = draw_folds(matrix, is_missing, rng, [1] if key_type == "category" else [], panel)
    assert (count_folds_per_key(folds, keys, is_missing) == 1).all()
