"""The complete config, with its defaults and its validation."""

import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, FiniteFloat, ValidationError, field_validator, model_validator

from foldwise import paths
from foldwise.config.axes import ALL_FEATURES, AXIS_CONFIG_KEYS
from foldwise.config.base import ConfigSection, Text
from foldwise.config.components import FEATURE_SET_DEFAULT_PARAMS, ComponentConfig
from foldwise.config.data import DataConfig
from foldwise.config.objective import OPERATING_POINT_KEYS, Objective
from foldwise.config.size import check_config_size
from foldwise.config.tuning import TuningConfig
from foldwise.config.validation import format_validation_error
from foldwise.errors import InputError
from foldwise.tasks.base import CLASSIFICATION
from foldwise.tasks.registry import TASK_NAMES, get_task
from foldwise.utils.formatting import format_suggestion
from foldwise.utils.redaction import register_uri

DEFAULT_FOLD_COUNT = 5
_FEATURE_SET_METHODS_BESIDES_ALL = ("select", "pairs")


class SubmissionConfig(ConfigSection):
    """The format of `results/submission.csv`, which has the id and the predicted label."""

    labels: Literal["names", "codes"] = "names"
    """`codes` writes each label as its index in `classes`, from 0."""


def _create_axis_field(config_key: str) -> Any:
    """Create the field of an axis, with the default that the config reference shows."""
    return Field(get_task(CLASSIFICATION).defaults.full_grid[config_key], validate_default=True, min_length=1)


