"""Joint draws of a row's missing values from a multivariate normal approximation.

Chained equations change one value at a time, so they converge slowly where strongly correlated columns are missing
together. These draws give them a start that is already close to their stationary distribution.
"""

import numpy as np

from foldwise.imputation.draws.table import CompletedTable
from foldwise.imputation.draws.terms import regularize_gram

AUGMENTATION_STEPS = 40
MAX_AUGMENTATION_ROWS = 2000
MAX_COVARIANCE_ROWS = 25_000
MAX_DIMENSIONS = 200
MIN_ROWS_PER_DIMENSION = 4
MIN_COLLINEAR_R2 = 0.8
MAX_BATCH_ELEMENTS = 2_000_000


class JointNormalSampler:
    """Redraws values of `table`, unless it has too many columns for an estimate of their covariance."""

    def __init__(self, table: CompletedTable, rng: np.random.Generator) -> None:
        self.table = table
        self.rng = rng
        self.columns = [column for column in table.columns if not column.is_high_cardinality]
        dimension_count = sum(len(column.predictors.main) for column in self.columns)
        if dimension_count > min(MAX_DIMENSIONS, len(table.design) / MIN_ROWS_PER_DIMENSION):
            self.columns = []
        widths = [len(column.predictors.main) for column in self.columns]
        self.owners = np.repeat(np.arange(len(self.columns)), widths)
        self.design_indices = np.array([index for column in self.columns for index in column.predictors.main], int)
        self.missing_mask = np.zeros((len(table.design), len(self.columns)), bool)
        for index, column in enumerate(self.columns):
            self.missing_mask[column.missing_indices, index] = True

    def initialize_values(self) -> None:
        """Estimate the distribution by data augmentation on a sample of rows, and draw all missing values."""
        if (self.missing_mask.sum(axis=1) < 2).all():
            return
        sample = self.rng.permutation(len(self.missing_mask))[:MAX_AUGMENTATION_ROWS]
        rows = self._get_rows(sample)
        mask = self.missing_mask[sample][:, self.owners]
        for _ in range(AUGMENTATION_STEPS):
            means, noise = self._draw_conditional(rows, mask, *_estimate_distribution(rows))
            rows = means + noise
        self._redraw_values(self.missing_mask, *_estimate_distribution(rows))

    def redraw_collinear_values(self) -> None:
        """Redraw the values of collinear columns in the rows that lack at least two of them."""
        if not self.columns:
            return
        rows = self._get_rows(self.rng.permutation(len(self.missing_mask))[:MAX_COVARIANCE_ROWS])
        mean, precision = _estimate_distribution(rows)
        is_collinear = np.zeros(len(self.columns), bool)
        for index in range(len(self.columns)):
            block = np.flatnonzero(self.owners == index)
            _, marginal_precision = _estimate_distribution(rows[:, block])
            unexplained = marginal_precision.diagonal() / precision.diagonal()[block]
            is_collinear[index] = unexplained.min() < 1 - MIN_COLLINEAR_R2
        mask = self.missing_mask & is_collinear
        mask[mask.sum(axis=1) < 2] = False
        self._redraw_values(mask, mean, precision)

    def _get_rows(self, row_indices: np.ndarray) -> np.ndarray:
        return self.table.design[row_indices[:, None], self.design_indices].astype(float)

    def _redraw_values(self, mask: np.ndarray, mean: np.ndarray, precision: np.ndarray) -> None:
        row_indices = np.flatnonzero(mask.any(axis=1))
        mask = mask[row_indices]
        means, noise = self._draw_conditional(self._get_rows(row_indices), mask[:, self.owners], mean, precision)
        for index in np.flatnonzero(mask.any(axis=0)):
            column = self.columns[index]
            block = np.ix_(mask[:, index], self.owners == index)
            values = column.encoding.decode_normal_draw(means[block], noise[block], self.rng)
            self.table.set_values(column, row_indices[mask[:, index]], values)

    def _draw_conditional(
        self, rows: np.ndarray, mask: np.ndarray, mean: np.ndarray, precision: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return `rows` with the conditional means in `mask`, and noise with the conditional covariance."""
        means = np.where(mask, mean, rows)
        noise = np.zeros(rows.shape)
        gradients = (mean - means) @ precision
        # These have covariance `precision`, so solving by a block of it gives the block's inverse as covariance.
        perturbations = self.rng.standard_normal(rows.shape) @ np.linalg.cholesky(precision).T
        missing_counts = mask.sum(axis=1)
        for count in np.unique(missing_counts[missing_counts > 0]).tolist():
            row_indices = np.flatnonzero(missing_counts == count)
            for batch in np.array_split(row_indices, len(row_indices) * count**2 // MAX_BATCH_ELEMENTS + 1):
                dimensions = np.nonzero(mask[batch])[1].reshape(-1, count)
                block = (batch[:, None], dimensions)
                right_sides = np.stack([gradients[block], perturbations[block]], axis=2)
                solutions = np.linalg.solve(precision[dimensions[:, :, None], dimensions[:, None, :]], right_sides)
                means[block] += solutions[:, :, 0]
                noise[block] = solutions[:, :, 1]
        return means, noise


def _estimate_distribution(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the precision matrix of `rows`."""
    mean = rows.mean(axis=0)
    centered = rows - mean
    precision = np.linalg.inv(regularize_gram(centered.T @ centered / len(rows)))
    return mean, regularize_gram((precision + precision.T) / 2)
