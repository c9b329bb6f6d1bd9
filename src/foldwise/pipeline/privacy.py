"""Detecting whole training rows in a fitted step, since a model that is shared should not disclose them."""

import io
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from foldwise.config.components import ComponentConfig
from foldwise.pipeline.lookup import get_nested_code_paths, stores_rows

# The attributes in which scikit-learn's estimators store some or all training rows.
ROW_ATTRIBUTES = {"support_vectors_", "_fit_X"}


class _TrainingRowDetector(cloudpickle.Pickler):
    """Finds training rows by pickling, which visits everything that an object holds, however its class stores it."""

    def __init__(self, training_row_count: int) -> None:
        super().__init__(io.BytesIO())
        self.training_row_count = training_row_count
        self.has_training_rows = False

    def persistent_id(self, value: Any) -> str | None:
        """Inspect `value`. Arrays and frames get an id, so that their content is not serialized."""
        if isinstance(value, dict) and not ROW_ATTRIBUTES.isdisjoint(value):
            self.has_training_rows = True
        if not isinstance(value, np.ndarray | pd.DataFrame):
            return None
        is_table = value.ndim == 2 and value.shape[1] > 1
        if is_table and len(value) >= self.training_row_count:
            self.has_training_rows = True
        return "skipped"


def contains_training_rows(axis: str, component: ComponentConfig, fitted_step: Any, training_row_count: int) -> bool:
    """Return whether `fitted_step` holds whole training rows.

    A built-in method declares it in its spec, and an imputer that holds values by entity counts too. A custom or
    nested estimator is searched for a table with at least `training_row_count` rows.
    """
    if stores_rows(axis, component) or getattr(fitted_step, "stores_entity_values_", False):
        return True
    has_external_estimator = any(not path.startswith("foldwise.") for path in get_nested_code_paths(axis, component))
    if not component.is_custom and not has_external_estimator:
        return False
    detector = _TrainingRowDetector(training_row_count)
    detector.dump(fitted_step)
    return detector.has_training_rows
