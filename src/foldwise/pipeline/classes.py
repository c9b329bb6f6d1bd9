"""Making the parameters of a library's estimator refer to the user's classes, and to the positive class."""

import functools
from collections.abc import Sequence
from typing import Any

from foldwise.config.components import coerce_value
from foldwise.errors import InputError
from foldwise.pipeline.context import StepContext
from foldwise.steps.base.class_parameters import (
    ClassTranslator,
    check_multiclass_parameters,
    refers_to_positive_class,
)
from foldwise.utils.text import find_class_index


def translate_class_parameters(estimator: Any, context: StepContext) -> None:
    """Replace the class labels in the parameters of `estimator` with indices into `context.classes`, in place.

    Raises
    ------
    InputError
        If a label is not a class, or if a parameter needs two classes and there are more.
    """
    if not context.classes:
        return
    if len(context.classes) > 2:
        check_multiclass_parameters(estimator, len(context.classes))
    labels = [coerce_value(name) for name in context.classes]
    find_index = functools.partial(_find_label_or_index, classes=context.classes)
    ClassTranslator(labels, find_index).translate_estimator(estimator)


def needs_reversed_classes(estimator: Any, context: StepContext) -> bool:
    """Return whether the first of two classes is the positive one, and a parameter assumes that the second is."""
    return len(context.classes) == 2 and context.positive_class == 0 and refers_to_positive_class(estimator)


def _find_label_or_index(label: Any, classes: Sequence[str]) -> int:
    """Return the index of the class `label`. An integer that is not a class name is taken as an index."""
    try:
        return find_class_index(label, classes)
    except InputError:
        if not str(label).isdecimal() or int(label) >= len(classes):
            raise
        return int(label)
