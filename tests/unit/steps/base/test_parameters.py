"""One annotation per parameter serves validation at fit and coercion of config values."""

from collections.abc import Callable

import numpy as np
import pytest
from pydantic import ValidationError
from sklearn.base import BaseEstimator
from sklearn.utils._param_validation import InvalidParameterError

from foldwise.steps.base.parameters import (
    create_estimator,
    declare_parameters,
    get_nested_parameters,
    get_parameter_defaults,
    get_parameter_names,
)
from foldwise.steps.imputers import PerColumnImputer
from foldwise.steps.multivariate import NeighbourImputer
from foldwise.steps.resamplers import BorderlineSmote, Smote
from foldwise.steps.wrappers import Pooled

X = np.arange(30.0)[:, None]
Y = np.repeat([0, 1], [20, 10])
INVALID_PARAMETERS = [("ratio", 7), ("ratio", 0), ("k_neighbors", 2.5), ("max_rows", 99), ("kind", "borderline-3")]


@pytest.mark.parametrize(("name", "value"), INVALID_PARAMETERS)
def test_invalid_value_is_rejected_at_fit(name, value):
    sampler = BorderlineSmote(**{name: value})
    with pytest.raises(InvalidParameterError, match=f"The '{name}' parameter of BorderlineSmote must be"):
        sampler.fit_resample(X, Y)


@pytest.mark.parametrize(("name", "value"), INVALID_PARAMETERS)
def test_invalid_config_value_is_rejected_at_creation(name, value):
    with pytest.raises(ValidationError) as error_info:
        create_estimator(BorderlineSmote, {name: value})
    assert [error["loc"] for error in error_info.value.errors()] == [(name,)]


def test_invalid_value_is_rejected_for_single_class():
    with pytest.raises(InvalidParameterError, match=r"a float in the range \(0\.0, 1\.0\]\. Got 7"):
        Smote(ratio=7).fit_resample(X, np.zeros(30, int))


@pytest.mark.parametrize(
    "params",
    [
        {"ratio": 1, "max_rows": 100},
        {"k_neighbors": np.int64(3)},
        {"random_state": np.random.RandomState(0)},
        {"random_state": np.random.default_rng(0)},
    ],
)
def test_closed_bounds_and_numpy_values_are_accepted(params):
    _, y_resampled = Smote(**params).fit_resample(X, Y)
    assert np.bincount(y_resampled).tolist() == [20, 20]


def test_config_values_are_coerced_to_column_names():
    imputer = create_estimator(PerColumnImputer, {"columns": {2024: {"within": 2023}}})
    assert imputer.columns == {"2024": {"within": ["2023"]}}


def test_whole_float_in_config_is_coerced_to_int():
    assert type(create_estimator(NeighbourImputer, {"max_donors": 1e3}).max_donors) is int


def test_defaults_omit_required_parameters():
    assert get_parameter_names(Pooled) == ["estimator", "m"]
    assert get_parameter_defaults(Pooled) == {"m": 5}


def test_duck_typed_estimator_has_no_parameters():
    assert get_nested_parameters(object()) == {}


@pytest.mark.parametrize(
    ("annotation", "valid_value"),
    [(str, "a"), (str | None, None), (list[str], ["a"]), (tuple[int, int], (1, 2)), (Callable, len)],
)
def test_any_class_can_annotate_a_parameter(annotation, valid_value):
    @declare_parameters(kw_only=True)
    class Step(BaseEstimator):
        value: annotation

    Step(value=valid_value)._validate_params()
    with pytest.raises(InvalidParameterError, match="'value' parameter of Step"):
        Step(value=1)._validate_params()
