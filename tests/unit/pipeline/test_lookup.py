import pytest

from foldwise.errors import InputError
from foldwise.pipeline.lookup import accepts_missing, get_code_paths, get_method_spec, get_phases, stores_rows
from foldwise.pipeline.registry import MODELS
from tests.support.training import make_component


def test_alias_names_the_same_model():
    assert get_method_spec("model", make_component("linear")) is MODELS["logistic"]


def test_unknown_method_gets_a_suggestion():
    with pytest.raises(InputError, match=r"unknown method 'smoet'\. Did you mean 'smote'"):
        get_method_spec("resampler", make_component("smoet"))


def test_prefixed_parameter_goes_to_its_phase():
    phases = get_phases(make_component({"method": "two_phase", "reason": "svm", "gate.num_leaves": 4}))
    assert phases["gate"].to_dict() == {"name": "lightgbm", "method": "lightgbm", "num_leaves": 4}
    assert phases["reason"].to_dict() == {"name": "svm", "method": "svm"}


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("logistic", False),
        ("lightgbm", True),
        ("custom.Model", False),
        ({"method": "custom.Model", "takes_gaps": True}, True),
        ("two_phase", False),
        ({"method": "two_phase", "reason": "xgboost"}, True),
    ],
)
def test_accepts_missing(model, expected):
    assert accepts_missing("model", make_component(model)) is expected


@pytest.mark.parametrize(
    ("axis", "component", "expected"),
    [
        ("imputer", "knn", True),
        ("imputer", "mean", False),
        ("model", "svm", True),
        ("model", {"method": "svm", "kernel": "linear"}, False),
    ],
)
def test_stores_rows(axis, component, expected):
    assert stores_rows(axis, make_component(component)) is expected


def test_code_paths_cover_every_task_and_phase():
    paths = get_code_paths("model", make_component("two_phase"))
    assert "foldwise.steps.classifiers.TwoPhaseClassifier" in paths
    assert "foldwise.steps.regressors.HurdleRegressor" in paths
    assert "lightgbm.LGBMClassifier" in paths


def test_code_paths_cover_the_wrapper_of_an_imputer():
    expected = ["foldwise.steps.multiple.MultipleImputer", "foldwise.steps.wrappers.Pooled"]
    assert get_code_paths("imputer", make_component("mice")) == expected
