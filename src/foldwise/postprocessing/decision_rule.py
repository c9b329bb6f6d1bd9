"""The interface between the raw scores of a model and its predictions."""

from abc import ABC, abstractmethod
from typing import TypedDict

import numpy as np

from foldwise.postprocessing.predictions import Predictions

# A decision rule has few parameters, so it is fitted on a sample of at most this many rows.
MAX_FIT_ROWS = 20_000


class DecisionRuleDescription(TypedDict, total=False):
    """The parameters of a decision rule by class label, as final.json stores them."""

    weights: dict[str, float | list[float]]
    thresholds: dict[str, float]


class DecisionRule(ABC):
    """A mapping from raw scores to predictions, fitted on out-of-fold scores."""

    @abstractmethod
    def calibrate(self, y_score: np.ndarray) -> np.ndarray:
        """Return the calibrated version of `y_score`, of the same shape (n_samples, n_outputs)."""

    @abstractmethod
    def predict(self, y_score: np.ndarray) -> Predictions:
        """Calibrate `y_score` and derive a prediction for each row."""

    @abstractmethod
    def describe(self, output_names: list[str]) -> DecisionRuleDescription:
        """Return the parameters that a user can act on, keyed by `output_names`."""
