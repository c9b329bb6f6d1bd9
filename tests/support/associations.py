"""Tables for the association tests and the odds ratios."""

import numpy as np
import pandas as pd


def make_associated_features():
    """Return a numeric and a categorical feature, and three classes that both are associated with."""
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=900)
    number = rng.normal(y * 0.2)
    category = np.where(rng.random(900) < 0.3 + 0.1 * y, "u", "v")
    return pd.DataFrame({"number": number, "category": pd.Categorical(category)}), y


def make_irregular_noise(rng, row_count):
    """Return random columns that are mostly zero, skewed, or mostly missing, or that have rare categories."""
    columns = {}
    for index, missing_rate in enumerate([0.002, 0.1, 0.9, 0.98]):
        is_nonzero = rng.random(row_count) < 0.01 * 3**index
        columns[f"zeros{index}"] = np.where(is_nonzero, rng.exponential(size=row_count), 0)
        columns[f"skewed{index}"] = rng.lognormal(0, index / 2 + 0.1, row_count)
        is_missing = rng.random(row_count) < missing_rate
        columns[f"missing{index}"] = np.where(is_missing, np.nan, rng.normal(size=row_count))
        columns[f"categories{index}"] = pd.Categorical(rng.geometric(0.2 * (index + 1), row_count).astype(str))
    return pd.DataFrame(columns)
