import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, root_mean_squared_error

from foldwise.boosting.early_stopping import FALLBACK_ROUND_COUNT
from foldwise.config.components import ComponentConfig
from foldwise.features.row_metadata import VALIDATION_COLUMN
from foldwise.inspection.exact_shap import find_exact_explainer
from foldwise.pipeline.context import LargeTable, StepContext
from foldwise.pipeline.model_factory import make_model

BOOSTERS = ["lightgbm", "xgboost"]
ROW_COUNT = 1_500
MIN_ROUND_COUNT = 25  # at the learning rate 0.12


def create_model(config, *, task="regression", bag_count=0, is_time_ordered=False):
    large_table = LargeTable(row_count=15_000, is_time_ordered=is_time_ordered)
    context = StepContext(task=task, large_table=large_table, bag_count=bag_count)
    return make_model(ComponentConfig.model_validate(config), context)


def count_rounds(booster):
    if hasattr(booster, "booster_"):
        return booster.booster_.current_iteration()
    return getattr(booster, "best_iteration", booster.get_booster().num_boosted_rounds() - 1) + 1


def generate_table(seed, *, noise=0.3, row_count=ROW_COUNT):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(row_count, 4))).add_prefix("x")
    signal = np.sin(2 * X["x0"]) + X["x1"] * X["x2"]
    return X, signal.to_numpy() + noise * rng.normal(size=row_count)


@pytest.mark.parametrize("method", BOOSTERS)
def test_round_count_follows_the_signal(method):
    X, y = generate_table(0)
    noise = np.random.default_rng(1).normal(size=ROW_COUNT)
    assert count_rounds(create_model(method).fit(X, noise).estimator_) == MIN_ROUND_COUNT
    assert count_rounds(create_model(method).fit(X, y).estimator_) > 60


@pytest.mark.parametrize("method", BOOSTERS)
def test_validation_rows_of_whole_groups_prevent_memorizing_the_groups(method):
    rng = np.random.default_rng(0)
    groups = np.arange(ROW_COUNT) // 5
    X = pd.DataFrame(rng.normal(size=(ROW_COUNT, 4))[groups])
    y = rng.normal(size=ROW_COUNT)[groups]
    X = X.add_prefix("x")
    grouped_model = create_model(method).fit(X.assign(**{VALIDATION_COLUMN: groups % 10 == 0}), y)
    assert count_rounds(grouped_model.estimator_) == MIN_ROUND_COUNT
    assert count_rounds(create_model(method).fit(X, y).estimator_) > 100


@pytest.mark.parametrize("method", BOOSTERS)
def test_time_ordered_booster_also_learns_from_its_validation_rows(method):
    X, y = generate_table(0)
    is_latest = np.arange(ROW_COUNT) >= 0.9 * ROW_COUNT
    X["x3"] = is_latest.astype(float)
    y = y + is_latest
    model = create_model(method, is_time_ordered=True).fit(X.assign(**{VALIDATION_COLUMN: is_latest}), y)
    assert (y - model.predict(X))[is_latest].mean() == pytest.approx(0, abs=0.3)


@pytest.mark.parametrize("method", BOOSTERS)
def test_bagged_booster_has_a_lower_test_error(method):
    X, y = generate_table(0, noise=1)
    X_test, y_test = generate_table(1, noise=0)
    errors = [
        root_mean_squared_error(y_test, create_model(method, bag_count=count).fit(X, y).predict(X_test))
        for count in (0, 3)
    ]
    assert errors[1] < 0.97 * errors[0]


def test_bags_keep_the_depth_and_the_rate_that_the_config_sets():
    config = {"method": "lightgbm", "num_leaves": 5, "learning_rate": 0.3}
    model = create_model(config, bag_count=2).fit(*generate_table(0))
    assert [(bag.num_leaves, bag.learning_rate) for bag in model.estimator_.estimators_] == [(5, 0.3), (5, 0.3)]


@pytest.mark.parametrize("method", BOOSTERS)
def test_configured_round_count_disables_early_stopping(method):
    X, _ = generate_table(0)
    noise = np.random.default_rng(1).normal(size=ROW_COUNT)
    model = create_model({"method": method, "n_estimators": 70}).fit(X, noise)
    assert count_rounds(model.estimator_) == 70


def test_too_few_validation_rows_give_a_fixed_round_count():
    model = create_model("lightgbm").fit(*generate_table(0, row_count=150))
    assert count_rounds(model.estimator_) == FALLBACK_ROUND_COUNT


@pytest.mark.parametrize("method", BOOSTERS)
@pytest.mark.parametrize("bag_count", [0, 1])
def test_class_that_only_validation_rows_have_is_trained_on(method, bag_count):
    X, values = generate_table(0, row_count=400)
    y = np.where(np.arange(400) < 2, 0, 1 + (values > 0))
    model = create_model(method, task="classification", bag_count=bag_count)
    model.fit(X.assign(**{VALIDATION_COLUMN: np.arange(400) < 40}), y)
    assert model.predict_proba(X).shape == (400, 3)


@pytest.mark.parametrize(
    "config",
    [
        {"method": "lightgbm", "class_weight": "balanced"},
        {"method": "lightgbm", "is_unbalance": True},
        {"method": "xgboost", "scale_pos_weight": 9},
    ],
)
def test_class_weighted_booster_stops_on_the_weighted_loss(config):
    X, values = generate_table(0, noise=0.5, row_count=3_000)
    y = (values > np.quantile(values, 0.9)).astype(int)
    booster = create_model(config, task="classification").fit(X, y).estimator_
    [losses] = next(iter(booster.evals_result_.values())).values()
    validation_mask = np.random.default_rng(0).permutation(3_000) % 10 == 0
    y_validation = y[validation_mask]
    y_score = booster.predict_proba(X[validation_mask].to_numpy(np.float32))
    odds = config.get("scale_pos_weight") or (1 - y_validation.mean()) / y_validation.mean()
    assert min(losses) == pytest.approx(log_loss(y_validation, y_score, sample_weight=odds**y_validation), rel=1e-4)


def test_lightgbm_splits_nominal_features_by_category():
    rng = np.random.default_rng(0)
    codes = rng.integers(12, size=ROW_COUNT)
    X = pd.DataFrame({"x": rng.normal(size=ROW_COUNT), "kind": pd.Categorical(codes.astype(str))})
    model = create_model("lightgbm").fit(X, rng.normal(size=12)[codes])
    splits = model.estimator_.booster_.trees_to_dataframe()
    assert set(splits["decision_type"][splits["split_feature"] == "Column_1"]) == {"=="}


@pytest.mark.parametrize("method", BOOSTERS)
def test_shap_values_explain_the_rounds_that_predict(method):
    X, y = generate_table(0, noise=1)
    model = create_model(method).fit(X, y)
    inputs = model.encode_inputs(X[:50])
    values, _ = find_exact_explainer(model)(model.estimator_, inputs, inputs)
    assert np.ptp(model.estimator_.predict(inputs) - values.sum(axis=1)) < 1e-4
