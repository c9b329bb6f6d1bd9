import numpy as np
import pytest
import shap
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from xgboost import XGBClassifier, XGBRegressor

from foldwise.inspection import exact_shap

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

X = np.random.default_rng(0).normal(size=(120, 4)).round(1)
BOOSTER_PARAMS = {"n_estimators": 5, "n_jobs": 1}


def make_target(class_count):
    return (3 * X[:, 0] + X[:, 1]).astype(int) % class_count


@pytest.fixture(autouse=True)
def hide_shap_library(monkeypatch):
    monkeypatch.setattr(exact_shap, "shap", None)


@pytest.mark.parametrize(
    ("estimator", "class_count"), [(RidgeCV(), 9), (LogisticRegression(), 2), (LogisticRegression(), 3)]
)
def test_linear_values_equal_those_of_shap(estimator, class_count):
    estimator.fit(X, make_target(class_count))
    values, _ = exact_shap.EXPLAINERS["linear"](estimator, X[:10], X)
    expected_values = shap.LinearExplainer(estimator, X.mean(axis=0, keepdims=True)).shap_values(X[:10])
    np.testing.assert_allclose(values, expected_values, strict=True)


@pytest.mark.parametrize(
    ("estimator", "class_count"),
    [
        (LGBMRegressor(**BOOSTER_PARAMS), 9),
        (LGBMClassifier(**BOOSTER_PARAMS), 2),
        (LGBMClassifier(**BOOSTER_PARAMS), 3),
        (XGBRegressor(**BOOSTER_PARAMS), 9),
        (XGBClassifier(**BOOSTER_PARAMS, missing=0), 2),
        (XGBClassifier(**BOOSTER_PARAMS, num_parallel_tree=2), 3),
    ],
)
def test_booster_values_equal_those_of_shap(estimator, class_count):
    estimator.fit(X, make_target(class_count))
    values, _ = exact_shap.EXPLAINERS["booster"](estimator, X, X)
    np.testing.assert_allclose(values, shap.TreeExplainer(estimator).shap_values(X), strict=True)
