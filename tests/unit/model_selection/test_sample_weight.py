"""Fitting pipelines and final models with the config's `sample_weight`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from foldwise.features.row_metadata import WEIGHT_COLUMN
from foldwise.model_selection.estimator import make_estimator
from foldwise.pipeline.context import StepContext
from foldwise.pipeline.factory import make_estimator_pipeline, make_step
from foldwise.pipeline.registry import MODELS
from foldwise.steps.classifiers import EncodedClassifier
from foldwise.steps.regressors import EncodedRegressor, LogTarget
from foldwise.steps.weighting import ClassWeighted, RandomOverWeighted
from tests.support.studies import build_study
from tests.support.tables import make_reversed_table
from tests.support.training import make_component

EXTREME_ROWS = pd.DataFrame({"x": [-1.0, 1.0], "z": [0.0, 0.0]})


def split_table(table):
    return table[["x", "z"]].assign(**{WEIGHT_COLUMN: table["w"] / table["w"].mean()}), table["y"].to_numpy()


@pytest.mark.parametrize(
    ("task", "model"),
    [(task, name) for task in ("classification", "regression") for name in MODELS if MODELS[name].supports_task(task)],
)
def test_every_model_follows_the_weights(task, model):
    classes = ["0", "1"] if task == "classification" else []
    context = StepContext(task=task, classes=classes, majority_class=0 if classes else None, is_weighted=True)
    pipeline = make_estimator_pipeline(make_component("none"), make_component(model), context)
    X, y = split_table(make_reversed_table(task))
    new_rows = pd.DataFrame({"x": np.linspace(-2, 2, 200), "z": np.tile([-0.5, 0.5], 100)})
    unweighted_slope, weighted_slope = (
        np.polyfit(new_rows["x"], pipeline.fit(rows, y).predict(new_rows), deg=1)[0] for rows in (X[["x", "z"]], X)
    )
    assert weighted_slope > unweighted_slope + 0.1


def test_model_without_sample_weight_is_fitted_on_a_weighted_sample():
    model = EncodedClassifier(KNeighborsClassifier(25), random_state=0).fit(*split_table(make_reversed_table()))
    assert model.predict(EXTREME_ROWS).tolist() == [0, 1]


@pytest.mark.parametrize("resampler", ["random_under", "smote", "borderline_smote", "adasyn", "smote_enn"])
def test_resampler_balances_the_weighted_classes(resampler):
    rng = np.random.default_rng(0)
    y = (rng.random(300) < 0.25).astype(int)
    X = pd.DataFrame({"x": rng.normal(y), "z": rng.normal(size=300)})
    X[WEIGHT_COLUMN] = np.where(y, 20, 1) * np.where(X["z"] > 0, 3.0, 1)
    X_resampled, y_resampled = make_step("resampler", make_component(resampler), StepContext()).fit_resample(X, y)
    weights = X_resampled[WEIGHT_COLUMN]
    np.testing.assert_allclose(np.bincount(y_resampled, weights), len(y_resampled) / 2, rtol=1e-5)
    mean_weights = weights[y_resampled == 1].groupby(X_resampled["z"] > 0).mean()
    assert mean_weights[True] / mean_weights[False] == pytest.approx(3, rel=0.2)


def test_resampler_gives_identical_rows_their_mean_weight():
    X = pd.DataFrame({"x": [0.0, 0, 1, 1, 0, 0, 1, 1], WEIGHT_COLUMN: [1.0, 5, 1, 1, 2, 2, 2, 2]})
    sampler = make_step("resampler", make_component("smote"), StepContext())
    X_resampled, _ = sampler.fit_resample(X, np.repeat([0, 1], 4))
    assert X_resampled[WEIGHT_COLUMN].tolist() == [1.5, 1.5, 0.5, 0.5, 1, 1, 1, 1]


@pytest.mark.parametrize("wrapper_class", [ClassWeighted, RandomOverWeighted])
def test_class_weights_balance_the_weighted_totals(wrapper_class):
    y = np.repeat([0, 1], [80, 20])
    X = pd.DataFrame({"x": np.ones(100), WEIGHT_COLUMN: np.where(y, 4, 0.25)})
    model = wrapper_class(EncodedClassifier(LogisticRegression())).fit(X, y)
    assert model.predict_proba(X[["x"]])[0] == pytest.approx([0.5, 0.5], abs=1e-3)


def test_log_target_predicts_the_weighted_mean():
    rng = np.random.default_rng(0)
    y = rng.lognormal(size=300)
    X = pd.DataFrame({"x": rng.normal(size=300), WEIGHT_COLUMN: np.where(y > 2, 3, 0.5)})
    y_pred = LogTarget(EncodedRegressor(LinearRegression())).fit(X, y).predict(X[["x"]])
    assert np.average(y_pred - y, weights=X[WEIGHT_COLUMN]) == pytest.approx(0, abs=1e-9)


def test_target_is_scaled_like_repeated_rows():
    X = pd.DataFrame({"x": [1.0, 2, 3], WEIGHT_COLUMN: [1.0, 2, 5]})
    model = EncodedRegressor(LinearRegression(), scale_target=True).fit(X, [3, 1, 8])
    repeated = np.repeat([3, 1, 8], [1, 2, 5])
    assert (model.target_shift_, model.target_scale_) == pytest.approx((repeated.mean(), repeated.std()))


def predict_extreme_rows(directory, table, pipeline_name, **config):
    study = build_study(directory, table, pipeline_names=[pipeline_name], **config)
    return study.model.predict(EXTREME_ROWS).y_score, study.selection.estimate


@pytest.mark.parametrize(
    ("task", "pipeline_name"), [("classification", "mice/smote/logistic"), ("regression", "complete_case/none/linear")]
)
def test_final_model_follows_the_weights_in_any_unit(tmp_path, task, pipeline_name):
    table = make_reversed_table(task)
    config = {"task": task, "sample_weight": "w"}
    y_score, estimate = predict_extreme_rows(tmp_path, table, pipeline_name, **config)
    low, high = y_score[:, 1 if task == "classification" else 0]
    assert high - low > 0.5
    scaled_table = table.assign(w=table["w"] * 1000)
    scaled_y_score, scaled_estimate = predict_extreme_rows(tmp_path, scaled_table, pipeline_name, **config)
    np.testing.assert_allclose(scaled_y_score, y_score, rtol=1e-6)
    assert scaled_estimate.model_dump() == pytest.approx(estimate.model_dump())


def test_equal_weights_give_the_unweighted_model(tmp_path):
    table = make_reversed_table().assign(w=7)
    y_score, estimate = predict_extreme_rows(tmp_path, table, "mean/none/logistic", sample_weight="w")
    expected_y_score, expected_estimate = predict_extreme_rows(tmp_path, table.drop(columns="w"), "mean/none/logistic")
    np.testing.assert_array_equal(y_score, expected_y_score)
    assert estimate == expected_estimate


def test_search_selects_by_the_weighted_score(tmp_path):
    table = make_reversed_table("regression")
    tune = {"trials": 2, "spaces": {"linear": {"alphas": [[1e9]]}}}  # By unweighted scores, a constant would be better.
    config = {"task": "regression", "metric": "mae", "sample_weight": "w", "tune": tune}
    study = build_study(tmp_path, table, pipeline_names=["mean/none/linear"], **config)
    assert study.fitted_pipelines[0].best_params == {}


def test_exported_pipeline_is_fitted_with_the_weights(tmp_path):
    study = build_study(tmp_path, make_reversed_table(), pipeline_names=["mean/none/logistic"], sample_weight="w")
    [fitted] = study.fitted_pipelines
    pipeline = make_estimator(study.data.pipeline_factory, fitted.spec).fit(
        study.data.get_features(), study.data.folds.y
    )
    expected = fitted.estimator.predict_proba(fitted.preprocessor.transform(EXTREME_ROWS))
    np.testing.assert_allclose(pipeline.predict_proba(EXTREME_ROWS), expected)
