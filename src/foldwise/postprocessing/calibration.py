"""Probability calibration for any number of classes."""

import copy
from dataclasses import dataclass
from typing import Self, override

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from foldwise.utils.class_count import MAX_ORDINARY_CLASS_COUNT

# Added to each probability before the logarithm, since a forest's zero means "rare" and not "impossible".
MAX_PROBABILITY_OFFSET = 1e-3
# These keep a logarithm finite: in the likelihood-ratio statistic, and in the loss.
MIN_LIKELIHOOD = 1e-15
LOSS_EPSILON = 1e-300
# Added to the total weight of each class, so that an absent class has a finite log prior.
PRIOR_PSEUDOCOUNT = 0.5
# Nearly constant logits are not scaled up, which would also amplify the offset between two fits of the same model.
MIN_LOGIT_SCALE = 0.3
# With two classes the map never reverses the order of the rows, which would turn a monotone constraint around.
MIN_INVERSE_TEMPERATURE = 1e-3

# L2 penalties. The cross terms stay near zero unless many rows support them.
TEMPERATURE_PENALTY = 0.1
BIAS_PENALTY = 0.01
CROSS_TERM_PENALTY = 30.0

# The relative decrease of the loss at which the solver stops.
TOLERANCE = 1e-6
MANY_CLASS_TOLERANCE = 1e-3


@dataclass
class ProbabilityCalibrator:
    """A linear map of the log probabilities: a temperature, a bias per class, and small cross terms.

    Attributes
    ----------
    coefficients : ndarray of shape (n_classes, n_classes)
        The linear part of the map.
    intercept : ndarray of shape (n_classes, 1)
        The bias of each class.
    probability_offset : float
        Added to each probability before the logarithm.
    mixing_weight : float
        The weight of the mapped probabilities in the result. The input probabilities have the rest.
    """

    coefficients: np.ndarray
    intercept: np.ndarray
    probability_offset: float
    mixing_weight: float = 1

    @classmethod
    def from_scores(cls, y_score: np.ndarray, y: np.ndarray, sample_weight: np.ndarray) -> Self:
        """Fit the map by penalized maximum likelihood on probabilities of shape (n_samples, n_classes)."""
        probability_offset = _choose_probability_offset(y, sample_weight)
        logits = _compute_logits(y_score, probability_offset)
        center = np.average(logits, axis=1, weights=sample_weight, keepdims=True)
        logits -= center
        scale = max(np.sqrt(np.average(logits**2, axis=1, weights=sample_weight).mean()), MIN_LOGIT_SCALE)
        logits /= scale

        loss_class = _ManyClassCalibrationLoss if len(logits) > MAX_ORDINARY_CLASS_COUNT else _CalibrationLoss
        loss = loss_class(logits, y, sample_weight, logit_scale=scale)
        coefficients, intercept = loss.find_minimum()
        if loss.n_classes == 2 and coefficients.trace() <= np.fliplr(coefficients).trace():
            coefficients, intercept = loss.find_minimum(keep_order=True)
        return cls(
            coefficients=coefficients / scale,
            intercept=intercept - coefficients @ center / scale,
            probability_offset=probability_offset,
        )

    def transform(self, y_score: np.ndarray) -> np.ndarray:
        """Calibrate probabilities of shape (n_samples, n_classes)."""
        logits = _compute_logits(y_score, self.probability_offset)
        calibrated = softmax(self.coefficients @ logits + self.intercept, axis=0).T
        if self.mixing_weight == 1:
            return np.asarray(calibrated)
        return np.asarray(self.mixing_weight * calibrated + (1 - self.mixing_weight) * y_score)

    def shrink_to_identity(
        self, y_score: np.ndarray, y: np.ndarray, sample_weight: np.ndarray
    ) -> ProbabilityCalibrator:
        """Return a copy whose `mixing_weight` reflects the evidence that the map improves `y_score`.

        This is for probabilities that are already calibrated. Sampling error alone may add up to 1 per coefficient to
        the likelihood-ratio statistic.
        """
        row_indices = np.arange(len(y))
        calibrated_likelihood = self.transform(y_score)[row_indices, y].clip(MIN_LIKELIHOOD)
        input_likelihood = y_score[row_indices, y].clip(MIN_LIKELIHOOD)
        statistic = max(2 * sample_weight @ np.log(calibrated_likelihood / input_likelihood), 0)
        return copy.replace(self, mixing_weight=statistic / (statistic + self.coefficients.size))


