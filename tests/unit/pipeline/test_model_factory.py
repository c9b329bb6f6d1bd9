import numpy as np
import pytest

from foldwise.errors import InputError
from foldwise.pipeline.context import StepContext
from foldwise.pipeline.model_factory import make_model
from foldwise.pipeline.registry import MODELS
from foldwise.pipeline.specs import ModelSpec, RegressorSpec
from tests.support.training import make_component

CLASSIFICATION_CONTEXT = StepContext(classes=["bad", "good", "new"], majority_class=1, seed=3)
REGRESSION_CONTEXT = StepContext(task="regression")


def make_configured_model(method, context=CLASSIFICATION_CONTEXT, **params):
    return make_model(make_component({"method": method} | params), context)


@pytest.mark.parametrize(
    ("method", "params", "name", "expected"),
    [
        ("logistic", {}, "C", 0.1),
        ("logistic", {}, "random_state", 3),
        ("logistic", {"C": "1e-3"}, "C", 0.001),
        ("logistic", {"l1_ratio": 1}, "solver", "saga"),
        ("logistic", {"class_weight": {"good": 5, "2": 4}}, "class_weight", {0: 1, 1: 5, 2: 4}),
        ("random_forest", {"bootstrap": False}, "max_samples", None),
        ("lightgbm", {"eta": 0.01}, "learning_rate", 0.01),
        ("lightgbm", {"bagging_fraction": 0.5}, "subsample_freq", 1),
        ("lightgbm", {}, "force_col_wise", True),
        ("lightgbm", {"colsample_bytree": 1}, "force_row_wise", True),
    ],
)
def test_estimator_parameter(method, params, name, expected):
    assert make_configured_model(method, **params).estimator.get_params()[name] == expected


@pytest.mark.parametrize(
    ("method", "context", "params", "expected"),
    [
        ("svm", CLASSIFICATION_CONTEXT, {"kernel": "linear"}, "LinearSVC"),
        ("svm", REGRESSION_CONTEXT, {"kernel": "linear"}, "LinearSVR"),
        ("linear", REGRESSION_CONTEXT, {}, "RidgeCV"),
        ("linear", REGRESSION_CONTEXT, {"alpha": 2}, "Ridge"),
    ],
)
def test_estimator_class(method, context, params, expected):
    assert type(make_configured_model(method, context, **params).estimator).__name__ == expected


@pytest.mark.parametrize(
    ("method", "params", "message"),
    [
        ("logistic", {"CC": 1}, r"unknown parameter 'CC'\. Did you mean 'C'"),
        ("logistic", {"encoding": "onehot"}, "encoding: 'onehot' is not allowed"),
        ("logistic", {"class_weight": {"3": 2}}, "is not a class"),
        ("lightgbm", {"num_leafs": 4}, "unknown parameter 'num_leafs'"),
        ("lightgbm", {"eta": 0.1, "learning_rate": 0.2}, "'learning_rate' is set twice"),
        ("two_phase", {"gates": "svm"}, "unknown parameter 'gates'"),
    ],
)
def test_invalid_parameter_is_refused(method, params, message):
    with pytest.raises(InputError, match=message):
        make_configured_model(method, **params)


@pytest.mark.parametrize(("method", "expected"), [("linear", 0.005), ("extra_trees", 0), ("sklearn.svm.SVR", 0)])
def test_only_builtin_regressors_with_scaled_features_clip_outliers(method, expected):
    assert make_configured_model(method, REGRESSION_CONTEXT).clip_share == expected


@pytest.mark.parametrize(("params", "expected"), [({}, 1), ({"negative": "new"}, 2)])
def test_negative_class_of_two_phase_model(params, expected):
    assert make_configured_model("two_phase", **params).negative == expected


def test_model_is_refused_for_a_task_without_estimator(monkeypatch):
    spec = ModelSpec(description="is robust", estimators=[RegressorSpec("sklearn.linear_model.HuberRegressor")])
    monkeypatch.setitem(MODELS, "robust", spec)
    with pytest.raises(InputError, match="robust supports only `task: regression`"):
        make_configured_model("robust")


def test_max_rows_keeps_the_rows_of_a_rare_class():
    y = (np.arange(20_000) < 12).astype(int)
    X = np.random.default_rng(0).normal(size=(20_000, 2)) + 3 * y[:, np.newaxis]
    subsampled_model = make_configured_model("logistic", StepContext(), C=100, max_rows=2000).fit(X, y)
    full_model = make_configured_model("logistic", StepContext(), C=100, max_rows=None).fit(X, y)
    subsampled_probability = subsampled_model.predict_proba(X)[:, 1]
    full_probability = full_model.predict_proba(X)[:, 1]
    assert subsampled_probability.mean() == pytest.approx(12 / 20_000, rel=0.5)
    assert subsampled_probability[:12].mean() > full_probability[:12].mean() / 2
