"""Cross-fitted ridge regression on TF-IDF vectors, adjusted for the other columns of the table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from foldwise.features.ngrams import TfidfMatrix

ALPHAS = (16, 4, 1, 1 / 4, 1 / 16)
MIN_VALIDATION_ROW_COUNT = 3_000  # The search for alpha uses only as many folds as give this number of rows.
# The texts are informative if the z-score of their out-of-fold scores' correlation with the residuals exceeds this.
MIN_Z_SCORE = 2
VARIANCE_SMOOTHING = 0.1  # limits the weight of a rare class

SOLVER_TOLERANCE = 0.02
MAX_ITERATION_COUNT = 40

MAX_COVARIATE_COUNT = 30
MIN_ROWS_PER_COVARIATE = 20
COVARIATE_ALPHA = 1


@dataclass(frozen=True)
class Projection:
    """An affine map of TF-IDF vectors, with `coefficients` (n_ngrams, n_outputs) and `offsets` (n_outputs,)."""

    coefficients: np.ndarray
    offsets: np.ndarray

    def transform(self, matrix: TfidfMatrix) -> np.ndarray:
        """Return an array of shape (n_texts, n_outputs)."""
        return np.asarray(matrix.multiply_coefficients(self.coefficients) - self.offsets)


class RidgeProblem:
    """A joint linear model of texts and covariates, of which only the part of the texts is returned.

    Parameters
    ----------
    matrix : TfidfMatrix of shape (n_samples, n_ngrams)
        The texts.
    targets : ndarray of shape (n_samples, n_outputs)
        The values to predict.
    covariates : ndarray of shape (n_samples, n_covariates)
        Standardized values of other columns.
    weights : ndarray of shape (n_samples,)
        The weight of each row: zero unless it is a training row.
    """

    def __init__(self, matrix: TfidfMatrix, targets: np.ndarray, covariates: np.ndarray, weights: np.ndarray) -> None:
        self.matrix = matrix
        self.transposed_factors = (matrix.term_ngrams.T, matrix.text_terms.T)
        self.weights = weights.astype(np.float32)[:, None]
        self.design = np.column_stack([np.ones(len(targets)), covariates]).astype(np.float32)
        penalty = np.diag([0] + [COVARIATE_ALPHA] * covariates.shape[1])
        gram = self.design.T @ (self.weights * self.design) + penalty
        self.inverse_gram = np.linalg.inv(gram).astype(np.float32)
        self.residuals = self.remove_covariates(targets.astype(np.float32))
        self.right_side = self._multiply_transposed(self.residuals)
        self.solution = np.zeros(self.right_side.size, np.float32)

    def remove_covariates(self, values: np.ndarray) -> np.ndarray:
        """Return the residuals of `values` (n_samples, n_outputs) in a regression on the training rows' covariates."""
        return np.asarray(values - self.design @ (self.inverse_gram @ (self.design.T @ (self.weights * values))))

    def _multiply_transposed(self, values: np.ndarray) -> np.ndarray:
        ngram_terms, term_texts = self.transposed_factors
        return np.asarray(ngram_terms @ (term_texts @ (self.weights * values)))

    def fit_projection(self, alpha: float) -> Projection:
        """Return the scores' projection for the penalty `alpha`. The solver starts from the previous solution."""
        shape = self.right_side.shape

        def multiply_normal_matrix(vector: np.ndarray) -> np.ndarray:
            scores = self.matrix.multiply_coefficients(vector.reshape(shape))
            return np.asarray(self._multiply_transposed(self.remove_covariates(scores)).ravel() + alpha * vector)

        operator = LinearOperator((self.solution.size,) * 2, multiply_normal_matrix, dtype=np.float32)
        self.solution, _ = cg(
            operator, self.right_side.ravel(), self.solution, rtol=SOLVER_TOLERANCE, maxiter=MAX_ITERATION_COUNT
        )
        coefficients = self.solution.reshape(shape)
        return Projection(
            coefficients, np.average(self.matrix.multiply_coefficients(coefficients), 0, self.weights[:, 0])
        )


