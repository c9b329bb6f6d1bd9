"""The weighted average and the search for its weights."""

import numpy as np
import pytest

from foldwise.ensemble.weighted import WeightedEnsemble, search_weights
from foldwise.postprocessing.linear_correction import LinearCorrection

CANDIDATE_VALUES = np.array([[0.0], [4.0], [100.0]])


def compute_distances_from_one(averages):
    return np.abs(averages[:, 0] - 1)


def test_search_finds_the_exact_combination():
    assert search_weights(CANDIDATE_VALUES, compute_distances_from_one, max_size=3).tolist() == [0.75, 0.25, 0]


def test_search_respects_the_maximum_size():
    assert search_weights(CANDIDATE_VALUES, compute_distances_from_one, max_size=1).tolist() == [1, 0, 0]


def test_outputs_are_calibrated_then_averaged_then_decided():
    ensemble = WeightedEnsemble(
        weights={"a": 0.75, "b": 0.25},
        calibrators={"a": LinearCorrection(), "b": LinearCorrection(slope=2)},
        decision_rule=LinearCorrection(slope=10),
    )
    predictions = ensemble.predict({"a": np.array([[4.0]]), "b": np.array([[2.0]])})
    assert predictions.y_pred == pytest.approx([40])
