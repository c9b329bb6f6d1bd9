"""SHAP values of linear models and tree ensembles, from model-specific algorithms.

Only a forest needs the shap library, which is slow to import. For a booster, it would convert every tree and then call
the booster's own TreeSHAP.
"""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import is_classifier
lazy import shap

from foldwise.boosting.libraries import LIBRARIES
from foldwise.pipeline.construction import import_object
from foldwise.pipeline.registry import MODELS
from foldwise.steps.base.model import BaseEncodedModel
from foldwise.steps.base.objectives import has_default_link

# A forest averages identically distributed trees, so its first trees approximate it. TreeSHAP costs leaves × depth²
# per tree and row; trees are included up to this total cost.
MAX_FOREST_COST = 1_000_000
MIN_TREE_COUNT = 5

# Maps (estimator, X, X_train) to the SHAP values of X and their unit.
Explainer = Callable[[Any, np.ndarray, np.ndarray], tuple[np.ndarray, str]]


def _explain_linear_model(estimator: Any, X: np.ndarray, X_train: np.ndarray) -> tuple[np.ndarray, str]:
    deviations = X - X_train.mean(axis=0)
    return _move_outputs_last(deviations[:, np.newaxis] * np.atleast_2d(estimator.coef_)), "log-odds"


def _explain_booster(estimator: Any, X: np.ndarray, X_train: np.ndarray) -> tuple[np.ndarray, str]:
    library_name, *_ = type(estimator).__module__.split(".")
    contributions = LIBRARIES[library_name].predict_contributions(estimator, X)
    n_samples, n_dimensions = X.shape
    values = contributions.reshape(n_samples, -1, n_dimensions + 1)[:, :, :n_dimensions]
    return _move_outputs_last(values), "log-odds"


def _move_outputs_last(values: np.ndarray) -> np.ndarray:
    """Convert the shape (n_samples, n_outputs, n_dimensions) to shap's, which has no axis for a single output."""
    return values[:, 0] if values.shape[1] == 1 else values.swapaxes(1, 2)


def _explain_forest(estimator: Any, X: np.ndarray, X_train: np.ndarray) -> tuple[np.ndarray, str]:
    cumulative_costs = np.cumsum([tree.get_n_leaves() * tree.get_depth() ** 2 for tree in estimator.estimators_])
    tree_count = max(int(np.searchsorted(cumulative_costs, MAX_FOREST_COST)), MIN_TREE_COUNT)
    truncated_forest = copy.copy(estimator)
    truncated_forest.estimators_ = estimator.estimators_[:tree_count]
    explainer = shap.TreeExplainer(truncated_forest)
    return explainer.shap_values(X, check_additivity=False), "probability"


EXPLAINERS: dict[str, Explainer] = {
    "linear": _explain_linear_model,
    "booster": _explain_booster,
    "forest": _explain_forest,
}


def find_exact_explainer(model: Any) -> Explainer | None:
    """Return the explainer that the registry names for the estimator inside `model`, or None.

    The lookup is by class, so it also covers a registered estimator that the config names by its import path. A
    booster with another link, such as that of `objective: poisson`, has none: its trees do not sum in the stated unit.
    """
    if not isinstance(model, BaseEncodedModel) or model.as_frame:
        return None
    if not has_default_link(model.estimator_, is_classifier=is_classifier(model)):
        return None
    estimator_class = type(model.estimator_)
    for spec in MODELS.values():
        if spec.explainer and any(_is_import_path_of(path, estimator_class) for path in spec.paths):
            return EXPLAINERS[spec.explainer]
    return None


def _is_import_path_of(path: str, estimator_class: type) -> bool:
    # The name is compared first, to avoid importing the libraries of other models.
    return path.endswith(f".{estimator_class.__name__}") and import_object(path) is estimator_class
