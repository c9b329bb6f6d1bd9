"""The parameters of library estimators that refer to classes.

An estimator is fitted on class indices, so these parameters are translated twice: from the user's labels to the indices
of the study when a step is constructed, and from those to the indices of the classes that occur when it is fitted.
"""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier

from foldwise.errors import InputError
from foldwise.steps.base.parameters import get_direct_parameters, list_estimators, set_direct_parameter
from foldwise.utils.formatting import format_values

# These act on class 1 of two, and the boosters ignore them with more classes. The values are their defaults.
BINARY_PARAMETERS = frozendict(
    scale_pos_weight=1,
    pos_bagging_fraction=1,
    pos_sub_row=1,
    pos_subsample=1,
    pos_bagging=1,
    neg_bagging_fraction=1,
    neg_sub_row=1,
    neg_subsample=1,
    neg_bagging=1,
    is_unbalance=False,
    unbalance=False,
    unbalanced_sets=False,
)
# With two classes, these refer to class 1 whenever they are set: its probability, or a metric such as its recall.
POSITIVE_CLASS_PARAMETERS = ("base_score", "scoring")
ONE_VS_REST_OBJECTIVES = ("multiclassova", "multiclass_ova", "ova", "ovr")
SEARCH_SPACE_PARAMETERS = ("param_grid", "param_distributions")


@dataclass(frozen=True)
class ClassTranslator:
    """Rewrites parameters from class labels to class indices.

    Attributes
    ----------
    labels : sequence
        The label of each index.
    find_index : callable or None
        Maps a label in a parameter to its index, and raises for an unknown one. With None it is looked up in `labels`,
        and the entry of an absent class is dropped.
    """

    labels: Sequence[Any]
    find_index: Callable[[Any], int] | None = None

    def translate_estimator(self, estimator: Any) -> None:
        """Translate the parameters of `estimator` and of the estimators and search spaces in it, in place."""
        for owner in list_estimators(estimator):
            for name, value in get_direct_parameters(owner).items():
                if name == "constant" and not isinstance(owner, DummyClassifier):  # elsewhere it is a number
                    continue
                translated_value = self._translate_value(name, value)
                if translated_value is not value:
                    set_direct_parameter(owner, name, translated_value)

    def _translate_value(self, name: str, value: Any) -> Any:
        match name, value:
            case _, None:
                return value
            case "class_weight" | "class_weights", Mapping():
                return dict.fromkeys(range(len(self.labels)), 1) | self._translate_keys(name, value)
            case "sampling_strategy", Mapping():
                return self._translate_keys(name, value)
            case "sampling_strategy", list() | tuple():
                return list(self._translate_keys(name, dict.fromkeys(value)))
            case "sampling_strategy", _ if callable(value):
                return _TranslatedStrategy(value, self)
            case "priors" | "class_prior", _:
                return self._translate_priors(name, value)
            case "outlier_label", "most_frequent":
                return value
            case "pos_label" | "constant" | "outlier_label", str() | int() | float() | np.generic():
                return self._translate_label(name, value)
            case "scoring", _:
                return self._translate_scoring(value)
            case _ if name in SEARCH_SPACE_PARAMETERS:
                return self._translate_search_space(value)
        return value

    def _get_index(self, name: str, label: Any) -> int | None:
        if self.find_index is None:
            return self.labels.index(label) if label in self.labels else None
        try:
            return self.find_index(label)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None

    def _translate_label(self, name: str, label: Any) -> int:
        index = self._get_index(name, label)
        if index is None:
            raise InputError(f"{name}: its class has no training rows.")
        return index

    def _translate_keys(self, name: str, values: Mapping[Any, Any]) -> dict[int, Any]:
        indexed_values = {}
        for label, value in values.items():
            index = self._get_index(name, label)
            if index is None:
                continue
            if index in indexed_values:
                raise InputError(f"{name} names the class {self.labels[index]!r} twice. Use the labels of the classes.")
            indexed_values[index] = value
        return indexed_values

    def _translate_priors(self, name: str, priors: Any) -> Any:
        """Return the priors by index, which `fit` can match to its classes. At `fit` they become the library's list."""
        if not isinstance(priors, Mapping):
            if self.find_index is None or len(priors) != len(self.labels):
                return priors
            return dict(enumerate(priors))
        indexed_priors = self._translate_keys(name, priors)
        if self.find_index is not None:
            return indexed_priors
        if len(indexed_priors) < len(self.labels):
            raise InputError(f"{name} must have a value for each class; got {format_values(priors.values())}.")
        values = np.array([indexed_priors[index] for index in range(len(self.labels))], float)
        return values / values.sum() if len(values) < len(priors) else values

    def _translate_scoring(self, scoring: Any) -> Any:
        """Translate the `pos_label` of a scorer from `make_scorer`, which has no public access to its keywords."""
        if isinstance(scoring, Mapping):
            return {name: self._translate_scoring(scorer) for name, scorer in scoring.items()}
        keywords = getattr(scoring, "_kwargs", {})
        if keywords.get("pos_label") is None:
            return scoring
        scorer = copy.copy(scoring)
        scorer._kwargs = keywords | {"pos_label": self._translate_label("pos_label", keywords["pos_label"])}
        return scorer

    def _translate_search_space(self, space: Any) -> Any:
        if not isinstance(space, Mapping):
            return [self._translate_search_space(subspace) for subspace in space]
        translated_space = dict(space)
        for path, candidates in space.items():
            if isinstance(candidates, list | tuple):
                _, _, name = path.rpartition("__")
                translated_space[path] = [self._translate_value(name, candidate) for candidate in candidates]
        return translated_space


