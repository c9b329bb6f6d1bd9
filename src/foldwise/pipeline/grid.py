"""The grid of pipelines: which combinations of components are run, and why others are skipped."""

import itertools
import math
import operator
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pydantic import Field, ValidationError, field_serializer

from foldwise.config.axes import AXES, AXIS_NAMES, format_pipeline_name, parse_pipeline_name
from foldwise.config.components import ComponentConfig
from foldwise.config.schema import Config
from foldwise.config.validation import format_validation_error
from foldwise.errors import InputError
from foldwise.pipeline.lookup import accepts_missing, find_task_conflict, get_code_paths, get_method_spec, get_step_spec
from foldwise.pipeline.registry import METHOD_ALIASES, REGISTRY
from foldwise.tasks.base import CLASSIFICATION, TaskName
from foldwise.utils.formatting import format_suggestion
from foldwise.utils.limits import Limit, check_limit
from foldwise.utils.records import Record

MAX_EXHAUSTIVE_PIPELINES = 100  # A larger grid is raced by default.


class SearchSpec(Record):
    """The hyperparameter search of one pipeline.

    Attributes
    ----------
    trials : int
        The number of trials, besides the one with the model's configured parameters.
    folds : int
        The number of inner folds.
    metric : str
        The name of the metric to optimize.
    space : dict or None
        The search space. None is the registry's, without the parameters that the config fixes.
    """

    trials: int
    folds: int
    metric: str
    space: dict[str, Any] | None = None


class PipelineSpec(Record):
    """Everything that the config specifies about one pipeline.

    Attributes
    ----------
    components : dict of str to ComponentConfig
        The component on each axis, by axis name.
    search : SearchSpec or None
        The hyperparameter search, if the pipeline has one.
    many_levels : str
        How categorical columns of high cardinality are encoded.
    seed : int
        The random state of every step.
    task : TaskName
        The task of the study.
    bag_count : int
        The number of boosters that the model averages in the final ensemble. It is 0 in the grid.
    """

    components: dict[str, ComponentConfig] = Field(alias="entries")
    search: SearchSpec | None = None
    many_levels: str = "target"
    seed: int = 0
    task: TaskName = CLASSIFICATION
    bag_count: int = Field(default=0, exclude_if=operator.not_)

    @field_serializer("components")
    def _serialize_components(self, components: dict[str, ComponentConfig]) -> dict[str, dict[str, Any]]:
        return {axis: component.to_dict() for axis, component in components.items()}

    @property
    def name(self) -> str:
        """The pipeline's name, such as `knn/smote/xgboost`."""
        return format_pipeline_name({axis: component.name for axis, component in self.components.items()})

    @property
    def feature_set(self) -> ComponentConfig:
        """The component that selects or constructs features."""
        return self.components["feature_set"]

    @property
    def imputer(self) -> ComponentConfig:
        """The component that handles missing values."""
        return self.components["imputer"]

    @property
    def resampler(self) -> ComponentConfig:
        """The component that resamples, weights or rescales the training rows."""
        return self.components["resampler"]

    @property
    def model(self) -> ComponentConfig:
        """The component that predicts."""
        return self.components["model"]

    @property
    def complexity(self) -> int:
        """The sum of the components' complexities, plus 1 for a search."""
        complexity = sum(get_method_spec(axis, component).complexity for axis, component in self.components.items())
        if self.search:
            complexity += 1
        return complexity

    @property
    def code_paths(self) -> list[str]:
        """The import paths and stored estimators that the pipeline runs."""
        return [*get_code_paths(axis, component) for axis, component in self.components.items()]


@contextmanager
def prefix_errors(config_key: str, component: ComponentConfig) -> Iterator[None]:
    """Raise any input or validation error of the block as an InputError that names `component`."""
    location = f"config: {config_key}: {component.name}"
    try:
        yield
    except InputError as error:
        raise InputError(f"{location}: {error}") from None
    except ValidationError as error:
        raise InputError(f"{location}: {format_validation_error(error, prefix='')}") from None


