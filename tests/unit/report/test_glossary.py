import pytest

from foldwise.config.components import ComponentConfig
from foldwise.pipeline.registry import REGISTRY
from foldwise.report.glossary import describe_component, get_heading
from foldwise.tasks.registry import list_tasks


def test_every_method_has_a_description():
    for axis, specs in REGISTRY.items():
        for method in specs:
            assert describe_component(axis, ComponentConfig(method=method)), method


def test_every_metric_has_a_description():
    for task in list_tasks():
        for metric in task.metrics.standard:
            assert metric.description, metric.name
    classification, *_ = list_tasks()
    assert classification.metrics.get_metric("cost").description


def test_feature_set_with_a_column_list_is_described_as_custom():
    component = ComponentConfig.model_validate({"method": "all", "drop": ["a"]})
    assert describe_component("feature_set", component) == "uses a custom selection of columns"


@pytest.mark.parametrize(
    ("column_name", "expected"),
    [
        ("cell", "pipeline"),
        ("log_loss", "log loss"),
        ("macro_f1_plain", "uncalibrated macro F1"),
        ("macro_f1_low", "95% from"),
        ("rmse_sd", "SD over folds"),
    ],
)
def test_get_heading(column_name, expected):
    assert get_heading(column_name) == expected
