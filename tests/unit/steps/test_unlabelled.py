"""Fitting the imputer on unlabelled rows."""

import numpy as np
import pytest

from tests.support.datasets import build_dataset_from_tables
from tests.support.training import preprocess_fold


@pytest.mark.parametrize(("use_unlabelled", "expected_mean"), [(False, 2), (True, 5)])
def test_unlabelled_rows_are_used_only_on_request(tmp_path, use_unlabelled, expected_mean):
    dataset = build_dataset_from_tables(tmp_path, "x,y\n1,a\n3,b\n,a\n11,\n")
    indices = np.arange(3)
    _, fold = preprocess_fold(dataset, {"method": "mean", "use_unlabelled": use_unlabelled}, (indices, indices))
    assert fold.X_train["x"][2] == expected_mean
