"""The types of the registry's entries. Estimators are named by import path, so reading a spec imports none."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from foldwise.config.components import ComponentConfig
from foldwise.config.raw_columns import RawColumnRequest, request_no_columns
from foldwise.tasks.base import CLASSIFICATION, REGRESSION, TaskName
from foldwise.utils.params import Params

# Equal to `features.numeric.Scaling`, whose module imports numpy.
ScalingName = Literal["standard", "centred", "none"]

PASSTHROUGH = "passthrough"
REGRESSOR_CLIP_SHARE = 0.005


@dataclass(frozen=True, kw_only=True)
class MethodSpec:
    """The properties that the methods of every axis have.

    Attributes
    ----------
    description : str
        A verb phrase that follows the method's name in the report, without a full stop.
    complexity : int
        From 0 upward. Of pipelines that score alike, the one with the lowest total is recommended.
    accepts_missing : bool
        Whether the method's input may have missing values.
    stores_rows : bool
        Whether the fitted method holds whole training rows.
    """

    description: str
    complexity: int = 3
    accepts_missing: bool = False
    stores_rows: bool = False


@dataclass(frozen=True, kw_only=True)
class StepSpec(MethodSpec):
    """A feature set, imputer or resampler.

    Attributes
    ----------
    path : str
        The estimator's import path, or `PASSTHROUGH`.
    preserves_missing : bool
        Whether an imputer passes missing values on.
    task : TaskName or None
        The only task that the step supports. None supports all.
    wrapper_path : str or None
        The import path of the meta-estimator that an imputer needs around the resampler and the model.
    request_raw_columns : callable
        Returns the raw columns that an imputer reads, given its config. A `BasePanelImputer` needs
        `request_panel_columns`.
    """

    path: str
    preserves_missing: bool = False
    task: TaskName | None = None
    wrapper_path: str | None = None
    request_raw_columns: Callable[[ComponentConfig], RawColumnRequest] = request_no_columns

    def supports_task(self, task: TaskName) -> bool:
        """Return whether the step can be used for `task`."""
        return self.task in (None, task)


@dataclass(frozen=True, kw_only=True)
class ResolvedModel:
    """A model's spec for one task, together with the user's parameters.

    Attributes
    ----------
    path : str
        The estimator's import path.
    defaults : dict
        The parameters that apply unless `params` overrides them.
    params : dict
        The user's parameters.
    scaling : {"standard", "centred", "none"}
        How numeric features are scaled.
    stores_rows : bool
        Whether the fitted estimator holds whole training rows.
    wrapper_params : dict
        Parameters of the meta-estimator that encodes the estimator's inputs.
    """

    path: str
    defaults: Params
    params: Params
    scaling: ScalingName
    stores_rows: bool
    wrapper_params: Params


@dataclass(frozen=True)
class EstimatorSpec:
    """The estimator of a model. This base class supports every task, as a custom estimator is assumed to.

    Attributes
    ----------
    path : str
        The import path of the class.
    defaults : dict
        The parameters that apply unless the config sets them.
    weighted_defaults : dict
        Additional defaults for rows with unequal weights.
    search_space : dict
        What `tune` searches: for each parameter, a list of values or a range.
    adjust : callable or None
        Maps a `ResolvedModel` to the one to use, where a user's parameter requires other defaults or another class.
    """

    task: ClassVar[TaskName | None] = None

    path: str
    defaults: Params = field(default_factory=dict, kw_only=True)
    weighted_defaults: Params = field(default_factory=dict, kw_only=True)
    search_space: Params = field(default_factory=dict, kw_only=True)
    adjust: Callable[[ResolvedModel], ResolvedModel] | None = field(default=None, kw_only=True)

    def get_wrapper_params(self, scaling: ScalingName) -> Params:
        """Return the parameters of the meta-estimator that encodes this estimator's inputs."""
        return {}


class ClassifierSpec(EstimatorSpec):
    """A model's estimator for classification."""

    task = CLASSIFICATION


class RegressorSpec(EstimatorSpec):
    """A model's estimator for regression. It learns the target in standard deviations."""

    task = REGRESSION

    def get_wrapper_params(self, scaling: ScalingName) -> Params:
        """Scale the target, and clip outliers unless the model is tree-based and so needs no feature scaling."""
        clip_share = 0 if scaling == "none" else REGRESSOR_CLIP_SHARE
        return {"scale_target": True, "clip_share": clip_share}


@dataclass(frozen=True)
class PhaseSpec:
    """A parameter of a model whose value is itself a model.

    Attributes
    ----------
    default : str
        The name of the default model.
    task : TaskName or None
        The task of this phase. None is the task of the study.
    """

    default: str
    task: TaskName | None = None


@dataclass(frozen=True, kw_only=True)
class ModelSpec(MethodSpec):
    """A model.

    Attributes
    ----------
    estimators : sequence of EstimatorSpec
        One for each task that the model supports. For any other task its pipelines are skipped.
    scaling : {"standard", "centred", "none"}
        How numeric features are scaled.
    explainer : {"linear", "forest", "booster"} or None
        The algorithm for exact SHAP values; "booster" is that of LightGBM or XGBoost. With None they are sampled.
    boosting_library : {"lightgbm", "xgboost"} or None
        The library of a model that stops early, and is bagged, on a large table.
    phases : mapping of str to PhaseSpec
        The parameters that are models themselves.
    """

    estimators: Sequence[EstimatorSpec]
    scaling: ScalingName = "standard"
    explainer: Literal["linear", "forest", "booster"] | None = None
    boosting_library: Literal["lightgbm", "xgboost"] | None = None
    phases: Mapping[str, PhaseSpec] = field(default_factory=dict)

    @property
    def paths(self) -> list[str]:
        """The import paths of the estimators of all tasks."""
        return [estimator.path for estimator in self.estimators]

    def supports_task(self, task: TaskName) -> bool:
        """Return whether the model has an estimator for `task`."""
        return any(estimator.task in (None, task) for estimator in self.estimators)

    def get_estimator(self, task: TaskName) -> EstimatorSpec:
        """Return the estimator for `task`, which the model must support."""
        for estimator in self.estimators:
            if estimator.task in (None, task):
                return estimator
        raise LookupError(f"The model has no estimator for task={task!r}.")

    def resolve(self, estimator: EstimatorSpec, params: Params, *, is_weighted: bool = False) -> ResolvedModel:
        """Combine one of `estimators` with the user's `params`."""
        model = ResolvedModel(
            path=estimator.path,
            defaults=estimator.defaults | (estimator.weighted_defaults if is_weighted else {}),
            params=params,
            scaling=self.scaling,
            stores_rows=self.stores_rows,
            wrapper_params=estimator.get_wrapper_params(self.scaling),
        )
        if estimator.adjust is None:
            return model
        return estimator.adjust(model)


def make_range(low: float, high: float, *, log: bool = True) -> Params:
    """Return a range of a search space, in the config's format. With two integers only integers are tried."""
    return {"low": low, "high": high, "log": log}
