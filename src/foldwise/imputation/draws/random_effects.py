"""Draws of the effect that the rows of a group share, from a linear mixed model.

The residual of a regression is a random intercept of the group, plus an Ornstein-Uhlenbeck process in time, plus
independent noise. A posterior draw of the first two is one more predictor of a column's conditional model. It has the
same distribution in observed and missing rows, so it does not overfit, and it makes a group's draws dependent.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve_banded, cholesky_banded, solve_banded
from scipy.sparse import csr_array

from foldwise.imputation.draws.linear import draw_coefficients

INITIAL_METROPOLIS_STEPS = 60
METROPOLIS_STEPS = 2
MAX_LOG_PARAMETER = 12.0
MIN_TIME_STEP = 1e-3


def sum_by_group(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return the sums of the rows of the matrix `values` for each code in `groups`."""
    membership = csr_array((np.ones(len(groups)), groups, np.arange(len(groups) + 1)), (len(groups), groups.max() + 1))
    return np.asarray(membership.T @ values)


class _Parameters(NamedTuple):
    """Two variances relative to that of the noise, and the time in which the process decays by a factor of e."""

    group_variance: float
    process_variance: float
    time_scale: float


def _factor_process_precision(groups: np.ndarray, times: np.ndarray, parameters: _Parameters) -> np.ndarray:
    """Return the lower bidiagonal matrix, in banded form, that maps the process to independent standard normals."""
    correlations = np.exp(-np.diff(times).clip(MIN_TIME_STEP) / parameters.time_scale) * (np.diff(groups) == 0)
    diagonal = (parameters.process_variance * np.append(1, 1 - correlations**2)) ** -0.5
    return np.array([diagonal, np.append(-correlations * diagonal[1:], 0)])


class _Covariance:
    """The covariance of rows that are sorted by group and time, relative to the variance of the noise."""

    def __init__(self, groups: np.ndarray, times: np.ndarray | None, parameters: _Parameters) -> None:
        self.groups = groups
        self.cholesky = None
        self.log_determinant = 0.0
        if times is not None:
            diagonal, subdiagonal = _factor_process_precision(groups, times, parameters)
            bands = [diagonal**2 + subdiagonal**2 + 1, subdiagonal * np.roll(diagonal, -1)]
            self.cholesky = cholesky_banded(bands, lower=True, check_finite=False)
            self.log_determinant = 2 * np.log(self.cholesky[0] / diagonal).sum()
        self.loadings = self._solve_without_groups(np.ones((len(groups), 1)))
        group_factors = 1 + parameters.group_variance * np.bincount(groups, self.loadings[:, 0])
        self.shrinkage = parameters.group_variance / group_factors[:, None]
        self.log_determinant += np.log(group_factors).sum()

    def solve(self, values: np.ndarray) -> np.ndarray:
        """Multiply the matrix `values` by the inverse covariance, by Woodbury's identity."""
        effects = self.shrinkage * sum_by_group(self.loadings * values, self.groups)
        return self._solve_without_groups(values) - self.loadings * effects[self.groups]

    def compute_sum_of_squares(self, residuals: np.ndarray) -> float:
        """Return the generalized sum of squares of the vector `residuals`."""
        group_sums = np.bincount(self.groups, self.loadings[:, 0] * residuals)
        total = residuals @ self._solve_without_groups(residuals) - self.shrinkage[:, 0] @ group_sums**2
        return max(float(total), 1e-12)

    def _solve_without_groups(self, values: np.ndarray) -> np.ndarray:
        if self.cholesky is None:
            return values
        return np.asarray(values - cho_solve_banded((self.cholesky, True), values, check_finite=False))


