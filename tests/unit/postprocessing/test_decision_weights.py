import numpy as np
from sklearn.metrics import f1_score

from foldwise.postprocessing.decision_weights import compute_balanced_weights, compute_f1_weights
from tests.support.probabilities import simulate_classes


def test_balanced_weights_are_inverse_frequencies_with_a_minimum_class_size():
    y = np.repeat([0, 1, 2], [100, 20, 1])
    assert compute_balanced_weights(np.zeros((121, 3)), y, np.ones(121)).tolist() == [1, 5, 20]


def test_f1_weights_are_close_to_the_optimum_of_a_grid_search():
    y, y_score = simulate_classes(3000, [0.9, 0.1])

    def score_weights(weights):
        return f1_score(y, (y_score * weights).argmax(axis=1), average="macro")

    best_score = max(score_weights([1, weight]) for weight in np.geomspace(0.5, 10, 12))
    assert score_weights(compute_f1_weights(y_score, y, np.ones(3000))) > best_score - 0.01


def test_f1_weights_are_uniform_if_a_single_class_has_enough_rows():
    _, y_score = simulate_classes(50, [0.5, 0.5])
    y = np.repeat([0, 1], [47, 3])
    assert compute_f1_weights(y_score, y, np.ones(50)).tolist() == [1, 1]


def test_f1_weights_are_uniform_if_all_probabilities_are_tied():
    y = np.repeat([0, 1], [40, 10])
    assert compute_f1_weights(np.tile([0.8, 0.2], (50, 1)), y, np.ones(50)).tolist() == [1, 1]


def test_f1_weights_of_many_classes_improve_on_the_most_probable_class():
    priors = 1 / np.arange(1, 41)
    y, y_score = simulate_classes(8000, priors / priors.sum())
    weights = compute_f1_weights(y_score[:4000], y[:4000], np.ones(4000))
    tuned_f1, untuned_f1 = (
        f1_score(y[4000:], (y_score[4000:] * factors).argmax(axis=1), average="macro") for factors in (weights, 1)
    )
    assert tuned_f1 > untuned_f1 + 0.02
