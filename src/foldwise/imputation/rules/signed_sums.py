"""Beam search for sums of columns, with coefficients of 1 and -1, that are close to zero."""

from collections.abc import Iterator

import numpy as np

MAX_TERM_COUNT = 6
MAX_BEAM_WIDTH = 4
# The beam is narrower if it would otherwise hold more sums than this for all initial columns together.
MAX_BEAM_SIZE = 256
# A wider table is reduced to the columns that correlate most with another one.
MAX_COLUMN_COUNT = 256
MIN_ROW_COUNT = 10
# A sum is a candidate if its root mean square is at most this fraction of each term's standard deviation.
MAX_RESIDUAL_RATIO = 0.1

# The column and the coefficient of each term, in column order. The first coefficient is 1.
SignedSum = tuple[tuple[int, int], ...]


def find_signed_sums(values: np.ndarray, max_term_count: int = MAX_TERM_COUNT) -> Iterator[SignedSum]:
    """Yield the candidate sums, shortest first. `values` has shape (n_rows, n_columns), with NaN where missing.

    The search starts from every column, and adds the term that reduces the variance most. It compares variances on
    the rows in which the terms are observed, so it needs no complete rows.
    """
    is_usable = np.isfinite(values).sum(axis=0) >= MIN_ROW_COUNT
    is_usable[is_usable] = np.nanstd(values[:, is_usable], axis=0) > 0
    columns = np.flatnonzero(is_usable)
    if len(columns) > MAX_COLUMN_COUNT:
        columns = columns[_select_correlated_columns(values[:, columns])]
    if len(columns) < 2:
        return
    beam = _Beam(values[:, columns])
    for _ in range(1, min(max_term_count, len(columns))):
        beam.add_term()
        for coefficients in beam.pop_candidates():
            indices = np.flatnonzero(coefficients)
            signs = coefficients[indices] * coefficients[indices[0]]
            yield tuple(zip(columns[indices].tolist(), signs.tolist(), strict=True))


def _select_correlated_columns(values: np.ndarray) -> np.ndarray:
    scores = np.nan_to_num((values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0)).astype(np.float32)
    scores /= np.linalg.norm(scores, axis=0)
    correlations = np.abs(scores.T @ scores)
    np.fill_diagonal(correlations, 0)
    return np.sort(np.argsort(-correlations.max(axis=0), kind="stable")[:MAX_COLUMN_COUNT])


class _Beam:
    """The partial sums with the lowest variance for each initial column."""

    def __init__(self, values: np.ndarray) -> None:
        column_count = values.shape[1]
        self.width = int(np.clip(MAX_BEAM_SIZE // column_count, 1, MAX_BEAM_WIDTH))
        self.means = np.nanmean(values, axis=0)
        self.deviations = np.nanstd(values, axis=0)
        # The arrays of values and of masks have a row for each column or sum. A missing value is 0.
        self.term_masks = np.ascontiguousarray(np.isfinite(values).T, dtype=float)
        self.terms = np.ascontiguousarray(np.nan_to_num(values - self.means).T)
        self.squared_terms = self.terms**2
        self.masks = self.term_masks
        self.sums = self.terms
        self.coefficients = np.eye(column_count, dtype=int)
        self.origins = np.arange(column_count)
        self.relative_variances = np.ones(column_count)

    def add_term(self) -> None:
        """Replace the sums by their best extensions."""
        variances, signs = self._score_extensions()
        parents, columns = self._select_extensions(variances, signs)
        term_signs = signs[parents, columns]
        self.masks = self.masks[parents] * self.term_masks[columns]
        self.sums = (self.sums[parents] + term_signs[:, None] * self.terms[columns]) * self.masks
        self.coefficients = self.coefficients[parents]
        self.coefficients[np.arange(len(parents)), columns] = term_signs
        self.origins = self.origins[parents]
        self.relative_variances = variances[parents, columns]

    def pop_candidates(self) -> np.ndarray:
        """Return the coefficients of the sums that are close to zero, and stop extending those that equal zero."""
        residuals = (self.sums + (self.coefficients @ self.means)[:, None]) * self.masks
        errors = np.sqrt(np.square(residuals).sum(axis=1) / self.masks.sum(axis=1))
        ratios = errors / np.where(self.coefficients, self.deviations, np.inf).min(axis=1)
        self.relative_variances[ratios < np.finfo(np.float32).eps] = np.inf
        return np.asarray(self.coefficients[ratios <= MAX_RESIDUAL_RATIO])

    def _score_extensions(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the relative variance and the better sign of each extension, with shape (n_sums, n_columns)."""
        counts = self.masks @ self.term_masks.T
        with np.errstate(all="ignore"):
            sum_means = self.sums @ self.term_masks.T / counts
            term_means = self.masks @ self.terms.T / counts
            sum_variances = self.sums**2 @ self.term_masks.T / counts - sum_means**2
            term_variances = self.masks @ self.squared_terms.T / counts - term_means**2
            covariances = self.sums @ self.terms.T / counts - sum_means * term_means
            # The ratio compares both variances on the same rows, which matters with heavy tails.
            ratios = np.abs((sum_variances + term_variances - 2 * np.abs(covariances)) / sum_variances)
            variances = self.relative_variances[:, None] * ratios
        is_valid = (counts >= MIN_ROW_COUNT) & (self.coefficients == 0) & (term_variances > 0) & np.isfinite(variances)
        return np.where(is_valid, variances, np.inf), np.where(covariances > 0, -1, 1)

    def _select_extensions(self, variances: np.ndarray, signs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the sum and the column of the best extensions. Extensions with the same terms count once."""
        best_columns = np.argsort(variances, axis=1, kind="stable")[:, : self.width]
        parents = np.repeat(np.arange(len(variances)), best_columns.shape[1])
        columns = best_columns.ravel()
        coefficients = self.coefficients[parents]
        coefficients[np.arange(len(parents)), columns] = signs[parents, columns]
        scores = variances[parents, columns]
        remaining_counts = [self.width] * variances.shape[1]
        origins = self.origins[parents].tolist()
        seen = set()
        selected = []
        for index in np.argsort(scores, kind="stable")[: np.isfinite(scores).sum()].tolist():
            if remaining_counts[origins[index]] and coefficients[index].tobytes() not in seen:
                seen |= {coefficients[index].tobytes(), (-coefficients[index]).tobytes()}
                remaining_counts[origins[index]] -= 1
                selected.append(index)
        return parents[selected], columns[selected]
