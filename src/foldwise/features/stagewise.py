"""Forward stagewise selection: select the column that best explains a model's residuals, update them, and repeat.

A column is scored by the gain of one Newton step on its bins. For a column without an effect that gain is
approximately chi-square distributed, so thousands of columns can be screened without fitting a model to each.
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import expit, logit

from foldwise.utils.binning import assign_column_bins

MIN_BIN_COUNT = 3
MAX_BIN_COUNT = 8
ROWS_PER_BIN = 80

MAX_CLASS_COUNT = 6
MIN_PROBABILITY = 1e-4

NEWTON_STEP_COUNT = 2
MAX_NEWTON_STEP = 2
L2_PENALTY = 1.0  # bounds the step of a bin whose Hessian is near zero because the model is confident of its rows


class Residuals(ABC):
    """Targets and current raw predictions of a model, which selection updates in place.

    Attributes
    ----------
    targets, margins : ndarray of shape (n_samples, n_outputs)
        The targets, and the predictions on the scale of the link function.
    """

    targets: np.ndarray
    margins: np.ndarray

    @abstractmethod
    def compute_derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the negative gradients and the Hessians of the loss, both of shape (n_samples, n_outputs)."""


class ClassificationResiduals(Residuals):
    """One-vs-rest log-loss residuals of the most frequent classes.

    Parameters
    ----------
    y : ndarray of shape (n_samples,)
        Class indices.
    y_score : ndarray of shape (n_samples, n_classes)
        Predicted probabilities.
    """

    def __init__(self, y: np.ndarray, y_score: np.ndarray) -> None:
        is_binary = y_score.shape[1] == 2
        output_count = 1 if is_binary else MAX_CLASS_COUNT
        labels = np.argsort(-np.bincount(y), kind="stable")[:output_count]
        self.targets = y[:, None] == labels
        self.margins = logit(y_score[:, labels].clip(MIN_PROBABILITY, 1 - MIN_PROBABILITY))

    def compute_derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the negative gradients and the Hessians of the log loss."""
        probabilities = expit(self.margins)
        return self.targets - probabilities, probabilities * (1 - probabilities)


class RegressionResiduals(Residuals):
    """Squared-error residuals, in units of their initial standard deviation.

    Parameters
    ----------
    y : ndarray of shape (n_samples,)
        Target values.
    y_score : ndarray of shape (n_samples, 1)
        Predicted values.
    """

    def __init__(self, y: np.ndarray, y_score: np.ndarray) -> None:
        scale = (y - y_score[:, 0]).std() or 1
        self.targets = y[:, None] / scale
        self.margins = y_score / scale

    def compute_derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the negative gradients and the Hessians of half the squared error."""
        return self.targets - self.margins, np.ones(self.targets.shape)


def bin_columns(matrix: np.ndarray) -> np.ndarray:
    """Return the quantile bin of each value within its column: from 1, or 0 if missing. A point mass has its own."""
    bin_count = int(np.clip(len(matrix) // ROWS_PER_BIN, MIN_BIN_COUNT, MAX_BIN_COUNT))
    return assign_column_bins(matrix, bin_count)


def score_columns(bins: np.ndarray, residuals: Residuals) -> np.ndarray:
    """Score how well each binned column explains the residuals.

    Parameters
    ----------
    bins : ndarray of shape (n_samples, n_columns)
        Bin index of each value.
    residuals : Residuals
        Residuals of the current model.

    Returns
    -------
    z_scores : ndarray of shape (n_columns,)
        Standard deviations by which the gain of each column exceeds that of noise.
    """
    gradients, hessians = residuals.compute_derivatives()
    # Remove the gain of an intercept, which every column would achieve.
    gradients = gradients - hessians * gradients.sum(axis=0) / hessians.sum(axis=0)
    row_statistics = np.hstack([gradients, hessians, gradients**2]).astype(np.float32)

    gains = np.zeros(bins.shape[1])
    occupied_bin_counts = np.zeros(bins.shape[1])
    max_bin_indices = bins.max(axis=0, initial=0)
    for bin_index in range(int(max_bin_indices.max(initial=0)) + 1):
        column_mask = max_bin_indices >= bin_index  # few columns have the additional bins of point masses
        membership = (bins[:, column_mask] == bin_index).astype(np.float32)
        # Three arrays of shape (n_outputs, n_columns).
        gradient_sums, hessian_sums, squared_gradient_sums = np.split(row_statistics.T @ membership, 3)
        variances = np.maximum(hessian_sums, squared_gradient_sums)
        gains[column_mask] += (gradient_sums**2 / (variances + L2_PENALTY)).sum(axis=0)
        occupied_bin_counts[column_mask] += hessian_sums[0] > 0
    degrees_of_freedom = np.maximum(occupied_bin_counts - 1, 1) * gradients.shape[1]
    return _convert_chi_square_to_z(gains, degrees_of_freedom)


def _convert_chi_square_to_z(statistics: np.ndarray, degrees_of_freedom: np.ndarray) -> np.ndarray:
    """Apply the Wilson-Hilferty normal approximation."""
    variances = 2 / (9 * degrees_of_freedom)
    return np.asarray((np.cbrt(statistics / degrees_of_freedom) - 1 + variances) / np.sqrt(variances))


def _update_margins(column_bins: np.ndarray, residuals: Residuals) -> None:
    """Fit one constant per bin to the residuals, and add it to their margins."""
    membership = np.eye(int(column_bins.max()) + 1)[column_bins]
    for _ in range(NEWTON_STEP_COUNT):
        gradients, hessians = residuals.compute_derivatives()
        steps = membership.T @ gradients / (membership.T @ hessians + L2_PENALTY)
        residuals.margins += membership @ steps.clip(-MAX_NEWTON_STEP, MAX_NEWTON_STEP)


def select_forward(
    bins: np.ndarray, column_groups: np.ndarray, residuals: Residuals, *, max_count: int, min_score: float = -np.inf
) -> list[int]:
    """Greedily select groups of columns, each by its best column.

    Parameters
    ----------
    bins : ndarray of shape (n_samples, n_columns)
        Bin index of each value.
    column_groups : ndarray of shape (n_columns,)
        Integer identifier of the group of each column.
    residuals : Residuals
        Residuals of the initial model. They are updated in place.
    max_count : int
        Maximum number of groups to select.
    min_score : float, default=-inf
        Selection stops when no z-score of `score_columns` exceeds this value.

    Returns
    -------
    selected_groups : list of int
        Identifiers of the selected groups, in order of selection.
    """
    selected_groups: list[int] = []
    for _ in range(min(max_count, len(set(column_groups)))):
        scores = np.where(np.isin(column_groups, selected_groups), -np.inf, score_columns(bins, residuals))
        if scores.max() <= min_score:
            break
        best_index = scores.argmax()
        selected_groups.append(int(column_groups[best_index]))
        _update_margins(bins[:, best_index], residuals)
    return selected_groups
