"""The parameters of library estimators that refer to columns, such as `monotonic_cst` and `interaction_constraints`.

The user means the columns of the table, but an estimator receives encoded dimensions in another order. So a parameter
is first expressed by column names, which no step changes, and is bound to the dimensions when the model is fitted.
"""

import json
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from foldwise.data.anonymity import RARE_CATEGORY
from foldwise.data.monotone import MAX_CLASS_COUNT
from foldwise.errors import InputError
from foldwise.features.numeric import NumericEncoder
from foldwise.features.schema import MISSING_CATEGORY, FeatureSpec
from foldwise.io.parsing import BOOLEAN_LABELS
from foldwise.steps.base.parameters import get_nested_parameters
from foldwise.utils.formatting import format_suggestion, format_values
from foldwise.utils.text import normalize_category

# A sign per column. The last two are aliases of LightGBM.
MONOTONE_PARAMETERS = ("monotonic_cst", "monotone_constraints", "monotone_constraint", "mc")
# A number per column, with the number of a column that is not listed.
WEIGHT_PARAMETERS = frozendict(
    feature_weights=1,
    feature_contri=1,
    cegb_penalty_feature_lazy=0,
    cegb_penalty_feature_coupled=0,
    max_bin_by_feature=255,
)
# Lists of columns that may interact, or one of the keywords.
GROUP_PARAMETERS = ("interaction_cst", "interaction_constraints")
GROUP_KEYWORDS = ("pairwise", "no_interactions")
# They declare categorical columns, which an estimator receives only with `as_frame`.
CATEGORY_PARAMETERS = ("categorical_feature", "categorical_features", "feature_types")
CATEGORY_KEYWORDS = ("from_dtype", "auto", "")


@dataclass(frozen=True)
class InputLayout:
    """The dimensions that an estimator receives.

    Attributes
    ----------
    features : sequence of FeatureSpec
        The features before they are encoded.
    encoder : NumericEncoder or None
        Their encoder, or None if the estimator receives them as a DataFrame.
    """

    features: Sequence[FeatureSpec]
    encoder: NumericEncoder | None

    @property
    def feature_indices(self) -> np.ndarray:
        """The index of the feature of each dimension."""
        return np.arange(len(self.features)) if self.encoder is None else self.encoder.feature_indices

    @property
    def sources(self) -> list[Hashable]:
        """The column from which each dimension is derived."""
        return [self.features[index].source for index in self.feature_indices.tolist()]

    def expand_signs(self, signs: Mapping[Any, int]) -> np.ndarray:
        """Return the sign of each dimension, given signs by column. A column that has no feature is ignored."""
        dimension_signs = np.zeros(len(self.feature_indices), int)
        names = [feature.name for feature in self.features]
        for name, sign in signs.items():
            if sign and name in names:
                index = names.index(name)
                dimension_signs[self.feature_indices == index] = sign * self._get_slopes(index)
            elif sign and name in self.sources:
                raise InputError(f"{name!r} cannot be constrained: it is a date, a text or has many categories.")
        return dimension_signs

    def _get_slopes(self, feature_index: int) -> np.ndarray | int:
        """Return whether each dimension of a feature rises or falls with the feature's value."""
        feature = self.features[feature_index]
        if feature.categories is None:
            return 1
        if self.encoder is None:
            raise InputError(f"{feature.name!r} cannot be constrained with `as_frame`, since it is categorical.")
        if not feature.is_nominal:
            return 1
        slopes = _get_boolean_slopes(feature.name, list(feature.categories.categories))
        if feature_index in self.encoder.one_hot_indices:
            return np.asarray(slopes[self.encoder.category_codes[feature_index].astype(int)])
        # One dimension has the category codes, so it rises if `yes` has a higher code than `no`.
        return 1 if slopes.argmax() >= slopes.argmin() else -1


def _get_boolean_slopes(name: Hashable, categories: list[Any]) -> np.ndarray:
    """Return 1 for `yes`, -1 for `no` and 0 for a missing value. The pool of rare categories is the absent one."""
    labels = [BOOLEAN_LABELS.get(normalize_category(str(category)), category) for category in categories]
    slopes = {"yes": 1, "no": -1, MISSING_CATEGORY: 0, RARE_CATEGORY: -1 if "yes" in labels else 1}
    if not slopes.keys() >= set(labels):
        raise InputError(f"{name!r} cannot be constrained: its categories {format_values(categories)} have no order.")
    return np.array([slopes[label] for label in labels])


def get_library_name(estimator: Any) -> str | None:
    """Return "lightgbm" or "xgboost" for an estimator of that library or a subclass of one, and otherwise None."""
    packages = {base.__module__.partition(".")[0] for base in type(estimator).__mro__}
    return next(iter(packages & {"lightgbm", "xgboost"}), None)


def _iterate_parameters(estimator: Any) -> Iterator[tuple[Any, str, Any]]:
    """Yield the owner, the name and the value of each parameter that is set, in nested estimators too."""
    parameters = get_nested_parameters(estimator)
    for path, value in parameters.items():
        owner_path, _, name = path.rpartition("__")
        owner = parameters.get(owner_path, estimator)
        if value is not None and (name != "mc" or get_library_name(owner) == "lightgbm"):
            yield owner, name, value


def _receives_columns(owner: Any, estimator: Any, *, as_frame: bool) -> bool:
    """Return False for an estimator inside one that takes a DataFrame, and so may build columns of its own."""
    return not as_frame or owner is estimator


