import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from foldwise.tasks.regression.strata import compute_target_strata


@given(st.lists(st.sampled_from([0, 0, 0, 1, 2.5, 1e9]), min_size=1, max_size=200))
def test_strata_are_ordered_and_consecutive_from_zero(values):
    strata = compute_target_strata(np.sort(np.array(values, float)))
    assert strata[0] == 0
    assert set(np.diff(strata)) <= {0, 1}


def test_a_small_sample_has_fewer_strata():
    assert np.bincount(compute_target_strata(np.arange(75.0))).tolist() == [25, 25, 25]
