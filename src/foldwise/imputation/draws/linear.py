"""Bayesian linear regression, as the conditional model of a continuous column."""

from dataclasses import dataclass

import numpy as np

from foldwise.imputation.draws.bins import MIN_WIDTH, compute_widths, find_bin_starts
from foldwise.imputation.draws.encodings import NumericEncoding
from foldwise.imputation.draws.terms import evaluate_terms, regularize_gram, residualize_columns

# Standard deviation of a standardized coefficient's prior. It matters for a category that no observed row has.
PRIOR_SCALE = 2.0


def draw_coefficients(
    gram: np.ndarray, moments: np.ndarray, noise_scale: float, rng: np.random.Generator
) -> np.ndarray:
    """Draw coefficients from their posterior, given X'X, X'y and the standard deviation."""
    gram = regularize_gram(gram + (noise_scale / PRIOR_SCALE) ** 2 * np.eye(len(gram)))
    noise = np.linalg.cholesky(gram) @ rng.standard_normal(len(gram))
    return np.linalg.solve(gram, moments + noise_scale * noise)


@dataclass(eq=False)
class LinearModel:
    """A regression on `terms`, whose noise is resampled from its residuals."""

    encoding: NumericEncoding
    terms: np.ndarray
    max_rows = 25_000

    def compute_score(self, design: np.ndarray, row_indices: np.ndarray, values: np.ndarray) -> float:
        """Return the log density of the standardized `values` less the parameter count, which is -AIC / 2.

        The density of the residuals is the better of a normal one and their histogram.
        """
        X = evaluate_terms(design, row_indices, self.terms)
        residuals = np.sort(residualize_columns(self.encoding.standardize_values(values), X))
        normal_score = -len(X) * (np.log(2 * np.pi * residuals.var() + MIN_WIDTH) + 1) / 2 - 1
        starts = find_bin_starts(residuals)
        counts = np.diff(starts, append=len(X))
        histogram_score = counts @ np.log(counts / len(X) / compute_widths(residuals, starts)) - len(starts)
        return float(max(normal_score, histogram_score) - len(self.terms))

    def draw_values(
        self,
        design: np.ndarray,
        row_indices: np.ndarray,
        values: np.ndarray,
        missing_indices: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Draw the parameters given the `values` of `row_indices`, and then a value for each of `missing_indices`."""
        X = evaluate_terms(design, row_indices, self.terms)
        y = self.encoding.standardize_values(values)
        gram = X.T @ X
        moments = X.T @ y
        residuals = y - X @ np.linalg.solve(regularize_gram(gram), moments)
        variance_ratio = len(y) / rng.chisquare(max(len(y) - len(self.terms), 1))
        residuals *= np.sqrt(variance_ratio)
        coefficients = draw_coefficients(gram, moments, residuals.std(), rng)
        means = evaluate_terms(design, missing_indices, self.terms) @ coefficients
        return self.encoding.decode_values(means + residuals[rng.integers(len(y), size=len(means))])
