"""Bayesian linear discriminant analysis, as the conditional model of a nominal column with many categories."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp

from foldwise.imputation.draws.encodings import draw_indices
from foldwise.imputation.draws.terms import evaluate_terms

MIN_WITHIN_VARIANCE_RATIO = 1e-4
MAX_CANDIDATE_CATEGORIES = 1000
MAX_CALIBRATION_ROWS = 300
BATCH_SIZE = 1000


@dataclass(eq=False)
class DiscriminantModel:
    """Normal `terms` given the category, whose means are random effects, so that a rare category is not overfitted."""

    terms: np.ndarray
    max_rows = 25_000

    def draw_values(
        self,
        design: np.ndarray,
        row_indices: np.ndarray,
        values: np.ndarray,
        missing_indices: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Draw the parameters given the `values` of `row_indices`, and then a value for each of `missing_indices`."""
        categories, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
        X = evaluate_terms(design, row_indices, self.terms)
        center = X.mean(axis=0)
        projection, means = _draw_category_means(X - center, codes, counts, rng)
        weights = rng.gamma(counts)

        sample = rng.permutation(len(X))[:MAX_CALIBRATION_ROWS]
        candidates, log_priors = _sample_candidates(weights, rng)
        sample_scores = (X[sample] - center) @ projection
        own_means = means[codes[sample]]
        own_similarities = (sample_scores * own_means - own_means**2 / 2).sum(axis=1)
        similarities = _compute_similarities(sample_scores, means[candidates]) - own_similarities[:, None]
        # The terms are seldom normal, so the log-likelihood ratios are scaled to the observed categories.
        inverse_temperature = minimize_scalar(
            lambda factor: logsumexp(factor * similarities + log_priors, axis=1).sum(),
            bounds=(0, 1),
            options={"xatol": 0.02},
        ).x

        drawn = []
        for start in range(0, len(missing_indices), BATCH_SIZE):
            scores = (
                evaluate_terms(design, missing_indices[start : start + BATCH_SIZE], self.terms) - center
            ) @ projection
            candidates, log_priors = _sample_candidates(weights, rng)
            logits = inverse_temperature * _compute_similarities(scores, means[candidates]) + log_priors
            drawn.append(categories[candidates[draw_indices(logits, rng)]])
        return np.concatenate(drawn)


def _draw_category_means(
    X: np.ndarray, codes: np.ndarray, counts: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return a projection of the centered `X` with unit variance within categories, and a draw of their means in it."""
    means = np.zeros((len(counts), X.shape[1]))
    np.add.at(means, codes, X / counts[codes, None])
    deviations = X - means[codes]
    total = X.T @ X / len(X)
    # One row with the total covariance keeps the estimate defined if each category occurs once.
    within = (deviations.T @ deviations + total) / (len(X) - len(counts) + 1)
    within += np.diag(MIN_WITHIN_VARIANCE_RATIO * (total.diagonal() + MIN_WITHIN_VARIANCE_RATIO))
    total_variances, projection = eigh(total, within)
    between_variances = (total_variances - 1).clip(0)
    posterior_variances = between_variances / (1 + counts[:, None] * between_variances)
    posterior_means = posterior_variances * counts[:, None] * (means @ projection)
    return projection, rng.normal(posterior_means, np.sqrt(posterior_variances))


def _sample_candidates(weights: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return category indices and their log priors: all, or an importance sample that keeps the time linear."""
    if len(weights) <= MAX_CANDIDATE_CATEGORIES:
        return np.arange(len(weights)), np.log(weights)
    candidates = rng.choice(len(weights), MAX_CANDIDATE_CATEGORIES, p=weights / weights.sum())
    return candidates, np.zeros(len(candidates))


def _compute_similarities(scores: np.ndarray, means: np.ndarray) -> np.ndarray:
    """Return the normal log density of each row of `scores` at each of `means`, up to a constant of the row."""
    return np.asarray(scores @ means.T - np.square(means).sum(axis=1) / 2)