class Config(DataConfig):
    """All config keys."""

    data_dir: Text | None = None
    """The directory of the data files. The default is the project directory, or the sample with `sample_rows`."""
    data_sha256: dict[Text, Text] = Field({}, exclude=True)
    """Data file → its SHA-256. A run refuses a listed file that has another hash. `foldwise history -o` sets this."""
    sample_rows: int | None = Field(None, ge=200, le=5_000_000)
    """Without `data_dir`, generate this many synthetic customers in the layout of the telco competition."""
    feature_sets: list[ComponentConfig] = _create_axis_field("feature_sets")
    """Feature selection and construction methods. A config with none of the four lists gets a subset of their grid."""
    imputers: list[ComponentConfig] = _create_axis_field("imputers")
    """Imputation methods."""
    resamplers: list[ComponentConfig] = _create_axis_field("resamplers")
    """Class rebalancing methods. For regression, `none` and `log_target`."""
    models: list[ComponentConfig] = _create_axis_field("models")
    """Classifiers or regressors."""
    many_levels: Literal["target", "frequency", "drop"] = "target"
    """For a column with over 30 categories: target and frequency encoding, frequency encoding only, or removal."""
    folds: int | None = Field(None, ge=2, le=100)
    """Folds per repeat. With neither this nor `repeats` there are 5, and the repeats depend on the table's size."""
    repeats: int | None = Field(None, ge=1, le=100)
    """Repeats of the cross-validation, each with a different shuffle. It is 1 if only `folds` is set."""
    seed: int = Field(0, ge=0, lt=2**31)
    """The random seed of the folds, of all sampling and of every model."""
    holdout: float = Field(0, ge=0, le=0.5)
    """The fraction of labelled rows in the holdout set, on which only the final model is scored, once."""
    metric: str = "macro_f1"
    """The ranking metric, such as `balanced_accuracy`, `roc_auc` or `cost`; for regression `rmse`, `mae` or `r2`."""
    costs: dict[Text, dict[Text, FiniteFloat]] = {}
    """For `metric: cost`: true class → predicted class → cost. Any other error costs 1, and a correct prediction 0."""
    min_recall: float | None = Field(None, gt=0, le=1)
    """Set the decision threshold for at least this recall of the `positive` class."""
    min_precision: float | None = Field(None, gt=0, le=1)
    """Set the decision threshold for at least this precision of the `positive` class."""
    flag_share: float | None = Field(None, gt=0, lt=1)
    """Predict the `positive` class for this fraction of the rows, those with the highest probability."""
    margin: float | None = Field(None, gt=0)
    """A smaller difference in `metric` is negligible. Default: up to 2% of the range from baseline to perfect score."""
    positive: bool | Text | None = None
    """Of two classes, the one whose average precision and SHAP values are reported. Default: the minority class."""
    decisions: bool = True
    """Calibrate each pipeline and tune its decision weights. `false` scores the most probable class."""
    tune: TuningConfig | None = None
    """Search for the models' hyperparameters."""
    racing: bool | None = None
    """Stop fitting pipelines that are clearly worse. The default is true with `tune` or over 100 pipelines."""
    coverage: float = Field(0.9, ge=0.5, le=0.99)
    """For regression: the nominal coverage of the prediction intervals from `low` to `high`."""
    final: str = "ensemble"
    """The final model: `ensemble`, `best`, or a pipeline such as `knn/smote/xgboost`."""
    ensemble_size: int = Field(6, ge=1, le=30)
    """The maximum number of pipelines in the ensemble."""
    bags: int = Field(3, ge=0, le=20)
    """On a large table, the number of boosters that each of the ensemble's two main boosters averages; 0 for none."""
    allow_training_rows: bool = False
    """Allow the ensemble to include pipelines that store training rows, such as those with `knn` or `svm`."""
    shap_rows: int = Field(100, ge=1, le=10_000)
    """The number of test rows for which SHAP values are computed, per pipeline."""
    submission: SubmissionConfig = Field({}, validate_default=True)
    """The format of the submission file."""
    time_limit: float = Field(3600, gt=0)
    """The timeout in seconds for one imputer or model on one fold."""
    time_budget: float | None = Field(None, gt=0, allow_inf_nan=False)
    """The seconds within which the whole run ends. What does not fit is left out, until a run has a larger budget."""
    cache_size_mb: float = Field(2000, ge=0, allow_inf_nan=False)
    """The maximum size in megabytes of `results/.cache`, from which earlier results are reused. 0 disables it."""
    name: Text | None = None
    """A name for this run, by which `foldwise history` finds it."""
    note: Text | None = None
    """A note that is stored with this run, and shown on the model card."""
    purpose: Text | None = None
    """The intended use of the model, for the model card."""
    tracking_uri: str | None = None
    """The URI of an MLflow server. The default is `MLFLOW_TRACKING_URI`, or else `results/mlflow.db`."""
    experiment: Text = Field("foldwise", min_length=1)
    """The name of the MLflow experiment and of the registered model."""
    registered_model: Text | None = None
    """A different name for the registered model, such as `catalog.schema.model`."""
    project: Text | None = Field(None, pattern=r"^[\w.-]+$")
    """The owner of the runs on a server. Directories with the same value share runs; by default each has its own."""

    @model_validator(mode="before")
    @classmethod
    def _apply_task_defaults(cls, raw_config: Any) -> Any:
        task_name = raw_config.get("task", CLASSIFICATION)
        if task_name not in TASK_NAMES:  # The validator of the field reports it.
            return raw_config
        defaults = get_task(task_name).defaults
        # A dumped config contains every key, so a key with its default value counts as unset.
        unset_values: tuple[object, ...] = (None, {}, SubmissionConfig().model_dump())
        for key in defaults.unsupported_keys:
            if raw_config.get(key) not in unset_values:
                raise ValueError(f"`{key}` is not supported with `task: {task_name}`.")
        sets_an_axis = any(key in raw_config for key in AXIS_CONFIG_KEYS)
        grid = defaults.full_grid if sets_an_axis else defaults.default_grid
        return {**grid, "metric": defaults.metric, **raw_config}

    @field_validator("feature_sets", mode="before")
    @classmethod
    def _add_feature_set_methods(cls, feature_sets: Any) -> Any:
        if not isinstance(feature_sets, list):
            return feature_sets
        return [_add_default_method(feature_set) for feature_set in feature_sets]

    @field_validator(*AXIS_CONFIG_KEYS, mode="before")
    @classmethod
    def _wrap_single_name(cls, components: Any) -> Any:
        return [components] if isinstance(components, str) else components

    @field_validator(*AXIS_CONFIG_KEYS)
    @classmethod
    def _check_unique_names(cls, components: list[ComponentConfig]) -> list[ComponentConfig]:
        name_counts = Counter(component.name.casefold() for component in components)
        [(name, count)] = name_counts.most_common(1)
        if count > 1:
            raise ValueError(f"{name!r} occurs {count} times. Give each component a unique `name`.")
        return components

    @model_validator(mode="after")
    def _check_repeats(self) -> Self:
        if self.time_by and self.repeats not in (None, 1):
            raise ValueError(f"repeats must be 1 with time_by, since time splits are not shuffled; got {self.repeats}.")
        return self

    @model_validator(mode="after")
    def _check_tuned_models(self) -> Self:
        if self.tune is None:
            return self
        model_names = [model.name for model in self.models]
        for name in [*self.tune.spaces, *(self.tune.models or [])]:
            if name not in model_names:
                raise ValueError(f"tune: {name!r} is not among the models. {format_suggestion(name, model_names)}")
        return self

    @model_validator(mode="after")
    def _check_objective(self) -> Self:
        threshold_keys = [key for key in OPERATING_POINT_KEYS if getattr(self, key)]
        if len(threshold_keys) > 1:
            raise ValueError(f"{' and '.join(threshold_keys)} each set the threshold. Choose one.")
        if bool(self.costs) != (self.metric == "cost"):
            raise ValueError(
                "`metric: cost` and `costs` must be set together, as in `costs: {Bad: {Good: 5}, Good: {Bad: 1}}`."
            )
        for key in (*OPERATING_POINT_KEYS, "costs"):
            if getattr(self, key) and not self.decisions:
                raise ValueError(f"{key} needs `decisions: true`.")
        return self

    @property
    def objective(self) -> Objective:
        """The metric that ranks the pipelines, with its cost matrix or operating point."""
        return Objective.from_dict(self.dump_keys(*Objective.model_fields))

    @property
    def fold_count(self) -> int:
        """The number of folds per repeat."""
        return self.folds or DEFAULT_FOLD_COUNT

    @property
    def repeat_count(self) -> int | None:
        """The number of repeats, or None if it depends on the size of the table."""
        if self.repeats:
            return self.repeats
        return 1 if self.folds else None

    @property
    def fold_job_count(self) -> int:
        """The number of training jobs per pipeline, which must be known before the data is read."""
        return self.fold_count * (self.repeats or 1)

    @property
    def uses_sample_data(self) -> bool:
        """Whether the data is the synthetic sample."""
        return self.data_dir is None and self.sample_rows is not None

    @property
    def data_directory(self) -> Path:
        """The directory that the paths of the data files are relative to."""
        if self.uses_sample_data:
            return paths.SAMPLE_DIRECTORY
        return Path(self.data_dir or ".").expanduser()

    @property
    def server_uri(self) -> str | None:
        """The tracking URI, or None if it is unset or refers to the embedded store."""
        uri = self.tracking_uri or os.environ.get("MLFLOW_TRACKING_URI")
        if not uri or _is_embedded_store(uri):
            return None
        return uri

    def dump_keys(self, *keys: str) -> dict[str, Any]:
        """Return the given keys as JSON-serializable values, in the order of the schema."""
        return self.model_dump(mode="json", include=set(keys))


