"""Custom imputers, resamplers and models: the inputs that they receive, and the forms that they may take."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTENC
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from foldwise.errors import InputError
from foldwise.pipeline.serialization import store_estimator
from tests.support.datasets import build_dataset_from_tables
from tests.support.tables import make_classification_table
from tests.support.training import make_dataset_folds, make_trainer, preprocess_fold

FIT_CALLS = {}


class SpyEstimator(BaseEstimator):
    """Records its last fit in `FIT_CALLS`. It renames its parameters, so scikit-learn cannot clone it."""

    def __init__(self, axis="", random_state=None):
        self.name = axis
        self.seed = random_state

    def fit(self, X, y=None, sample_weight=None):
        FIT_CALLS[self.name] = {"X": X, "sample_weight": sample_weight, "seed": self.seed}
        return self

    def transform(self, X):
        return np.nan_to_num(X)

    def fit_resample(self, X, y):
        self.fit(X)
        return X, y

    def decision_function(self, X):
        return np.asarray(X["a"] if isinstance(X, pd.DataFrame) else X[:, 0])


@pytest.fixture
def dataset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return build_dataset_from_tables(tmp_path, make_classification_table(300), id="id")


@pytest.fixture
def fit_calls():
    FIT_CALLS.clear()
    return FIT_CALLS


def make_stored_config(estimator, **params):
    return {"name": "custom", "method": store_estimator(estimator, Path())} | params


def make_spy_config(axis, **params):
    return {"method": f"{__name__}.SpyEstimator", "axis": axis} | params


def make_named_column_pipeline(**logistic_params):
    column_transformer = make_column_transformer((StandardScaler(), ["a"]), (OneHotEncoder(), ["colour"]))
    return make_pipeline(column_transformer, LogisticRegression(**logistic_params))


def compute_accuracy(dataset, imputer="mean", resampler="none", model="logistic"):
    _, fold = preprocess_fold(dataset, imputer)
    _, result = make_trainer(model, resampler).fit_and_predict(fold)
    return np.mean(result.y_score.argmax(axis=1) == make_dataset_folds(dataset).get_y_test(0))


def fit_spy_pipeline(dataset):
    compute_accuracy(dataset, make_spy_config("imputer"), make_spy_config("resampler"), make_spy_config("model"))


def impute_training_rows(dataset, imputer):
    _, fold = preprocess_fold(dataset, imputer)
    return fold.X_train


def test_imputer_receives_floats_with_category_codes(dataset, fit_calls):
    fit_spy_pipeline(dataset)
    X = fit_calls["imputer"]["X"]
    colour_codes = X[:, 3]
    assert X.dtype == float
    assert X.shape == (200, 5)
    assert set(colour_codes[~np.isnan(colour_codes)]) == {0, 1, 2}


@pytest.mark.parametrize("axis", ["resampler", "model"])
def test_resampler_and_model_receive_scaled_and_one_hot_columns(dataset, fit_calls, axis):
    fit_spy_pipeline(dataset)
    X = fit_calls[axis]["X"]
    assert X.shape == (200, 7)
    assert np.allclose(X[:, :3].std(axis=0), 1)
    assert (X[:, 4:].sum(axis=1) == 1).all()


def test_every_step_receives_the_seed(dataset, fit_calls):
    fit_spy_pipeline(dataset)
    assert {axis: call["seed"] for axis, call in fit_calls.items()} == {"imputer": 0, "resampler": 0, "model": 0}


def test_model_with_as_frame_receives_the_unscaled_table_and_the_weights(dataset, fit_calls):
    compute_accuracy(dataset, resampler="class_weight", model=make_spy_config("model", as_frame=True))
    X = fit_calls["model"]["X"]
    assert list(X) == ["a", "b", "count", "colour", "member"]
    assert X["b"].mean() > 90
    assert set(X["colour"]) == {"red", "green", "None"}
    assert len(set(fit_calls["model"]["sample_weight"])) == 2


@pytest.mark.parametrize("resampler", ["none", "class_weight", "random_over", "smote"])
def test_model_may_select_columns_by_name(dataset, resampler):
    assert compute_accuracy(dataset, resampler=resampler, model=make_stored_config(make_named_column_pipeline())) > 0.7


def test_class_weights_reach_the_last_step_of_a_custom_pipeline(dataset):
    _, fold = preprocess_fold(dataset)
    _, result = make_trainer(make_stored_config(make_named_column_pipeline()), "class_weight").fit_and_predict(fold)
    reference = make_named_column_pipeline(class_weight="balanced").fit(fold.X_train, fold.y_train)
    np.testing.assert_allclose(result.y_score, reference.predict_proba(fold.X_test), atol=1e-5)


def test_model_without_sample_weight_is_oversampled_with_copies(dataset):
    model = make_stored_config(make_pipeline(StandardScaler(), KNeighborsClassifier()))
    assert compute_accuracy(dataset, resampler="random_over", model=model) > 0.6


def test_model_without_sample_weight_refuses_class_weights(dataset):
    model = make_stored_config(make_pipeline(StandardScaler(), KNeighborsClassifier()))
    with pytest.raises(InputError, match="does not accept sample_weight"):
        compute_accuracy(dataset, resampler="class_weight", model=model)


def test_imputer_that_scales_returns_values_on_the_original_scale(dataset):
    actual = impute_training_rows(dataset, make_stored_config(make_pipeline(StandardScaler(), SimpleImputer())))
    expected = impute_training_rows(dataset, "mean")
    np.testing.assert_allclose(actual[["a", "b"]], expected[["a", "b"]])


def test_imputer_may_reorder_named_columns(dataset):
    imputer = make_column_transformer(
        (SimpleImputer(strategy="most_frequent"), ["member", "colour"]), remainder=SimpleImputer()
    )
    actual = impute_training_rows(dataset, make_stored_config(imputer))
    pd.testing.assert_frame_equal(actual, impute_training_rows(dataset, "mean"))


def test_resampler_may_select_columns_by_name(dataset):
    resampler = make_stored_config(SMOTENC(["colour", "member"]), as_frame=True)
    assert compute_accuracy(dataset, resampler=resampler) > 0.7


def test_parameter_may_be_a_stored_estimator(dataset):
    base_estimator = {"method": store_estimator(LogisticRegression(), Path())}
    model = {"method": "sklearn.ensemble.BaggingClassifier", "estimator": base_estimator}
    assert compute_accuracy(dataset, model=model) > 0.7
