"""Fitting a library's estimator so that its output is monotone in given dimensions."""

from collections.abc import Callable
from typing import Any

import numpy as np
lazy from sklearn.linear_model._base import LinearClassifierMixin, LinearModel

from foldwise.errors import InputError, NotApplicableError
from foldwise.steps.base.column_parameters import MONOTONE_PARAMETERS, get_library_name
from foldwise.steps.base.fitting import clone_estimator
from foldwise.steps.base.parameters import get_nested_parameters

# These losses replace each leaf's value with a quantile after the constraints have been applied.
QUANTILE_LOSSES = (
    "absolute_error",
    "quantile",
    "l1",
    "mae",
    "mape",
    "regression_l1",
    "mean_absolute_error",
    "mean_absolute_percentage_error",
    "reg:absoluteerror",
    "reg:quantileerror",
)
# By parameter, whether a value makes a tree library ignore or break its constraints.
UNSAFE_VALUE_TESTS: dict[str, Callable[[Any], bool]] = {
    "loss": lambda value: value in QUANTILE_LOSSES,
    "objective": lambda value: value in QUANTILE_LOSSES,
    "booster": lambda value: value == "gblinear",
    "missing": lambda value: not np.isnan(value),
    "monotone_constraints_method": lambda value: value != "basic",
    "linear_tree": bool,
    "zero_as_missing": bool,
    "quant_train_renew_leaf": bool,
}


def is_linear_model(estimator: Any) -> bool:
    """Return whether the output of `estimator` rises with a weighted sum of its inputs."""
    return isinstance(estimator, LinearModel | LinearClassifierMixin)


def _find_monotone_parameter(estimator: Any) -> str | None:
    """Return the name of the parameter by which `estimator` itself takes a sign per dimension, if it has one."""
    parameters = get_nested_parameters(estimator)
    if get_library_name(estimator) == "lightgbm":  # it lists only the keywords that are set
        return next((name for name in MONOTONE_PARAMETERS if name in parameters), "monotone_constraints")
    return next((name for name in ("monotonic_cst", "monotone_constraints") if name in parameters), None)


def _get_own_signs(estimator: Any) -> np.ndarray:
    """Return the sign of each dimension in the bound parameters of `estimator`, or a single 0 if it has none."""
    return np.asarray(get_nested_parameters(estimator).get(_find_monotone_parameter(estimator) or "") or 0)


def list_constrained_dimensions(estimator: Any) -> list[int]:
    """Return the dimensions that the bound parameters of `estimator` constrain."""
    return list(np.flatnonzero(_get_own_signs(estimator)).tolist())


def check_constrainable(estimator: Any) -> None:
    """Raise NotApplicableError unless `fit_monotone` can guarantee the constraints for `estimator`."""
    if is_linear_model(estimator):
        return
    class_name = type(estimator).__name__
    if _find_monotone_parameter(estimator) is None:
        raise NotApplicableError(f"{class_name} cannot enforce `monotone`")
    for name, value in get_nested_parameters(estimator).items():
        if name in UNSAFE_VALUE_TESTS and value is not None and UNSAFE_VALUE_TESTS[name](value):
            raise NotApplicableError(f"{class_name} cannot enforce `monotone` with {name}={value!r}")


def fit_monotone(estimator: Any, X: Any, signs: np.ndarray, fit_estimator: Callable[[Any, Any], Any]) -> Any:
    """Fit an estimator under monotone constraints.

    Parameters
    ----------
    estimator : estimator
        An unfitted estimator that passes `check_constrainable`. Its own constraints are kept.
    X : array-like of shape (n_samples, n_dimensions)
        Training rows.
    signs : ndarray of shape (n_dimensions,)
        1 where the output, or the probability of the second class, must not fall; -1 where it must not rise; else 0.
    fit_estimator : callable
        Fits its first argument on the rows in its second, and returns it.

    Returns
    -------
    estimator
        `estimator` or a clone of it, fitted.
    """
    if is_linear_model(estimator):
        return _fit_signed_coefficients(estimator, X, signs, fit_estimator)
    name = _find_monotone_parameter(estimator)
    assert name is not None, "`check_constrainable` refuses an estimator without such a parameter."
    own_signs = _get_own_signs(estimator)
    if (own_signs * signs < 0).any():
        raise InputError(f"{name} gives a column the opposite direction of `monotone`.")
    estimator.set_params(**{name: tuple(np.sign(own_signs + signs).astype(int).tolist())})
    return fit_estimator(estimator, X)


def _fit_signed_coefficients(
    estimator: Any, X: Any, signs: np.ndarray, fit_estimator: Callable[[Any, Any], Any]
) -> Any:
    """Fit a linear model by an active set method, so that its own solver, penalty and loss apply.

    The dimensions whose coefficients have the wrong sign are fixed at zero until none is left. Then each is released
    again if that leaves all signs correct.
    """

    def fit_without(fixed_mask: np.ndarray) -> tuple[Any, np.ndarray]:
        model = fit_estimator(clone_estimator(estimator), X * ~fixed_mask)
        model.coef_[..., fixed_mask] = 0
        return model, np.ravel(model.coef_) * signs < 0

    fixed_mask = np.zeros(len(signs), bool)
    model, violation_mask = fit_without(fixed_mask)
    while violation_mask.any():
        fixed_mask |= violation_mask
        model, violation_mask = fit_without(fixed_mask)

    if fixed_mask.sum() > 1:
        for index in np.flatnonzero(fixed_mask):
            fixed_mask[index] = False
            candidate, violation_mask = fit_without(fixed_mask)
            if violation_mask.any():
                fixed_mask[index] = True
            else:
                model = candidate
    return model
