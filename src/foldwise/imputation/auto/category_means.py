"""A column's mean by the categories of another, which has too many for the linear model and for trees."""

import numpy as np
import pandas as pd

from foldwise.imputation.auto.blending import Candidate

METHOD = "group_mean"
# The weight of the linear prediction, in rows, against a category's mean value and against its mean residual.
VALUE_PRIOR_COUNT = 0.1
RESIDUAL_PRIOR_COUNT = 1.0


class CategoryMeans:
    """The sums of a column's encoded values, and of their linear predictions' errors, by the categories of a key.

    Parameters
    ----------
    matrix : ndarray of shape (n_samples, n_features)
        The training rows.
    key_index : int
        The feature with the categories.
    values_and_residuals : ndarray of shape (n_samples, 2 * n_outputs)
        The values, followed by the errors.
    folds : ndarray of shape (n_samples,)
        The fold of each row.
    """

    def __init__(self, matrix: np.ndarray, key_index: int, values_and_residuals: np.ndarray, folds: np.ndarray) -> None:
        self.key_index = key_index
        terms = pd.DataFrame(np.hstack([np.ones((len(matrix), 1)), values_and_residuals]))
        self.totals = terms.groupby(matrix[:, key_index]).sum()
        self.fold_totals = terms.groupby([matrix[:, key_index], folds]).sum()

    def create_candidates(
        self, matrix: np.ndarray, linear_prediction: np.ndarray, folds: np.ndarray | None
    ) -> list[Candidate]:
        """Predict the rows of `matrix`. Training rows have `folds`, and are predicted without their own fold."""
        keys = matrix[:, self.key_index]
        totals = self.totals.reindex(keys).to_numpy()
        if folds is not None:
            totals = totals - self.fold_totals.reindex(pd.MultiIndex.from_arrays([keys, folds])).to_numpy()
        totals = np.nan_to_num(totals)
        counts = totals[:, :1]
        value_sums, residual_sums = np.hsplit(totals[:, 1:], 2)
        return [
            Candidate(METHOD, (value_sums + VALUE_PRIOR_COUNT * linear_prediction) / (counts + VALUE_PRIOR_COUNT)),
            Candidate(METHOD, linear_prediction + residual_sums / (counts + RESIDUAL_PRIOR_COUNT)),
        ]
