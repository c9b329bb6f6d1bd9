import pytest
from sklearn.ensemble import BaggingClassifier
from sklearn.tree import DecisionTreeClassifier

from foldwise.errors import ModuleImportError
from foldwise.pipeline.construction import import_object, instantiate_template


class UnclonableEstimator:
    def __init__(self, depth=1, random_state=None):
        self.options = {"depth": depth, "seed": random_state}


def test_import_error_names_the_path():
    with pytest.raises(ModuleImportError, match=r"absent\.Model cannot be imported: No module named 'absent'"):
        import_object("absent.Model")


def test_seed_is_set_only_where_random_state_is_none():
    template = BaggingClassifier(DecisionTreeClassifier(), random_state=1)
    estimator = instantiate_template(template, {}, seed=7)
    assert estimator.random_state == 1
    assert estimator.estimator.random_state == 7


def test_instance_is_not_modified():
    template = DecisionTreeClassifier()
    assert instantiate_template(template, {"max_depth": 2}, seed=0).max_depth == 2
    assert template.max_depth is None


def test_unclonable_class_becomes_a_constructor():
    constructor = instantiate_template(UnclonableEstimator, {"depth": 3}, seed=7)
    assert constructor().options == {"depth": 3, "seed": 7}
