"""Constructing the unfitted model that a component of the config specifies."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from foldwise.config.components import ComponentConfig
from foldwise.errors import InputError, NotApplicableError
from foldwise.pipeline.aliases import resolve_aliases
from foldwise.pipeline.capacity import adapt_capacity
from foldwise.pipeline.classes import needs_reversed_classes, translate_class_parameters
from foldwise.pipeline.constraints import get_model_signs, translate_column_parameters
from foldwise.pipeline.construction import (
    check_param_names,
    get_accepted_params,
    import_object,
    instantiate_template,
    make_nested_estimators,
    selects_columns_by_name,
)
from foldwise.pipeline.context import StepContext
from foldwise.pipeline.lookup import find_task_conflict, get_model_spec, get_phase_task, get_phases
from foldwise.pipeline.specs import Params, ResolvedModel
from foldwise.steps.base.parameters import create_estimator
from foldwise.tasks.base import TaskName
from foldwise.tasks.registry import get_task
from foldwise.utils.formatting import format_suggestion

GATE_CLASSES = ("negative", "other")
ENCODINGS = ("one_hot", "ordinal")
# The parameters that every model accepts in addition to those of its estimator, with their defaults.
MODEL_OPTIONS: Params = {"encoding": "one_hot", "max_rows": None, "takes_gaps": None, "as_frame": None}


def get_canonical_params(component: ComponentConfig, task: TaskName, project_directory: Path = Path()) -> Params:
    """Return the parameters that the config sets for a model, with aliases resolved."""
    template = import_object(get_model_spec(component).get_estimator(task).path, project_directory)
    return resolve_aliases(template, component.params, reserved_names=MODEL_OPTIONS)


def resolve_model(component: ComponentConfig, context: StepContext) -> ResolvedModel:
    """Combine a model's entry in the registry with the parameters that the config sets, and with the table's size."""
    spec = get_model_spec(component)
    params = get_canonical_params(component, context.task, context.project_directory)
    model = spec.resolve(spec.get_estimator(context.task), params, is_weighted=context.is_weighted)
    return adapt_capacity(model, spec, context)


def uses_early_stopping(component: ComponentConfig, context: StepContext) -> bool:
    """Return whether a model, or one of its phases, stops early in `context`."""
    if context.large_table is None:
        return False
    phases = get_phases(component)
    if phases:
        return any(
            uses_early_stopping(phase, get_phase_context(component, name, context)) for name, phase in phases.items()
        )
    return "early_stopping" in resolve_model(component, context).wrapper_params


def get_phase_context(component: ComponentConfig, phase_name: str, context: StepContext) -> StepContext:
    """Return `context` with the task and the number of classes of one phase of a model."""
    classes = GATE_CLASSES if phase_name == "gate" else context.classes
    return copy.replace(context, classes=classes, task=get_phase_task(component, phase_name, context.task))


def get_effective_params(model: ResolvedModel) -> Params:
    """Return all parameters that `model` runs with: the options, then its defaults, then the user's."""
    return MODEL_OPTIONS | model.defaults | model.params


def make_model(component: ComponentConfig, context: StepContext) -> Any:
    """Return an unfitted model that accepts a table with categorical columns.

    Raises
    ------
    InputError
        If the model does not support the task, cannot be imported, or has no parameter of a given name.
    """
    conflict = find_task_conflict("model", component, context.task)
    if conflict:
        raise InputError(f"{conflict}.")
    if get_model_spec(component).phases:
        return _make_two_phase_model(component, context)
    return _make_encoded_model(component, context)


def _make_encoded_model(component: ComponentConfig, context: StepContext) -> Any:
    model = resolve_model(component, context)
    template = import_object(model.path, context.project_directory)
    params = get_effective_params(model)
    options = {name: params.pop(name) for name in MODEL_OPTIONS}
    _check_encoding(options["encoding"])
    accepted_params = get_accepted_params(template)
    if accepted_params is not None:
        check_param_names(params, accepted_params | set(MODEL_OPTIONS))

    estimator = instantiate_template(template, params | make_nested_estimators(component, context), context.seed)
    translate_class_parameters(estimator, context)
    reverse_classes = needs_reversed_classes(estimator, context)
    if reverse_classes:
        context = copy.replace(context, positive_class=1)  # as `estimator` sees it
    as_frame = options["as_frame"]
    if as_frame is None:
        as_frame = selects_columns_by_name(estimator)
    translate_column_parameters(estimator, context, as_frame=bool(as_frame))

    wrapper_params = {
        "estimator": estimator,
        "encoding": options["encoding"],
        "scaling": model.scaling,
        "as_frame": bool(as_frame),
        "max_rows": options["max_rows"],
        "random_state": context.seed,
        "monotone": get_model_signs(estimator, context),
        "reverse_classes": reverse_classes,
    }
    return create_estimator(get_task(context.task).modeling.model_class, wrapper_params | model.wrapper_params)


def _check_encoding(encoding: object) -> None:
    if encoding not in ENCODINGS:
        raise InputError(f"encoding: {encoding!r} is not allowed. {format_suggestion(str(encoding), ENCODINGS)}")


def _name_gate_classes(classes: Sequence[str], negative: int | None) -> list[str]:
    """Return the label of the class `negative`, and that of the other class, or "other" if there are several."""
    if not classes or negative is None:
        return []
    return [classes[negative], classes[1 - negative] if len(classes) == 2 else GATE_CLASSES[1]]


def _make_two_phase_model(component: ComponentConfig, context: StepContext) -> Any:
    phases = get_phases(component)
    top_level_names = [name.partition(".")[0] for name in component.raw_params]
    check_param_names(top_level_names, [*phases, "negative"])

    negative = context.majority_class
    negative_label = component.raw_params.get("negative")
    if negative_label is not None:
        negative = context.get_class_index(negative_label)

    gate_task = get_phase_task(component, "gate", context.task)
    if context.feature_signs and gate_task != context.task:
        raise NotApplicableError(f"{component.name} cannot enforce `monotone` on the product of its two phases")
    # The gate of a numeric target has its two classes although the study has none.
    gate_classes = _name_gate_classes(context.classes, negative) if gate_task == context.task else GATE_CLASSES
    gate_positive = 0 if negative is not None and negative == context.positive_class else 1
    gate_context = copy.replace(
        context, classes=gate_classes, majority_class=0, positive_class=gate_positive, task=gate_task
    )

    return get_task(context.task).modeling.two_phase_class(
        gate=make_model(phases["gate"], gate_context),
        reason=make_model(phases["reason"], context),
        negative=negative,
    )
