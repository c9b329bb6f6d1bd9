"""Instantiating an estimator from an import path or a stored file.

The imported object, called the template here, is a class, a function that returns an estimator, or an instance.
"""

import functools
import importlib
import inspect
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from sklearn.base import clone
from sklearn.compose import ColumnTransformer

from foldwise.config.components import ComponentConfig
from foldwise.errors import InputError, ModuleImportError
from foldwise.pipeline.context import StepContext
from foldwise.pipeline.serialization import is_stored_estimator, load_stored_estimator
from foldwise.pipeline.specs import Params
from foldwise.steps.base.parameters import get_nested_parameters
from foldwise.utils.formatting import format_suggestion

MAX_ERROR_LENGTH = 400


def import_object(path: str, project_directory: Path = Path()) -> Any:
    """Return the object at a dotted import path, or the stored estimator at a path within `project_directory`."""
    module_name, _, object_name = path.rpartition(".")
    try:
        if is_stored_estimator(path):
            return load_stored_estimator(project_directory / path)
        return getattr(importlib.import_module(module_name), object_name)
    except Exception as error:  # Importing runs the module, which may raise anything.
        message = " ".join(str(error).split())
        raise ModuleImportError(f"{path} cannot be imported: {message[:MAX_ERROR_LENGTH]}") from None


def check_param_names(names: Iterable[str], valid_names: Collection[str]) -> None:
    """Raise an InputError for the first of `names` that is not among `valid_names`."""
    for name in names:
        if name not in valid_names:
            raise InputError(f"unknown parameter {name!r}. {format_suggestion(name, sorted(valid_names))}")


def is_estimator_instance(template: Any) -> bool:
    """Return whether `template` is an instance, as opposed to a class or a function."""
    return not inspect.isclass(template) and (hasattr(template, "fit") or hasattr(template, "fit_resample"))


def get_accepted_params(template: Any) -> set[str] | None:
    """Return the names of the parameters that `template` accepts, or None if it accepts any keyword."""
    if is_estimator_instance(template):
        return set(get_nested_parameters(template))
    parameters = inspect.signature(template).parameters.values()
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return None
    return {parameter.name for parameter in parameters}


def selects_columns_by_name(estimator: Any) -> bool:
    """Return whether `estimator` is or contains a ColumnTransformer, which needs a DataFrame as its input."""
    candidates = [estimator, *get_nested_parameters(estimator).values()]
    return any(isinstance(candidate, ColumnTransformer) for candidate in candidates)


def make_custom_estimator(component: ComponentConfig, params: Params, context: StepContext) -> Any:
    """Import the template that `component` names, check `params` against it, and instantiate it."""
    template = import_object(component.method, context.project_directory)
    accepted_params = get_accepted_params(template)
    if accepted_params is not None:
        check_param_names(params, accepted_params)
    return instantiate_template(template, params | make_nested_estimators(component, context), context.seed)


def make_nested_estimators(component: ComponentConfig, context: StepContext) -> Params:
    """Return the stored estimators among a component's parameters, by parameter name."""
    return {
        name: make_custom_estimator(nested, nested.params, context)
        for name, nested in component.nested_components.items()
    }


def instantiate_template(template: Any, params: Mapping[str, Any], seed: int) -> Any:
    """Return an unfitted estimator with `params`, with `seed` for every `random_state` that is not set.

    For a class that scikit-learn cannot clone, return a `functools.partial` that constructs it.
    """
    if is_estimator_instance(template):
        estimator = clone(template, safe=False)
        if params:
            estimator.set_params(**params)
    else:
        if "random_state" in (get_accepted_params(template) or ()):
            params = {"random_state": seed, **params}
        estimator = template(**params)
        if inspect.isclass(template) and not _clone_preserves_params(estimator, params):
            return functools.partial(template, **params)

    for name, value in get_nested_parameters(estimator).items():
        is_random_state = name.rpartition("__")[2] == "random_state"
        if is_random_state and value is None and name not in params:
            estimator.set_params(**{name: seed})
    return estimator


def _clone_preserves_params(estimator: Any, params: Mapping[str, Any]) -> bool:
    """A custom class needs only methods such as `fit`, and may store its parameters under any name."""
    try:
        return set(params) <= set(clone(estimator).get_params())
    except AttributeError, RuntimeError, TypeError:
        return False
