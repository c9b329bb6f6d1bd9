"""NeighbourImputer and ChainedImputer."""

import numpy as np
import pandas as pd
import pytest
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer
from sklearn.preprocessing import StandardScaler

from foldwise.steps.multivariate import ChainedImputer, NeighbourImputer
from tests.support.datasets import build_dataset_from_tables
from tests.support.tables import make_classification_table
from tests.support.training import preprocess_fold

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def make_correlated_matrices(seed, max_missing_rate):
    """Return training and test rows whose first column is complete, and whose last has `max_missing_rate`."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(400, 3)) @ rng.normal(size=(3, 8)) + rng.normal(size=(400, 8)) * 0.5
    X[rng.random(X.shape) < [0, 0.05, 0.1, 0.13, 0.17, 0.22, 0.3, max_missing_rate]] = np.nan
    return X[:300], X[300:]


def impute_iteratively(directory, table, **params):
    """Return the fold in which all rows of `table` are both training and test rows."""
    indices = np.arange(len(table))
    dataset = build_dataset_from_tables(directory, table)
    _, fold = preprocess_fold(dataset, {"method": "iterative", **params}, (indices, indices))
    return fold


@pytest.mark.parametrize("seed", range(3))
def test_knn_matches_scikit_learn(seed):
    X_train, X_test = make_correlated_matrices(seed, max_missing_rate=0.9)
    scaler = StandardScaler().fit(X_train)
    reference = KNNImputer().fit(scaler.transform(X_train))
    expected = scaler.inverse_transform(reference.transform(scaler.transform(X_test)))
    np.testing.assert_allclose(NeighbourImputer().fit(X_train).transform(X_test), expected, atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_iterative_matches_scikit_learn(seed):
    X_train, X_test = make_correlated_matrices(seed, max_missing_rate=0.5)
    X_test[:10, 0] = np.nan  # This column is complete in training.
    scaler = StandardScaler().fit(X_train)
    X_scaled = scaler.transform(X_train)
    reference = IterativeImputer(
        max_iter=3, min_value=np.nanmin(X_scaled, axis=0), max_value=np.nanmax(X_scaled, axis=0)
    ).fit(X_scaled)
    expected = scaler.inverse_transform(reference.transform(scaler.transform(X_test)))
    np.testing.assert_allclose(ChainedImputer().fit(X_train).transform(X_test), expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_iterative_restores_exact_linear_combination(tmp_path, seed):
    table = make_classification_table(2000, missing_rate=0, seed=seed).drop(columns="id")
    true_total = 3 * table["count"] + 10 * (table["colour"] == "red")
    table["twice"] = 2 * table["count"]
    table["total"] = true_total.where(table.index % 4 > 0)
    expected = true_total.clip(table["total"].min(), table["total"].max())
    np.testing.assert_allclose(impute_iteratively(tmp_path, table).X_train["total"], expected, atol=1e-3)


def test_iterative_predicts_category_from_other_columns(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 2)), columns=["a", "b"])
    true_side = np.select([table["a"] > 0.5, table["b"] > 0], ["right", "up"], default="down")
    missing_mask = table.index % 4 == 0
    table["side"] = np.where(missing_mask, "", true_side)
    table["y"] = table.index % 3
    is_correct = impute_iteratively(tmp_path, table).X_train["side"] == true_side
    assert is_correct[missing_mask].mean() > 0.85


@pytest.fixture
def quadratic_table():
    table = pd.DataFrame({"a": np.random.default_rng(0).normal(size=600)})
    table["square"] = (table["a"] ** 2).mask(table.index % 4 == 0)
    table["y"] = table.index % 3
    return table


def compute_imputation_error(fold, table):
    errors = np.abs(fold.X_train["square"] - table["a"] ** 2)
    return errors[table["square"].isna()].mean()


def test_iterative_uses_given_estimator(tmp_path, quadratic_table):
    forest = {"method": "sklearn.ensemble.ExtraTreesRegressor", "n_estimators": 10}
    linear_fold = impute_iteratively(tmp_path, quadratic_table)
    forest_fold = impute_iteratively(tmp_path, quadratic_table, estimator=forest)
    assert compute_imputation_error(linear_fold, quadratic_table) > 0.1
    assert compute_imputation_error(forest_fold, quadratic_table) < 0.1


def test_iterative_samples_posterior_for_training_rows_only(tmp_path, quadratic_table):
    fold = impute_iteratively(tmp_path, quadratic_table, sample_posterior=True)
    missing_mask = quadratic_table["square"].isna()
    assert fold.X_train["square"][missing_mask].std() > 0.5
    assert fold.X_test["square"][missing_mask].std() < 0.5
