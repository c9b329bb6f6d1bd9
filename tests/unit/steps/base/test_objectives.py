"""Regressors with another objective than the squared error: their fit, and their SHAP values."""

import copy

import numpy as np
import pandas as pd
import pytest

from foldwise.inspection.shap_values import explain_pipeline
from foldwise.pipeline.context import LargeTable, StepContext
from foldwise.pipeline.model_factory import make_model
from tests.support.datasets import build_dataset_from_tables
from tests.support.training import make_component, make_trainer, preprocess_fold

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RNG = np.random.default_rng(0)
X = RNG.uniform(-1, 1, size=(600, 2))
MEANS = 40 * np.exp(X[:, 0] + 0.5 * X[:, 1])
COUNTS = RNG.poisson(MEANS).astype(float)
FAST_BOOSTING = {"n_estimators": 60, "learning_rate": 0.3, "colsample_bytree": 1}

LOG_LINK_MODELS = [
    *({"method": "lightgbm", "objective": name} | FAST_BOOSTING for name in ("poisson", "gamma", "tweedie")),
    *(
        {"method": "xgboost", "objective": name} | FAST_BOOSTING
        for name in ("count:poisson", "reg:gamma", "reg:tweedie")
    ),
    {"method": "lightgbm.LGBMRegressor", "application": "poisson", "n_jobs": 1, "verbose": -1} | FAST_BOOSTING,
    {"method": "mlp", "loss": "poisson", "learning_rate_init": 0.02},
    {"method": "sklearn.linear_model.PoissonRegressor"},
]


def fit_regressor(config, y):
    return make_model(make_component(config), StepContext(task="regression")).fit(X, y)


@pytest.fixture(scope="module")
def fold(tmp_path_factory):
    table = pd.DataFrame(X, columns=["a", "b"]).assign(y=COUNTS).head(150)
    dataset = build_dataset_from_tables(tmp_path_factory.mktemp("data"), table, task="regression")
    _, preprocessed_fold = preprocess_fold(dataset)
    return preprocessed_fold


@pytest.mark.parametrize("config", LOG_LINK_MODELS, ids=str)
def test_log_link_recovers_the_mean(config):
    y_pred = fit_regressor(config, COUNTS).predict(X)
    assert y_pred.mean() == pytest.approx(MEANS.mean(), rel=0.03)
    assert np.abs(y_pred / MEANS - 1).mean() < 0.12


@pytest.mark.parametrize("config", [*LOG_LINK_MODELS, {"method": "lightgbm", "reg_sqrt": True}], ids=str)
def test_shap_values_sum_to_the_prediction_in_its_unit(fold, config):
    model, result = make_trainer(config).fit_and_predict(fold)
    explanation = explain_pipeline(model, fold, max_rows=100)
    assert explanation.unit == "units"
    totals = explanation.values.sum(axis=1, dtype=float)
    np.testing.assert_allclose(totals - totals[0] + result.y_score[0], result.y_score, rtol=1e-4)


@pytest.mark.parametrize("bag_count", [0, 2])
@pytest.mark.parametrize(("method", "objective"), [("xgboost", "count:poisson"), ("lightgbm", "poisson")])
def test_log_link_holds_with_early_stopping(fold, method, objective, bag_count):
    context = copy.replace(
        fold.context, large_table=LargeTable(row_count=6000, is_time_ordered=False), bag_count=bag_count
    )
    config = {"method": method, "objective": objective, "max_depth": 2, "learning_rate": 0.5}
    model = make_model(make_component(config), context).fit(pd.DataFrame(X, columns=["a", "b"]), COUNTS)
    assert model.early_stopping is not None
    y_pred = model.predict(fold.X_test)
    totals = explain_pipeline(model, fold, max_rows=100).values.sum(axis=(1, 2), dtype=float)
    np.testing.assert_allclose(totals - totals[0] + y_pred[0], y_pred, rtol=1e-4)
    np.testing.assert_allclose(y_pred, 40 * np.exp(fold.X_test["a"] + 0.5 * fold.X_test["b"]), rtol=0.35)


@pytest.mark.parametrize(("method", "objective"), [("xgboost", "reg:logistic"), ("lightgbm", "cross_entropy")])
def test_proportion_is_not_scaled_beyond_one(method, objective):
    proportions = MEANS / 200
    y_pred = fit_regressor({"method": method, "objective": objective} | FAST_BOOSTING, proportions).predict(X)
    assert np.abs(y_pred - proportions).mean() < 0.04


def test_base_score_is_in_the_unit_of_the_target():
    model = fit_regressor({"method": "xgboost", "base_score": 70, "n_estimators": 1, "learning_rate": 0}, COUNTS)
    assert model.predict(X) == pytest.approx(70)
