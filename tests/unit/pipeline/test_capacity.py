"""The size of the forests and boosters on tables with many classes."""

import pickle

import numpy as np
import pytest
from sklearn.metrics import log_loss

from foldwise.pipeline.capacity import limit_bag_count
from foldwise.pipeline.context import LargeTable, StepContext
from foldwise.pipeline.grid import PipelineSpec
from foldwise.pipeline.hyperparameters import get_pipeline_params
from foldwise.pipeline.model_factory import make_model
from tests.support.training import make_component


def create_model(config, class_count, row_count=10_000):
    large_table = LargeTable(row_count=row_count, is_time_ordered=False)
    context = StepContext(classes=[str(index) for index in range(class_count)], large_table=large_table)
    return make_model(make_component(config), context)


def generate_classes(row_count, class_count):
    rng = np.random.default_rng(0)
    y = rng.integers(class_count, size=row_count)
    return rng.normal(size=(class_count, 4))[y] + rng.normal(size=(row_count, 4)), y


@pytest.mark.parametrize("method", ["random_forest", "extra_trees"])
def test_tree_of_100_classes_takes_about_two_megabytes(method):
    model = create_model({"method": method, "n_estimators": 1, "min_samples_leaf": 1}, 100)
    model.fit(*generate_classes(10_000, 100))
    assert len(pickle.dumps(model.estimator_)) == pytest.approx(2e6, rel=0.05)


def test_leaf_limit_follows_the_rows_up_to_a_bound():
    row_counts = [6_000, 20_000, 50_000, 5_000_000]
    leaf_counts = [create_model("extra_trees", 100, count).estimator.max_leaf_nodes for count in row_counts]
    assert leaf_counts == [1157, 2314, 5787, 5787]


def test_config_lifts_the_leaf_limit():
    assert create_model({"method": "extra_trees", "max_leaf_nodes": None}, 100).estimator.max_leaf_nodes is None


@pytest.mark.parametrize("method", ["extra_trees", "lightgbm", "xgboost"])
def test_ten_classes_have_the_parameters_of_two(method):
    assert repr(create_model(method, 10)) == repr(create_model(method, 2))


def test_booster_of_many_classes_has_fewer_leaves_and_no_higher_loss():
    X, y = generate_classes(1_400, 30)
    models = [create_model("lightgbm", class_count).fit(X[:700], y[:700]) for class_count in (30, 10)]
    split_counts = [model.estimator_.feature_importances_.sum() for model in models]
    losses = [log_loss(y[700:], model.predict_proba(X[700:])) for model in models]
    assert split_counts[0] < split_counts[1] / 2
    assert losses[0] < 1.02 * losses[1]


def test_learning_rate_of_the_config_keeps_the_stopping_rounds():
    assert create_model("xgboost", 100).early_stopping.stopping_rounds == 5
    assert create_model({"method": "xgboost", "learning_rate": 0.05}, 100).early_stopping.stopping_rounds == 40


def test_bag_count_falls_with_many_classes():
    assert [limit_bag_count(3, class_count) for class_count in (1, 10, 15, 30, 100)] == [3, 3, 2, 1, 0]


def test_recorded_parameters_have_the_leaf_limit_of_each_phase():
    model = {"method": "two_phase", "gate": "extra_trees", "reason": "extra_trees"}
    spec = PipelineSpec(components={"feature_set": "all", "imputer": "mean", "resampler": "none", "model": model})
    params = get_pipeline_params(spec, classes=[str(index) for index in range(100)])
    assert params["model.reason.max_leaf_nodes"] == 1157
    assert "model.gate.max_leaf_nodes" not in params
