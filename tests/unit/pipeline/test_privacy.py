import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from foldwise.pipeline.privacy import contains_training_rows
from tests.support.training import make_component

X = np.random.default_rng(0).normal(size=(50, 3))
y = np.arange(50) % 2


@pytest.mark.parametrize(("estimator", "expected"), [(KNeighborsClassifier(), True), (DecisionTreeClassifier(), False)])
def test_custom_method_is_searched_for_training_rows(estimator, expected):
    assert contains_training_rows("model", make_component("custom.Model"), estimator.fit(X, y), 50) is expected


@pytest.mark.parametrize(
    ("imputer", "expected"),
    [("iterative", False), ({"method": "iterative", "estimator": "custom.Regressor"}, True), ("knn", True)],
)
def test_builtin_method_is_searched_only_if_it_has_a_nested_estimator(imputer, expected):
    assert contains_training_rows("imputer", make_component(imputer), {"rows": X}, 50) is expected
