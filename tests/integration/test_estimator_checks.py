"""Every step passes the estimator checks of scikit-learn or imbalanced-learn."""

import pytest
from imblearn.utils.estimator_checks import estimator_checks_generator
from sklearn.utils.estimator_checks import check_estimator

from foldwise.pipeline.context import StepContext
from foldwise.pipeline.factory import make_estimator_pipeline, make_step
from foldwise.pipeline.model_factory import make_model
from foldwise.pipeline.registry import IMPUTERS, MODELS
from foldwise.steps.encoder import TableEncoder
from foldwise.tasks.registry import TASK_NAMES
from tests.support.panels import PANEL_IMPUTERS
from tests.support.steps import SAMPLERS, WEIGHTING_RESAMPLERS, make_imputer, make_resampler
from tests.support.training import make_component

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]

# These make the models fast, and able to learn from the few rows of the checks.
SMALL_MODEL_PARAMS = {
    "random_forest": {"n_estimators": 5},
    "extra_trees": {"n_estimators": 5},
    "adaboost": {"n_estimators": 10},
    "xgboost": {"n_estimators": 10, "reg_alpha": 0, "learning_rate": 0.3},
    "lightgbm": {"n_estimators": 10, "learning_rate": 0.3},
    "two_phase": {"gate": "logistic"},
}
EXPECTED_MODEL_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": "Scaling ignores weights, and forests and boosters sample rows.",
}
EXPECTED_SAMPLER_FAILURES = {
    "check_samplers_one_label": "The first period of a table may have one class, and is returned unchanged.",
}
MODEL_TASKS = [(name, task) for task in TASK_NAMES for name in MODELS if MODELS[name].supports_task(task)]


def assert_passes_checks(estimator, expected_failures=None):
    results = check_estimator(estimator, expected_failed_checks=expected_failures, on_skip=None, on_fail=None)
    failures = {result["check_name"]: repr(result["exception"]) for result in results if result["status"] == "failed"}
    assert failures == {}
    assert sum(result["status"] == "passed" for result in results) > 35


@pytest.mark.parametrize("name", [*IMPUTERS, "sklearn.impute.SimpleImputer"])
def test_imputer_passes_checks(name):
    # The checks pass arrays, of which some have one column.
    params = {"group_by": "x0", "time_by": "x0"} if name in PANEL_IMPUTERS else {}
    assert_passes_checks(make_imputer(name, indicators=True, **params))


@pytest.mark.parametrize("task", TASK_NAMES)
@pytest.mark.parametrize("name", ["select", "pairs"])
def test_feature_set_passes_checks(name, task):
    assert_passes_checks(make_step("feature_set", make_component(name), StepContext(task=task)))


def test_encoder_passes_checks():
    assert_passes_checks(TableEncoder())


@pytest.mark.parametrize(("name", "task"), MODEL_TASKS)
def test_model_passes_checks(name, task):
    component = make_component({"method": name} | SMALL_MODEL_PARAMS.get(name, {}))
    assert_passes_checks(make_model(component, StepContext(task=task)), EXPECTED_MODEL_FAILURES)


@pytest.mark.parametrize("name", WEIGHTING_RESAMPLERS)
def test_weighted_classifier_passes_checks(name):
    pipeline = make_estimator_pipeline(make_component(name), make_component("logistic"), StepContext())
    assert_passes_checks(pipeline["model"])


@pytest.mark.parametrize("name", SAMPLERS)
def test_sampler_passes_checks(name):
    sampler = make_resampler(name)
    checks = [
        check
        for _, check in estimator_checks_generator(sampler)
        if check.func.__name__ not in EXPECTED_SAMPLER_FAILURES
    ]
    for check in checks:
        check(sampler)
    assert len(checks) > 10
