import numpy as np
import pytest

from foldwise.model_selection.folds import make_folds
from foldwise.model_selection.periods import assign_scored_periods
from tests.support.training import make_splitter


@pytest.mark.parametrize(
    ("time_count", "fold_count", "period_sizes"),
    [(120, 5, [20] * 4), (120, 3, [15] * 4), (4, 3, [30] * 2), (120, 2, [40])],
)
def test_each_scored_fold_is_a_period_and_two_folds_are_halved(time_count, fold_count, period_sizes):
    splitter = make_splitter(np.arange(120) % 2, times=np.arange(120) * time_count // 120)
    folds = make_folds(splitter, fold_count=fold_count, repeat_count=1, holdout_fraction=0, seed=0)
    np.testing.assert_array_equal(assign_scored_periods(folds), np.repeat(range(len(period_sizes)), period_sizes))
