"""Constructing the unfitted steps of a pipeline from the components of the config.

A pipeline has two parts. The *preprocessor* (encoder, feature set and imputer) is fitted once per fold for all the
pipelines that share it. The *estimator pipeline* (resampler and model) is fitted for each pipeline.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from imblearn.pipeline import Pipeline
from pydantic import TypeAdapter

from foldwise.config.base import ConfigSection, TextList
from foldwise.config.components import FEATURE_SET_DEFAULT_PARAMS, ComponentConfig
from foldwise.errors import InputError
from foldwise.pipeline.classes import translate_class_parameters
from foldwise.pipeline.construction import (
    check_param_names,
    import_object,
    make_custom_estimator,
    selects_columns_by_name,
)
from foldwise.pipeline.context import StepContext
from foldwise.pipeline.lookup import get_step_spec
from foldwise.pipeline.model_factory import make_model
from foldwise.pipeline.specs import PASSTHROUGH, Params
from foldwise.steps.base.model import TableModel
from foldwise.steps.base.parameters import create_estimator, get_parameter_names
from foldwise.steps.encoder import TableEncoder
from foldwise.steps.unlabelled import SemiSupervisedPreprocessor
from foldwise.tasks.registry import get_task

ADAPTER_PATHS = {
    "imputer": "foldwise.steps.adapters.CustomImputer",
    "resampler": "foldwise.steps.adapters.CustomResampler",
}
# The parameters of a step that the config cannot set. They come from the context, and `causal` is always true.
CONTEXT_PARAMS = {"random_state", "task", "causal"}


class ColumnOptions(ConfigSection):
    """The parameters that every feature set accepts. The encoder applies them."""

    keep: TextList | None = None
    drop: TextList = []
    certain_fills: bool = True


def get_column_options(feature_set: ComponentConfig) -> ColumnOptions:
    """Return the validated column options of a feature set."""
    options = {name: value for name, value in feature_set.raw_params.items() if name in FEATURE_SET_DEFAULT_PARAMS}
    return ColumnOptions.model_validate(options)


def get_step_path(axis: str, component: ComponentConfig) -> str:
    """Return the import path of a step's class, which for a custom estimator is its adapter."""
    if component.is_custom and axis in ADAPTER_PATHS:
        return ADAPTER_PATHS[axis]
    return get_step_spec(axis, component).path


def make_step(axis: str, component: ComponentConfig, context: StepContext) -> Any:
    """Return an unfitted feature set, imputer or resampler, or "passthrough".

    Raises
    ------
    InputError
        If the step cannot be imported, or has no parameter of a given name.
    pydantic.ValidationError
        If the value of a parameter is invalid.
    """
    path = get_step_path(axis, component)
    params = _get_params_without_options(axis, component)
    if path == PASSTHROUGH:
        check_param_names(params, FEATURE_SET_DEFAULT_PARAMS if axis == "feature_set" else [])
        return PASSTHROUGH

    step_class = import_object(path)
    param_names = set(get_parameter_names(step_class))
    configurable_names = param_names - CONTEXT_PARAMS
    if component.is_custom or axis == "resampler":
        configurable_names.discard("estimator")  # it is the custom estimator, or the pipeline's model

    if component.is_custom:
        params = _make_adapter_params(component, params, configurable_names, context)
        if axis == "resampler":
            translate_class_parameters(params["estimator"], context)
    else:
        check_param_names(params, configurable_names)
        params = _resolve_builtin_params(component, params, context)

    if "random_state" in param_names:
        params["random_state"] = context.seed
    if "task" in param_names:
        params["task"] = context.task
    return create_estimator(step_class, params)


def _get_params_without_options(axis: str, component: ComponentConfig) -> Params:
    """Validate and remove the options that every component of `axis` accepts."""
    params = component.params
    if axis == "feature_set":
        get_column_options(component)
        return {name: value for name, value in params.items() if name not in FEATURE_SET_DEFAULT_PARAMS}
    if axis == "imputer":
        TypeAdapter(bool).validate_python(params.get("use_unlabelled", False))
        return {name: value for name, value in params.items() if name != "use_unlabelled"}
    return params


def _make_adapter_params(
    component: ComponentConfig, params: Params, adapter_param_names: set[str], context: StepContext
) -> Params:
    """Divide `params` between the adapter and the custom estimator in it."""
    adapter_params = {name: value for name, value in params.items() if name in adapter_param_names}
    estimator_params = {name: value for name, value in params.items() if name not in adapter_param_names}
    estimator = make_custom_estimator(component, estimator_params, context)
    return {"estimator": estimator, "as_frame": selects_columns_by_name(estimator)} | adapter_params


