"""Averages over all groups of a panel, for the rows about which their own group says nothing."""

import numpy as np
import pandas as pd

from foldwise.imputation.panel import PanelIndex, compute_running_averages


class RunningAverages:
    """The mean or mode of each column over the rows up to and including each time.

    Parameters
    ----------
    matrix : ndarray of shape (n_samples, n_columns)
        The values, with NaN for missing ones.
    categorical_mask : ndarray of shape (n_columns,)
        Marks the columns of category codes.
    times : ndarray of shape (n_samples,) or None
        The time of each row. An unknown time counts as later than all others, and so does every time if it is None.
    backfill : bool
        Whether the times before a column's first value get its first average. Otherwise they get 0, as does a column
        without values.
    """

    def __init__(
        self, matrix: np.ndarray, categorical_mask: np.ndarray, times: np.ndarray | None, *, backfill: bool
    ) -> None:
        points = PanelIndex(np.zeros(len(matrix), int), _replace_unknown_times(times, len(matrix))).time_points
        columns = [
            compute_running_averages(values, points, is_categorical=is_categorical)
            for values, is_categorical in zip(matrix.T, categorical_mask, strict=True)
        ]
        # The first row is for the times before all training rows.
        averages = pd.DataFrame(np.column_stack(columns)).reindex(range(-1, len(points.times)))
        self.times = points.times
        self.averages = (averages.bfill() if backfill else averages).fillna(0).to_numpy()

    def get_averages(self, times: np.ndarray | None, row_count: int) -> np.ndarray:
        """Return the averages at `times`, of shape (row_count, n_columns)."""
        return self.averages[np.searchsorted(self.times, _replace_unknown_times(times, row_count), side="right")]


def _replace_unknown_times(times: np.ndarray | None, row_count: int) -> np.ndarray:
    latest_time = np.finfo(float).max
    return np.full(row_count, latest_time) if times is None else np.where(np.isnan(times), latest_time, times)
