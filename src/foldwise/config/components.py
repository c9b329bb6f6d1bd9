"""The config of one component of the grid: a feature set, imputer, resampler or model."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Self

from pydantic import ConfigDict, SerializerFunctionWrapHandler, model_serializer, model_validator

from foldwise.config.base import ConfigSection, Text, TextList

# The suffix of an estimator that `foldwise.compare` has stored.
STORED_ESTIMATOR_SUFFIX = ".pkl"
# The parameters that every feature set accepts.
FEATURE_SET_DEFAULT_PARAMS: dict[str, Any] = {"keep": None, "drop": [], "certain_fills": True}
MAX_NAME_LENGTH = 40

_YAML_CONSTANTS = {"true": True, "false": False, "null": None}


def coerce_value(value: Any) -> Any:
    """Convert text that represents a number, a boolean or null to that value, also inside lists and dicts.

    Snakemake's `--config` passes nested values as text, and `read_config_file` leaves 1e-3 and 0.10 as text. Digits
    with a leading zero remain text.
    """
    if isinstance(value, list):
        return [coerce_value(item) for item in value]
    if isinstance(value, dict):
        return {key: coerce_value(item) for key, item in value.items()}
    if not isinstance(value, str) or re.fullmatch(r"0\d+", value):
        return value
    for number_type in (int, float):
        with suppress(ValueError):
            return number_type(value)
    return _YAML_CONSTANTS.get(value.lower(), value)


class ComponentFilter(ConfigSection):
    """The components of the other axes that a component is combined with. An omitted axis is not restricted."""

    feature_sets: TextList | None = None
    """The names of the feature sets."""
    imputers: TextList | None = None
    """The names of the imputers."""
    resamplers: TextList | None = None
    """The names of the resamplers."""
    models: TextList | None = None
    """The names of the models."""


class ComponentConfig(ConfigSection):
    """A feature set, imputer, resampler or model. The short form is a method name. Any other key is a parameter."""

    model_config = ConfigDict(extra="allow")
    extra_text_keys = ("keep", "drop", "negative", "groups")

    name: Text = ""
    """Its name in the results: letters, digits, `_`, `.` and `-`. The default is the method name."""
    method: str = ""
    """A built-in method, or the import path of a custom class, function or estimator. The default is `name`."""
    only: ComponentFilter | None = None
    """Restricts the component to a part of the grid."""

    @classmethod
    def expand_short_form(cls, value: Any) -> Any:
        """Accept a bare method name."""
        return {"method": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _resolve_name_and_method(self) -> Self:
        self.method = self.method or self.name
        if not self.method:
            raise ValueError("a component needs a method.")
        if not self.name:
            _, _, self.name = self.method.rpartition(".")
        if len(self.name) > MAX_NAME_LENGTH or not re.fullmatch(r"\w[\w.-]*", self.name):
            raise ValueError(
                f"the name {self.name!r} is invalid; use up to {MAX_NAME_LENGTH} letters, digits, '_', '.' and '-'."
            )
        return self

    @model_serializer(mode="wrap")
    def _keep_null_params(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """`max_depth: null` differs from the method's default, so `exclude_none` must not remove it."""
        values: dict[str, Any] = serialize(self)
        return values | {name: None for name, value in self.raw_params.items() if value is None}

    @property
    def raw_params(self) -> dict[str, Any]:
        """The parameters as they are written, sorted by name. Read class labels here, since they must stay text."""
        return dict(sorted((self.model_extra or {}).items()))

    @property
    def params(self) -> dict[str, Any]:
        """The parameters after `coerce_value`, sorted by name."""
        return {name: coerce_value(value) for name, value in self.raw_params.items()}

    @property
    def is_custom(self) -> bool:
        """Whether `method` is an import path or a stored estimator, and not a built-in method."""
        return "." in self.method

    @property
    def nested_components(self) -> dict[str, ComponentConfig]:
        """The parameters whose value is a stored estimator."""
        return {
            name: ComponentConfig.model_validate(value)
            for name, value in self.raw_params.items()
            if isinstance(value, dict) and str(value.get("method")).endswith(STORED_ESTIMATOR_SUFFIX)
        }

    @property
    def nested_methods(self) -> list[str]:
        """The sorted methods of `nested_components`, and the import path in an `estimator` parameter."""
        methods = [component.method for component in self.nested_components.values()]
        estimator = self.raw_params.get("estimator")
        estimator_method = estimator.get("method") if isinstance(estimator, dict) else estimator
        if isinstance(estimator_method, str) and "." in estimator_method:
            return sorted({*methods, estimator_method})
        return sorted(methods)

    def to_dict(self) -> dict[str, Any]:
        """Return the name, the method and the raw parameters, in an order that is independent of the config's."""
        return {"name": self.name, "method": self.method, **self.raw_params}

    def with_params(self, params: Mapping[str, Any]) -> ComponentConfig:
        """Return a copy with `params` added or replaced, and without `only`."""
        return ComponentConfig.model_validate(self.to_dict() | dict(params))
