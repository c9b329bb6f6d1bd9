"""The interfaces of the five parts of a fitted `Task`.

Throughout, `y` has shape (n_samples,) and holds class indices or values, and `y_score` has shape (n_samples, n_outputs)
and holds class probabilities or one predicted value. The `sample_weight` of a score may have any unit.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, NamedTuple, TypedDict

import numpy as np
import pandas as pd

from foldwise.config.objective import Objective
from foldwise.metrics.base import Metric
from foldwise.metrics.sample_weights import normalize_weights
from foldwise.pipeline.context import StepContext
from foldwise.postprocessing.decision_rule import DecisionRule
from foldwise.postprocessing.intervals import IntervalEstimator, OutOfFoldRows
from foldwise.postprocessing.predictions import Predictions


class EnsembleLoss(NamedTuple):
    """The loss that ensemble selection minimizes.

    Attributes
    ----------
    candidate_values : ndarray of shape (n_candidates, n_samples)
        The values that an ensemble averages.
    compute_losses : callable
        Maps averages of shape (n_ensembles, n_samples) to losses of shape (n_ensembles,).
    """

    candidate_values: np.ndarray
    compute_losses: Callable[[np.ndarray], np.ndarray]


class ErrorPlotData(TypedDict, total=False):
    """The data of a pipeline's error plot, under the key that names the plot."""

    confusion: list[list[float]]
    residuals: dict[str, list[float]]


