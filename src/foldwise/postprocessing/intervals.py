"""The interface for adding prediction intervals to the final model's predictions."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import override

import numpy as np
import pandas as pd

from foldwise.postprocessing.predictions import Predictions


@dataclass
class OutOfFoldRows:
    """The final model's out-of-fold rows, concatenated fold by fold.

    Attributes
    ----------
    features : DataFrame of shape (n_samples, n_features)
        The features, before encoding and imputation.
    y : ndarray of shape (n_samples,)
        The true values.
    y_pred : ndarray of shape (n_samples,)
        The out-of-fold predictions.
    fold_sizes : list of int
        The number of rows of each fold.
    entities : ndarray of shape (n_samples,), optional
        The entity of each row, if entities have several rows.
    groups : ndarray of shape (n_samples,), optional
        The group of each row, if new rows belong to unseen groups.
    is_time_ordered : bool, default=False
        Whether the folds are consecutive periods, and new rows belong to the next one.
    sample_weight : ndarray of shape (n_samples,), optional
        The weight of each row, in any unit.
    """

    features: pd.DataFrame
    y: np.ndarray
    y_pred: np.ndarray
    fold_sizes: list[int]
    entities: np.ndarray | None = None
    groups: np.ndarray | None = None
    is_time_ordered: bool = False
    sample_weight: np.ndarray | None = None


class IntervalEstimator(ABC):
    """Quantifies the uncertainty of each prediction."""

    @abstractmethod
    def add_intervals(self, features: pd.DataFrame, predictions: Predictions) -> Predictions:
        """Return `predictions` with the interval bounds, if any, appended to the columns of `y_score`."""

    @abstractmethod
    def describe(self) -> dict[str, float]:
        """Return the properties of the intervals, as final.json stores them."""


class NullIntervalEstimator(IntervalEstimator):
    """Adds no intervals. Class probabilities already express their uncertainty."""

    @override
    def add_intervals(self, features: pd.DataFrame, predictions: Predictions) -> Predictions:
        return predictions

    @override
    def describe(self) -> dict[str, float]:
        return {}
