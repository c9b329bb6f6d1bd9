"""Each row's contribution to a score, so that two pipelines can be compared row by row.

Up to a constant, a score is the weighted mean of these values. For a score that is not a mean over rows, such as macro
F1 or ROC AUC, they are its influence function: the derivative of the score with respect to the row's weight.
"""

from collections.abc import Callable

import numpy as np

from foldwise.metrics.sample_weights import apply_weights, normalize_weights
from foldwise.postprocessing.predictions import Predictions
from foldwise.utils.arrays import safe_divide
from foldwise.utils.weights import take_weights

# Maps (y, predictions, sample_weight) to an array of shape (n_samples,).
InfluenceFunction = Callable[[np.ndarray, Predictions, np.ndarray | None], np.ndarray]

# The increment of a row's weight in a numerical derivative.
FINITE_DIFFERENCE_STEP = 1e-3


def compute_accuracy_influence(y: np.ndarray, predictions: Predictions, sample_weight: np.ndarray | None) -> np.ndarray:
    """Return 1 for each correct prediction, and 0 for the others."""
    return np.asarray(y == predictions.y_pred, float)


def compute_row_log_losses(y: np.ndarray, y_score: np.ndarray) -> np.ndarray:
    """Return the negative log probability of each row's true class, which is clipped as in scikit-learn."""
    epsilon = np.finfo(float).eps
    likelihoods = y_score[np.arange(len(y)), y].astype(float)
    return np.asarray(-np.log(likelihoods.clip(epsilon, 1 - epsilon)))


def compute_log_loss_influence(y: np.ndarray, predictions: Predictions, sample_weight: np.ndarray | None) -> np.ndarray:
    """Return each row's log loss."""
    return compute_row_log_losses(y, predictions.y_score)


def compute_balanced_accuracy_influence(
    y: np.ndarray, predictions: Predictions, sample_weight: np.ndarray | None
) -> np.ndarray:
    """Return the influence of each row on the mean recall, through the recall of its true class."""
    is_correct = y == predictions.y_pred
    class_counts = np.bincount(y, sample_weight)
    recalls = safe_divide(np.bincount(y, apply_weights(is_correct, sample_weight)), class_counts)
    slopes = (is_correct - recalls[y]) / class_counts[y]
    return np.asarray(slopes * class_counts.sum() / np.count_nonzero(class_counts))


def compute_macro_f1_influence(y: np.ndarray, predictions: Predictions, sample_weight: np.ndarray | None) -> np.ndarray:
    """Return the influence of each row on macro F1, through the F1 of its true and of its predicted class."""
    y_pred = predictions.y_pred
    n_classes = predictions.y_score.shape[1]
    is_correct = y == y_pred
    class_counts = np.bincount(y, sample_weight, n_classes)
    denominators = class_counts + np.bincount(y_pred, sample_weight, n_classes)
    f1_scores = safe_divide(2 * np.bincount(y, apply_weights(is_correct, sample_weight), n_classes), denominators)
    true_class_slopes = (is_correct - f1_scores[y]) / denominators[y]
    predicted_class_slopes = (is_correct - f1_scores[y_pred]) / denominators[y_pred]
    return np.asarray(
        (true_class_slopes + predicted_class_slopes) * class_counts.sum() / np.count_nonzero(denominators)
    )


def compute_roc_auc_influence(y: np.ndarray, predictions: Predictions, sample_weight: np.ndarray | None) -> np.ndarray:
    """Return DeLong's placement values, averaged over the one-vs-rest curves.

    A row's placement is the fraction of the opposite group's rows against which it is ranked correctly.
    """
    observed_classes = np.unique(y)
    influence = np.zeros(len(y))
    if len(observed_classes) < 2:
        return influence
    for class_index in observed_classes:
        ranks = np.unique_inverse(predictions.y_score[:, class_index]).inverse_indices
        is_positive = y == class_index
        for group_mask, sign in ((is_positive, 1), (~is_positive, -1)):
            opposite_counts = np.bincount(ranks[~group_mask], take_weights(sample_weight, ~group_mask), len(y))
            counts_below = opposite_counts.cumsum() - opposite_counts / 2
            fraction_below = counts_below[ranks[group_mask]] / opposite_counts.sum()
            deviations = fraction_below - np.average(fraction_below, weights=take_weights(sample_weight, group_mask))
            influence[group_mask] += sign * deviations / np.average(group_mask, weights=sample_weight)
    return influence / len(observed_classes)


def compute_numerical_influence(
    score: Callable[[np.ndarray, Predictions, np.ndarray | None], float],
    y: np.ndarray,
    predictions: Predictions,
    sample_weight: np.ndarray | None,
) -> np.ndarray:
    """Differentiate any score of predicted classes, with one call of `score` per distinct (y, y_pred) pair."""
    pair_codes = y * predictions.y_score.shape[1] + predictions.y_pred
    _, first_indices, pair_indices, _ = np.unique_all(pair_codes)
    pair_counts = np.bincount(pair_indices, normalize_weights(sample_weight))
    distinct_y = y[first_indices]
    distinct_predictions = predictions.take(first_indices)

    perturbed_scores = np.empty(len(pair_counts))
    for pair_index in range(len(pair_counts)):
        pair_weights = pair_counts.astype(float)
        pair_weights[pair_index] += FINITE_DIFFERENCE_STEP
        perturbed_scores[pair_index] = score(distinct_y, distinct_predictions, pair_weights)
    differences = perturbed_scores - score(y, predictions, sample_weight)
    return np.asarray(differences[pair_indices] / FINITE_DIFFERENCE_STEP * len(y))


def compute_rmse_influence(y: np.ndarray, predictions: Predictions, sample_weight: np.ndarray | None) -> np.ndarray:
    """Return each squared error, times the derivative of the square root at the mean squared error."""
    squared_errors = (y - predictions.y_pred) ** 2
    rmse = np.sqrt(np.average(squared_errors, weights=sample_weight))
    return np.asarray(squared_errors / (2 * rmse or 1))


def compute_mae_influence(y: np.ndarray, predictions: Predictions, sample_weight: np.ndarray | None) -> np.ndarray:
    """Return each absolute error."""
    return np.asarray(np.abs(y - predictions.y_pred))


def compute_r2_influence(y: np.ndarray, predictions: Predictions, sample_weight: np.ndarray | None) -> np.ndarray:
    """Return the influence of each row on R², through the mean squared error and the variance of `y`."""
    squared_errors = (y - predictions.y_pred) ** 2
    squared_deviations = (y - np.average(y, weights=sample_weight)) ** 2
    variance = np.average(squared_deviations, weights=sample_weight) or 1
    unexplained_fraction = np.average(squared_errors, weights=sample_weight) / variance
    return np.asarray((unexplained_fraction * squared_deviations - squared_errors) / variance)
