"""The decision rule for classification."""

from dataclasses import dataclass
from typing import NamedTuple, Self, override

import numpy as np

from foldwise.postprocessing.calibration import ProbabilityCalibrator
from foldwise.postprocessing.decision_rule import MAX_FIT_ROWS, DecisionRule, DecisionRuleDescription
from foldwise.postprocessing.decision_weights import DecisionWeighting
from foldwise.postprocessing.operating_point import OperatingPoint
from foldwise.postprocessing.predictions import Predictions
from foldwise.utils.sampling import sample_stratified_indices


class ClassThreshold(NamedTuple):
    """A class is predicted exactly where its probability is at least `min_probability`."""

    class_index: int
    min_probability: float


@dataclass
class ClassDecisionRule(DecisionRule):
    """Calibrate the probabilities, then predict the class with the highest expected utility.

    Attributes
    ----------
    calibrator : ProbabilityCalibrator or None
        None leaves the probabilities unchanged.
    weights : ndarray of shape (n_classes,) or (n_classes, n_classes)
        A weight per class, or the utility of each predicted class (columns) for each true class (rows).
    threshold : ClassThreshold or None
        The threshold of an operating point, which overrides `weights` for its class.
    """

    calibrator: ProbabilityCalibrator | None
    weights: np.ndarray
    threshold: ClassThreshold | None = None

    @classmethod
    def from_scores(
        cls,
        y_score: np.ndarray,
        y: np.ndarray,
        weighting: DecisionWeighting,
        *,
        sample_weight: np.ndarray | None = None,
        is_calibrated: bool = False,
        operating_point: OperatingPoint | None = None,
    ) -> Self:
        """Fit the calibrator, the weights and the threshold.

        Parameters
        ----------
        y_score : ndarray of shape (n_samples, n_classes)
            Out-of-fold probabilities.
        y : ndarray of shape (n_samples,)
            The true class indices.
        weighting : callable
            Computes `weights` from the calibrated probabilities.
        sample_weight : ndarray of shape (n_samples,), optional
            The number of rows that each row counts as.
        is_calibrated : bool
            Whether `y_score` is an average of calibrated probabilities. The calibrator then changes them only as far
            as the rows support.
        operating_point : OperatingPoint, optional
            The constraint that determines `threshold`.
        """
        indices, fit_weight = sample_stratified_indices(y, MAX_FIT_ROWS, random_state=0)
        y_score = y_score[indices]
        y = y[indices]
        # A row of the rarest class gets weight 1, so the penalties are as strong against it as in the whole table.
        fit_weight = fit_weight / fit_weight.min()
        if sample_weight is not None:
            fit_weight = fit_weight * sample_weight[indices]

        calibrator = ProbabilityCalibrator.from_scores(y_score, y, fit_weight)
        if is_calibrated:
            calibrator = calibrator.shrink_to_identity(y_score, y, fit_weight)
        calibrated = calibrator.transform(y_score)

        threshold = None
        if operating_point is not None:
            min_probability = operating_point.find_threshold(calibrated, y, fit_weight)
            threshold = ClassThreshold(operating_point.class_index, min_probability)
        return cls(calibrator, weighting(calibrated, y, fit_weight), threshold)

    @property
    def _has_utility_matrix(self) -> bool:
        return self.weights.ndim == 2

    @override
    def calibrate(self, y_score: np.ndarray) -> np.ndarray:
        if self.calibrator is None:
            return y_score
        return self.calibrator.transform(y_score)

    @override
    def predict(self, y_score: np.ndarray) -> Predictions:
        calibrated = self.calibrate(y_score)
        utilities = calibrated @ self.weights if self._has_utility_matrix else calibrated * self.weights
        if self.threshold is not None:
            class_index, min_probability = self.threshold
            utilities[:, class_index] = np.where(calibrated[:, class_index] >= min_probability, np.inf, -np.inf)
        return Predictions(calibrated, utilities.argmax(axis=1))

    @override
    def describe(self, output_names: list[str]) -> DecisionRuleDescription:
        """Return the weights, and the thresholds if one probability determines the prediction of a class."""
        description = DecisionRuleDescription(weights=dict(zip(output_names, self.weights.tolist(), strict=True)))
        if self.threshold is not None:
            description["thresholds"] = {output_names[self.threshold.class_index]: self.threshold.min_probability}
        elif len(output_names) == 2:
            description["thresholds"] = dict(zip(output_names, self._compute_binary_thresholds(), strict=True))
        return description

    def _compute_binary_thresholds(self) -> list[float]:
        """Return, for each of two classes, the probability above which it has the higher expected utility."""
        utilities = self.weights if self._has_utility_matrix else np.diag(self.weights)
        regrets = utilities.diagonal() - np.fliplr(utilities).diagonal()
        return list((regrets[::-1] / regrets.sum()).tolist())
