"""The checks of a config that must import the estimators: their parameters, custom classes and the metric.

The imports are lazy because Snakemake's main process imports this module to send `validate_components` to a worker.
"""

from foldwise.config.axes import AXES
from foldwise.config.components import ComponentConfig, coerce_value
from foldwise.config.schema import Config
from foldwise.config.tuning import SearchDimension, SearchRange
from foldwise.errors import InputError, ModuleImportError
from foldwise.pipeline.grid import prefix_errors
from foldwise.pipeline.lookup import find_task_conflict
from foldwise.tasks.registry import get_task
lazy from foldwise.pipeline.context import StepContext
lazy from foldwise.pipeline.factory import make_step
lazy from foldwise.pipeline.model_factory import make_model


def validate_components(config: Config) -> None:
    """Look up the metric and construct every component of the grid. Raise InputError for the first that is invalid."""
    get_task(config.task).metrics.get_metric(config.metric)
    for axis in AXES:
        for component in getattr(config, axis.config_key):
            with prefix_errors(axis.config_key, component):
                _validate_component(axis.name, component, config)
    if config.monotone:
        _check_constrainable_models(config)


def _check_constrainable_models(config: Config) -> None:
    """Raise an InputError unless some model can enforce `monotone`. The pipelines of the others are skipped."""
    context = StepContext(task=config.task, feature_signs=dict.fromkeys(config.monotone, 1))
    reasons = []
    for component in config.models:
        try:
            make_model(component, context)
        except InputError as error:
            reasons.append(str(error).removesuffix("."))
        else:
            return
    raise InputError(f"config: no model remains: {'; '.join(reasons)}. Add a booster, a forest or the linear model.")


def _validate_component(axis_name: str, component: ComponentConfig, config: Config) -> None:
    try:
        if axis_name == "model":
            _validate_model(component, config)
        else:
            make_step(axis_name, component, StepContext(task=config.task))
    except TypeError as error:  # For example, a constructor lacks a required argument.
        raise InputError(str(error)) from None


def _validate_model(component: ComponentConfig, config: Config) -> None:
    if find_task_conflict("model", component, config.task):
        return  # The grid skips its pipelines.
    search_space = config.tune.spaces.get(component.name, {}) if config.tune else {}
    if not (component.raw_params or component.is_custom or search_space):
        return  # The defaults of a built-in model are valid, so its library need not be imported.
    searched_params = {name: _get_first_value(dimension) for name, dimension in search_space.items()}
    try:
        make_model(component.with_params(searched_params), StepContext(task=config.task))
    except ModuleImportError:
        # If the library of a built-in model fails to import, only that model's pipelines fail.
        if component.is_custom:
            raise


def _get_first_value(dimension: SearchDimension) -> object:
    if isinstance(dimension, SearchRange):
        return dimension.low
    return coerce_value(dimension[0])