class _CalibrationLoss:
    """The penalized log loss and its gradient, for standardized `logits` of shape (n_classes, n_samples).

    The parameter vector `theta` holds the inverse temperature, n_classes biases, and n_classes ** 2 cross terms.
    """

    def __init__(self, logits: np.ndarray, y: np.ndarray, sample_weight: np.ndarray, *, logit_scale: float) -> None:
        n_classes = len(logits)
        self.n_classes = n_classes
        self.logits = logits
        self.y = y
        self.sample_weight = sample_weight.astype(logits.dtype)
        self.y_one_hot = np.eye(n_classes, dtype=logits.dtype)[:, y]
        self.class_totals = self.y_one_hot @ sample_weight + PRIOR_PSEUDOCOUNT
        self.log_prior = np.log(self.class_totals / sample_weight.sum())
        self.penalties = np.concatenate(
            [[TEMPERATURE_PENALTY], np.full(n_classes, BIAS_PENALTY), np.full(n_classes**2, CROSS_TERM_PENALTY)]
        )
        # The penalties pull toward this point, at which the temperature undoes the scaling of the logits.
        self.initial_theta = np.zeros(len(self.penalties))
        self.initial_theta[0] = logit_scale

    def find_minimum(self, *, keep_order: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return the best coefficients and intercept; with `keep_order`, of a positive temperature alone."""
        bounds = None
        if keep_order:
            bounds = [(MIN_INVERSE_TEMPERATURE, None), *[(None, None)] * self.n_classes, *[(0, 0)] * self.n_classes**2]
        options = {"ftol": TOLERANCE, "gtol": 1e-6}
        solution = minimize(self, self.initial_theta, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        return self.unpack_parameters(solution.x)

    def unpack_parameters(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the coefficients, of shape (n_classes, n_classes), and the intercept, of shape (n_classes, 1)."""
        inverse_temperature = theta[0]
        biases = theta[1 : self.n_classes + 1]
        cross_terms = theta[self.n_classes + 1 :].reshape(self.n_classes, self.n_classes)
        coefficients = inverse_temperature * np.eye(self.n_classes) + cross_terms
        intercept = biases[:, None] + self.log_prior[:, None]
        return coefficients, intercept

    def __call__(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        n_samples = len(self.y)
        coefficients, intercept = self.unpack_parameters(theta)
        dtype = self.logits.dtype
        probabilities = softmax(coefficients.astype(dtype) @ self.logits + intercept.astype(dtype), axis=0)
        likelihoods = probabilities[self.y, np.arange(n_samples)].astype(float)
        log_loss = -np.log(likelihoods + LOSS_EPSILON) @ self.sample_weight

        residuals = (probabilities - self.y_one_hot) * self.sample_weight
        matrix_gradient = residuals @ self.logits.T
        gradient = np.concatenate([[matrix_gradient.trace()], residuals.sum(axis=1), matrix_gradient.ravel()])

        displacement = theta - self.initial_theta
        penalty_gradient = self.penalties * displacement
        penalty = penalty_gradient @ displacement / 2
        return (log_loss + penalty) / n_samples, (gradient + penalty_gradient) / n_samples


class _ManyClassCalibrationLoss(_CalibrationLoss):
    """The same loss in single precision, with a preconditioned solver.

    The curvature along a class's parameters is proportional to its rows. Unless they are scaled by it, the number of
    iterations grows with the ratio of the largest class to the smallest.
    """

    def __init__(self, logits: np.ndarray, y: np.ndarray, sample_weight: np.ndarray, *, logit_scale: float) -> None:
        super().__init__(logits.astype(np.float32), y, sample_weight, logit_scale=logit_scale)

    @override
    def find_minimum(self, *, keep_order: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Return the best coefficients and intercept. `keep_order` applies only to two classes."""
        totals = self.class_totals
        curvatures = np.concatenate([[totals.sum()], totals, totals.repeat(self.n_classes)]) + self.penalties
        scales = np.sqrt(len(self.y) / curvatures)

        def compute_scaled_loss(scaled_theta: np.ndarray) -> tuple[float, np.ndarray]:
            loss, gradient = self(scaled_theta * scales)
            return loss, gradient * scales

        options = {"ftol": MANY_CLASS_TOLERANCE}
        solution = minimize(
            compute_scaled_loss, self.initial_theta / scales, jac=True, method="L-BFGS-B", options=options
        )
        return self.unpack_parameters(solution.x * scales)


def _choose_probability_offset(y: np.ndarray, sample_weight: np.ndarray) -> float:
    """Return a tenth of the rarest class's prior, but at most MAX_PROBABILITY_OFFSET."""
    class_totals = np.bincount(y, sample_weight)
    min_prior = class_totals[class_totals > 0].min() / class_totals.sum()
    return min(MAX_PROBABILITY_OFFSET, min_prior / 10)


def _compute_logits(y_score: np.ndarray, probability_offset: float) -> np.ndarray:
    """Return log probabilities of shape (n_classes, n_samples), centered within each sample."""
    log_probabilities = np.log(np.ascontiguousarray(y_score.T, float) + probability_offset)
    return np.asarray(log_probabilities - log_probabilities.mean(axis=0))
