"""The record of the final model, `results/final.json`."""

from operator import is_none, not_
from typing import Any, Literal

from pydantic import Field

from foldwise.metrics.estimate import Estimate
from foldwise.utils.records import Record


class Baseline(Record):
    """The best prediction that ignores the features: its `score`, and its `policy` in words."""

    score: float
    policy: str


class OperatingPointScores(Record):
    """The rates that the decision threshold attains for the positive class, on out-of-fold predictions."""

    recall: float
    precision: float
    flag_share: float = Field(alias="share")


class StoredLookup(Record):
    """A side table or a lookup rule in the model. `has_entity_rows` marks one whose rows describe individuals."""

    name: str
    key: list[str]
    row_count: int = Field(alias="rows")
    columns: list[str]
    has_entity_rows: bool


class ModelContents(Record):
    """The data that the model stores besides its parameters.

    Attributes
    ----------
    lookups : list of StoredLookup
        The stored side tables and lookup rules.
    category_names : dict of str to int
        By column, including the target, the number of categories that are stored by name.
    hashed_categories : dict of str to int
        By high-cardinality column, the number of categories whose statistics are stored under a hash.
    words : dict of str to int
        By text column, the number of stored n-grams.
    """

    lookups: list[StoredLookup]
    category_names: dict[str, int]
    hashed_categories: dict[str, int]
    words: dict[str, int]


class ConstraintCheck(Record):
    """A constraint of the config's `monotone`, with the result of sweeping its column on the final model.

    Attributes
    ----------
    column : str
        The constrained column.
    direction : {"increasing", "decreasing"}
        How the output changes as the column rises.
    toward : str
        The class whose probability is constrained, or the name of a numeric target.
    checked_rows : int
        The number of training rows on which the column was swept.
    violations : int
        The number of those rows whose output moved in the other direction. A model with any is not saved.
    """

    column: str
    direction: Literal["increasing", "decreasing"]
    toward: str
    checked_rows: int
    violations: int


class ModelSummary(Record):
    """The composition and the scores of the final model.

    The last five attributes are omitted from the JSON where they are None.

    Attributes
    ----------
    format_version : int
        The version of the stored format.
    is_generated : bool
        Whether the model was trained on the generated example data.
    model_id : str
        A hash that identifies the fitted model.
    metric : str
        The name of the primary metric.
    estimate : Estimate
        The nested cross-validated score.
    baseline : Baseline
        The dummy model, scored on the same rows.
    holdout : Estimate or None
        The score on the holdout set, if there is one.
    operating_point : OperatingPointScores or None
        The attained rates, if the config sets an operating point.
    pipeline_weights : dict of str to float
        The weight of each pipeline of the ensemble, largest first.
    parts_with_training_rows : list of str
        The pipelines of the ensemble that store training rows, and the stored lookups with a row per entity.
    contents : ModelContents
        The other data that the model stores.
    columns : dict of str to str
        A description of each required input column.
    nested_record : dict or None
        The same for a request with the side tables' raw rows: one record, with those nested in it. It is omitted from
        the JSON if the model needs no side table.
    excluded_pipelines : list of str
        The pipelines that were not candidates because they store training rows.
    selected_columns : dict of str to list of str
        By pipeline, the columns that its feature set selected or constructed.
    best_params : dict of str to dict
        By pipeline, the hyperparameters that its search selected.
    constraints : list of ConstraintCheck
        The monotone constraints. It is omitted from the JSON if there are none.
    bag_counts : dict of str to int
        By pipeline whose booster is bagged, the number of boosters that it averages.
    decision_weights : dict or None
        By class, its weight in the decision rule, or its row of the rule's utility matrix.
    thresholds : dict of str to float or None
        By class, the probability from which it is predicted, where one number defines the rule.
    coverage : float or None
        The nominal coverage of the prediction intervals.
    median_width : float or None
        The median width of the prediction intervals.
    weight_column : str or None
        The config's `sample_weight`, by which all scores are weighted.
    """

    format_version: int = Field(alias="format")
    is_generated: bool = Field(alias="generated")
    model_id: str
    metric: str
    estimate: Estimate
    baseline: Baseline = Field(alias="blind")
    holdout: Estimate | None
    operating_point: OperatingPointScores | None
    pipeline_weights: dict[str, float] = Field(alias="members")
    parts_with_training_rows: list[str] = Field(alias="holds_training_rows")
    contents: ModelContents
    columns: dict[str, str]
    nested_record: dict[str, Any] | None = Field(default=None, exclude_if=is_none)
    excluded_pipelines: list[str] = Field(alias="passed_over")
    selected_columns: dict[str, list[str]] = Field(alias="chosen_columns")
    best_params: dict[str, dict[str, Any]] = Field(alias="searched_settings")
    constraints: list[ConstraintCheck] = Field(default=[], exclude_if=not_)
    bag_counts: dict[str, int] = Field(default_factory=dict, alias="bags", exclude_if=not_)
    decision_weights: dict[str, float | list[float]] | None = Field(default=None, alias="weights", exclude_if=is_none)
    thresholds: dict[str, float] | None = Field(default=None, exclude_if=is_none)
    coverage: float | None = Field(default=None, exclude_if=is_none)
    median_width: float | None = Field(default=None, exclude_if=is_none)
    weight_column: str | None = Field(default=None, alias="sample_weight", exclude_if=is_none)
