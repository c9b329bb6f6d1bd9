"""The stateless definition of a task, which is available before any data is read.

Other packages never branch on the task: they call `foldwise.tasks.registry.get_task` and use these interfaces.
Snakemake's main process imports this module, so everything that needs numpy is imported lazily.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, Literal, NamedTuple

lazy import numpy as np
lazy import pandas as pd

from foldwise.tasks.defaults import TaskDefaults
lazy from foldwise.config.data import DataConfig
lazy from foldwise.data.dataset import Dataset
lazy from foldwise.data.schema.columns import ColumnSchema
lazy from foldwise.features.encoders import TargetSummary
lazy from foldwise.features.schema import FeatureSpec
lazy from foldwise.features.stagewise import Residuals
lazy from foldwise.io.table import Table
lazy from foldwise.metrics.collection import MetricCollection
lazy from foldwise.tasks.task import Task

TaskName = Literal["classification", "regression"]
CLASSIFICATION: TaskName = "classification"
REGRESSION: TaskName = "regression"


class ReportView(StrEnum):
    """A section of the report that compares predictions with the true values."""

    ERRORS = "errors"
    DECISIONS = "decisions"
    RESIDUALS = "residuals"


class ErrorPlot(StrEnum):
    """The plot of one pipeline's errors. The value is the stem of its file name."""

    CONFUSION = "confusion"
    RESIDUALS = "residuals"


class TargetDescription(NamedTuple):
    """What the data summary says about the target."""

    class_counts: dict[str, int] | None  # None if the target has no classes
    target_type: str  # a phrase, such as "3 classes"
    description: str  # a sentence


class TargetReader(ABC):
    """Reads the target column, and checks the other columns for leakage.

    In these methods `labels` is the parsed column, `y` is its encoded form without missing values, and `classes` is
    the result of `find_classes`.
    """

    @abstractmethod
    def read_column(self, table: Table, config: DataConfig) -> tuple[ColumnSchema, pd.Series]:
        """Return the schema and the parsed values of the target column of `table`."""

    @abstractmethod
    def find_classes(self, labels: pd.Series, config: DataConfig, column: ColumnSchema) -> list[str]:
        """Return the classes in output order, if any. Raise an InputError if the target is constant."""

    @abstractmethod
    def encode(self, labels: pd.Series, classes: Sequence[str]) -> np.ndarray:
        """Convert `labels` to `y`."""

    @abstractmethod
    def decode(self, y: np.ndarray, classes: Sequence[str]) -> np.ndarray | pd.Categorical:
        """Convert `y` back to labels."""

    @abstractmethod
    def get_strata(self, y: np.ndarray) -> np.ndarray:
        """Return an integer code per row, equal for rows with similar targets."""

    @abstractmethod
    def describe(self, y: np.ndarray, classes: Sequence[str], target_name: str) -> TargetDescription:
        """Summarize the distribution of `y`."""

    @abstractmethod
    def describe_equivalence(self, values: pd.Series, y: np.ndarray, classes: Sequence[str]) -> str | None:
        """Return how the column `values` restates the target, or None if it does not."""

    @abstractmethod
    def find_leakage(self, features: pd.DataFrame, y: np.ndarray, classes: Sequence[str]) -> dict[str, str]:
        """Return the columns that appear to be recorded after the outcome, each with the reason."""

    def format_leakage_warnings(self, candidates: Mapping[str, str]) -> list[str]:
        """Return a warning for each entry of a result of `find_leakage`."""
        return [
            f"Warning: {name!r} may leak the target: {reason}. If it is known only after the outcome, add it to `drop`."
            for name, reason in candidates.items()
        ]


class TargetModeling(ABC):
    """What a supervised step needs to know about the type of its target."""

    @property
    @abstractmethod
    def missing_label(self) -> float:
        """The value of `y` that marks an unlabelled row."""

    @property
    @abstractmethod
    def model_class(self) -> type[Any]:
        """The estimator that encodes a table for a library's model."""

    @property
    @abstractmethod
    def two_phase_class(self) -> type[Any]:
        """The estimator behind the model `two_phase`."""

    @abstractmethod
    def get_strata(self, y: Any) -> np.ndarray:
        """Return an integer code per row of the array-like `y`, equal for rows with similar targets."""

    @abstractmethod
    def encode_for_screening(self, y: Any) -> np.ndarray:
        """Validate the array-like `y`, and convert it to the target of a screening model."""

    def pool_rare_targets(self, y: np.ndarray) -> np.ndarray:
        """Merge the values of a result of `encode_for_screening` that `create_residuals` has no output for."""
        return y

    @abstractmethod
    def has_trend(self, y: Any, periods: np.ndarray) -> bool:
        """Return whether the target has a level that differs between `periods`, and that later rows should keep."""

    @abstractmethod
    def create_screening_model(self, **hyperparameters: Any) -> Any:
        """Return an unfitted LightGBM model for a result of `encode_for_screening`."""

    @abstractmethod
    def create_residuals(self, y: np.ndarray, y_score: np.ndarray) -> Residuals:
        """Return the residuals of `y_score`, for stagewise feature selection."""

    @abstractmethod
    def predict_baseline(self, y: np.ndarray) -> np.ndarray:
        """Return the scores of a dummy model, of shape (n_samples, n_outputs)."""

    @abstractmethod
    def predict_scores(self, model: Any, X: Any, n_outputs: int) -> np.ndarray:
        """Return the scores of the fitted `model`, of shape (n_samples, n_outputs)."""

    @abstractmethod
    def create_score_targets(self, y: np.ndarray, class_names: Sequence[str] | None) -> pd.DataFrame:
        """Return what a text column's linear scores predict of `y`, by their names, which may use `class_names`."""

    @abstractmethod
    def create_summaries(
        self,
        y: np.ndarray,
        class_names: Sequence[str] | None,
        other_values: np.ndarray,
        other_features: Sequence[FeatureSpec],
    ) -> list[TargetSummary]:
        """Return the per-row values whose means by category encode a high-cardinality column.

        Parameters
        ----------
        y : ndarray of shape (n_samples,)
            The target.
        class_names : sequence of str or None
            The label of each class index, for the names of the encoded columns.
        other_values : ndarray of shape (n_samples, n_features)
            The table's other columns.
        other_features : sequence of FeatureSpec
            Describes the columns of `other_values`.
        """


class TaskDefinition(ABC):
    """Everything that is specific to one task. Each property imports its part at first use.

    Attributes
    ----------
    name : str
        The value of the config key `task`.
    defaults : TaskDefaults
        The defaults of the config.
    report_views : tuple of ReportView
        The report's sections about predictions.
    error_plot : ErrorPlot
        The plot of each pipeline's errors.
    """

    name: TaskName
    defaults: TaskDefaults
    report_views: tuple[ReportView, ...]
    error_plot: ErrorPlot

    @property
    @abstractmethod
    def target_reader(self) -> TargetReader:
        """How the target column is read, and checked for leakage."""

    @property
    @abstractmethod
    def modeling(self) -> TargetModeling:
        """What supervised steps need to know about the target."""

    @property
    @abstractmethod
    def metrics(self) -> MetricCollection:
        """The task's metrics."""

    @abstractmethod
    def fit(self, dataset: Dataset, positive_class: object = None) -> Task:
        """Return the task for the target of `dataset`. `positive_class` is the config's `positive`."""

    @abstractmethod
    def fit_labels(self, labels: pd.Series, output_names: Sequence[str]) -> Task:
        """Return the task whose target has `output_names`, for parsed `labels` that are not constant or missing."""
