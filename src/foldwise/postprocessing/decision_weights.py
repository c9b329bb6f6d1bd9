"""The class weights that make the argmax of calibrated probabilities optimal for a metric."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from foldwise.utils.arrays import safe_divide
from foldwise.utils.class_count import MAX_ORDINARY_CLASS_COUNT, compute_class_factor

# Maps (calibrated y_score, y, sample_weight) to a weight per class, of shape (n_classes,), or to a utility matrix of
# shape (n_classes, n_classes) with the true classes in rows and the predicted classes in columns.
DecisionWeighting = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

# A class with fewer rows gives too little evidence for a weight.
MIN_CLASS_SIZE = 5
COORDINATE_ASCENT_PASSES = 4
# Among many classes, each weight affects few of the others.
MANY_CLASS_PASSES = 2
# Each cut is scored for every class, so many classes divide this count by their class factor.
CANDIDATE_CUT_COUNT = 600
# The row counts to try for the smaller side of a cut, as multiples of that side's expected support.
MIN_RELATIVE_CUT_SIZE = 1 / 4
MAX_RELATIVE_CUT_SIZE = 8
# Keeps the breakpoint of a zero probability finite.
MIN_PROBABILITY = 1e-30
TIE_TOLERANCE = 1e-6
# The factor by which a weight stays clear of the nearest breakpoints, where their distance allows it.
MAX_WEIGHT_MARGIN = 1.05


def compute_uniform_weights(y_score: np.ndarray, y: np.ndarray, sample_weight: np.ndarray) -> np.ndarray:
    """Return equal weights, which select the most probable class."""
    return np.ones(y_score.shape[1])


def compute_balanced_weights(y_score: np.ndarray, y: np.ndarray, sample_weight: np.ndarray) -> np.ndarray:
    """Return the inverse class frequencies, which maximize the mean recall of the classes."""
    class_totals = np.bincount(y, sample_weight, minlength=y_score.shape[1])
    return np.asarray(class_totals.max() / np.maximum(class_totals, MIN_CLASS_SIZE))


def compute_f1_weights(y_score: np.ndarray, y: np.ndarray, sample_weight: np.ndarray) -> np.ndarray:
    """Return the weights that maximize the expected macro F1 under `y_score`, by exact coordinate ascent.

    Each row counts by its probabilities and not by its label, so that a few rows of a rare class cannot determine a
    weight.
    """
    n_classes = y_score.shape[1]
    class_counts = np.bincount(y, sample_weight, minlength=n_classes).round()
    weights = np.ones(n_classes)
    classes_by_size = np.argsort(class_counts, kind="stable").tolist()
    tunable_classes = [index for index in classes_by_size if class_counts[index] >= MIN_CLASS_SIZE]
    if len(tunable_classes) < 2:
        return weights

    cut_count = round(CANDIDATE_CUT_COUNT / compute_class_factor(n_classes))
    largest_class = class_counts.argmax()
    expected_support = sample_weight @ y_score
    # `y_pred` is kept up to date, so that a step reads all classes only for the rows that are predicted as its own.
    y_pred = y_score.argmax(axis=1)
    for class_index in tunable_classes * _count_passes(len(tunable_classes)):
        order = _sort_by_breakpoint(y_score, y_pred, sample_weight, weights, class_index)
        cuts = _select_candidate_cuts(order, expected_support[class_index], cut_count)
        if not len(cuts):
            continue
        best_cut = _find_best_cut(y_score, expected_support, order, cuts, class_index)
        weights[class_index] = _choose_weight_between(order.breakpoints[best_cut - 1], order.breakpoints[best_cut])
        y_pred[order.row_indices] = order.rival_classes
        y_pred[order.row_indices[:best_cut]] = class_index
        if class_index == largest_class:
            weights /= weights[largest_class]
            weights[class_counts < MIN_CLASS_SIZE] = 1
            y_pred = (y_score * weights).argmax(axis=1)
    return weights


def _count_passes(tunable_class_count: int) -> int:
    if tunable_class_count == 2:
        return 1
    return COORDINATE_ASCENT_PASSES if tunable_class_count <= MAX_ORDINARY_CLASS_COUNT else MANY_CLASS_PASSES


class _SwitchOrder(NamedTuple):
    """The rows in the order in which they switch to one class as its weight grows.

    A *cut* is a number of leading rows that are predicted as that class. Every field has shape (n_samples,).
    """

    row_indices: np.ndarray
    breakpoints: np.ndarray  # the weight above which the row switches
    rival_classes: np.ndarray  # the class that the row is predicted as before it switches
    rival_probabilities: np.ndarray
    sample_weight: np.ndarray


def _find_best_cut(
    y_score: np.ndarray, expected_support: np.ndarray, order: _SwitchOrder, cuts: np.ndarray, class_index: int
) -> int:
    """Return the one of `cuts` with the highest expected macro F1. `expected_support` has shape (n_classes,)."""
    true_positives, predicted_positives = _count_expected_positives(y_score, order, cuts, class_index)
    f1_scores = safe_divide(2 * true_positives, expected_support + predicted_positives)
    return int(cuts[f1_scores.sum(axis=1).argmax()])


def _sort_by_breakpoint(
    y_score: np.ndarray, y_pred: np.ndarray, sample_weight: np.ndarray, weights: np.ndarray, class_index: int
) -> _SwitchOrder:
    """Order the rows for `class_index`. `y_pred` has the class that each row is predicted as with `weights`."""
    is_predicted = y_pred == class_index
    rival_scores = y_score[is_predicted] * weights
    rival_scores[:, class_index] = -1
    rival_classes = y_pred.copy()
    rival_classes[is_predicted] = rival_scores.argmax(axis=1)
    rival_probabilities = y_score[np.arange(len(y_score)), rival_classes]
    breakpoints = rival_probabilities * weights[rival_classes] / y_score[:, class_index].clip(MIN_PROBABILITY)
    row_indices = np.argsort(breakpoints)
    fields = (breakpoints, rival_classes, rival_probabilities, sample_weight)
    return _SwitchOrder(row_indices, *(values[row_indices] for values in fields))


def _select_candidate_cuts(order: _SwitchOrder, expected_support: float, cut_count: int) -> np.ndarray:
    """Return increasing cuts that separate no tied rows. They are densest where either side of the cut is small."""
    valid_cuts = np.flatnonzero(order.breakpoints[1:] > order.breakpoints[:-1] * (1 + TIE_TOLERANCE)) + 1
    if not len(valid_cuts):
        return valid_cuts

    cumulative_weight = order.sample_weight.cumsum()
    total_weight = cumulative_weight[-1]
    minority_support = min(expected_support, total_weight - expected_support)
    minority_sizes = minority_support * np.geomspace(MIN_RELATIVE_CUT_SIZE, MAX_RELATIVE_CUT_SIZE, cut_count)
    is_minority_class = expected_support < total_weight / 2
    target_sizes = minority_sizes if is_minority_class else total_weight - minority_sizes
    positions = np.searchsorted(cumulative_weight[valid_cuts - 1], target_sizes)
    return np.unique(valid_cuts[positions.clip(max=len(valid_cuts) - 1)])


def _count_expected_positives(
    y_score: np.ndarray, order: _SwitchOrder, cuts: np.ndarray, class_index: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the expected true positives and the predicted positives, both of shape (n_cuts, n_classes)."""
    n_samples, n_classes = y_score.shape
    segments = np.arange(len(cuts) + 1).repeat(np.diff(cuts, prepend=0, append=n_samples))
    bins = segments * n_classes + order.rival_classes

    def sum_after_cuts(values: np.ndarray) -> np.ndarray:
        segment_sums = np.bincount(bins, values, minlength=(len(cuts) + 1) * n_classes).reshape(-1, n_classes)
        suffix_sums = segment_sums[::-1].cumsum(axis=0)[::-1]
        return suffix_sums[1:]

    # The rows after a cut keep their rival class.
    true_positives = sum_after_cuts(order.rival_probabilities * order.sample_weight)
    predicted_positives = sum_after_cuts(order.sample_weight)

    # The rows before it have switched.
    switched_weights = order.sample_weight[: cuts[-1]]
    weighted_probabilities = y_score[order.row_indices[: cuts[-1]], class_index] * switched_weights
    true_positives[:, class_index] = weighted_probabilities.cumsum()[cuts - 1]
    predicted_positives[:, class_index] = switched_weights.cumsum()[cuts - 1]
    return true_positives, predicted_positives


def _choose_weight_between(lower_breakpoint: float, upper_breakpoint: float) -> float:
    """Return the weight nearest to 1 between two breakpoints.

    Any weight between them gives the same cut. Well-separated classes leave a wide range, in which the smallest change
    is the safest for new rows.
    """
    margin = MAX_WEIGHT_MARGIN
    if lower_breakpoint:
        margin = min((upper_breakpoint / lower_breakpoint) ** 0.5, MAX_WEIGHT_MARGIN)
    return float(np.clip(1, lower_breakpoint * margin, upper_breakpoint / margin))
