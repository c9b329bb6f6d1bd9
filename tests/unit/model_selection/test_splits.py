import numpy as np
import pytest

from foldwise.errors import InputError
from tests.support.training import make_splitter


def test_holdout_is_a_fraction_of_each_class():
    y = np.repeat([0, 1], [80, 20])
    _, holdout_indices = make_splitter(y).split_holdout(0.25, seed=0)
    assert np.bincount(y[holdout_indices]).tolist() == [20, 5]


def test_every_period_has_rows_although_one_time_dominates():
    times = np.array([0] * 17 + [1, 2, 3])
    splits = make_splitter(np.arange(20) % 2, times=times).split(np.arange(20), 3, seed=0)
    assert [split.test_indices.tolist() for split in splits] == [[17], [18], [19]]


def test_empty_training_set_is_refused():
    splitter = make_splitter(np.arange(20) % 2, groups=np.zeros(20, int), times=np.arange(20))
    with pytest.raises(InputError, match="Empty split: 0 training rows, 5 test rows"):
        splitter.split(np.arange(20), 3, seed=0)
