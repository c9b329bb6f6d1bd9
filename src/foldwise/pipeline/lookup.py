"""Registry lookups for a component of the config. No estimator is imported."""

from collections.abc import Mapping

from foldwise.config.components import ComponentConfig
from foldwise.config.raw_columns import request_custom_columns
from foldwise.errors import InputError
from foldwise.pipeline.registry import METHOD_ALIASES, MODELS, STEPS_BY_AXIS
from foldwise.pipeline.specs import EstimatorSpec, ModelSpec, StepSpec
from foldwise.tasks.base import CLASSIFICATION, TaskName
from foldwise.tasks.registry import list_tasks
from foldwise.utils.formatting import format_suggestion

CUSTOM_DESCRIPTION = "is a custom method"


def _get_builtin_spec[Spec](specs: Mapping[str, Spec], method: str) -> Spec:
    name = METHOD_ALIASES.get(method, method)
    if name not in specs:
        raise InputError(f"unknown method {method!r}. {format_suggestion(method, specs)}")
    return specs[name]


def get_step_spec(axis: str, component: ComponentConfig) -> StepSpec:
    """Return the spec of a feature set, imputer or resampler. Only the last two can be custom."""
    if component.is_custom and axis == "imputer":
        return StepSpec(
            description=CUSTOM_DESCRIPTION, path=component.method, request_raw_columns=request_custom_columns
        )
    if component.is_custom and axis == "resampler":
        return StepSpec(description=CUSTOM_DESCRIPTION, path=component.method, task=CLASSIFICATION)
    return _get_builtin_spec(STEPS_BY_AXIS[axis], component.method)


def get_model_spec(component: ComponentConfig) -> ModelSpec:
    """Return the spec of a model. That of a custom model has default values for all but its path."""
    if component.is_custom:
        return ModelSpec(description=CUSTOM_DESCRIPTION, estimators=[EstimatorSpec(component.method)])
    return _get_builtin_spec(MODELS, component.method)


def get_method_spec(axis: str, component: ComponentConfig) -> StepSpec | ModelSpec:
    """Return the spec of a component on any axis."""
    if axis == "model":
        return get_model_spec(component)
    return get_step_spec(axis, component)


def get_phases(model: ComponentConfig) -> dict[str, ComponentConfig]:
    """Return the models inside `model`, by phase name. A parameter such as `gate.num_leaves` goes to its phase."""
    raw_params = model.raw_params
    phases = {}
    for phase_name, phase_spec in get_model_spec(model).phases.items():
        prefix = f"{phase_name}."
        phase_params = {
            name.removeprefix(prefix): value for name, value in raw_params.items() if name.startswith(prefix)
        }
        phase = ComponentConfig.model_validate(raw_params.get(phase_name, phase_spec.default))
        phases[phase_name] = phase.with_params(phase_params)
    return phases


def get_phase_task(model: ComponentConfig, phase_name: str, task: TaskName) -> TaskName:
    """Return the task of one phase of `model`, in a study of `task`."""
    return get_model_spec(model).phases[phase_name].task or task


def contains_booster(model: ComponentConfig) -> bool:
    """Return whether `model`, or one of its phases, is a built-in booster."""
    return bool(get_model_spec(model).boosting_library) or any(map(contains_booster, get_phases(model).values()))


def find_task_conflict(axis: str, component: ComponentConfig, task: TaskName) -> str | None:
    """Return why `component` cannot be used for `task`, or None if it can."""
    spec = get_method_spec(axis, component)
    if not spec.supports_task(task):
        task_names = [definition.name for definition in list_tasks() if spec.supports_task(definition.name)]
        supported_tasks = " or ".join(f"`task: {name}`" for name in task_names)
        return f"{component.name} supports only {supported_tasks}, but the task is {task}"
    if axis == "model":
        for phase_name, phase in get_phases(component).items():
            conflict = find_task_conflict(axis, phase, get_phase_task(component, phase_name, task))
            if conflict:
                return f"in the {phase_name} of {component.name}, {conflict}"
    return None


def accepts_missing(axis: str, component: ComponentConfig) -> bool:
    """Return whether a component's input may have missing values. A model's `takes_gaps` overrides the registry."""
    if axis == "model":
        phases = get_phases(component)
        if phases:
            return all(accepts_missing(axis, phase) for phase in phases.values())
        override = component.params.get("takes_gaps")
        if override is not None:
            return bool(override)
    return get_method_spec(axis, component).accepts_missing


def stores_rows(axis: str, component: ComponentConfig) -> bool:
    """Return whether the fitted component holds whole training rows, according to its spec."""
    spec = get_method_spec(axis, component)
    if isinstance(spec, StepSpec):
        return spec.stores_rows
    return any(spec.resolve(estimator, component.params).stores_rows for estimator in spec.estimators)


def get_code_paths(axis: str, component: ComponentConfig) -> list[str]:
    """Return the import paths and stored estimators that a component runs, for any task."""
    spec = get_method_spec(axis, component)
    main_paths = spec.paths if isinstance(spec, ModelSpec) else [spec.path]
    return [*main_paths, *get_nested_code_paths(axis, component)]


def get_nested_code_paths(axis: str, component: ComponentConfig) -> list[str]:
    """Return the code paths of the estimators among a component's parameters, of its wrapper and of its phases."""
    spec = get_method_spec(axis, component)
    code_paths = list(component.nested_methods)
    if isinstance(spec, ModelSpec):
        for phase in get_phases(component).values():
            code_paths += get_code_paths(axis, phase)
    elif spec.wrapper_path:
        code_paths.append(spec.wrapper_path)
    return code_paths
