"""Cloning, fitting and querying the estimators inside a meta-estimator, which may be duck-typed."""

import functools
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from foldwise.errors import InputError
from foldwise.steps.base.weight_routing import find_unweighted_estimator, fit_with_weights


def clone_estimator(estimator: Any) -> Any:
    """Return an unfitted copy. An estimator that `clone` cannot copy is given as a `partial` that creates it."""
    if isinstance(estimator, functools.partial):
        return estimator()
    return clone(estimator, safe=False)


def accepts_sample_weight(estimator: Any) -> bool:
    """Return whether sample weights reach every predictor in `estimator`."""
    return find_unweighted_estimator(estimator) is None


def take_rows(X: Any, indices: np.ndarray) -> Any:
    """Select rows of a DataFrame or an array-like by position."""
    if isinstance(X, pd.DataFrame):
        return X.iloc[indices]
    return np.asarray(X)[indices]


def fit_weighted(estimator: Any, X: Any, y: np.ndarray, sample_weight: np.ndarray | None) -> Any:
    """Fit `estimator` with optional sample weights, and return it.

    Integer weights are repetition counts, so an estimator that does not accept weights is fitted on repeated rows.
    """
    if sample_weight is None:
        estimator.fit(X, y)
        return estimator
    unweighted_part = find_unweighted_estimator(estimator)
    if unweighted_part is None:
        fit_with_weights(estimator, X, y, sample_weight)
    elif sample_weight.dtype.kind == "i":
        repeated_indices = np.arange(len(y)).repeat(sample_weight)
        estimator.fit(take_rows(X, repeated_indices), y[repeated_indices])
    else:
        raise InputError(
            f"{type(unweighted_part).__name__} does not accept sample_weight, so rows and classes cannot be weighted."
        )
    return estimator


def predict_class_probabilities(classifier: Any, X: Any, classes: np.ndarray) -> np.ndarray:
    """Return probabilities of shape (n_samples, n_classes) for the sorted `classes`; 0 for those absent in training."""
    probabilities = np.zeros((len(X), len(classes)))
    if len(X):
        probabilities[:, np.searchsorted(classes, classifier.classes_)] = classifier.predict_proba(X)
    return probabilities
