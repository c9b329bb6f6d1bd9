"""The losses of an imputer on masked values, and its error relative to that of mean imputation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from foldwise.comparison.contributions import ScoreContributions
from foldwise.features.schema import FeatureSpec

# A ratio to the baseline's loss is mostly sampling error unless the baseline errs on this many masked values.
MIN_BASELINE_ERROR_COUNT = 5


@dataclass
class MaskedLosses:
    """The loss of each masked value: its squared error or, for a category, 1 if it is wrong.

    Attributes
    ----------
    losses, baseline_losses : DataFrame of shape (n_samples, n_columns)
        The losses of the imputer, and of the training rows' mean or mode. Both are 0 where no value was masked.
    is_categorical : Series of bool
        By column name.
    block_assignments : list of ndarray of shape (n_samples,)
        The result of `assign_blocks` for the rows.
    """

    losses: pd.DataFrame
    baseline_losses: pd.DataFrame
    is_categorical: pd.Series
    block_assignments: list[np.ndarray]

    @classmethod
    def from_values(
        cls,
        true_values: np.ndarray,
        imputed_values: np.ndarray,
        features: Sequence[FeatureSpec],
        *,
        baseline_values: np.ndarray,
        block_assignments: list[np.ndarray],
    ) -> Self:
        """Compute the losses of the features that are not derived and have `MIN_BASELINE_ERROR_COUNT` baseline errors.

        Parameters
        ----------
        true_values : ndarray of shape (n_samples, n_features)
            The encoded values before masking.
        imputed_values : ndarray of shape (n_samples, n_features)
            The imputations where a value was masked, and NaN elsewhere.
        features : sequence of FeatureSpec
            The features.
        baseline_values : ndarray of shape (n_features,)
            The mean or mode of each feature in the training rows.
        block_assignments : list of ndarray of shape (n_samples,)
            The result of `assign_blocks` for the rows.
        """
        names = [feature.name for feature in features]
        is_categorical = np.array([feature.is_categorical for feature in features], dtype=bool)
        is_derived = np.array([feature.name != feature.source for feature in features], dtype=bool)
        is_masked = ~np.isnan(imputed_values)

        def compute_losses(values: np.ndarray) -> pd.DataFrame:
            losses = np.where(is_categorical, values != true_values, (values - true_values) ** 2)
            return pd.DataFrame(np.where(is_masked, losses, 0), columns=names)

        baseline_losses = compute_losses(baseline_values)
        is_measured = ~is_derived & (np.count_nonzero(baseline_losses, axis=0) >= MIN_BASELINE_ERROR_COUNT)
        return cls(
            losses=compute_losses(imputed_values).loc[:, is_measured],
            baseline_losses=baseline_losses.loc[:, is_measured],
            is_categorical=pd.Series(is_categorical, index=names)[is_measured],
            block_assignments=block_assignments,
        )

    @property
    def columns(self) -> list[Any]:
        """The names of the measured columns."""
        return list(self.losses.columns)

    def compute_relative_error(self, weights: pd.Series) -> ScoreContributions:
        """Average the columns' relative errors, and decompose the sampling error by a jackknife over the blocks.

        A column's relative error is its RMSE, or its error rate for a category, divided by the baseline's. That ratio
        has no unit, and is 0 for a perfect imputer and 1 for the baseline in both kinds of column.

        Parameters
        ----------
        weights : Series
            The weight of each column to include, by name.

        Returns
        -------
        ScoreContributions
            Its `signed_score` is the negated relative error.
        """
        losses = self.losses[weights.index]
        baseline_losses = self.baseline_losses[weights.index]
        exponents = np.where(self.is_categorical[weights.index], 1, 0.5)

        def average_ratios(loss_sums: np.ndarray, baseline_sums: np.ndarray) -> np.ndarray:
            # Without a baseline loss there is no evidence for either side.
            ratios = np.divide(loss_sums, baseline_sums, out=np.ones_like(loss_sums), where=baseline_sums > 0)
            return np.asarray(np.average(ratios**exponents, axis=-1, weights=weights))

        error = float(average_ratios(losses.sum().to_numpy(), baseline_losses.sum().to_numpy()))
        by_block = []
        for blocks in self.block_assignments:
            jackknife_errors = average_ratios(
                _sum_other_blocks(losses, blocks), _sum_other_blocks(baseline_losses, blocks)
            )
            by_block.append(jackknife_errors - error)
        return ScoreContributions(signed_score=-error, by_block=by_block, by_fold=np.empty(0))


def _sum_other_blocks(losses: pd.DataFrame, blocks: np.ndarray) -> np.ndarray:
    """Return the column sums without each block in turn, of shape (n_blocks, n_columns)."""
    block_sums = losses.groupby(blocks).sum().to_numpy()
    return np.asarray(block_sums.sum(axis=0) - block_sums)
