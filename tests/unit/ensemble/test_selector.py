"""The selection of an ensemble, on simulated predictions."""

import copy

import numpy as np
import pytest

from tests.support.studies import make_selector


def simulate_classes(row_count, priors, seed=0, signal=1.2):
    """Return class indices and their true probabilities."""
    rng = np.random.default_rng(seed)
    y = rng.choice(len(priors), row_count, p=priors)
    logits = signal * (rng.normal(size=(row_count, len(priors))) + signal * np.eye(len(priors))[y])
    odds = np.exp(logits) * priors
    return y, odds / odds.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("strategy", ["ensemble", "best", "b"])
def test_predictions_for_a_fold_ignore_its_labels(strategy):
    y, y_score = simulate_classes(600, [0.7, 0.2, 0.1])
    _, unrelated_y_score = simulate_classes(600, [0.7, 0.2, 0.1], seed=1)
    y_scores = {"a": y_score, "b": unrelated_y_score, "c": y_score**2}
    original = make_selector(y, y_scores, strategy=strategy)
    test_indices = original.folds.splits[2].test_indices
    relabelled_folds = copy.deepcopy(original.folds)
    relabelled_folds.y[test_indices] = unrelated_y_score[test_indices].argmax(axis=1)
    relabelled = make_selector(y, y_scores, strategy=strategy, folds=relabelled_folds)

    fold_scores = {name: values[test_indices] for name, values in y_scores.items()}
    expected = original.fit_ensemble(excluded_fold=2).predict(fold_scores)
    actual = relabelled.fit_ensemble(excluded_fold=2).predict(fold_scores)
    np.testing.assert_array_equal(actual.y_score, expected.y_score)
    np.testing.assert_array_equal(actual.y_pred, expected.y_pred)

    expected_by_fold = original.candidates["a"].predict_folds()
    actual_by_fold = relabelled.candidates["a"].predict_folds()
    np.testing.assert_array_equal(actual_by_fold[2].y_pred, expected_by_fold[2].y_pred)
    # The changed labels do reach the calibration of the other folds.
    assert (actual_by_fold[1].y_score != expected_by_fold[1].y_score).any()


def make_complementary_scores():
    """Return labels, two pipelines that are each informative on half of the rows, and an uninformative one."""
    priors = [0.7, 0.3]
    y, y_score = simulate_classes(3000, priors, signal=2)
    is_even = np.arange(3000)[:, None] % 2 == 0
    y_scores = {
        "even": np.where(is_even, y_score, priors),
        "odd": np.where(is_even, priors, y_score),
        "noise": y_score[::-1],
    }
    return y, y_scores


def test_ensemble_includes_complementary_pipelines_and_excludes_noise():
    selection = make_selector(*make_complementary_scores()).cross_validate(random_state=0)
    assert set(selection.ensemble.weights) == {"even", "odd"}


def test_untuned_ensemble_is_weighted_among_the_best_by_the_metric():
    selector = make_selector(*make_complementary_scores(), tune_decisions=False, max_size=2)
    assert set(selector.fit_ensemble().weights) == {"even", "odd"}


def test_best_strategy_takes_the_first_candidate_with_its_decision_rule():
    selector = make_selector(*make_complementary_scores(), strategy="best")
    ensemble = selector.fit_ensemble()
    assert ensemble.weights == {"even": 1}
    assert ensemble.decision_rule is selector.candidates["even"].decision_rule