class Target(ABC):
    """The model's outputs, and the encoding and grouping of the target's values.

    Attributes
    ----------
    output_unit : str
        The unit of a score, and so of a SHAP value.
    fold_unit : str
        What each fold needs at least one of, for error messages.
    focus_index : int
        The output to show where there is room for only one.
    """

    output_unit: ClassVar[str]
    fold_unit: ClassVar[str]
    focus_index: int

    @property
    @abstractmethod
    def output_names(self) -> list[str]:
        """The name of each column of `y_score`."""

    @property
    def n_outputs(self) -> int:
        """The number of columns of `y_score`."""
        return len(self.output_names)

    @property
    def positive_class(self) -> str | None:
        """The label of the positive class, if there is one."""
        return None

    @property
    @abstractmethod
    def event_name(self) -> str:
        """A description of the outcome of interest."""

    @abstractmethod
    def is_event(self, y: np.ndarray) -> np.ndarray:
        """Return whether each row has the outcome of interest."""

    @abstractmethod
    def encode(self, labels: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """Return the `y` of new `labels`, and a mask of the rows that can be scored."""

    @abstractmethod
    def decode(self, y: np.ndarray) -> np.ndarray | pd.Categorical:
        """Convert `y` back to labels."""

    @abstractmethod
    def get_strata(self, y: np.ndarray, min_stratum_size: int = 1) -> np.ndarray:
        """Return the codes by which to stratify folds and samples. `min_stratum_size` applies to quantile bins."""

    @abstractmethod
    def get_outcome_groups(self, y: np.ndarray) -> tuple[np.ndarray, list[str]]:
        """Return a code per row and a name per code, which divide the rows into a few groups for description."""

    def get_fold_warnings(self, y: np.ndarray, fold_count: int) -> list[str]:
        """Return warnings about cross-validating `y` with `fold_count` folds."""
        return []


class Predictor(ABC):
    """Turns a fitted model into scores, and scores into predictions.

    Attributes
    ----------
    score_dtype : type
        The dtype in which scores are stored.
    tunes_decisions : bool
        Whether a decision rule tunes thresholds, so that comparisons are also made without it.
    """

    score_dtype: ClassVar[type[np.floating]]
    tunes_decisions: ClassVar[bool]

    @abstractmethod
    def predict_scores(self, model: Any, X: Any) -> np.ndarray:
        """Return the `y_score` of the fitted `model`."""

    @abstractmethod
    def predict_uncalibrated(self, y_score: np.ndarray) -> Predictions:
        """Return `y_score` unchanged, with the predictions that follow from it without a fitted decision rule."""

    @abstractmethod
    def fit_decision_rule(
        self,
        y_score: np.ndarray,
        y: np.ndarray,
        metric: Metric | None,
        *,
        sample_weight: np.ndarray | None = None,
        is_calibrated: bool = False,
    ) -> DecisionRule:
        """Fit the decision rule that suits `metric`.

        Parameters
        ----------
        y_score : ndarray of shape (n_samples, n_outputs)
            Out-of-fold scores.
        y : ndarray of shape (n_samples,)
            The true values.
        metric : Metric or None
            None gives the identity rule.
        sample_weight : ndarray of shape (n_samples,), optional
            The weight of each row, in any unit.
        is_calibrated : bool
            Whether `y_score` is an average of calibrated scores.
        """

    @abstractmethod
    def create_identity_rule(self) -> DecisionRule:
        """Return the decision rule that is equivalent to `predict_uncalibrated`."""

    @abstractmethod
    def create_ensemble_loss(
        self, y_scores: Iterable[np.ndarray], y: np.ndarray, sample_weight: np.ndarray, metric: Metric
    ) -> EnsembleLoss:
        """Return the loss by which to select an ensemble, given the calibrated `y_score` of each candidate."""

    @abstractmethod
    def fit_interval_estimator(
        self, rows: OutOfFoldRows, *, context: StepContext, coverage: float
    ) -> IntervalEstimator:
        """Fit the estimator of the final model's prediction intervals."""


class Scorer(ABC):
    """Scores predictions, and provides the baseline. `metric` is always the primary metric.

    Attributes
    ----------
    min_small_table_repeats : int
        The fewest repeats of the cross-validation with which the metrics separate pipelines on a small table.
    """

    min_small_table_repeats: ClassVar[int] = 1

    @abstractmethod
    def create_metric(self, objective: Objective) -> Metric:
        """Return the primary metric that `objective` configures."""

    @abstractmethod
    def compute_main_scores(
        self, y: np.ndarray, predictions: Predictions, metric: Metric, sample_weight: np.ndarray | None = None
    ) -> dict[str, float]:
        """Return the scores of `metric` and of the task's standard metrics, by name."""

    def compute_all_scores(
        self, y: np.ndarray, predictions: Predictions, metric: Metric, sample_weight: np.ndarray | None = None
    ) -> dict[str, float]:
        """Return the main scores and any others that a pipeline's result holds."""
        return self.compute_main_scores(y, predictions, metric, sample_weight)

    @abstractmethod
    def predict_baseline(self, y: np.ndarray, metric: Metric, sample_weight: np.ndarray | None = None) -> Predictions:
        """Return the best constant predictions for `metric`."""

    @abstractmethod
    def describe_baseline(self, baseline_predictions: Predictions, metric: Metric) -> str:
        """Describe a result of `predict_baseline`, as in "predicting 'no' for every row"."""

    @abstractmethod
    def predict_perfectly(self, y: np.ndarray) -> Predictions:
        """Return the predictions of a model that makes no error."""

    def compute_score_range(self, y: np.ndarray, metric: Metric, sample_weight: np.ndarray | None = None) -> float:
        """Return the distance between the perfect score and the baseline's."""
        sample_weight = normalize_weights(sample_weight)
        perfect_score = metric.score(y, self.predict_perfectly(y), sample_weight)
        baseline_score = metric.score(y, self.predict_baseline(y, metric, sample_weight), sample_weight)
        return abs(perfect_score - baseline_score)

    @abstractmethod
    def compute_discrimination(
        self, y: np.ndarray, y_score: np.ndarray, sample_weight: np.ndarray | None = None
    ) -> float:
        """Return a score on a scale that all tasks share: 0.5 for the baseline, and 1 for perfect predictions."""


class Formatter(ABC):
    """Prepares predictions and SHAP values for output.

    Attributes
    ----------
    signature_type : str
        The type of the predicted column in MLflow's model signature.
    """

    signature_type: ClassVar[str]

    @abstractmethod
    def get_output_columns(self, predictions: Predictions) -> dict[str, np.ndarray]:
        """Return the columns that follow the predicted column in a file, by name."""

    @abstractmethod
    def round_predictions(self, predictions: Predictions) -> Predictions:
        """Round `predictions` to the precision with which they are written."""

    @abstractmethod
    def get_row_attributions(self, shap_values: np.ndarray, predicted_value: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return the strength by which to rank each column as a reason for one row's prediction, and its effect.

        `shap_values` has shape (n_columns, n_outputs), and `predicted_value` is the row's element of `y_pred`.
        """

    @abstractmethod
    def aggregate_shap_values(self, shap_values: np.ndarray) -> tuple[np.ndarray, str]:
        """Reduce the last axis of `shap_values`, the outputs, to the effect on one quantity. Also return its name."""

    @abstractmethod
    def select_plotted_outputs(self, y: np.ndarray) -> list[int]:
        """Return the indices of the outputs whose SHAP values the report plots."""


class Summarizer(ABC):
    """Computes descriptive statistics of predictions."""

    def count_training_rows(self, y: np.ndarray, model: Any) -> dict[str, float]:
        """Return the row count of each class before and after resampling, given the fitted `model`."""
        return {}

    @abstractmethod
    def get_error_plot_data(
        self, y: np.ndarray, y_pred: np.ndarray, sample_weight: np.ndarray | None = None
    ) -> ErrorPlotData:
        """Return what a pipeline's result stores for its error plot."""

    @abstractmethod
    def compute_calibration(
        self, y: np.ndarray, y_score: np.ndarray, sample_weight: np.ndarray | None = None
    ) -> dict[str, float]:
        """Return statistics of how well `y_score` is calibrated."""

    @abstractmethod
    def compute_subgroup_rates(
        self, y: np.ndarray, predictions: Predictions, sample_weight: np.ndarray | None = None
    ) -> dict[str, float]:
        """Return the statistics by which subgroups are compared."""

    @abstractmethod
    def count_predictions(self, y_pred: np.ndarray) -> dict[str, int]:
        """Return row counts for drift detection, each keyed by a predicate such as "are above 3"."""
