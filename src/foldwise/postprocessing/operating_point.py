"""Operating points: the probability threshold at which a row is predicted as the positive class."""

from dataclasses import dataclass

import numpy as np

# No probability reaches this threshold, so it flags no row.
UNREACHABLE_THRESHOLD = 2.0
RELATIVE_TOLERANCE = 1e-12


@dataclass(frozen=True)
class OperatingPoint:
    """A constraint on the predictions of one class.

    Attributes
    ----------
    key : {"min_recall", "min_precision", "flag_share"}
        The config key that names the constraint.
    value : float
        The value of that key.
    class_index : int
        The index of the positive class.
    """

    key: str
    value: float
    class_index: int

    def find_threshold(self, y_score: np.ndarray, y: np.ndarray, sample_weight: np.ndarray) -> float:
        """Return the threshold that meets the constraint, given calibrated probabilities.

        Each row counts as `sample_weight` rows. Rows with equal probabilities are flagged together.
        """
        probabilities = y_score[:, self.class_index]
        negated_values, ranks = np.unique(-probabilities, return_inverse=True)
        is_positive = y == self.class_index
        # Element i of these sums covers the rows with the i + 1 highest distinct probabilities.
        flagged = np.bincount(ranks, sample_weight).cumsum()
        true_positives = np.bincount(ranks, sample_weight * is_positive).cumsum()

        if self.key == "min_recall":
            cut = self._find_recall_cut(true_positives)
        elif self.key == "min_precision":
            expected_true_positives = np.bincount(ranks, sample_weight * probabilities).cumsum()
            cut = self._find_precision_cut(true_positives, expected_true_positives, flagged)
        else:
            cut = self._find_share_cut(flagged)

        if cut == 0:
            return UNREACHABLE_THRESHOLD
        if cut >= len(negated_values):
            return 0.0
        return float(-negated_values[cut - 1 : cut + 1].mean())

    def compute_rates(
        self, y: np.ndarray, y_pred: np.ndarray, sample_weight: np.ndarray | None = None
    ) -> dict[str, float]:
        """Return the `recall`, `precision` and flagged `share` of the positive class."""
        is_flagged = y_pred == self.class_index
        is_positive = y == self.class_index
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        true_positive_weight = weights[is_flagged & is_positive].sum()
        return {
            "recall": true_positive_weight / (weights[is_positive].sum() or 1),
            "precision": true_positive_weight / (weights[is_flagged].sum() or 1),
            "share": weights[is_flagged].sum() / weights.sum(),
        }

    def _find_recall_cut(self, true_positives: np.ndarray) -> int:
        # The finite-sample correction of conformal prediction, so that the recall holds for new rows on average.
        corrected_recall = min(self.value * (1 + 1 / max(true_positives[-1], 1)), 1)
        required_true_positives = corrected_recall * true_positives[-1]
        return int(np.searchsorted(true_positives, required_true_positives * (1 - RELATIVE_TOLERANCE))) + 1

    def _find_precision_cut(
        self, true_positives: np.ndarray, expected_true_positives: np.ndarray, flagged: np.ndarray
    ) -> int:
        # The last cut at which the labels reach the precision is optimistic, so the probabilities must reach it too.
        is_feasible = np.minimum(true_positives, expected_true_positives) >= self.value * flagged
        return int(np.flatnonzero(is_feasible).max(initial=-1)) + 1

    def _find_share_cut(self, flagged: np.ndarray) -> int:
        max_flagged = self.value * flagged[-1] * (1 + RELATIVE_TOLERANCE)
        return int(np.searchsorted(flagged, max_flagged, side="right"))
