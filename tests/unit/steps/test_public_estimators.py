"""Docstrings and parameter validation of every estimator that docs/reference/study.md lists."""

import ast
import doctest
import importlib
import inspect
import re
from pathlib import Path

import pytest
from imblearn.utils.estimator_checks import check_param_validation
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline

DOCUMENTATION_PATH = Path(__file__).parents[3] / "docs/reference/study.md"


def find_documented_estimators():
    """Return the classes in the table of the section "The steps", whose rows list modules and then classes."""
    _, _, section = DOCUMENTATION_PATH.read_text(encoding="utf-8").partition("| module of `foldwise.steps`")
    estimator_classes = []
    for module_cell, class_cell in re.findall(r"^\| (`.+?) \| (.+) \|$", section, re.MULTILINE):
        members = {}
        for module_name in re.findall(r"`(\w+)`", module_cell):
            members |= vars(importlib.import_module(f"foldwise.steps.{module_name}"))
        estimator_classes += [members[name] for name in re.findall(r"`([A-Z]\w+)`", class_cell)]
    return estimator_classes


ESTIMATOR_CLASSES = find_documented_estimators()
parametrize_estimators = pytest.mark.parametrize("estimator_class", ESTIMATOR_CLASSES)


def parse_section(estimator_class, title):
    """Return the type description by name, for the entries of a numpydoc section."""
    section = re.search(rf"^{title}\n-+\n(.*?)\n\n\w+\n-+$", estimator_class.__doc__, re.MULTILINE | re.DOTALL)
    entries = {}
    for names, description in re.findall(r"^(\w[\w, ]*) : (.+)$", section.group(1), re.MULTILINE):
        entries |= dict.fromkeys(names.split(", "), description)
    return entries


def test_documentation_lists_all_estimators():
    assert len(ESTIMATOR_CLASSES) == 34


@parametrize_estimators
def test_documented_parameters_equal_signature(estimator_class):
    assert list(parse_section(estimator_class, "Parameters")) == list(inspect.signature(estimator_class).parameters)


@parametrize_estimators
def test_documented_defaults_equal_signature(estimator_class):
    documented_defaults = {}
    for name, description in parse_section(estimator_class, "Parameters").items():
        _, _, default = description.partition(", default=")
        documented_defaults[name] = ast.literal_eval(default) if default else inspect.Parameter.empty
    parameters = inspect.signature(estimator_class).parameters
    assert documented_defaults == {name: parameter.default for name, parameter in parameters.items()}


@parametrize_estimators
def test_example_runs_and_sets_documented_attributes(estimator_class):
    parser = doctest.DocTestParser()
    example = parser.get_doctest(estimator_class.__doc__, {}, estimator_class.__name__, filename=None, lineno=0)
    results = doctest.DocTestRunner(verbose=False).run(example, clear_globs=False)
    assert results.attempted > 0
    assert results.failed == 0
    (estimator,) = [value for value in example.globs.values() if type(value) is estimator_class]
    for name in parse_section(estimator_class, "Attributes"):
        assert hasattr(estimator, name)


@parametrize_estimators
def test_invalid_parameters_are_rejected_at_fit(estimator_class):
    required_params = {
        name: Pipeline([("model", LogisticRegression())])
        for name, parameter in inspect.signature(estimator_class).parameters.items()
        if parameter.default is inspect.Parameter.empty
    }
    check_param_validation(estimator_class.__name__, estimator_class(**required_params))
