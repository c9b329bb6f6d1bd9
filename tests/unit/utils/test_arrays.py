import numpy as np
from numpy.testing import assert_array_equal

from foldwise.utils.arrays import safe_divide


def test_zero_divided_by_zero_is_zero():
    assert_array_equal(safe_divide(np.array([1, 0]), np.array([4, 0])), [0.25, 0])
