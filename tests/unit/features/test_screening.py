"""The screening boosters."""

import pytest
from lightgbm import LGBMClassifier, LGBMRegressor

from foldwise.features.screening import create_screening_classifier, create_screening_regressor


@pytest.mark.parametrize(
    ("create_model", "expected_class"),
    [(create_screening_classifier, LGBMClassifier), (create_screening_regressor, LGBMRegressor)],
)
def test_model_is_single_threaded_with_given_hyperparameters(create_model, expected_class):
    model = create_model(num_leaves=6)
    assert isinstance(model, expected_class)
    assert model.num_leaves == 6
    assert model.n_jobs == 1