def _add_default_method(feature_set: Any) -> Any:
    """Give the method `all` to a named feature set that only chooses columns, such as `{name: few, keep: [a]}`."""
    if not isinstance(feature_set, dict) or "method" in feature_set:
        return feature_set
    is_named_after_method = feature_set.get("name") in _FEATURE_SET_METHODS_BESIDES_ALL
    if is_named_after_method or feature_set.keys().isdisjoint(FEATURE_SET_DEFAULT_PARAMS):
        return feature_set
    return {"method": ALL_FEATURES} | feature_set


def _is_embedded_store(uri: str) -> bool:
    prefix = "sqlite:///"
    return uri.startswith(prefix) and Path(uri.removeprefix(prefix)).resolve() == paths.STORE_FILE.resolve()


def load_config(raw_config: Mapping[str, Any]) -> Config:
    """Validate a parsed config file and apply the defaults.

    The tracking URI is registered for redaction first, so that no later message contains its password.

    Raises
    ------
    InputError
        If the config is invalid. The message has one line per invalid key.
    """
    check_config_size(raw_config)
    tracking_uri = raw_config.get("tracking_uri")
    if isinstance(tracking_uri, str):
        register_uri(tracking_uri)
    try:
        return Config.model_validate(dict(raw_config))
    except ValidationError as error:
        raise InputError(format_validation_error(error, prefix="config: ")) from None
