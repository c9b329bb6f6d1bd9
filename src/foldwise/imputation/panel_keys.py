"""A column's mean or mode by the values of key columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from foldwise.data.anonymity import MIN_ENTITY_COUNT
from foldwise.features.statistics import compute_robust_mean, find_most_frequent
from foldwise.imputation.panel import PanelIndex, compute_panel_statistics
from foldwise.imputation.panel_history import GroupEncoder


class KeyedAverages:
    """The mean or mode of each group of at least `MIN_ENTITY_COUNT` observed values. Other groups leave no trace.

    Parameters
    ----------
    values : ndarray of shape (n_samples,)
        The training values, with NaN for missing ones.
    keys : sequence of Series
        The raw key columns. The rows that agree on all of them form a group.
    is_categorical : bool
        Whether `values` are category codes.
    """

    def __init__(self, values: np.ndarray, keys: Sequence[pd.Series], *, is_categorical: bool) -> None:
        self.is_categorical = is_categorical
        groups = _combine_codes(np.column_stack([pd.factorize(key)[0] for key in keys]))
        stored_mask = _find_rows_of_large_groups(np.where(np.isnan(values), -1, groups))
        self.encoders = [GroupEncoder(key, stored_mask) for key in keys]
        compute_average = find_most_frequent if is_categorical else compute_robust_mean
        key_codes = self._encode_keys(keys)
        self.averages = {
            tuple(key_codes[group_values.index[0]].tolist()): compute_average(group_values.to_numpy())
            for _, group_values in pd.Series(values)[stored_mask].groupby(groups[stored_mask])
        }

    def predict(self, values: np.ndarray, keys: Sequence[pd.Series], times: np.ndarray | None) -> np.ndarray:
        """Return the average of each row's group, or NaN.

        A group without a stored average, such as a new one, is averaged over its other rows in `values` if it has
        `MIN_ENTITY_COUNT` rows there. With `times`, those are its earlier rows.
        """
        key_codes = self._encode_keys(keys)
        stored_averages = np.array([self.averages.get(tuple(codes), np.nan) for codes in key_codes.tolist()])
        groups = _combine_codes(key_codes)
        index = PanelIndex(np.where(_find_rows_of_large_groups(groups), groups, -1), times)
        statistics = compute_panel_statistics(values, index, is_categorical=self.is_categorical, causal=True)
        return np.where(np.isnan(stored_averages), statistics.group_mean, stored_averages)

    def _encode_keys(self, keys: Sequence[pd.Series]) -> np.ndarray:
        return np.column_stack([encoder.encode(key) for encoder, key in zip(self.encoders, keys, strict=True)])


def _combine_codes(key_codes: np.ndarray) -> np.ndarray:
    """Return a code per distinct row of `key_codes`, or -1 for a row with a missing key."""
    _, groups = np.unique(key_codes, axis=0, return_inverse=True)
    return np.where((key_codes < 0).any(axis=1), -1, groups)


def _find_rows_of_large_groups(groups: np.ndarray) -> np.ndarray:
    return np.asarray((groups >= 0) & (np.bincount(groups + 1)[groups + 1] >= MIN_ENTITY_COUNT))