def _resolve_builtin_params(component: ComponentConfig, params: Params, context: StepContext) -> Params:
    """Replace the description of an `estimator` with the estimator, and the class names in `groups` with indices."""
    resolved_params = dict(params)
    if params.get("estimator"):
        nested = ComponentConfig.model_validate(component.raw_params["estimator"])
        resolved_params["estimator"] = make_custom_estimator(nested, nested.params, context)
    if params.get("groups") is not None:
        resolved_params["groups"] = _index_class_groups(component.raw_params["groups"], context)
    return resolved_params


def _index_class_groups(groups: object, context: StepContext) -> list[list[Any]]:
    """Convert groups of class names to indices. The other classes form a last group, so unlabelled rows join none."""
    if not isinstance(groups, list):
        raise InputError("groups: it must be a list of lists of classes.")
    index_groups = []
    for group in groups:
        labels = group if isinstance(group, list) else [group]
        index_groups.append([context.get_class_index(label) for label in labels])
    grouped_indices = [*group for group in index_groups]
    other_indices = [index for index in range(len(context.classes)) if index not in grouped_indices]
    return [*index_groups, other_indices]


def make_encoder(many_levels: Any, context: StepContext, **options: Any) -> TableEncoder:
    """Return an unfitted TableEncoder. `many_levels` and `options` are its parameters."""
    return TableEncoder(
        **options,
        many_levels=many_levels,
        text_columns=context.text_columns,
        choice_columns=context.choice_columns,
        constrained_columns=tuple(context.feature_signs),
        class_names=list(context.classes),
        task=context.task,
        random_state=context.seed,
    )


def make_preprocessor(
    feature_set: ComponentConfig,
    imputer: ComponentConfig,
    many_levels: str,
    context: StepContext,
    unlabelled_features: Sequence[pd.DataFrame] = (),
) -> Pipeline:
    """Return the unfitted steps that turn typed rows into encoded, imputed rows.

    Parameters
    ----------
    feature_set, imputer : ComponentConfig
        The components.
    many_levels : str
        How categorical columns of high cardinality are encoded.
    context : StepContext
        The task, classes, column types and seed of the study.
    unlabelled_features : sequence of DataFrame
        Additional rows for an imputer with `use_unlabelled` to learn from.
    """
    encoder = make_encoder(many_levels, context, **get_column_options(feature_set).model_dump())
    encoding_steps = [("encoder", encoder)]
    feature_step = make_step("feature_set", feature_set, context)
    if feature_step != PASSTHROUGH:
        encoding_steps.append(("features", feature_step))

    imputer_step = make_step("imputer", imputer, context)
    if not imputer.params.get("use_unlabelled"):
        return Pipeline([*encoding_steps, ("imputer", imputer_step)])
    semi_supervised_step = SemiSupervisedPreprocessor(
        encoder=Pipeline(encoding_steps),
        imputer=imputer_step,
        unlabelled_tables=tuple(unlabelled_features),
        missing_label=get_task(context.task).modeling.missing_label,
    )
    return Pipeline([("imputer", semi_supervised_step)])


def get_fitted_steps(preprocessor: Pipeline) -> Pipeline:
    """Return the steps of a fitted preprocessor, without the unlabelled rows that it may hold."""
    step = preprocessor["imputer"]
    if isinstance(step, SemiSupervisedPreprocessor):
        return Pipeline([*step.encoder_.steps, ("imputer", step.imputer_)])
    return preprocessor


def make_estimator_pipeline(resampler: ComponentConfig, model: ComponentConfig, context: StepContext) -> Pipeline:
    """Return the unfitted steps `resampler` and `model`.

    Class weights and the log scale are meta-estimators around the model, and some imputers need a meta-estimator
    around both steps. In those cases the step `model` is the meta-estimator, and `resampler` is "passthrough".
    """
    resampler_step = make_step("resampler", resampler, context)
    model_step = make_model(model, context)
    if isinstance(resampler_step, TableModel):
        pipeline = _make_model_only_pipeline(resampler_step.set_params(estimator=model_step))
    else:
        pipeline = Pipeline([("resampler", resampler_step), ("model", model_step)])

    if context.imputer is None:
        return pipeline
    wrapper_path = get_step_spec("imputer", context.imputer).wrapper_path
    if wrapper_path is None:
        return pipeline
    imputer_step = make_step("imputer", context.imputer, context)
    return _make_model_only_pipeline(import_object(wrapper_path).from_imputer(pipeline, imputer_step, context.task))


def _make_model_only_pipeline(model: Any) -> Pipeline:
    return Pipeline([("resampler", PASSTHROUGH), ("model", model)])


def resample_rows(
    resampler: ComponentConfig, X: pd.DataFrame, y: np.ndarray, context: StepContext
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the rows that a model would be fitted on after `resampler`, and their sample weights."""
    step = make_step("resampler", resampler, context)
    if hasattr(step, "compute_sample_weight"):
        _, class_codes = np.unique(y, return_inverse=True)
        return X, step.compute_sample_weight(class_codes)
    if step != PASSTHROUGH:
        X, _ = step.fit_resample(X, y)
    return X, np.ones(len(X))
