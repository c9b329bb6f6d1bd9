"""Changes to a built-in model's class or defaults that some of the user's parameters require."""

import copy
from typing import Any

from foldwise.pipeline.specs import ResolvedModel


def _add_defaults(model: ResolvedModel, **defaults: Any) -> ResolvedModel:
    return copy.replace(model, defaults=model.defaults | defaults)


def adjust_logistic(model: ResolvedModel) -> ResolvedModel:
    """Choose the solver and the scaling that suit the penalty."""
    params = model.params
    has_l1_penalty = params.get("l1_ratio") or params.get("penalty") in ("l1", "elasticnet")
    if has_l1_penalty:
        model = _add_defaults(model, solver="saga")  # the only solver for every such penalty

    # Only an unpenalized intercept compensates for centered inputs.
    has_unpenalized_intercept = params.get("fit_intercept", True) and params.get("solver") != "liblinear"
    if not has_unpenalized_intercept:
        model = copy.replace(model, scaling="standard")
    return model


def adjust_ridge(model: ResolvedModel) -> ResolvedModel:
    """Use Ridge in place of RidgeCV if `alpha` is fixed."""
    if "alpha" not in model.params:
        return model
    return copy.replace(model, path="sklearn.linear_model.Ridge", defaults={})


def adjust_svm(model: ResolvedModel) -> ResolvedModel:
    """Use LinearSVC or LinearSVR for a linear kernel. They store no support vectors and need no `max_rows`."""
    if model.params.get("kernel") != "linear":
        return model
    return copy.replace(
        model,
        path=model.path.replace(".SV", ".LinearSV"),
        defaults={},
        params={name: value for name, value in model.params.items() if name != "kernel"},
        stores_rows=False,
    )


def adjust_random_forest(model: ResolvedModel) -> ResolvedModel:
    """Unset `max_samples` without bootstrapping, as scikit-learn requires."""
    if model.params.get("bootstrap", True):
        return model
    return _add_defaults(model, max_samples=None)


def adjust_lightgbm(model: ResolvedModel) -> ResolvedModel:
    """Make the bagging fractions take effect, and fix the histogram layout."""
    params = model.params
    bagging_fractions = [params.get(name, 1) for name in ("subsample", "pos_bagging_fraction", "neg_bagging_fraction")]
    if min(bagging_fractions) < 1 and params.get("boosting_type") != "goss":
        model = _add_defaults(model, subsample_freq=1)  # the library's default of 0 disables subsampling

    # Unless one is forced, LightGBM benchmarks both layouts at every fit.
    if "force_row_wise" in params or "force_col_wise" in params:
        return model
    if params.get("colsample_bytree") == 1:  # row-wise is faster when most columns are used
        return _add_defaults(model, force_row_wise=True)
    return _add_defaults(model, force_col_wise=True)
