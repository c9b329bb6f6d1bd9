"""The record of one pipeline's cross-validation. This module imports no numerical library."""

from enum import StrEnum
from typing import Any

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from foldwise.pipeline.grid import PipelineSpec
from foldwise.pipeline.odds_ratio import OddsRatio
from foldwise.utils.records import Record


class PipelineStatus(StrEnum):
    """Whether a pipeline has scores.

    A stopped one has them for its first folds only. A skipped one has a method that is not applicable to the data, or
    did not fit into the time budget.
    """

    OK = "ok"
    STOPPED = "stopped"
    FAILED = "failed"
    SKIPPED = "skipped"


class PipelineResult(Record):
    """The content of a pipeline's `metrics.json`. A field that was not set is not written.

    Attributes
    ----------
    pipeline_name : str
        The name, such as `knn/smote/xgboost`.
    params : dict
        The parameters, including defaults, under keys such as `imputer.k`.
    spec : PipelineSpec
        The definition from which the pipeline can be constructed again.
    format_version : int or None
        The format of the results directory.
    classes : list of str
        The names of the model's outputs.
    positive_class : str or None
        The class of interest.
    status : PipelineStatus
        Unless it is OK, `reason` is set. A pipeline that failed or was skipped has no scores.
    reason : str
        Why the pipeline was stopped, failed or was skipped.
    fitted_fold_count : int or None
        The number of folds that a stopped pipeline was scored on.
    is_over_budget : bool
        Whether the pipeline was skipped because the run's `time_budget` had no time for it.
    overall_scores : dict of str to float or None
        Each score on the pooled rows of a repeat, averaged over the repeats. The suffix `_plain` marks an uncalibrated
        score and `_train` a training score. Durations and row counts are included.
    fold_scores : dict of str to list
        The same values for each scored fold.
    confusion : list of list or None
        The confusion matrix of the first repeat, for classification. Weighted counts sum to the number of rows.
    residuals : dict of str to list of float or None
        The `actual` and `predicted` values of a sample of the test rows, and any `weight`, for regression.
    stores_rows : bool
        Whether a fitted step holds whole training rows.
    best_params : list of dict
        The result of each fit's hyperparameter search.
    column_frequencies : dict of str to float
        The fraction of the fits in which each column was selected or constructed, in descending order.
    odds_ratios : list of OddsRatio
        The terms of a logistic model.
    is_generated : bool
        Whether the data is the synthetic example.
    """

    pipeline_name: str = Field(alias="cell")
    params: dict[str, Any] = Field(default_factory=dict, alias="settings")
    spec: PipelineSpec = Field(alias="definition")
    format_version: int | None = Field(default=None, alias="format")
    classes: list[str] = Field(default_factory=list)
    positive_class: str | None = Field(default=None, alias="positive")
    status: PipelineStatus
    reason: str = ""
    fitted_fold_count: int | None = Field(default=None, alias="fitted_folds")
    is_over_budget: bool = Field(default=False, alias="over_budget")
    overall_scores: dict[str, float | None] = Field(default_factory=dict, alias="overall")
    fold_scores: dict[str, list[float | None]] = Field(default_factory=dict, alias="folds")
    confusion: list[list[int | float]] | None = None
    residuals: dict[str, list[float]] | None = None
    stores_rows: bool = Field(default=False, alias="holds_rows")
    best_params: list[dict[str, Any]] = Field(default_factory=list, alias="chosen")
    column_frequencies: dict[str, float] = Field(default_factory=dict, alias="columns")
    odds_ratios: list[OddsRatio] = Field(default_factory=list)
    is_generated: bool = Field(default=False, alias="generated")

    @property
    def is_ok(self) -> bool:
        """Whether the pipeline has scores on all folds."""
        return self.status is PipelineStatus.OK

    @property
    def has_scores(self) -> bool:
        """Whether the pipeline has scores on any fold."""
        return self.status in (PipelineStatus.OK, PipelineStatus.STOPPED)

    @model_serializer(mode="wrap")
    def _omit_unset_fields(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields = type(self).model_fields
        unset_keys = {field.alias or name for name, field in fields.items() if name not in self.model_fields_set}
        return {key: value for key, value in serialize(self).items() if key not in unset_keys}
