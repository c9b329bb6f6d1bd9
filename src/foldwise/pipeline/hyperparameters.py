"""The parameters that a pipeline runs with, including defaults, and those that a search may vary."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from foldwise.config.components import FEATURE_SET_DEFAULT_PARAMS, ComponentConfig
from foldwise.errors import InputError
from foldwise.pipeline.construction import import_object, is_estimator_instance
from foldwise.pipeline.context import LargeTable, StepContext
from foldwise.pipeline.factory import CONTEXT_PARAMS, get_step_path
from foldwise.pipeline.grid import PipelineSpec
from foldwise.pipeline.lookup import get_model_spec, get_phase_task, get_phases
from foldwise.pipeline.model_factory import (
    get_canonical_params,
    get_effective_params,
    get_phase_context,
    resolve_model,
    uses_early_stopping,
)
from foldwise.pipeline.specs import PASSTHROUGH, Params
from foldwise.steps.base.parameters import get_nested_parameters, get_parameter_defaults
from foldwise.tasks.base import TaskName


def get_pipeline_params(
    spec: PipelineSpec, large_table: LargeTable | None = None, classes: Sequence[str] = ()
) -> Params:
    """Return the parameters that are not None as JSON values, under keys such as `imputer.k`.

    Stored estimators are loaded from the working directory, which in a workflow job is the project directory.
    """
    context = StepContext(classes=classes, task=spec.task, large_table=large_table)
    pipeline_params: Params = {}
    for axis, component in spec.components.items():
        try:
            params = _get_component_params(axis, component, context)
        except InputError:  # The pipeline has then failed, and its result gives the reason.
            params = component.params
        pipeline_params |= _add_prefix(axis, params | {"method": component.method})
    return dict(to_jsonable_python({name: value for name, value in pipeline_params.items() if value is not None}))


def get_default_search_space(component: ComponentConfig, task: TaskName, project_directory: Path = Path()) -> Params:
    """Return the registry's search space for a model, without the parameters that the config fixes."""
    phases = get_phases(component)
    if phases:
        search_space: Params = {}
        for phase_name, phase in phases.items():
            phase_task = get_phase_task(component, phase_name, task)
            search_space |= _add_prefix(phase_name, get_default_search_space(phase, phase_task, project_directory))
        return search_space

    fixed_params = get_canonical_params(component, task, project_directory)
    search_space = get_model_spec(component).get_estimator(task).search_space
    return {name: dimension for name, dimension in search_space.items() if name not in fixed_params}


def _add_prefix(prefix: str, params: Params) -> Params:
    return {f"{prefix}.{name}": value for name, value in params.items()}


def _get_component_params(axis: str, component: ComponentConfig, context: StepContext) -> Params:
    if axis == "model":
        return _get_instance_params(component) | _get_model_params(component, context)
    return _get_instance_params(component) | _get_step_params(axis, component)


def _get_step_params(axis: str, component: ComponentConfig) -> Params:
    defaults: Params = {}
    if axis == "imputer":
        defaults["use_unlabelled"] = False
    if axis == "feature_set":
        defaults |= FEATURE_SET_DEFAULT_PARAMS
    path = get_step_path(axis, component)
    if path != PASSTHROUGH:
        class_defaults = get_parameter_defaults(import_object(path))
        defaults |= {name: value for name, value in class_defaults.items() if name not in CONTEXT_PARAMS}
    return defaults | component.params


def _get_model_params(component: ComponentConfig, context: StepContext) -> Params:
    phases = get_phases(component)
    if not phases:
        params = get_effective_params(resolve_model(component, context))
        return params | {"early_stopping": uses_early_stopping(component, context) or None}
    params = {"negative": component.raw_params.get("negative")}
    for phase_name, phase in phases.items():
        params[phase_name] = phase.method
        params |= _add_prefix(phase_name, _get_model_params(phase, get_phase_context(component, phase_name, context)))
    return params


def _get_instance_params(component: ComponentConfig) -> Params:
    """Return the class name and the scalar parameters of a custom method that is an estimator instance."""
    if not component.is_custom:
        return {}
    template = import_object(component.method)
    if not is_estimator_instance(template):
        return {}
    scalar_params = {name: value for name, value in get_nested_parameters(template).items() if _is_json_scalar(value)}
    return {"class": type(template).__name__} | scalar_params


def _is_json_scalar(value: Any) -> bool:
    if isinstance(value, float):
        return not math.isnan(value)
    return isinstance(value, str | int)
