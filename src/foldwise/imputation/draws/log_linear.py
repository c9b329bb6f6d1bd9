"""A log-linear model of the whole conditional distribution of a column, on a finite support.

The log probability of bin k in row i is, up to a constant of the row,

    log(count of k) + sum over t of coefficient[t] * function[k, t] * term[i, t].

With indicators as functions, this is multinomial logistic regression. With the value and its square, it contains the
exact conditional distribution of a predictor, of any marginal distribution, given the outcome of a normal regression
with squares and interactions. That distribution may be skewed, heteroscedastic or bimodal.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from foldwise.imputation.draws.bins import Bins
from foldwise.imputation.draws.encodings import Encoding, NominalEncoding, draw_indices
from foldwise.imputation.draws.extrapolation import draw_max_distances
from foldwise.imputation.draws.terms import (
    MIN_RELATIVE_VARIANCE,
    compute_threshold,
    evaluate_terms,
    get_max_added_terms,
    regularize_gram,
)

# Standard deviations of the normal priors, which keep the coefficients finite under separation.
NOMINAL_PRIOR_SCALE = 5.0
NUMERIC_PRIOR_SCALE = 30.0
MAX_NEWTON_STEPS = 30
MAX_STEP_HALVINGS = 20
# Twice the log-likelihood that a Newton step is expected to gain, below which it is the last.
NEWTON_TOLERANCE = 1.0
MAX_CANDIDATES = 400


class _Fit(NamedTuple):
    """The penalized log-likelihood, and the probabilities of shape (n_rows, n_bins)."""

    objective: float
    probabilities: np.ndarray


@dataclass(eq=False)
class LogLinearModel:
    """The model's structure, and its latest coefficients, from which the next fit starts.

    Parameters
    ----------
    bins : Bins
        The support.
    functions : ndarray of shape (n_bins, n_functions)
        Functions of the column's value.
    interacting_count : int
        How many of the first functions may be multiplied by predictors. The others only adjust the baseline.
    prior_scale : float
        Standard deviation of the prior of each coefficient.
    terms : ndarray of shape (n_coefficients, 2)
        The term of each coefficient.
    function_indices, coefficients : ndarray of shape (n_coefficients,)
        The function and the value of each coefficient.
    has_long_tail : bool
        Whether the column is skewed or a count, so that it may lie far beyond its observed values.
    is_smooth : bool, default=False
        Whether the bins' widths replace their counts, so that the density is a parametric function of the value.
    """

    bins: Bins
    functions: np.ndarray
    interacting_count: int
    prior_scale: float
    terms: np.ndarray
    function_indices: np.ndarray
    coefficients: np.ndarray
    has_long_tail: bool
    is_smooth: bool = False
    max_rows = 10_000

    @classmethod
    def from_terms(cls, encoding: Encoding, observed: np.ndarray, terms: np.ndarray) -> Self:
        """Create a model in which `terms`, of which the first is the intercept, multiply the encoded value."""
        if isinstance(encoding, NominalEncoding):
            bins = Bins.from_categories(observed)
            functions = encoding.encode_values(bins.observed[bins.starts])
            main_count = interacting_count = functions.shape[1]
            prior_scale = NOMINAL_PRIOR_SCALE
            has_long_tail = False
        else:
            bins = Bins.from_values(observed, encoding)
            values = np.concatenate([bins.observed, bins.tail_values])
            x = encoding.standardize_values(values)
            transforms = encoding.compute_transforms(values)
            interacting = np.column_stack([x, x**2, transforms])
            squared_logarithm = transforms[:, len(encoding.point_masses) :] ** 2
            functions = bins.compute_means(np.column_stack([interacting, squared_logarithm, x**3, x**4]))
            main_count = 1
            interacting_count = interacting.shape[1]
            prior_scale = NUMERIC_PRIOR_SCALE
            has_long_tail = bool(encoding.log_direction) or encoding.discrete_values is not None
        function_count = functions.shape[1]
        all_terms = np.vstack([np.zeros((function_count, 2), int), np.tile(terms[1:], (main_count, 1))])
        function_indices = np.concatenate([np.arange(function_count), np.arange(main_count).repeat(len(terms) - 1)])
        coefficients = np.zeros(len(all_terms))
        return cls(
            bins, functions, interacting_count, prior_scale, all_terms, function_indices, coefficients, has_long_tail
        )

    def add_significant_terms(
        self, design: np.ndarray, row_indices: np.ndarray, values: np.ndarray, candidate_terms: np.ndarray
    ) -> None:
        """Add products of a function and one of `candidate_terms` by likelihood ratio tests."""
        bin_indices = self.bins.get_indices(values)
        weights = np.ones(len(values))
        fit = self._maximize_likelihood(evaluate_terms(design, row_indices, self.terms), bin_indices, weights)
        terms = np.repeat(candidate_terms, self.interacting_count, axis=0)[:MAX_CANDIDATES]
        function_indices = [index % self.interacting_count for index in range(len(terms))]
        candidates = evaluate_terms(design, row_indices, terms)
        is_new = [not self._has_coefficient(index, term) for index, term in zip(function_indices, terms, strict=True)]
        candidates *= is_new
        threshold = compute_threshold(sum(is_new))
        max_count = len(self.terms) + get_max_added_terms(len(values), len(self.terms))
        related = []
        while len(terms) and len(self.terms) < max_count:
            X = evaluate_terms(design, row_indices, self.terms)
            statistics = self._compute_score_statistics(X, bin_indices, fit, candidates, np.array(function_indices))
            best = int(statistics.argmax())
            if statistics[best] < threshold / 2:
                break
            previous = (self.terms, self.function_indices, self.coefficients)
            self._add_coefficient(function_indices[best], *terms[best])
            extended = self._maximize_likelihood(np.column_stack([X, candidates[:, best]]), bin_indices, weights)
            if 2 * (extended.objective - fit.objective) < threshold:
                self.terms, self.function_indices, self.coefficients = previous
                break
            fit = extended
            candidates[:, best] = 0
            related += self._list_related_coefficients(function_indices[best], *terms[best])
        for coefficient in related:
            if len(self.terms) < max_count:
                self._add_coefficient(*coefficient)

    def create_smooth_model(self) -> Self:
        """Return the parametric variant for a numeric column. It extrapolates better if it fits.

        It contains the normal, log-normal and gamma densities. The last two functions, which are the third and the
        fourth power, remain only if the square has a predictor, as it has for a quadratic outcome.
        """
        has_quadratic_outcome = ((self.function_indices == 1) & self.terms.any(axis=1)).any()
        is_kept = (self.function_indices < self.functions.shape[1] - 2) | has_quadratic_outcome
        return replace(
            self,
            terms=self.terms[is_kept],
            function_indices=self.function_indices[is_kept],
            coefficients=np.zeros(is_kept.sum()),
            is_smooth=True,
        )

    def compute_score(self, design: np.ndarray, row_indices: np.ndarray, values: np.ndarray) -> float:
        """Return the log density of the standardized `values` less the parameter count, which is -AIC / 2."""
        bin_indices = self.bins.get_indices(values)
        fit = self._maximize_likelihood(
            evaluate_terms(design, row_indices, self.terms), bin_indices, np.ones(len(values))
        )
        baseline_count = np.count_nonzero(~self.terms.any(axis=1))
        parameter_count = len(self.terms) + (0 if self.is_smooth else len(self.bins.starts) - 1 - baseline_count)
        return float(fit.objective - np.log(self.bins.widths[bin_indices]).sum() - parameter_count)

    def _has_coefficient(self, function_index: int, term: np.ndarray) -> bool:
        return bool(((self.function_indices == function_index) & (self.terms == term).all(axis=1)).any())

    def _add_coefficient(self, function_index: int, first: int, second: int) -> None:
        term = np.sort([first, second])
        if not self._has_coefficient(function_index, term):
            self.terms = np.vstack([self.terms, term])
            self.function_indices = np.append(self.function_indices, function_index)
            self.coefficients = np.append(self.coefficients, 0)

    def _list_related_coefficients(self, function_index: int, first: int, second: int) -> list[tuple[int, int, int]]:
        """List the coefficients that a regression on this column implies together with the given one.

        Some are too small to be significant, but omitting them attenuates that regression's nonlinear term.
        """
        if not first:
            linear_indices = self.terms[(self.function_indices == 0) & (self.terms[:, 0] == 0), 1]
            return [(function_index, 0, index) for index in linear_indices]
        if function_index or first == second:
            return [(function_index, 0, first), (function_index, 0, second)]
        square_index = min(1, self.interacting_count - 1)
        return [
            coefficient
            for index in (first, second)
            for coefficient in [(square_index, 0, index), (0, index, index), (square_index, index, index)]
        ]

    def draw_values(
        self,
        design: np.ndarray,
        row_indices: np.ndarray,
        values: np.ndarray,
        missing_indices: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Refit to a Bayesian bootstrap of the `values` of `row_indices`, and draw a value for each missing row."""
        X = evaluate_terms(design, row_indices, self.terms)
        bin_indices = self.bins.get_indices(values)
        self._maximize_likelihood(X, bin_indices, rng.exponential(size=len(values)))
        missing_X = evaluate_terms(design, missing_indices, self.terms)
        logits = self._compute_logits(missing_X, self.coefficients)
        if len(self.bins.tail_values):
            is_linear = (self.function_indices == 0) & (self.terms[:, 0] == 0)
            positions = self.functions[:, 0]
            observed_positions = positions[: len(self.bins.starts)]
            max_distances = draw_max_distances(
                X[:, is_linear], positions[bin_indices], missing_X[:, is_linear], rng, has_long_tail=self.has_long_tail
            )
            distances = np.abs(positions - positions.clip(observed_positions.min(), observed_positions.max()))
            logits[distances > max_distances[:, None]] = -np.inf
        return self.bins.draw_values(draw_indices(logits, rng), rng)

    def _compute_logits(self, X: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        by_function = coefficients[:, None] * np.eye(self.functions.shape[1])[self.function_indices]
        measure = self.bins.widths if self.is_smooth else np.concatenate([self.bins.counts, self.bins.tail_counts])
        return np.asarray(X @ by_function @ self.functions.T + np.log(measure))

    def _evaluate_coefficients(
        self, X: np.ndarray, bin_indices: np.ndarray, weights: np.ndarray, coefficients: np.ndarray
    ) -> _Fit:
        logits = self._compute_logits(X, coefficients)
        logits -= logits.max(axis=1, keepdims=True)
        probabilities = np.exp(logits)
        totals = probabilities.sum(axis=1)
        probabilities /= totals[:, None]
        log_likelihood = weights @ (logits[np.arange(len(X)), bin_indices] - np.log(totals))
        return _Fit(log_likelihood - np.square(coefficients / self.prior_scale).sum() / 2, probabilities)

    def _maximize_likelihood(self, X: np.ndarray, bin_indices: np.ndarray, weights: np.ndarray) -> _Fit:
        """Update `coefficients` by Newton's method with step halving."""
        fit = self._evaluate_coefficients(X, bin_indices, weights, self.coefficients)
        for _ in range(MAX_NEWTON_STEPS):
            residuals = self.functions[bin_indices] - fit.probabilities @ self.functions
            gradient = weights @ (X * residuals[:, self.function_indices]) - self.coefficients / self.prior_scale**2
            covariances = self._compute_covariances(fit.probabilities)
            step = np.linalg.solve(self._compute_information(X, covariances, weights), gradient)
            for halving_count in range(MAX_STEP_HALVINGS):
                coefficients = self.coefficients + step / 2**halving_count
                trial = self._evaluate_coefficients(X, bin_indices, weights, coefficients)
                if trial.objective >= fit.objective:
                    self.coefficients = coefficients
                    fit = trial
                    break
            if gradient @ step < NEWTON_TOLERANCE:
                break
        return fit

    def _compute_covariances(self, probabilities: np.ndarray) -> np.ndarray:
        """Return the covariance of the functions in each row, of shape (n_rows, n_functions, n_functions)."""
        means = probabilities @ self.functions
        products = self.functions[:, :, None] * self.functions[:, None, :]
        second_moments = (probabilities @ products.reshape(len(products), -1)).reshape(-1, *products.shape[1:])
        return np.asarray(second_moments - means[:, :, None] * means[:, None, :])

    def _compute_information(self, X: np.ndarray, covariances: np.ndarray, weights: np.ndarray) -> np.ndarray:
        information = self._compute_cross_information(X * weights[:, None], covariances, X, self.function_indices)
        return regularize_gram(information + np.eye(len(information)) / self.prior_scale**2)

    def _compute_cross_information(
        self, X: np.ndarray, covariances: np.ndarray, other: np.ndarray, other_function_indices: np.ndarray
    ) -> np.ndarray:
        """Return the information between the model's coefficients (rows) and those of the terms `other` (columns)."""
        information = np.empty((X.shape[1], other.shape[1]))
        for function_index in np.unique(other_function_indices):
            is_selected = other_function_indices == function_index
            weighted = X * covariances[:, function_index, self.function_indices]
            information[:, is_selected] = weighted.T @ other[:, is_selected]
        return information

    def _compute_score_statistics(
        self, X: np.ndarray, bin_indices: np.ndarray, fit: _Fit, candidates: np.ndarray, function_indices: np.ndarray
    ) -> np.ndarray:
        """Return Rao's statistic for adding each column of `candidates`, multiplied by its function."""
        residuals = self.functions[bin_indices] - fit.probabilities @ self.functions
        covariances = self._compute_covariances(fit.probabilities)
        cross_information = self._compute_cross_information(X, covariances, candidates, function_indices)
        projection = np.linalg.solve(self._compute_information(X, covariances, np.ones(len(X))), cross_information)
        gradient = (X * residuals[:, self.function_indices]).sum(axis=0) - self.coefficients / self.prior_scale**2
        scores = (candidates * residuals[:, function_indices]).sum(axis=0) - gradient @ projection
        variances = (np.square(candidates) * covariances[:, function_indices, function_indices]).sum(axis=0)
        efficient_variances = (variances - (cross_information * projection).sum(axis=0)).clip(0)
        scores[variances == 0] = 0
        return np.asarray(scores**2 / (efficient_variances + MIN_RELATIVE_VARIANCE * variances + self.prior_scale**-2))