@dataclass(eq=False)
class RandomEffectSampler:
    """A Markov chain over the parameters of one mixed model."""

    log_parameters: np.ndarray = field(default_factory=lambda: np.zeros(3))
    step_count: int = INITIAL_METROPOLIS_STEPS

    def draw_effects(
        self,
        X: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray,
        times: np.ndarray | None,
        is_observed: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Draw the effect of every row. All arrays are sorted by group and time.

        Parameters
        ----------
        X : ndarray of shape (n_observed, n_terms)
            The fixed effects' terms in the observed rows.
        y : ndarray of shape (n_observed,)
            The response in those rows.
        groups : ndarray of shape (n_samples,)
            Non-negative group codes.
        times : ndarray of shape (n_samples,) or None
            Times, in units of the typical step.
        is_observed : ndarray of shape (n_samples,)
            Marks the rows of `X`.
        rng : Generator
            The source of the draws.
        """
        observed_groups = groups[is_observed]
        observed_times = None if times is None else times[is_observed]
        covariance = _Covariance(observed_groups, observed_times, self._get_parameters(self.log_parameters))
        weighted = covariance.solve(X)
        gram = weighted.T @ X
        moments = weighted.T @ y
        sum_of_squares = covariance.compute_sum_of_squares(y - X @ draw_coefficients(gram, moments, 0, rng))
        noise_scale = np.sqrt(sum_of_squares / rng.chisquare(max(len(y) - X.shape[1], 1)))
        residuals = y - X @ draw_coefficients(gram, moments, noise_scale, rng)
        covariance = self._update_parameters(covariance, residuals, observed_times, rng)
        noise_scale = np.sqrt(covariance.compute_sum_of_squares(residuals) / rng.chisquare(len(y)))

        # Matheron's rule: a draw from the prior, plus the regression on its error in the observed rows.
        parameters = self._get_parameters(self.log_parameters)
        effects = rng.normal(0, noise_scale * np.sqrt(parameters.group_variance), groups.max() + 1)[groups]
        if times is not None:
            factor = _factor_process_precision(groups, times, parameters)
            effects += solve_banded((1, 0), factor, rng.normal(0, noise_scale, len(groups)))
        errors = residuals - effects[is_observed] - rng.normal(0, noise_scale, len(y))
        weights = np.zeros(len(groups))
        weights[is_observed] = covariance.solve(errors[:, None])[:, 0]
        effects += parameters.group_variance * np.bincount(groups, weights)[groups]
        if times is not None:
            transposed = np.array([np.roll(factor[1], 1), factor[0]])
            effects += solve_banded((1, 0), factor, solve_banded((0, 1), transposed, weights))
        return effects

    @staticmethod
    def _get_parameters(log_parameters: np.ndarray) -> _Parameters:
        return _Parameters(*np.exp(log_parameters))

    def _update_parameters(
        self, covariance: _Covariance, residuals: np.ndarray, times: np.ndarray | None, rng: np.random.Generator
    ) -> _Covariance:
        """Take random-walk Metropolis steps, and return the covariance at the last."""
        log_posterior = _compute_log_posterior(self.log_parameters, covariance, residuals)
        for _ in range(self.step_count):
            # The width of the posterior depends on the data, so the step sizes span two orders of magnitude.
            proposal = self.log_parameters + rng.normal(size=3) * 10 ** rng.uniform(-1.5, 0.3, size=3)
            if np.abs(proposal).max() > MAX_LOG_PARAMETER:
                continue
            proposed_covariance = _Covariance(covariance.groups, times, self._get_parameters(proposal))
            proposed_log_posterior = _compute_log_posterior(proposal, proposed_covariance, residuals)
            if proposed_log_posterior - log_posterior > -rng.exponential():
                self.log_parameters = proposal
                covariance = proposed_covariance
                log_posterior = proposed_log_posterior
        self.step_count = METROPOLIS_STEPS
        return covariance


def _compute_log_posterior(log_parameters: np.ndarray, covariance: _Covariance, residuals: np.ndarray) -> float:
    """Return the log posterior without the noise variance. The square root of each parameter is half-Cauchy."""
    log_prior = (log_parameters / 2 - np.logaddexp(0, log_parameters)).sum()
    deviance = covariance.log_determinant + len(residuals) * np.log(covariance.compute_sum_of_squares(residuals))
    return float(log_prior - deviance / 2)
