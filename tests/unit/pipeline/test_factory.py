import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from foldwise.errors import InputError
from foldwise.pipeline.context import StepContext
from foldwise.pipeline.factory import make_estimator_pipeline, make_preprocessor, make_step, resample_rows
from tests.support.datasets import build_dataset_from_tables
from tests.support.tables import make_classification_table
from tests.support.training import make_component, make_task, preprocess_fold


def list_step_types(pipeline):
    return [step if isinstance(step, str) else type(step).__name__ for _, step in pipeline.steps]


def test_step_gets_the_seed():
    assert make_step("imputer", make_component("distribution"), StepContext(seed=5)).random_state == 5


@pytest.mark.parametrize(
    ("axis", "component", "message"),
    [
        ("imputer", {"method": "distribution", "random_state": 1}, "unknown parameter 'random_state'"),
        ("imputer", {"method": "label_conditional", "groups": "a"}, "groups: it must be a list"),
        ("resampler", {"method": "none", "k": 1}, "unknown parameter 'k'"),
        ("resampler", {"method": "class_weight", "estimator": "svm"}, "unknown parameter 'estimator'"),
    ],
)
def test_invalid_parameter_is_refused(axis, component, message):
    with pytest.raises(InputError, match=message):
        make_step(axis, make_component(component), StepContext())


@pytest.mark.parametrize("params", [{"k": 0}, {"use_unlabelled": "sometimes"}])
def test_invalid_value_is_refused(params):
    with pytest.raises(ValidationError):
        make_step("imputer", make_component({"method": "knn"} | params), StepContext())


def test_parameters_are_divided_between_adapter_and_custom_estimator():
    component = make_component({"method": "sklearn.impute.KNNImputer", "n_neighbors": 2, "as_frame": True})
    adapter = make_step("imputer", component, StepContext())
    assert adapter.as_frame is True
    assert adapter.estimator.n_neighbors == 2


def test_ungrouped_classes_form_the_last_group():
    component = make_component({"method": "label_conditional", "groups": [["c", "a"]]})
    assert make_step("imputer", component, StepContext(classes=["a", "b", "c", "d"])).groups == [[2, 0], [1, 3]]


def test_label_with_leading_zero_is_not_read_as_a_number(tmp_path):
    dataset = build_dataset_from_tables(tmp_path, make_classification_table(200, ["01", "1", "02"]), id="id")
    preprocessor, _ = preprocess_fold(dataset, {"method": "label_conditional", "groups": [["01"]]})
    assert preprocessor["imputer"].groups[0] == [make_task(dataset).target.classes.index("01")]


@pytest.mark.parametrize(
    ("feature_set", "imputer", "expected"),
    [
        ("all", "mean", ["TableEncoder", "MeanImputer"]),
        ("select", "mean", ["TableEncoder", "ColumnSelector", "MeanImputer"]),
        ("all", {"method": "mean", "use_unlabelled": True}, ["SemiSupervisedPreprocessor"]),
    ],
)
def test_preprocessor_steps(feature_set, imputer, expected):
    preprocessor = make_preprocessor(make_component(feature_set), make_component(imputer), "target", StepContext())
    assert list_step_types(preprocessor) == expected


@pytest.mark.parametrize(
    ("imputer", "resampler", "expected"),
    [
        ("mean", "smote", ["Smote", "EncodedClassifier"]),
        ("mean", "class_weight", ["passthrough", "ClassWeighted"]),
        ("mice", "smote", ["passthrough", "Pooled"]),
    ],
)
def test_estimator_pipeline_steps(imputer, resampler, expected):
    context = StepContext(imputer=make_component(imputer))
    pipeline = make_estimator_pipeline(make_component(resampler), make_component("logistic"), context)
    assert list_step_types(pipeline) == expected


@pytest.mark.parametrize(
    ("resampler", "expected"), [("none", [1] * 8), ("random_under", [1] * 4), ("class_weight", [2 / 3] * 6 + [2] * 2)]
)
def test_resample_rows_returns_a_weight_for_each_row(resampler, expected):
    X = pd.DataFrame({"a": np.arange(8.0)})
    y = np.repeat([0, 1], [6, 2])
    X_resampled, sample_weight = resample_rows(make_component(resampler), X, y, StepContext())
    assert len(X_resampled) == len(expected)
    assert sample_weight == pytest.approx(expected)
