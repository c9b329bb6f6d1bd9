"""Fitting and querying inner estimators."""

import functools

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from foldwise.errors import InputError
from foldwise.steps.base.fitting import clone_estimator, fit_weighted, predict_class_probabilities

X = np.array([[0.0], [1.0]])
Y = np.array([0, 2])


def test_partial_is_cloned_by_calling_it():
    assert clone_estimator(functools.partial(KNeighborsClassifier, n_neighbors=2)).n_neighbors == 2


def test_weights_are_routed_to_last_pipeline_step():
    pipeline = fit_weighted(make_pipeline(DummyClassifier()), X, Y, np.array([1.5, 0.5]))
    assert pipeline[-1].class_prior_.tolist() == [0.75, 0.25]


def test_integer_weights_repeat_rows_if_weights_are_unsupported():
    assert fit_weighted(KNeighborsClassifier(), X, Y, np.array([3, 2])).n_samples_fit_ == 5


def test_float_weights_are_rejected_if_weights_are_unsupported():
    with pytest.raises(InputError, match="KNeighborsClassifier does not accept sample_weight"):
        fit_weighted(KNeighborsClassifier(), X, Y, np.array([1.5, 0.5]))


def test_class_absent_in_training_has_zero_probability():
    probabilities = predict_class_probabilities(DummyClassifier().fit(X, Y), X[:1], np.arange(3))
    assert probabilities.tolist() == [[0.5, 0, 0.5]]
