"""Flags: columns that have one value and blanks in training, which imputation would make constant."""

import hashlib

import numpy as np
import pandas as pd

from foldwise.data.schema.columns import ColumnSchema
from foldwise.io.parsing import BOOLEAN_LABELS
from foldwise.utils.text import normalize_category

FLAG_LABELS = ("no", "yes")


def fit_flag(name: str, values: pd.Series) -> ColumnSchema | None:
    """Return the boolean schema of the feature if the parsed `values` are a flag, and otherwise None."""
    observed_values = values.dropna()
    if len(observed_values) == len(values) or observed_values.nunique() != 1:
        return None
    categories = {label: label for label in FLAG_LABELS}
    return ColumnSchema(name, "boolean", categories=categories, flag_digest=_compute_digest(observed_values.iloc[0]))


def convert_flag(column: ColumnSchema, values: pd.Series) -> pd.Series:
    """Return `yes` where the parsed `values` have the flag's value, and `no` for a blank or any other value."""
    value_codes, distinct_values = pd.factorize(values, use_na_sentinel=False)
    is_set = np.array([_compute_digest(value) == column.flag_digest for value in distinct_values], dtype=int)
    return pd.Series(pd.Categorical.from_codes(is_set[value_codes], FLAG_LABELS), index=values.index, name=values.name)


def _compute_digest(value: str | float) -> str:
    """Hash a value, which may be one entity's. It is normalized, since a saved schema may not list the category."""
    if not isinstance(value, str):
        return hashlib.sha256(np.float64(round(value, 6) + 0.0).tobytes()).hexdigest()
    key = normalize_category(value).removesuffix(".")
    return hashlib.sha256(BOOLEAN_LABELS.get(key, key).encode()).hexdigest()
