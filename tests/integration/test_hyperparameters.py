"""Effects of hyperparameters, coverage of confidence intervals, and robustness of the models to extreme values."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from foldwise.metrics.estimation import estimate_score
from foldwise.pipeline.grid import SearchSpec
from foldwise.pipeline.hyperparameters import get_default_search_space
from foldwise.pipeline.registry import IMPUTERS, MODELS
from foldwise.postprocessing.predictions import Predictions
from foldwise.tasks.classification.target import ClassificationTarget
from foldwise.tasks.classification.task import ClassificationTask
from foldwise.tasks.registry import get_task
from foldwise.utils.sampling import sample_stratified_indices
from tests.support.datasets import build_dataset_from_tables
from tests.support.panels import PANEL_CONFIG, add_panel_columns, add_panel_keys
from tests.support.projects import Project
from tests.support.tables import make_classification_table
from tests.support.training import cross_validate_roc_auc, make_component, make_trainer, preprocess_fold

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")]

CLASSIFIERS = [name for name, spec in MODELS.items() if spec.supports_task("classification")]
LIGHTGBM_ALIASES = [
    ("eta", "learning_rate", 0.01),
    ("max_leaves", "num_leaves", 2),
    ("l2_regularization", "reg_lambda", 300),
    ("bagging_fraction", "subsample", 0.3),
    ("num_round", "n_estimators", 2),
]


def get_metric(name):
    return get_task("classification").metrics.get_metric(name)


def make_constant_predictions(row_count):
    return Predictions(y_score=np.tile([0.9, 0.1], (row_count, 1)), y_pred=np.zeros(row_count, int))


def predict_scores(fold, method, **params):
    _, result = make_trainer({"method": method} | params).fit_and_predict(fold)
    return result.y_score


@pytest.fixture(scope="module")
def clean_dataset(tmp_path_factory):
    table = make_classification_table(1500).drop(columns="b")
    return build_dataset_from_tables(
        tmp_path_factory.mktemp("clean"), add_panel_columns(table), id="id", **PANEL_CONFIG
    )


@pytest.fixture(scope="module")
def outlier_dataset(tmp_path_factory):
    table = make_classification_table(1500).drop(columns="b")
    first_negative_index = table["y"].eq("no").idxmax()
    table.loc[first_negative_index, "a"] = 999_999_999_999
    return build_dataset_from_tables(
        tmp_path_factory.mktemp("outlier"), add_panel_columns(table), id="id", **PANEL_CONFIG
    )


@pytest.fixture(scope="module")
def fold(tmp_path_factory):
    table = make_classification_table(400, ["Good", "Bad"])
    dataset = build_dataset_from_tables(tmp_path_factory.mktemp("data"), table, id="id")
    _, fold = preprocess_fold(dataset, inner_fold_count=2)
    return fold


@pytest.mark.parametrize(
    ("model", "imputer", "resampler"),
    [
        *((model, "mean", "none") for model in CLASSIFIERS),
        *(("logistic", add_panel_keys(imputer), "smote") for imputer in IMPUTERS if imputer != "native"),
    ],
)
def test_single_outlier_does_not_change_the_score(clean_dataset, outlier_dataset, model, imputer, resampler):
    expected = cross_validate_roc_auc(clean_dataset, model, imputer, resampler)
    assert cross_validate_roc_auc(outlier_dataset, model, imputer, resampler) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    "transform",
    [
        pytest.param(lambda values: 1e12 + values, id="large_offset"),
        pytest.param(lambda values: values * 1e-12, id="small_scale"),
        pytest.param(lambda values: np.exp(6 * values), id="exponential"),
        pytest.param(lambda values: values * 1e60, id="large_scale"),
    ],
)
@pytest.mark.parametrize("model", ["random_forest", "lightgbm"])
def test_trees_are_invariant_to_monotonic_transforms(tmp_path, model, transform):
    table = make_classification_table(600, missing_rate=0).drop(columns="b")
    expected = cross_validate_roc_auc(build_dataset_from_tables(tmp_path, table, id="id"), model)
    transformed_dataset = build_dataset_from_tables(tmp_path, table.assign(a=transform(table["a"])), id="id")
    assert cross_validate_roc_auc(transformed_dataset, model) == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize(
    ("metric_name", "true_score"), [("accuracy", 0.9), ("log_loss", -0.9 * np.log(0.9) - 0.1 * np.log(0.1))]
)
def test_interval_covers_the_sampling_error_of_the_class_proportions(metric_name, true_score):
    """The score of a constant prediction varies only with the class proportions."""
    rng = np.random.default_rng(0)
    is_covered = []
    for _ in range(25):
        y = (rng.random(400) < 0.1).astype(int)
        estimate = estimate_score(get_metric(metric_name), y, [make_constant_predictions(400)], random_state=0)
        is_covered.append(estimate.low <= true_score <= estimate.high)
    assert np.mean(is_covered) >= 0.88


@pytest.mark.parametrize("metric_name", ["macro_f1", "balanced_accuracy"])
def test_interval_is_wide_if_all_of_four_positives_are_missed(metric_name):
    y = np.repeat([0, 1], [60, 4])
    estimate = estimate_score(get_metric(metric_name), y, [make_constant_predictions(64)], random_state=0)
    assert estimate.high > 0.65


@pytest.mark.parametrize("metric_name", ["macro_f1", "balanced_accuracy"])
def test_interval_is_wide_if_all_of_four_positives_are_detected(metric_name):
    y = np.repeat([0, 1], [60, 4])
    estimate = estimate_score(get_metric(metric_name), y, [Predictions(np.eye(2)[y], y)], random_state=0)
    assert estimate.low < 0.85
    assert estimate.high == 1


@given(st.lists(st.integers(1, 3000), min_size=2, max_size=5), st.integers(50, 2000))
def test_stratified_sample_keeps_rare_classes_and_its_weights_restore_the_proportions(class_sizes, max_rows):
    y = np.repeat(np.arange(len(class_sizes)), class_sizes)
    indices, sample_weight = sample_stratified_indices(y, max_rows, 0)
    assert len(set(indices)) == len(indices)
    assert len(indices) <= max_rows
    min_class_sizes = np.minimum(class_sizes, max_rows // (2 * len(class_sizes)))
    assert (np.bincount(y[indices]) >= min_class_sizes).all()
    weighted_proportions = np.bincount(y[indices], sample_weight) / sample_weight.sum()
    assert weighted_proportions == pytest.approx(np.array(class_sizes) / len(y))


def test_decisions_can_be_tuned_on_fifty_positives_in_half_a_million_rows():
    y = (np.arange(500_000) < 50).astype(int)
    signal = np.random.default_rng(0).normal(size=len(y)) + 5 * y
    odds = np.exp(5 * signal - 12.5) * 1e-4
    y_score = np.column_stack([1 / (1 + odds), odds / (1 + odds)])
    metric = get_metric("macro_f1")
    decision_rule = ClassificationTask(ClassificationTarget(["p", "q"])).predictor.fit_decision_rule(y_score, y, metric)

    uncalibrated_score = metric.score(y, Predictions(y_score, y_score.argmax(axis=1)))
    assert uncalibrated_score > 0.85
    assert metric.score(y, decision_rule.predict(y_score)) > uncalibrated_score - 0.03


@pytest.mark.parametrize("final", ["best", "ensemble"])
def test_final_model_without_tuned_decisions_scores_as_it_was_ranked(tmp_path, final):
    rng = np.random.default_rng(0)
    y = rng.random(3000) < 0.08
    table = pd.DataFrame({"x": (rng.normal(size=3000) + 1.2 * y).round(3), "y": y})
    project = Project.create(
        tmp_path, table, decisions=False, metric="balanced_accuracy", final=final, predict="train.csv", id=None
    )
    project.run_snakemake("predict")

    best_score = project.read_leaderboard()["balanced_accuracy"].max()
    y_pred = pd.read_csv(project.results / "predictions.csv")["y"]
    balanced_accuracy = (y_pred[y].mean() + 1 - y_pred[~y].mean()) / 2
    assert best_score > 0.68
    assert project.read_json("final.json")["estimate"]["score"] == pytest.approx(best_score, abs=0.015)
    assert balanced_accuracy == pytest.approx(best_score, abs=0.02)


@pytest.mark.parametrize(("config", "positive_class"), [({}, "Bad"), ({"positive": "good"}, "Good")])
def test_average_precision_is_that_of_the_positive_class(tmp_path, config, positive_class):
    project = Project.create(tmp_path, make_classification_table(300, ["Good", "Bad"]), decisions=False, **config)
    project.run_snakemake("leaderboard")
    predictions = pd.read_parquet(project.results / "cells/mean/none/logistic/held_out.parquet")
    result = project.read_json("cells/mean/none/logistic/metrics.json")
    expected = average_precision_score(predictions["label"] == positive_class, predictions[f"p_{positive_class}"])
    assert result["positive"] == positive_class
    assert result["overall"]["average_precision"] == pytest.approx(expected)


@pytest.mark.parametrize(("alias", "name", "value"), LIGHTGBM_ALIASES)
def test_lightgbm_alias_takes_effect(fold, alias, name, value):
    y_score = predict_scores(fold, "lightgbm", **{alias: value})
    np.testing.assert_array_equal(y_score, predict_scores(fold, "lightgbm", **{name: value}))
    assert np.abs(y_score - predict_scores(fold, "lightgbm")).max() > 0.05


@pytest.mark.parametrize(("alias", "name", "value"), LIGHTGBM_ALIASES)
def test_search_keeps_a_parameter_that_is_set_by_alias(fold, alias, name, value):
    model_config = {"method": "lightgbm", alias: value}
    assert name not in get_default_search_space(make_component(model_config), "classification")
    model, _ = make_trainer(model_config, search=SearchSpec(trials=2, folds=2, metric="log_loss")).fit(fold)
    assert model.estimator_.get_params()[name] == value


@pytest.mark.parametrize("model", ["logistic", "random_forest", "lightgbm", "svm"])
def test_class_weight_accepts_a_label_or_an_index(fold, model):
    y_score = predict_scores(fold, model, class_weight={"Bad": 5})
    np.testing.assert_array_equal(y_score, predict_scores(fold, model, class_weight={0: 5}))
    assert y_score[:, 0].mean() > predict_scores(fold, model)[:, 0].mean() + 0.02


def test_disabling_bootstrap_overrides_the_default_max_samples(fold):
    differences = predict_scores(fold, "random_forest", bootstrap=False) - predict_scores(fold, "random_forest")
    assert np.abs(differences).max() > 0.05


def test_l1_penalty_overrides_the_default_solver(fold):
    model, _ = make_trainer({"method": "logistic", "l1_ratio": 1, "C": 0.03}).fit(fold)
    assert 0 < np.count_nonzero(model.estimator_.coef_) < 4
