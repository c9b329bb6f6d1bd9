"""The column to impute as a target of shape (n_samples, n_outputs): a standardized number, or class indicators."""

from typing import Any, Protocol

import numpy as np
from scipy.special import softmax

from foldwise.features.numeric import NumericEncoder
from foldwise.features.schema import FeatureSpec

# A booster starts from probabilities of at least this share of the uniform one, so that it can overrule them.
MIN_PROBABILITY_SHARE = 0.02
# Values between these quantiles are too frequent to be outliers, however far they are from the others.
INLIER_QUANTILES = (0.005, 0.995)


def sort_codes_by_frequency(codes: np.ndarray) -> np.ndarray:
    """Return the distinct observed `codes`, the most frequent first. A tie goes to the smallest code."""
    distinct_codes, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    return distinct_codes[np.argsort(-counts, kind="stable")]


class Target(Protocol):
    """Converts between the values of a column, the predictions that are blended, and LightGBM's labels and scores.

    Attributes
    ----------
    baseline : float
        The column's mean, or its most frequent code.
    output_count : int
        The number of columns of a prediction.
    objective_params : dict
        LightGBM's parameters for this target.
    """

    baseline: float
    output_count: int
    objective_params: dict[str, Any]

    def encode_values(self, values: np.ndarray) -> np.ndarray:
        """Return the perfect prediction of `values`. It is NaN for a missing value."""

    def decode_predictions(self, predictions: np.ndarray) -> np.ndarray:
        """Return the value to impute for each prediction."""

    def compute_losses(self, expected: np.ndarray, actual: np.ndarray | float) -> np.ndarray:
        """Return the squared error of each value, or whether it is the wrong category."""

    def get_labels(self, encoded: np.ndarray) -> np.ndarray:
        """Return LightGBM's labels for the output of `encode_values`."""

    def convert_to_scores(self, predictions: np.ndarray) -> np.ndarray:
        """Return LightGBM's raw scores, of shape (n_samples, n_trees_per_round)."""

    def convert_to_predictions(self, scores: np.ndarray) -> np.ndarray:
        """Invert `convert_to_scores`."""


class NumericTarget:
    """A numeric `Target`. Extreme outliers are clipped, and imputed values stay within the observed range."""

    output_count = 1
    objective_params: dict[str, Any] = {"objective": "l2"}

    def __init__(self, observed_values: np.ndarray, feature: FeatureSpec) -> None:
        encoder = NumericEncoder.from_matrix(observed_values[:, None], [feature])
        lowest_inlier, highest_inlier = np.quantile(observed_values, INLIER_QUANTILES, method="nearest")
        self.clip_bounds = (min(encoder.lower_bounds[0], lowest_inlier), max(encoder.upper_bounds[0], highest_inlier))
        clipped = observed_values.clip(*self.clip_bounds)
        self.baseline = float(clipped.mean())
        self.scale = float(clipped.std()) or 1.0
        self.observed_range = (observed_values.min(), observed_values.max())

    def encode_values(self, values: np.ndarray) -> np.ndarray:
        return np.asarray((values[:, None].clip(*self.clip_bounds) - self.baseline) / self.scale)

    def decode_predictions(self, predictions: np.ndarray) -> np.ndarray:
        return np.asarray((predictions[:, 0] * self.scale + self.baseline).clip(*self.observed_range))

    def compute_losses(self, expected: np.ndarray, actual: np.ndarray | float) -> np.ndarray:
        return np.asarray((expected - actual) ** 2)

    def get_labels(self, encoded: np.ndarray) -> np.ndarray:
        return encoded[:, 0]

    def convert_to_scores(self, predictions: np.ndarray) -> np.ndarray:
        return predictions

    def convert_to_predictions(self, scores: np.ndarray) -> np.ndarray:
        return scores


class CategoricalTarget:
    """A categorical `Target` of at least two categories, whose outputs are in descending order of frequency."""

    def __init__(self, observed_values: np.ndarray) -> None:
        self.codes = sort_codes_by_frequency(observed_values)
        self.baseline = float(self.codes[0])
        self.output_count = len(self.codes)
        self.is_binary = self.output_count == 2
        self.objective_params: dict[str, Any] = {"objective": "multiclass", "num_class": self.output_count}
        if self.is_binary:
            self.objective_params = {"objective": "binary"}

    def encode_values(self, values: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(values[:, None]), np.nan, values[:, None] == self.codes)

    def decode_predictions(self, predictions: np.ndarray) -> np.ndarray:
        return np.asarray(self.codes[predictions.argmax(axis=1)])

    def compute_losses(self, expected: np.ndarray, actual: np.ndarray | float) -> np.ndarray:
        return np.asarray(expected != actual, float)

    def get_labels(self, encoded: np.ndarray) -> np.ndarray:
        return np.asarray(encoded.argmax(axis=1))

    def convert_to_scores(self, predictions: np.ndarray) -> np.ndarray:
        scores = np.log(predictions.clip(MIN_PROBABILITY_SHARE / self.output_count))
        return np.diff(scores) if self.is_binary else scores

    def convert_to_predictions(self, scores: np.ndarray) -> np.ndarray:
        if self.is_binary:
            scores = np.hstack([np.zeros_like(scores), scores])
        return np.asarray(softmax(scores, axis=1))


def create_target(observed_values: np.ndarray, feature: FeatureSpec) -> Target:
    """Return the target of a column with at least two distinct `observed_values`."""
    if feature.is_categorical:
        return CategoricalTarget(observed_values)
    return NumericTarget(observed_values, feature)
