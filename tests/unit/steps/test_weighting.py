"""Class rebalancing by sample weights."""

import numpy as np
import pytest
from imblearn.over_sampling import RandomOverSampler
from sklearn.linear_model import LogisticRegression

from foldwise.steps.weighting import ClassWeighted, RandomOverWeighted


@pytest.fixture
def imbalanced_data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 8))
    y = (rng.random(200) < 0.2).astype(int)
    return X, y


def test_oversampling_by_weights_matches_repeated_rows(imbalanced_data):
    X, y = imbalanced_data
    model = RandomOverWeighted(LogisticRegression(), random_state=0).fit(X, y)
    reference = LogisticRegression().fit(*RandomOverSampler(random_state=0).fit_resample(X, y))
    np.testing.assert_allclose(model.predict_proba(X), reference.predict_proba(X), atol=1e-6)


def test_class_weighting_matches_balanced_class_weight(imbalanced_data):
    X, y = imbalanced_data
    model = ClassWeighted(LogisticRegression()).fit(X, y)
    reference = LogisticRegression(class_weight="balanced").fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), reference.predict_proba(X), atol=1e-6)