def check_monotone_parameters(estimator: Any, class_count: int) -> None:
    """Raise an InputError for a sign other than -1, 0 or 1, and for a constraint with more than two classes."""
    for _, name, value in _iterate_parameters(estimator):
        if name not in MONOTONE_PARAMETERS:
            continue
        values = _parse_values(value)
        signs = list(values.values()) if isinstance(values, dict) else values
        if not all(sign in (-1, 0, 1) for sign in signs):
            raise InputError(f"{name} must have the values -1, 0 or 1; got {format_values(signs)}.")
        if class_count > MAX_CLASS_COUNT and any(signs):
            raise InputError(f"{name}: monotone constraints need two classes, but there are {class_count}.")


def reverse_monotone_parameters(estimator: Any) -> None:
    """Negate every sign. The libraries constrain the second class, so this constrains the first one."""
    for owner, name, value in _iterate_parameters(estimator):
        if name in MONOTONE_PARAMETERS:
            signs = _parse_values(value)
            if isinstance(signs, dict):
                owner.set_params(**{name: {column: -sign for column, sign in signs.items()}})
            else:
                owner.set_params(**{name: tuple(-sign for sign in signs)})


def name_parameter_columns(estimator: Any, column_names: Sequence[Hashable], *, as_frame: bool) -> None:
    """Express the column parameters of `estimator` by `column_names`, which a position indexes.

    Raises
    ------
    InputError
        If a column is unknown, if a list has another length than `column_names`, or if a parameter declares
        categorical columns without `as_frame`.
    """
    for owner, name, value in _iterate_parameters(estimator):
        if not _receives_columns(owner, estimator, as_frame=as_frame):
            continue
        named_value = _name_columns(name, value, column_names)
        if named_value is not None:
            for column in named_value if isinstance(named_value, dict) else [*group for group in named_value]:
                if column not in column_names:
                    suggestion = format_suggestion(str(column), map(str, column_names))
                    raise InputError(f"{name}: {column!r} is not a feature. {suggestion}")
            owner.set_params(**{name: named_value})
        elif name in CATEGORY_PARAMETERS and not as_frame and not _is_keyword(value, CATEGORY_KEYWORDS):
            raise InputError(
                f"{name} is not supported, because the model receives encoded columns. Declare the type in `columns`, "
                "and give the model `as_frame: true` to pass it the categories."
            )


def bind_column_parameters(estimator: Any, layout: InputLayout) -> None:
    """Express the column parameters of `estimator` by the dimensions of `layout`. A position indexes its features."""
    feature_names = [feature.name for feature in layout.features]
    for owner, name, value in _iterate_parameters(estimator):
        if not _receives_columns(owner, estimator, as_frame=layout.encoder is None):
            continue
        named_value = _name_columns(name, value, feature_names)
        if named_value is None:
            continue
        bound_value: Any
        if name in MONOTONE_PARAMETERS:
            bound_value = tuple(layout.expand_signs(named_value).tolist())
        elif name in WEIGHT_PARAMETERS:
            bound_value = [named_value.get(source, WEIGHT_PARAMETERS[name]) for source in layout.sources]
        else:
            groups = [
                [index for index, source in enumerate(layout.sources) if source in group] for group in named_value
            ]
            bound_value = [group for group in groups if group] or None
            if bound_value and get_library_name(owner) == "xgboost":  # it takes positions only as text
                bound_value = json.dumps(bound_value)
        owner.set_params(**{name: bound_value})


def _name_columns(name: str, value: Any, column_names: Sequence[Hashable]) -> Any:
    """Return the value of parameter `name` by column names, or None if it refers to no column."""
    if name in MONOTONE_PARAMETERS or name in WEIGHT_PARAMETERS:
        return _name_values(name, _parse_values(value), column_names)
    if name not in GROUP_PARAMETERS or _is_keyword(value, GROUP_KEYWORDS):
        return None
    if isinstance(value, str):
        value = [_parse_values(group) for group in re.findall(r"\[([^][]*)\]", value)]
    if not all(isinstance(group, list | tuple | set | np.ndarray) for group in value):
        raise InputError(f"{name} must be a list of lists of columns; got {value!r}.")
    return [[_get_column_name(name, column, column_names) for column in group] for group in value]


def _name_values(name: str, values: dict[Any, Any] | list[Any], column_names: Sequence[Hashable]) -> dict[Any, Any]:
    if isinstance(values, list):
        if len(values) != len(column_names):
            raise InputError(
                f"{name} has {len(values)} values, but there are {len(column_names)} features: "
                f"{format_values(column_names, max_count=30)}. Give one for each, or a dict by name."
            )
        values = dict(zip(column_names, values, strict=True))
    return {_get_column_name(name, column, column_names): value for column, value in values.items()}


def _get_column_name(name: str, column: Any, column_names: Sequence[Hashable]) -> Any:
    """Return the name of a column that parameter `name` gives by its name or by its position."""
    if not isinstance(column, Integral) or column in column_names:
        return column
    if not 0 <= int(column) < len(column_names):
        raise InputError(f"{name}: position {column} is outside the {len(column_names)} features.")
    return column_names[int(column)]


def _parse_values(value: Any) -> dict[Any, Any] | list[Any]:
    """Convert a value per column to a dict or a list. The boosters also accept text, such as "(1,0,-1)"."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, str):
        return [json.loads(number) for number in re.findall(r"-?\d+(?:\.\d+)?", value)]
    return list(np.atleast_1d(value).tolist())


def _is_keyword(value: Any, keywords: Sequence[str]) -> bool:
    return isinstance(value, str) and value in keywords
