"""The records of an evaluation on labelled rows."""

from pathlib import Path

from pydantic import Field

from foldwise.comparison.outcomes import PairedOutcome
from foldwise.metrics.estimate import Estimate
from foldwise.utils.records import Record


class ModelReference(Record):
    """A saved model that a command was given.

    Attributes
    ----------
    name : str
        What messages call it: "version 3", or its directory.
    model_id : str
        See `ModelMetadata`.
    version : str or None
        Its number in the registry, if it was given as a version or an alias.
    directory : Path
        Its files, while the command runs. This attribute is not stored.
    """

    name: str
    model_id: str
    version: str | None = None
    directory: Path = Field(default=Path(), exclude=True)


class ModelComparison(PairedOutcome):
    """The paired test of `model`, as B, against `against`, as A.

    Attributes
    ----------
    model, against : ModelReference
        The models of `--model` and `--against`.
    training_row_count : int
        The number of labelled rows that were excluded as training rows.
    unscored_row_count : int
        The number of labelled rows that were excluded for an unknown label or a missing prediction.
    notes : list of str
        The exclusions, and the differences between the models' classes and metrics.
    warnings : list of str
        The ways in which training rows may have remained, and the absence of the weight column.
    """

    model: ModelReference
    against: ModelReference
    training_row_count: int
    unscored_row_count: int
    notes: list[str]
    warnings: list[str]

    @property
    def summary(self) -> str:
        """The sentence with the outcome, the difference and the row count."""
        return f"Compared with {self.against.name}, the result of {self.model.name} is {self.describe()}"

    @property
    def details(self) -> list[str]:
        """The lines that follow `summary`."""
        return [*self.notes, *(f"Warning: {warning}" for warning in self.warnings)]


class EvaluationResult(Record):
    """The `metrics.json` that `foldwise evaluate` writes.

    Attributes
    ----------
    source : str
        The name of the evaluated file or directory.
    model_id : str
        The id by which the model's registered version is found.
    row_count : int
        The number of rows with a label that the model knows.
    metric : str
        The name of the metric that the model was selected by.
    summary : str
        A sentence that compares the score with `estimate`, and any warnings about that score.
    metrics : dict of str to Estimate
        Each metric's score on these rows.
    estimate : Estimate
        The cross-validated score that the model was saved with.
    calibration : dict of str to float
        The task's calibration scores.
    subgroups : list of dict
        The rows of the table of scores by subgroup.
    weighted_drift : float
        The columns' drift, weighted by their importance.
    drift_alerts, notes : list of str
        How the rows differ from the training data, and how they were read.
    is_generated : bool
        Whether the model was trained on generated data.
    comparison : ModelComparison or None
        The result of `--against`. The key is omitted without it.
    """

    source: str
    model_id: str
    row_count: int = Field(alias="rows")
    metric: str
    summary: str
    metrics: dict[str, Estimate]
    estimate: Estimate
    calibration: dict[str, float]
    subgroups: list[dict[str, str | int | float | None]]
    weighted_drift: float
    drift_alerts: list[str] = Field(alias="alarms")
    notes: list[str]
    is_generated: bool = Field(alias="generated")
    comparison: ModelComparison | None = Field(default=None, exclude_if=lambda value: value is None)
