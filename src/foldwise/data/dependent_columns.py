"""Detection of the columns that are constant for each value of a key column."""

from functools import cached_property

import numpy as np
import pandas as pd

from foldwise.utils.frames import assign_columns

MIN_COMPARED_KEY_COUNT = 5
MAX_COMPARED_KEY_COUNT = 500
# Lower than 1, to tolerate typing errors.
MIN_AGREEMENT = 0.95


class DependencyFinder:
    """Compare the first and the last row of each key, so that the cost per column is independent of the row count."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame

    @cached_property
    def _numeric_frame(self) -> pd.DataFrame:
        categorical_frame = self.frame.select_dtypes("category")
        codes = {str(name): values.cat.codes.where(values.notna()) for name, values in categorical_frame.items()}
        return assign_columns(self.frame, codes).select_dtypes("number")

    def find_dependents(self, key_name: str) -> pd.DataFrame:
        """Return a row for each other column that `key_name` determines, with `distinct_count` and `is_one_to_one`."""
        keys = self._numeric_frame[key_name].to_numpy(float)
        index_ranges = pd.Series(np.arange(len(keys))).groupby(keys, sort=False).agg(["min", "max"])
        index_ranges = index_ranges[index_ranges["min"] < index_ranges["max"]].head(MAX_COMPARED_KEY_COUNT)
        first_rows = self._numeric_frame.iloc[index_ranges["min"].to_numpy()].to_numpy(float)
        last_rows = self._numeric_frame.iloc[index_ranges["max"].to_numpy()].to_numpy(float)
        is_equal = first_rows == last_rows
        observed_counts = np.count_nonzero(~np.isnan(first_rows) & ~np.isnan(last_rows), axis=0)
        is_dependent = is_equal.sum(axis=0) >= MIN_AGREEMENT * observed_counts
        constant_values = pd.DataFrame(np.where(is_equal, first_rows, np.nan), columns=self._numeric_frame.columns)
        distinct_counts = constant_values.loc[:, is_dependent].drop(columns=key_name).nunique()
        key_counts = constant_values[distinct_counts.index].count()
        is_one_to_one = distinct_counts >= np.maximum(MIN_AGREEMENT * key_counts, MIN_COMPARED_KEY_COUNT)
        return pd.DataFrame({"distinct_count": distinct_counts, "is_one_to_one": is_one_to_one})
