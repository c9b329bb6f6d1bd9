import pytest

from foldwise.config.components import ComponentConfig, coerce_value


@pytest.mark.parametrize(
    ("value", "expected"),
    [("3", 3), ("1e-3", 0.001), ("007", "007"), ("Null", None), ("rbf", "rbf"), ({"a": ["true"]}, {"a": [True]})],
)
def test_text_is_coerced(value, expected):
    assert coerce_value(value) == expected


def test_import_path_is_named_after_its_class():
    component = ComponentConfig.model_validate("sklearn.svm.SVC")
    assert component.name == "SVC"
    assert component.is_custom


def test_with_params_replaces_and_sorts_params():
    component = ComponentConfig(method="knn", k=3, weights="uniform").with_params({"k": 5, "indicators": True})
    assert list(component.params.items()) == [("indicators", True), ("k", 5), ("weights", "uniform")]


def test_nested_methods_include_stored_estimators_and_import_paths():
    component = ComponentConfig(method="two_phase", gate={"method": "gate.pkl"}, estimator="sklearn.svm.SVC")
    assert list(component.nested_components) == ["gate"]
    assert component.nested_methods == ["gate.pkl", "sklearn.svm.SVC"]
