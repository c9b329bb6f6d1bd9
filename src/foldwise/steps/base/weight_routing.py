"""Passing `sample_weight` to the estimators inside a pipeline, an ensemble or a search.

scikit-learn has two mechanisms, and neither covers every estimator. Without metadata routing, the weights do not reach
a Pipeline inside another meta-estimator. With it, AdaBoost fails. The estimator determines which one is used, so the
result does not depend on the global option `enable_metadata_routing`.
"""

import inspect
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.ensemble import StackingClassifier, StackingRegressor, VotingClassifier, VotingRegressor
from sklearn.metrics import get_scorer
from sklearn.model_selection._search import BaseSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from foldwise.steps.base.parameters import list_child_estimators, list_estimators

SAMPLE_WEIGHT = "sample_weight"
# These forward `sample_weight` without metadata routing, although it is not in the signature of their `fit`.
FORWARDING_CLASSES = (VotingClassifier, VotingRegressor, StackingClassifier, StackingRegressor, BaseSearchCV)


def find_unweighted_estimator(estimator: Any) -> Any:
    """Return the part of `estimator` that cannot be fitted with `sample_weight`, or None if there is no such part."""
    if has_fit_parameter(estimator, SAMPLE_WEIGHT):
        return None
    if isinstance(estimator, Pipeline):
        for _, step in estimator.steps:
            if hasattr(step, "fit_resample"):  # the weights would not match the resampled rows
                return step
    predictors = _list_predictors(estimator)
    if not predictors:
        return estimator
    unweighted_parts = (find_unweighted_estimator(predictor) for predictor in predictors)
    return next((part for part in unweighted_parts if part is not None), None)


def fit_with_weights(estimator: Any, X: Any, y: np.ndarray, sample_weight: np.ndarray) -> None:
    """Fit `estimator`, in which `find_unweighted_estimator` finds nothing. Its metadata requests may be modified."""
    if not _is_library_estimator(estimator):  # its `fit` may rely on the global option
        estimator.fit(X, y, sample_weight=sample_weight)
        return
    parameter_name = _get_unrouted_parameter(estimator)
    has_requests = any(hasattr(part, "_metadata_request") for part in list_estimators(estimator)[1:])
    if parameter_name is None or has_requests:
        with config_context(enable_metadata_routing=True):
            _request_weights(estimator)
            estimator.fit(X, y, sample_weight=sample_weight)
    else:
        with config_context(enable_metadata_routing=False):
            estimator.fit(X, y, **{parameter_name: sample_weight})


def _is_library_estimator(estimator: Any) -> bool:
    """Return whether `estimator` is a Pipeline, or has the `fit` of a class of scikit-learn or imbalanced-learn."""
    library, _, _ = getattr(getattr(estimator, "fit", None), "__module__", "").partition(".")
    return isinstance(estimator, Pipeline) or library in ("sklearn", "imblearn")


def _list_predictors(estimator: Any) -> list[Any]:
    """Return the predictors to which a meta-estimator of scikit-learn passes the parameters of `fit`."""
    if isinstance(estimator, Pipeline):
        return [estimator.steps[-1][1]]
    if not _is_library_estimator(estimator):
        return []
    if not isinstance(estimator, FORWARDING_CLASSES) and not _has_keyword_parameters(estimator):
        return []
    return [child for child in list_child_estimators(estimator) if hasattr(child, "predict")]


def _has_keyword_parameters(estimator: Any) -> bool:
    return inspect.getfullargspec(inspect.unwrap(estimator.fit)).varkw is not None


def _get_unrouted_parameter(estimator: Any) -> str | None:
    """Return the parameter of `fit` that passes weights to all predictors without metadata routing, if there is one."""
    predictors = _list_predictors(estimator)
    parameter_names = [_get_unrouted_parameter(predictor) for predictor in predictors]
    if isinstance(estimator, Pipeline):
        step_name, _ = estimator.steps[-1]
        return parameter_names[0] and f"{step_name}__{parameter_names[0]}"
    if isinstance(estimator, FORWARDING_CLASSES):
        return SAMPLE_WEIGHT if set(parameter_names) == {SAMPLE_WEIGHT} else None
    if not has_fit_parameter(estimator, SAMPLE_WEIGHT):
        return None
    # Bagging and calibration weight only the predictors that have the parameter in their signature.
    skips_predictor = any(
        not has_fit_parameter(predictor, SAMPLE_WEIGHT) and find_unweighted_estimator(predictor) is None
        for predictor in predictors
    )
    return None if skips_predictor else SAMPLE_WEIGHT


def _request_weights(estimator: Any) -> None:
    """Request the weights for all predictors and scorers, and for no transformer. Explicit requests are kept."""
    for part in list_estimators(estimator):
        if hasattr(part, "_get_metadata_request"):
            requests = part._get_metadata_request()
            for method_name in ("fit", "score"):
                if getattr(requests, method_name).requests.get(SAMPLE_WEIGHT, False) is None:
                    getattr(part, f"set_{method_name}_request")(sample_weight=hasattr(part, "predict"))
        if getattr(part, "scoring", None) is not None:
            part.scoring = _make_weighted_scoring(part.scoring)


def _make_weighted_scoring(scoring: Any) -> Any:
    """Return the parameter `scoring` of a search, with scorers that request the weights."""
    if isinstance(scoring, dict):
        return {name: _make_weighted_scoring(scorer) for name, scorer in scoring.items()}
    if isinstance(scoring, list | tuple | set):
        return {name: _make_weighted_scoring(name) for name in scoring}
    scorer = get_scorer(scoring)
    if get_routing_for_object(scorer).score.requests.get(SAMPLE_WEIGHT, False) is None:
        scorer.set_score_request(sample_weight=True)
    return scorer