@dataclass(frozen=True)
class _TranslatedStrategy:
    """A callable `sampling_strategy` that takes and returns class indices, around one that uses labels."""

    strategy: Callable[[np.ndarray], Mapping[Any, int]]
    translator: ClassTranslator

    def __call__(self, y: np.ndarray) -> dict[int, int]:
        row_counts = self.strategy(np.asarray(self.translator.labels)[y])
        return self.translator._translate_keys("sampling_strategy", row_counts)


def _list_parameter_values(estimator: Any) -> list[tuple[Any, str, Any]]:
    """Return the owner, name and value of the parameters in `estimator`, with each dimension of a search space."""
    entries = []
    for owner in list_estimators(estimator):
        for name, value in get_direct_parameters(owner).items():
            if name not in SEARCH_SPACE_PARAMETERS:
                entries.append((owner, name, value))
                continue
            for space in [value] if isinstance(value, Mapping) else value:
                entries += [(owner, path.rpartition("__")[2], dimension) for path, dimension in space.items()]
    return [(owner, name, value) for owner, name, value in entries if value is not None]


def _is_binary_parameter_set(name: str, value: Any) -> bool:
    return name in BINARY_PARAMETERS and not np.array_equal(value, BINARY_PARAMETERS[name])


def refers_to_positive_class(estimator: Any) -> bool:
    """Return whether a parameter in `estimator` takes class 1 of two for the positive class, without naming it."""
    return any(
        _is_binary_parameter_set(name, value)
        or name in POSITIVE_CLASS_PARAMETERS
        or (name == "objective" and callable(value))
        for _, name, value in _list_parameter_values(estimator)
    )


def check_multiclass_parameters(estimator: Any, class_count: int) -> None:
    """Raise an InputError for a parameter that the boosters would ignore, since there are more than two classes."""
    if any(isinstance(part, OneVsRestClassifier | OneVsOneClassifier) for part in list_estimators(estimator)):
        return
    for owner, name, value in _list_parameter_values(estimator):
        if _is_binary_parameter_set(name, value) and getattr(owner, "objective", None) not in ONE_VS_REST_OBJECTIVES:
            raise InputError(
                f"{name} needs two classes, but there are {class_count}. Use the resampler `class_weight`, or "
                "LightGBM's parameter of that name."
            )


def has_row_counts(sampler: Any) -> bool:
    """Return whether a `sampling_strategy` in `sampler` gives numbers of rows, which refer to the whole table."""
    return any(
        name == "sampling_strategy" and (isinstance(value, Mapping) or callable(value))
        for _, name, value in _list_parameter_values(sampler)
    )
