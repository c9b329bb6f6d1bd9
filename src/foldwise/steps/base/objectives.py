"""What the objective of a library's estimator implies for its target and for its raw output."""

from typing import Any

from foldwise.steps.base.parameters import get_direct_parameters, list_estimators, set_direct_parameter

OBJECTIVE_PARAMETERS = ("objective", "objective_type", "app", "application", "loss")

# These predict the exponential of their raw output. The target may be scaled, but must not become negative.
LOG_LINK_OBJECTIVES = ("poisson", "gamma", "tweedie", "count:poisson", "reg:gamma", "reg:tweedie")
# These predict the sigmoid of their raw output, and need a target from 0 to 1.
LOGIT_LINK_OBJECTIVES = ("binary", "binary:logistic", "reg:logistic", "cross_entropy", "xentropy")
# The prediction is neither the raw output nor, for a classifier, its sigmoid or softmax.
OTHER_LINK_OBJECTIVES = (
    *("cross_entropy_lambda", "xentlambda", "multiclassova", "multiclass_ova", "ova", "ovr"),
    *("binary:hinge", "binary:logitraw", "survival:cox", "survival:aft"),
)
# These losses have a constant in the unit of the target, such as the 1 of log(1 + y).
UNIT_DEPENDENT_OBJECTIVES = ("reg:squaredlogerror", "mape", "mean_absolute_percentage_error")


def list_objectives(estimator: Any) -> list[Any]:
    """Return the objectives that are set in `estimator` and in the estimators inside it: names or callables."""
    parameters = [get_direct_parameters(part) for part in list_estimators(estimator)]
    return [values[name] for values in parameters for name in OBJECTIVE_PARAMETERS if values.get(name) is not None]


def needs_raw_target(regressor: Any) -> bool:
    """Return whether scaling the target would change or invalidate what `regressor` minimizes."""
    names = (*LOGIT_LINK_OBJECTIVES, *OTHER_LINK_OBJECTIVES, *UNIT_DEPENDENT_OBJECTIVES)
    return any(callable(objective) or objective in names for objective in list_objectives(regressor))


def has_log_link(regressor: Any) -> bool:
    """Return whether the objective of `regressor` has a log link."""
    return any(objective in LOG_LINK_OBJECTIVES for objective in list_objectives(regressor))


def has_default_link(estimator: Any, *, is_classifier: bool) -> bool:
    """Return whether the trees of a booster sum to the log-odds of a classifier, or to a regressor's prediction."""
    names = (*LOG_LINK_OBJECTIVES, *OTHER_LINK_OBJECTIVES, *(() if is_classifier else LOGIT_LINK_OBJECTIVES))
    if any(objective in names for objective in list_objectives(estimator)):
        return False
    parameters = [get_direct_parameters(part) for part in list_estimators(estimator)]
    return not any(
        values.get("reg_sqrt")
        or values.get("linear_tree")
        or values.get("booster") == "gblinear"
        or values.get("sigmoid", 1) != 1
        for values in parameters
    )


def scale_base_score(regressor: Any, *, shift: float, scale: float) -> None:
    """Convert XGBoost's initial prediction from the unit of the target to that of `(y - shift) / scale`, in place."""
    for part in list_estimators(regressor):
        base_score = get_direct_parameters(part).get("base_score")
        if base_score is not None:
            set_direct_parameter(part, "base_score", (base_score - shift) / scale)
