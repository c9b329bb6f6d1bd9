"""Giving a model the constraints of the config, toward the user's positive class."""

from typing import Any

from foldwise.pipeline.context import StepContext
from foldwise.steps.base.column_parameters import (
    check_monotone_parameters,
    name_parameter_columns,
    reverse_monotone_parameters,
)
from foldwise.steps.base.monotone import check_constrainable


def translate_column_parameters(estimator: Any, context: StepContext, *, as_frame: bool) -> None:
    """Make the column parameters of `estimator` refer to the user's features and to the positive class."""
    check_monotone_parameters(estimator, len(context.classes))
    if context.feature_names:
        name_parameter_columns(estimator, context.feature_names, as_frame=as_frame)
    if _is_first_class_positive(context):
        reverse_monotone_parameters(estimator)


def get_model_signs(estimator: Any, context: StepContext) -> dict[str, int] | None:
    """Return the parameter `monotone` of the model around `estimator`.

    Raises
    ------
    NotApplicableError
        If there are constraints, and `estimator` cannot enforce them.
    """
    if not context.feature_signs:
        return None
    check_constrainable(estimator)
    orientation = -1 if _is_first_class_positive(context) else 1
    return {name: orientation * sign for name, sign in context.feature_signs.items()}


def _is_first_class_positive(context: StepContext) -> bool:
    return context.positive_class == 0
