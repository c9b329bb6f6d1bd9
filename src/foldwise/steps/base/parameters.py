"""Declaration and validation of estimator parameters.

An estimator is a dataclass, and the annotation of a field is the only statement of a parameter's type and range::

    @declare_parameters(kw_only=True)
    class NeighbourImputer(BaseMultivariateImputer):
        k: PositiveInt = 5

The annotation has two consumers. `declare_parameters` translates it into scikit-learn's `_parameter_constraints`, which
`fit` checks. `create_estimator` has pydantic coerce and check the values of a config against it, before any fit.
"""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from types import NoneType
from typing import Annotated, Any, Literal, Union, dataclass_transform, get_args, get_origin

import numpy as np
from pydantic import Field, TypeAdapter
from pydantic.fields import FieldInfo
from sklearn.utils._param_validation import Interval, StrOptions

PositiveInt = Annotated[int, Field(gt=0)]
NonNegativeInt = Annotated[int, Field(ge=0)]
PositiveFloat = Annotated[float, Field(gt=0)]
ClassRatio = Annotated[float, Field(gt=0, le=1)]

CONSTRAINTS_BY_TYPE: dict[Any, Any] = {
    NoneType: None,
    bool: "boolean",
    int: Integral,
    float: Real,
    Callable: callable,
    Sequence: "array-like",
}
# (includes the lower limit, includes the upper limit) -> parameter `closed` of Interval
CLOSED_SIDES = {(True, True): "both", (True, False): "left", (False, True): "right", (False, False): "neither"}
RANDOM_STATE_CONSTRAINTS = ["random_state", np.random.Generator]


@dataclass_transform(eq_default=False)
def declare_parameters[T](*, kw_only: bool) -> Callable[[type[T]], type[T]]:
    """Return a class decorator that derives `__init__` and `_parameter_constraints` from an estimator's annotations.

    The estimator keeps scikit-learn's `repr`, and compares by identity.

    Parameters
    ----------
    kw_only : bool
        Whether the parameters that the class itself declares are keyword-only.

    Returns
    -------
    decorator : callable
        The class decorator.
    """

    def decorate_class(estimator_class: Any) -> Any:
        estimator_class = dataclasses.dataclass(estimator_class, kw_only=kw_only, repr=False, eq=False)
        estimator_class._parameter_constraints = {
            field.name: _derive_constraints(field) for field in dataclasses.fields(estimator_class)
        }
        return estimator_class

    return decorate_class


def _derive_constraints(field: dataclasses.Field[Any]) -> list[Any] | str:
    if field.name == "random_state":
        return RANDOM_STATE_CONSTRAINTS
    if field.type is Any:  # a class label, or a duck-typed estimator
        return "no_validation"
    return _translate_annotation(field.type)


def _translate_annotation(annotation: Any) -> list[Any]:
    """Return the scikit-learn constraints of which a value must satisfy one. A container's items are not checked."""
    origin = get_origin(annotation)
    arguments = get_args(annotation)
    if origin is Union:
        return [*_translate_annotation(member) for member in arguments]
    if origin is Literal:
        return [StrOptions(set(arguments))]
    if origin is Annotated:
        base_type, metadata = arguments
        if not isinstance(metadata, FieldInfo):  # a validator, which only coerces config values
            return _translate_annotation(base_type)
        return [_create_interval(base_type, metadata.metadata)]
    value_type = origin or annotation
    return [CONSTRAINTS_BY_TYPE.get(value_type, value_type)]  # scikit-learn checks any other class with isinstance


def _create_interval(number_type: type, bounds: Sequence[Any]) -> Interval:
    """Translate the bounds of a pydantic `Field`, dataclasses with one field named gt, ge, lt or le."""
    limits = {**dataclasses.asdict(bound) for bound in bounds}
    closed = CLOSED_SIDES["ge" in limits, "le" in limits]
    lower_limit = limits.get("ge", limits.get("gt"))
    upper_limit = limits.get("le", limits.get("lt"))
    return Interval(CONSTRAINTS_BY_TYPE[number_type], lower_limit, upper_limit, closed=closed)


@functools.cache
def _get_type_adapter(estimator_class: type) -> TypeAdapter[Any]:
    return TypeAdapter(estimator_class)


def create_estimator(estimator_class: type, parameters: Mapping[str, Any]) -> Any:
    """Create an estimator from config values, coercing them to the annotated types.

    Parameters
    ----------
    estimator_class : type
        A class decorated with `declare_parameters`.
    parameters : mapping
        Parameter values by name. Unknown names are ignored, so the caller must reject them.

    Returns
    -------
    estimator : estimator_class
        The unfitted estimator.

    Raises
    ------
    pydantic.ValidationError
        If a value is invalid. The error names the parameter.
    """
    return _get_type_adapter(estimator_class).validate_python(dict(parameters))


def get_parameter_names(estimator_class: type) -> list[str]:
    """Return the parameter names of a class decorated with `declare_parameters`, in order of declaration."""
    return [field.name for field in dataclasses.fields(estimator_class)]


def get_parameter_defaults(estimator_class: type) -> dict[str, Any]:
    """Return the defaults of the optional parameters of a class decorated with `declare_parameters`."""
    fields = dataclasses.fields(estimator_class)
    return {field.name: field.default for field in fields if field.default is not dataclasses.MISSING}


def get_nested_parameters(estimator: Any) -> dict[str, Any]:
    """Return `estimator.get_params(deep=True)`, or nothing for an object that does not follow scikit-learn's API."""
    try:
        return dict(estimator.get_params())
    except AttributeError:
        return {}


def get_direct_parameters(estimator: Any) -> dict[str, Any]:
    """Return the parameters of `estimator` without those of nested estimators, or the keywords of a `partial`."""
    if isinstance(estimator, functools.partial):
        return dict(estimator.keywords)
    try:
        return dict(estimator.get_params(deep=False))
    except AttributeError, TypeError:  # it does not follow scikit-learn's API
        return {}


def set_direct_parameter(estimator: Any, name: str, value: Any) -> None:
    """Set one of the parameters that `get_direct_parameters` returns."""
    if isinstance(estimator, functools.partial):
        estimator.keywords[name] = value
    else:
        estimator.set_params(**{name: value})


def list_child_estimators(estimator: Any) -> list[Any]:
    """Return the estimators among the parameters of `estimator`, also within lists and dicts such as a search grid."""
    return _find_estimators(get_direct_parameters(estimator))


def _find_estimators(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return _find_estimators(list(value.values()))
    if isinstance(value, list | tuple):
        return [*_find_estimators(item) for item in value]
    is_estimator = not isinstance(value, type) and (hasattr(value, "fit") or hasattr(value, "fit_resample"))
    return [value] if is_estimator else []


def list_estimators(estimator: Any) -> list[Any]:
    """Return `estimator`, followed by all estimators that are nested in it."""
    return [estimator, *[*list_estimators(child) for child in list_child_estimators(estimator)]]
