import numpy as np

from foldwise.postprocessing.predictions import Predictions

PREDICTIONS = Predictions(np.array([[0.9, 0.1], [0.2, 0.8], [0.6, 0.4]]), np.array([0, 1, 1]))


def test_take_selects_the_same_rows_of_scores_and_predictions():
    subset = PREDICTIONS.take(np.array([2, 0]))
    assert subset.y_score.tolist() == [[0.6, 0.4], [0.9, 0.1]]
    assert subset.y_pred.tolist() == [1, 0]
    assert len(subset) == 2


def test_concatenate_restores_the_parts():
    parts = [PREDICTIONS.take(slice(0, 1)), PREDICTIONS.take(slice(1, 3))]
    assert Predictions.concatenate(parts).equals(PREDICTIONS)


def test_equals_compares_both_arrays():
    assert not PREDICTIONS.equals(Predictions(PREDICTIONS.y_score, np.array([0, 1, 0])))
    assert not PREDICTIONS.equals(Predictions(PREDICTIONS.y_score / 2, PREDICTIONS.y_pred))
