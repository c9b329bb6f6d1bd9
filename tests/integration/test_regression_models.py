"""Every model on a numeric target, in the test process. The estimator contracts cover both tasks in their own files."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from foldwise.errors import NotApplicableError
from foldwise.inspection.shap_values import explain_pipeline
from foldwise.pipeline.grid import SearchSpec
from foldwise.pipeline.registry import MODELS
from tests.support.datasets import build_dataset_from_tables
from tests.support.tables import make_regression_table
from tests.support.training import make_trainer, preprocess_fold

REGRESSION_MODELS = [name for name, spec in MODELS.items() if spec.supports_task("regression")]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    table = make_regression_table(400).assign(town=[f"t{index % 50}" for index in range(400)])
    return build_dataset_from_tables(tmp_path_factory.mktemp("data"), table, id="id", task="regression")


def test_every_model_has_a_regressor():
    assert list(MODELS) == REGRESSION_MODELS


@pytest.mark.parametrize(
    "model",
    [*REGRESSION_MODELS, "sklearn.neighbors.KNeighborsRegressor", {"method": "svm", "kernel": "linear"}],
    ids=str,
)
@pytest.mark.parametrize("resampler", ["none", "log_target"])
def test_every_regressor_learns_and_is_explained(dataset, model, resampler):
    _, fold = preprocess_fold(dataset, split=(np.arange(300), np.arange(300, 400)))
    estimator, result = make_trainer(model, resampler).fit_and_predict(fold)
    assert r2_score(dataset.y[300:], result.y_score[:, 0]) > 0.2
    np.testing.assert_allclose(estimator.predict(fold.X_test[:1]), result.y_score[0], rtol=1e-9)
    explanation = explain_pipeline(estimator, fold, max_rows=20)
    assert explanation.values.shape == (20, 6, 1)
    assert explanation.compute_importance().index[0] in ("a", "b")


@pytest.mark.parametrize("model", REGRESSION_MODELS)
def test_every_default_search_space_is_valid(dataset, model):
    _, fold = preprocess_fold(dataset, inner_fold_count=2)
    _, result = make_trainer(model, search=SearchSpec(trials=1, folds=2, metric="mae")).fit_and_predict(fold)
    assert np.isfinite(result.y_score).all()


@pytest.mark.parametrize("model", ["linear", "xgboost", "lightgbm", "svm"])
def test_predictions_scale_with_the_unit_of_the_target(dataset, model):
    _, fold = preprocess_fold(dataset)
    _, original_result = make_trainer(model).fit_and_predict(fold)
    fold.y_train = fold.y_train / 2**30
    _, scaled_result = make_trainer(model).fit_and_predict(fold)
    np.testing.assert_allclose(scaled_result.y_score * 2**30, original_result.y_score, rtol=1e-6)


def test_log_target_preserves_the_mean(dataset):
    _, fold = preprocess_fold(dataset)
    estimator, _ = make_trainer("linear", "log_target").fit(fold)
    assert estimator.predict(fold.X_train).mean() == pytest.approx(fold.y_train.mean())


def test_log_target_requires_a_skewed_target(dataset):
    _, fold = preprocess_fold(dataset)
    fold.y_train = np.log(fold.y_train)
    with pytest.raises(NotApplicableError, match="skewed"):
        make_trainer("linear", "log_target").fit(fold)


@pytest.mark.parametrize("model", ["linear", "lightgbm"])
@pytest.mark.parametrize("annual_growth", [0, 0.08])
def test_future_rows_keep_the_level_and_seasonality_of_the_last_year(tmp_path, model, annual_growth):
    rng = np.random.default_rng(0)
    years = 6 * rng.random(2000)
    size = rng.uniform(50, 200, 2000)
    sold = pd.Timestamp("2015-01-01") + pd.to_timedelta((365.25 * years).astype(int), "D")
    price = (size + 2 * sold.month) * (1 + annual_growth * years) + rng.normal(0, 5, 2000)
    table = pd.DataFrame({"size": size, "sold": sold, "y": price})
    dataset = build_dataset_from_tables(tmp_path, table, task="regression", time_by=False)
    preprocessor, fold = preprocess_fold(dataset)
    assert ("sold (years back)" in fold.X_train) == (annual_growth > 0)

    estimator, _ = make_trainer(model).fit(fold)
    is_last_year = years > 5
    last_year_rows = dataset.labelled.features[is_last_year]
    future_rows = last_year_rows.assign(sold=last_year_rows["sold"] + pd.DateOffset(years=3))
    last_year_predictions = estimator.predict(preprocessor.transform(last_year_rows))
    future_predictions = estimator.predict(preprocessor.transform(future_rows))
    assert r2_score(price[is_last_year], last_year_predictions) > 0.95
    assert r2_score(last_year_predictions, future_predictions) > 0.99
