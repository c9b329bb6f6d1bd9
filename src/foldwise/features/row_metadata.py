"""Row metadata: properties of the training rows that the resampler and the model read in `fit`.

A pipeline cannot route a fit parameter through a step that adds or removes rows, so they are columns of X with reserved
names. They are not features, and X has none at prediction time.
"""

from typing import Any

import numpy as np
import pandas as pd

from foldwise.utils.frames import assign_columns

# The weight of each row.
WEIGHT_COLUMN = "(weight)"
# Whether a row belongs to the validation set of early stopping.
VALIDATION_COLUMN = "(validation)"

METADATA_COLUMNS = (WEIGHT_COLUMN, VALIDATION_COLUMN)


def _list_metadata_columns(X: Any) -> list[str]:
    return [name for name in METADATA_COLUMNS if name in X] if isinstance(X, pd.DataFrame) else []


def get_row_metadata(X: Any, name: str) -> np.ndarray | None:
    """Return the metadata column `name` of an array or DataFrame `X`, or None if it has no such column."""
    return X[name].to_numpy() if name in _list_metadata_columns(X) else None


def drop_row_metadata(X: Any) -> Any:
    """Return an array or DataFrame `X` without its metadata columns."""
    names = _list_metadata_columns(X)
    return X.drop(columns=names) if names else X


def copy_row_metadata(X: Any, output: Any) -> Any:
    """Return `output`, which has the rows of `X`, followed by the metadata columns of `X`."""
    names = _list_metadata_columns(X)
    return assign_columns(output, {name: X[name].to_numpy() for name in names}) if names else output


def combine_weights(X: Any, sample_weight: np.ndarray | None) -> np.ndarray | None:
    """Return the product of the weight column of `X` and `sample_weight`, or None if both are absent."""
    row_weights = get_row_metadata(X, WEIGHT_COLUMN)
    if row_weights is None or sample_weight is None:
        return sample_weight if row_weights is None else row_weights
    return np.asarray(row_weights * sample_weight)
