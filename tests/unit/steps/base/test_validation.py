"""Validation of the data that the estimators receive."""

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from foldwise.steps.base.validation import validate_matrix, validate_sample_weight
from foldwise.steps.imputers import MeanImputer


def test_infinity_in_frame_is_rejected():
    with pytest.raises(ValueError, match="contains infinity"):
        validate_matrix(MeanImputer(), pd.DataFrame({"a": [1, np.inf]}), reset=True)


def test_unfitted_estimator_is_rejected():
    with pytest.raises(NotFittedError):
        validate_matrix(MeanImputer(), [[1]], reset=False)


def test_all_zero_weights_are_rejected():
    with pytest.raises(ValueError, match="All sample weights are zero"):
        validate_sample_weight([[1], [2]], [0, 0])


@pytest.mark.parametrize("names", [["b", "a"], ["a"], ["a", "b", "c"]])
def test_other_columns_than_in_training_are_rejected(names):
    imputer = MeanImputer().fit(pd.DataFrame({"a": [1.0], "b": [2.0]}))
    with pytest.raises(ValueError, match="feature names should match"):
        validate_matrix(imputer, pd.DataFrame(1.0, index=[0], columns=names), reset=False)