def cross_fit_ridge(
    matrix: TfidfMatrix,
    targets: np.ndarray,
    covariates: np.ndarray,
    *,
    weights: np.ndarray,
    text_groups: np.ndarray,
    splits: Sequence[tuple[np.ndarray, np.ndarray]],
) -> tuple[Projection, list[tuple[Projection, np.ndarray]]] | None:
    """Return the projection of all rows, and each fold's with its test mask; or None if the texts are uninformative.

    `matrix`, `targets`, `covariates` and `weights` are as in `RidgeProblem`. The codes `text_groups`, and the training
    and test masks in `splits`, start with the same rows and may have further ones.
    """
    row_count = len(targets)
    covariates = select_covariates(covariates, targets)
    # In a split by time, the last folds have the most training rows.
    splits = [(train, test) for train, test in reversed(splits) if weights[train[:row_count]].any() and test.any()]
    test_indices = [np.flatnonzero(test_mask[:row_count]) for _, test_mask in splits]
    if not any(map(len, test_indices)):
        return None
    problems = [RidgeProblem(matrix, targets, covariates, weights * train_mask[:row_count]) for train_mask, _ in splits]
    search_count = 1 + np.searchsorted(np.cumsum(list(map(len, test_indices))), MIN_VALIDATION_ROW_COUNT)
    result = _search_alpha(list(zip(problems, test_indices, strict=True))[:search_count], weights, text_groups)
    if result is None:
        return None
    alpha, projections = result
    projections += [problem.fit_projection(alpha) for problem in problems[search_count:]]
    fold_projections = [(projection, test) for projection, (_, test) in zip(projections, splits, strict=True)]
    return RidgeProblem(matrix, targets, covariates, weights).fit_projection(alpha), fold_projections


def select_covariates(values: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the standardized columns of `values` (n_samples, n_columns) that correlate most with `targets`."""
    centered = values - values.mean(axis=0)
    scales = centered.std(axis=0)
    standardized = centered / np.where(scales > 0, scales, 1)
    relevances = np.linalg.norm(standardized.T @ targets, axis=1)
    count = min(MAX_COVARIATE_COUNT, len(values) // MIN_ROWS_PER_COVARIATE)
    return np.asarray(standardized[:, np.argsort(-relevances, kind="stable")[:count]])


def _search_alpha(
    folds: Sequence[tuple[RidgeProblem, np.ndarray]], weights: np.ndarray, text_groups: np.ndarray
) -> tuple[float, list[Projection]] | None:
    """Return the alpha of least out-of-fold error and each fold's projection, or None if the texts are uninformative.

    Each fold in `folds` has a problem and the indices of its test rows. The rows of one code in `text_groups`, of shape
    (n_samples,), count as one observation.
    """
    residuals = np.vstack([problem.residuals[indices] for problem, indices in folds])
    test_indices = np.concatenate([indices for _, indices in folds])
    # An output counts by the fraction of its residual variance that the texts explain.
    variances = np.mean(residuals**2, axis=0, dtype=float)
    output_weights = 1 / (variances + VARIANCE_SMOOTHING * variances.mean() + np.finfo(np.float32).tiny)
    best_error = np.inf
    for alpha in ALPHAS:
        projections = [problem.fit_projection(alpha) for problem, _ in folds]
        scores = np.vstack(
            [
                problem.remove_covariates(projection.transform(problem.matrix))[indices]
                for (problem, indices), projection in zip(folds, projections, strict=True)
            ]
        )
        error = weights[test_indices] @ (residuals - scores) ** 2 @ output_weights
        if error >= best_error:
            break
        best_error = error
        best_result = (alpha, projections)
        products = np.bincount(
            text_groups[test_indices], weights[test_indices] * ((residuals * scores) @ output_weights)
        )
    return best_result if products.sum() > MIN_Z_SCORE * np.linalg.norm(products) else None