class Grid:
    """The pipelines that a config specifies.

    Parameters
    ----------
    config : Config
        The validated config.

    Attributes
    ----------
    components : dict of str to dict of str to ComponentConfig
        The config's components, by axis name and component name.
    pipelines : dict of str to PipelineSpec
        The pipelines to run, by name.
    skipped : dict of str to str
        The reason for each combination that cannot be run, by pipeline name.
    notes : list of str
        A message for each component that `only` excludes from every combination.

    Raises
    ------
    InputError
        If the grid is too large or empty, or if the config names an unknown method or pipeline.
    """

    def __init__(self, config: Config) -> None:
        self.config = config
        self.components: dict[str, dict[str, ComponentConfig]] = {}
        for axis in AXES:
            self.components[axis.name] = {component.name: component for component in getattr(config, axis.config_key)}
        self._check_size()
        self._check_components()

        self.pipelines: dict[str, PipelineSpec] = {}
        self.skipped: dict[str, str] = {}
        for spec in self._iterate_specs():
            skip_reason = _find_skip_reason(spec)
            if skip_reason:
                self.skipped[spec.name] = skip_reason
            else:
                self.pipelines[spec.name] = spec
        self._check_not_empty()
        self._check_final()
        self.notes = self._describe_unused_components()

    @property
    def is_raced(self) -> bool:
        """Whether pipelines that are clearly worse are stopped early."""
        if self.config.racing is not None:
            return self.config.racing
        return self.config.tune is not None or len(self.pipelines) > MAX_EXHAUSTIVE_PIPELINES

    def get_search_spec(self, model: ComponentConfig) -> SearchSpec | None:
        """Return the hyperparameter search for `model`, or None if it is not tuned."""
        tuning = self.config.tune
        if not tuning or (tuning.models and model.name not in tuning.models):
            return None
        # Accurate probabilities minimize any cost, so a change to `costs` refits no pipeline.
        metric = "log_loss" if self.config.costs else self.config.metric
        space = tuning.model_dump()["spaces"].get(model.name)
        return SearchSpec(trials=tuning.trials, folds=tuning.folds, metric=metric, space=space)

    def _iterate_specs(self) -> Iterator[PipelineSpec]:
        """Yield every combination that the components' `only` filters allow."""
        components_by_axis = [components.values() for components in self.components.values()]
        for combination in itertools.product(*components_by_axis):
            components = dict(zip(AXIS_NAMES, combination, strict=True))
            if all(_allows_combination(component, components) for component in combination):
                yield PipelineSpec(
                    components=components,
                    search=self.get_search_spec(components["model"]),
                    many_levels=self.config.many_levels,
                    seed=self.config.seed,
                    task=self.config.task,
                )

    def _check_size(self) -> None:
        combination_count = math.prod(len(components) for components in self.components.values())
        fit_count = combination_count * self.config.fold_job_count
        check_limit(Limit.FITS, fit_count, "The grid (pipelines × folds × repeats)")

    def _check_components(self) -> None:
        for axis in AXES:
            for component in self.components[axis.name].values():
                with prefix_errors(axis.config_key, component):
                    get_code_paths(axis.name, component)  # looks up the method, and those of its phases
                    self._check_filter(component)

    def _check_filter(self, component: ComponentConfig) -> None:
        """Check the names in `only`. A built-in method may be named even if it is not in the grid."""
        for axis in AXES:
            valid_names = [*self.components[axis.name], *REGISTRY[axis.name], *METHOD_ALIASES]
            for name in getattr(component.only, axis.config_key, None) or []:
                if name not in valid_names:
                    suggestion = format_suggestion(name, valid_names)
                    raise InputError(f"only: {name!r} is not among the {axis.config_key}. {suggestion}")

    def _check_not_empty(self) -> None:
        if not self.pipelines:
            reasons = "; ".join(sorted(set(self.skipped.values()))) or "`only` excludes every combination"
            raise InputError(f"config: the grid has no valid pipeline: {reasons}.")

    def _check_final(self) -> None:
        final = self.config.final
        valid_values = ["ensemble", "best", *self.pipelines]
        if final not in valid_values:
            raise InputError(f"config: final: {final!r} is not allowed. {format_suggestion(final, valid_values)}")

    def _describe_unused_components(self) -> list[str]:
        combinations = [parse_pipeline_name(name) for name in [*self.pipelines, *self.skipped]]
        notes = []
        for axis in AXES:
            used_names = {combination[axis.name] for combination in combinations}
            notes += [
                f"The {axis.title} {name} has no pipeline: `only` excludes all of its combinations in this grid."
                for name in self.components[axis.name]
                if name not in used_names
            ]
        return notes


def _allows_combination(component: ComponentConfig, combination: Mapping[str, ComponentConfig]) -> bool:
    for axis in AXES:
        allowed_names = getattr(component.only, axis.config_key, None)
        if allowed_names is not None and combination[axis.name].name not in allowed_names:
            return False
    return True


def _find_skip_reason(spec: PipelineSpec) -> str | None:
    for axis, component in spec.components.items():
        conflict = find_task_conflict(axis, component, spec.task)
        if conflict:
            return conflict
    if get_step_spec("imputer", spec.imputer).preserves_missing:
        for axis in ("resampler", "model"):
            component = spec.components[axis]
            if not accepts_missing(axis, component):
                return f"{spec.imputer.name} does not impute, and {component.name} does not accept missing values"
    return None
