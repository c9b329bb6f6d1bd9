"""The interface of a metric that pipelines can be ranked by."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn import config_context

from foldwise.metrics.influence import InfluenceFunction
from foldwise.postprocessing.operating_point import OperatingPoint
from foldwise.postprocessing.predictions import Predictions


@contextmanager
def skip_validation() -> Iterator[None]:
    """Disable scikit-learn's input validation and all warnings.

    Scores are computed thousands of times, on arrays that foldwise built and in which a class may be absent.
    """
    with config_context(assume_finite=True, skip_parameter_validation=True), warnings.catch_warnings(action="ignore"):
        yield


class PseudoObservations(NamedTuple):
    """Synthetic rows that act as the prior of a Bayesian bootstrap, with the prior weight of each."""

    y: np.ndarray
    predictions: Predictions
    weights: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Metric(ABC):
    """A score of predictions.

    Attributes
    ----------
    name : str
        The value of the config key `metric`, and the name of the metric's columns.
    title : str
        The name in prose.
    description : str
        The report's explanation, which follows the title: "is the fraction of rows that ...".
    score_function : callable
        As in scikit-learn, `score_function(y_true, y_pred, sample_weight=...)`.
    needs_probabilities : bool
        Whether `score_function` takes the probabilities of all classes in place of `y_pred`.
    higher_is_better : bool
        False for a loss.
    bounds : tuple of float
        The range of the score, to which confidence intervals are clipped.
    influence_function : callable or None
        Computes each row's contribution to the score; see `foldwise.metrics.influence`.
    operating_point : OperatingPoint or None
        The config's constraint on the predictions of the positive class.
    requires_agreement : bool
        Whether, as a secondary criterion, it decides only in favor of a side that the primary metric favors too.
    width_factor : float
        The factor by which the confidence interval of a difference between two pipelines is widened.
    max_relative_margin : float or None
        The default equivalence margin is at most this fraction of the distance from the best score to a perfect one.
    """

    name: str
    title: str
    description: str = ""
    score_function: Callable[..., float]
    needs_probabilities: bool = False
    higher_is_better: bool = True
    bounds: tuple[float, float] = (-np.inf, np.inf)
    influence_function: InfluenceFunction | None = None
    operating_point: OperatingPoint | None = None
    requires_agreement: bool = False
    width_factor: float = 1
    max_relative_margin: float | None = None

    @property
    def sign(self) -> int:
        """1 if higher is better, and -1 for a loss."""
        return 1 if self.higher_is_better else -1

    @abstractmethod
    def score(self, y: np.ndarray, predictions: Predictions, sample_weight: np.ndarray | None = None) -> float:
        """Score `predictions` against the true values `y`."""

    def compute_signed_score(
        self, y: np.ndarray, predictions: Predictions, sample_weight: np.ndarray | None = None
    ) -> float:
        """Return the score, negated for a loss, so that higher is always better."""
        return self.sign * self.score(y, predictions, sample_weight)

    def can_supplement(self, primary_metric: Metric) -> bool:
        """Return whether this metric can be a secondary criterion beside `primary_metric`."""
        return self.name != primary_metric.name

    def compute_row_contributions(
        self, y: np.ndarray, predictions: Predictions, sample_weight: np.ndarray | None = None
    ) -> np.ndarray:
        """Return each row's contribution to the score, of shape (n_samples,), not yet multiplied by its weight."""
        if self.influence_function is None:
            raise ValueError(f"The metric {self.name!r} requires an `influence_function`.")
        return self.influence_function(y, predictions, sample_weight)

    @abstractmethod
    def create_pseudo_observations(self, y: np.ndarray, n_outputs: int) -> PseudoObservations:
        """Return the prior for a Bayesian bootstrap of the score on `y`."""
