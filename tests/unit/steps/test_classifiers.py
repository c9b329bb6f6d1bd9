"""EncodedClassifier and TwoPhaseClassifier."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier

from foldwise.steps.classifiers import EncodedClassifier, TwoPhaseClassifier

X = np.arange(4.0)[:, None]


def test_single_class_is_predicted_with_certainty():
    model = EncodedClassifier(LogisticRegression()).fit(X, ["a"] * 4)
    assert model.predict_proba(X[:1]).tolist() == [[1]]


def test_class_weight_is_keyed_by_label():
    model = EncodedClassifier(LogisticRegression(class_weight={"yes": 3})).fit(X, ["no", "no", "yes", "yes"])
    assert model.estimator_.class_weight == {0: 1, 1: 3}


def test_margins_are_converted_by_softmax():
    model = EncodedClassifier(RidgeClassifier()).fit(X, [0, 0, 1, 1])
    margins = model.estimator_.decision_function(model.encode_inputs(X))
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], expit(2 * margins))


def test_max_rows_preserves_class_proportions():
    y = np.repeat([0, 1], [980, 20])
    model = EncodedClassifier(DummyClassifier(), max_rows=100, random_state=0).fit(np.zeros((1000, 1)), y)
    assert model.estimator_.class_prior_ == pytest.approx([0.98, 0.02])


def test_binary_shap_values_are_aligned_with_task_classes():
    model = EncodedClassifier(LogisticRegression()).fit(X, [0, 0, 2, 2])
    values, unit = model.align_shap_values(np.array([[0.5]]), "log-odds", n_outputs=3)
    assert values.tolist() == [[[-0.5, 0, 0.5]]]
    assert unit == "log-odds"


def test_two_phase_multiplies_probabilities_of_phases():
    model = TwoPhaseClassifier(DummyClassifier(), DummyClassifier(), negative="b")
    model.fit(X, ["a", "b", "c", "c"], sample_weight=[1, 5, 2, 2])
    assert model.reason_.class_prior_ == pytest.approx([0.2, 0.8])
    np.testing.assert_allclose(model.predict_proba(X[:1]), [[0.1, 0.5, 0.4]])
