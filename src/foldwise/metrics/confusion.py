"""The confusion matrix, and the one-vs-rest scores of each class.

The ratios come from one confusion matrix, since scikit-learn would count the rows again for each average of each,
and validates its input for longer than the counting takes.
"""

from typing import NamedTuple

import numpy as np
from sklearn import metrics

from foldwise.metrics.base import skip_validation
from foldwise.metrics.sample_weights import normalize_weights
from foldwise.utils.arrays import safe_divide


class _Ratio(NamedTuple):
    """A score of each class as a fraction. Both fields have shape (n_classes,)."""

    numerators: np.ndarray
    denominators: np.ndarray


def compute_confusion_matrix(
    y: np.ndarray, y_pred: np.ndarray, n_classes: int, sample_weight: np.ndarray | None = None
) -> np.ndarray:
    """Return counts of shape (n_classes, n_classes), with true classes in rows and predicted classes in columns.

    `sample_weight` is rescaled so that the counts sum to the number of rows.
    """
    return count_class_pairs(y, y_pred, n_classes, normalize_weights(sample_weight))


def count_class_pairs(
    y: np.ndarray, y_pred: np.ndarray, n_classes: int, sample_weight: np.ndarray | None = None
) -> np.ndarray:
    """Return the confusion matrix of class indices, in the unit of `sample_weight`."""
    pair_codes = np.ravel_multi_index((y, y_pred), (n_classes, n_classes))
    return np.bincount(pair_codes, sample_weight, n_classes**2).reshape(n_classes, n_classes)


def compute_macro_f1(y: np.ndarray, y_pred: np.ndarray, sample_weight: np.ndarray | None = None) -> float:
    """Return the mean F1 of the classes that occur in `y` or `y_pred`."""
    return _compute_macro_average("f1", y, y_pred, sample_weight)


def compute_balanced_accuracy(y: np.ndarray, y_pred: np.ndarray, sample_weight: np.ndarray | None = None) -> float:
    """Return the mean recall of the classes that occur in `y`."""
    return _compute_macro_average("recall", y, y_pred, sample_weight)


def compute_class_scores(
    y: np.ndarray, y_score: np.ndarray, confusion: np.ndarray, sample_weight: np.ndarray | None = None
) -> dict[str, np.ndarray]:
    """Score each class against the rest.

    Parameters
    ----------
    y : ndarray of shape (n_samples,)
        The true class indices.
    y_score : ndarray of shape (n_samples, n_classes)
        The predicted probabilities.
    confusion : ndarray of shape (n_classes, n_classes)
        The confusion matrix of the same rows.
    sample_weight : ndarray of shape (n_samples,), optional
        The weights with which `confusion` was computed.

    Returns
    -------
    dict of str to ndarray of shape (n_classes,)
        `precision`, `recall`, `specificity`, `f1`, `roc_auc` and `average_precision`. The last two are NaN for a
        class that has none of the rows, or all of them.
    """
    scores = {name: safe_divide(*ratio) for name, ratio in _compute_ratios(confusion).items()}
    roc_auc = np.full(len(confusion), np.nan)
    average_precision = np.full(len(confusion), np.nan)
    for class_index in np.unique(y):
        is_positive = y == class_index
        if not is_positive.all():
            areas = _compute_curve_areas(is_positive, y_score[:, class_index], normalize_weights(sample_weight))
            roc_auc[class_index], average_precision[class_index] = areas
    return scores | {"roc_auc": roc_auc, "average_precision": average_precision}


def compute_averaged_scores(confusion: np.ndarray) -> dict[str, float]:
    """Return the macro, micro and weighted average of precision, recall, specificity and F1, as `macro_f1` and so on.

    As in scikit-learn, the averages cover the classes that occur among the true or the predicted labels.
    """
    support = confusion.sum(axis=1)
    is_observed = support + confusion.sum(axis=0) > 0
    scores = {}
    for name, (numerators, denominators) in _compute_ratios(confusion).items():
        class_scores = safe_divide(numerators, denominators)
        scores[f"macro_{name}"] = float(class_scores[is_observed].mean())
        scores[f"micro_{name}"] = float(safe_divide(numerators[is_observed].sum(), denominators[is_observed].sum()))
        scores[f"weighted_{name}"] = float(class_scores @ support / support.sum())
    return scores


def _compute_ratios(confusion: np.ndarray) -> dict[str, _Ratio]:
    true_positives = confusion.diagonal()
    positives = confusion.sum(axis=1)
    predicted_positives = confusion.sum(axis=0)
    negatives = positives.sum() - positives
    true_negatives = negatives - predicted_positives + true_positives
    return {
        "precision": _Ratio(true_positives, predicted_positives),
        "recall": _Ratio(true_positives, positives),
        "specificity": _Ratio(true_negatives, negatives),
        "f1": _Ratio(2 * true_positives, positives + predicted_positives),
    }


def _compute_macro_average(name: str, y: np.ndarray, y_pred: np.ndarray, sample_weight: np.ndarray | None) -> float:
    """Average the ratio `name` over the classes whose denominator is not 0."""
    confusion = count_class_pairs(y, y_pred, int(max(y.max(), y_pred.max())) + 1, sample_weight)
    numerators, denominators = _compute_ratios(confusion)[name]
    is_defined = denominators > 0
    return float(np.mean(numerators[is_defined] / denominators[is_defined]))


def _compute_curve_areas(
    is_positive: np.ndarray, probability: np.ndarray, sample_weight: np.ndarray | None
) -> tuple[float, float]:
    """Return the ROC AUC and the average precision, from one sort of the rows."""
    with skip_validation():
        counts = metrics.confusion_matrix_at_thresholds(is_positive, probability, sample_weight=sample_weight)
        true_negatives, false_positives, false_negatives, true_positives, _ = counts
        recall = np.append(0, true_positives / (true_positives + false_negatives))
        false_positive_rate = np.append(0, false_positives / (false_positives + true_negatives))
        precision = true_positives / (true_positives + false_positives)
        return float(np.trapezoid(recall, false_positive_rate)), np.diff(recall) @ precision
