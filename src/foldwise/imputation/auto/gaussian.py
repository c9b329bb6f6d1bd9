"""A multivariate normal distribution, estimated from incomplete rows by expectation maximization."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from sklearn.covariance import ledoit_wolf_shrinkage

ITERATION_COUNT = 5
# Each iteration shrinks the covariance again, so the Ledoit-Wolf intensity is reduced by this factor.
SHRINKAGE_FACTOR = 0.5
MIN_PRIOR_SHARE = 1e-5
MIN_VARIANCE = 1e-6
MAX_BATCH_ELEMENTS = 2_000_000


class ConditionalMoments(NamedTuple):
    """The mean and variance of each value given the row's observed values, of shape (n_samples, n_dimensions)."""

    means: np.ndarray
    variances: np.ndarray


class _Batch(NamedTuple):
    """Rows with the same number of missing dimensions, and the conditional distribution of those dimensions."""

    row_indices: np.ndarray  # (n_rows, 1)
    dimensions: np.ndarray  # (n_rows, n_missing)
    means: np.ndarray  # (n_rows, n_missing)
    covariances: np.ndarray  # (n_rows, n_missing, n_missing)


@dataclass(frozen=True, eq=False)
class GaussianModel:
    """A normal distribution, by its `mean` and its `precision`, which is the inverse of its covariance."""

    mean: np.ndarray
    precision: np.ndarray

    @classmethod
    def from_rows(cls, rows: np.ndarray, prior_share: float) -> Self:
        """Estimate the distribution from standardized `rows` of shape (n_samples, n_dimensions), which may hold NaN.

        The covariance is shrunk towards its diagonal by the fraction `prior_share`.
        """
        masked_rows = np.ma.masked_invalid(rows)
        mean = masked_rows.mean(axis=0).filled(0)
        prior_variances = np.maximum(masked_rows.var(axis=0).filled(0), MIN_VARIANCE)
        centered = np.nan_to_num(rows - mean)
        imputed_variances = np.isnan(rows).sum(axis=0) * prior_variances
        scatter = centered.T @ centered + np.diag(imputed_variances)
        model = cls(mean, _estimate_precision(scatter / len(rows), prior_variances, prior_share))
        for _ in range(ITERATION_COUNT):
            mean, scatter = model._compute_expected_moments(rows)
            model = cls(mean, _estimate_precision(scatter / len(rows), prior_variances, prior_share))
        return model

    @classmethod
    def from_models(cls, models: Sequence[Self]) -> Self:
        """Return the distribution with the mean parameters of `models`."""
        covariance = np.linalg.inv([model.precision for model in models]).mean(axis=0)
        return cls(np.mean([model.mean for model in models], axis=0), np.linalg.inv(covariance))

    def predict_moments(self, rows: np.ndarray) -> ConditionalMoments:
        """Return the conditional moments of `rows`. An observed value is its own mean, with variance 0."""
        moments = ConditionalMoments(rows.copy(), np.zeros(rows.shape))
        for batch in self._condition_rows(rows):
            moments.means[batch.row_indices, batch.dimensions] = batch.means
            moments.variances[batch.row_indices, batch.dimensions] = batch.covariances.diagonal(axis1=1, axis2=2)
        return moments

    def _compute_expected_moments(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the expected mean and scatter matrix of the complete rows."""
        dimension_count = len(self.mean)
        imputed = rows.copy()
        residual_scatter = np.zeros(dimension_count**2)
        for batch in self._condition_rows(rows):
            imputed[batch.row_indices, batch.dimensions] = batch.means
            flat_indices = batch.dimensions[:, :, None] * dimension_count + batch.dimensions[:, None, :]
            residual_scatter += np.bincount(flat_indices.ravel(), batch.covariances.ravel(), len(residual_scatter))
        mean = imputed.mean(axis=0)
        imputed -= mean
        return mean, imputed.T @ imputed + residual_scatter.reshape(self.precision.shape)

    def _condition_rows(self, rows: np.ndarray) -> Iterator[_Batch]:
        missing_mask = np.isnan(rows)
        missing_counts = missing_mask.sum(axis=1)
        gradients = np.where(missing_mask, 0, rows - self.mean) @ self.precision
        for count in np.unique(missing_counts[missing_counts > 0]).tolist():
            all_indices = np.flatnonzero(missing_counts == count)
            batch_size = max(MAX_BATCH_ELEMENTS // count**2, 1)
            for start in range(0, len(all_indices), batch_size):
                row_indices = all_indices[start : start + batch_size, None]
                dimensions = np.nonzero(missing_mask[row_indices[:, 0]])[1].reshape(-1, count)
                covariances = np.linalg.inv(self.precision[dimensions[:, :, None], dimensions[:, None, :]])
                means = self.mean[dimensions] - np.matvec(covariances, gradients[row_indices, dimensions])
                yield _Batch(row_indices, dimensions, means, covariances)


def _estimate_precision(covariance: np.ndarray, prior_variances: np.ndarray, prior_share: float) -> np.ndarray:
    return np.asarray(np.linalg.inv((1 - prior_share) * covariance + prior_share * np.diag(prior_variances)))


def standardize_columns(rows: np.ndarray) -> np.ndarray:
    """Center and scale each column by its observed values, and replace NaN with 0."""
    masked_rows = np.ma.masked_invalid(rows)
    return np.asarray(((masked_rows - masked_rows.mean(axis=0)) / masked_rows.std(axis=0)).filled(0))


def estimate_prior_share(rows: np.ndarray) -> float:
    """Return how far to shrink the covariance of `rows`: much for few rows and weak correlations, else hardly."""
    intensity = ledoit_wolf_shrinkage(standardize_columns(rows), assume_centered=True)
    return max(SHRINKAGE_FACTOR * float(intensity), MIN_PRIOR_SHARE)
