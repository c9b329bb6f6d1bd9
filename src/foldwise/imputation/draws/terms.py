"""The terms of a regression, and their forward selection.

A term is the product of two columns of the design matrix, whose column 0 is constant. So an array of terms has shape
(n_terms, 2), `(0, 0)` is the intercept, and `(0, index)` is a linear term.
"""

import itertools
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

# Expected number of needless terms per selection. A needless term costs a little precision; an omitted one biases.
FALSE_SELECTION_RATE = 1.0
MAX_INTERACTING_COLUMNS = 12
MAX_ADDED_TERMS = 16
MIN_ROWS_PER_ADDED_TERM = 8
MIN_RELATIVE_VARIANCE = 1e-8


class Predictors(NamedTuple):
    """The columns of the design matrix that may predict one feature.

    Parameters
    ----------
    main : ndarray
        Encoded values of the other features, which may interact.
    group_means : ndarray
        Their means within the groups of a panel.
    transforms : ndarray
        Their logarithms and point mass indicators.
    omitted_count : int, default=0
        The number of further columns that screening has rejected. They count as candidates in a test of significance.
    """

    main: np.ndarray
    group_means: np.ndarray
    transforms: np.ndarray
    omitted_count: int = 0


def create_linear_terms(column_indices: np.ndarray) -> np.ndarray:
    """Return the linear term of each of `column_indices`."""
    return np.column_stack([np.zeros(len(column_indices), int), column_indices]).astype(int)


def evaluate_terms(design: np.ndarray, row_indices: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Return the values of `terms` in the given rows of `design`, of shape (n_rows, n_terms)."""
    values = design[np.ix_(row_indices, terms[:, 1])].astype(float)
    is_product = terms[:, 0] > 0
    values[:, is_product] *= design[np.ix_(row_indices, terms[is_product, 0])]
    return values


def compute_threshold(candidate_count: int, degrees_of_freedom: int = 1) -> float:
    """Return the chi-squared statistic above which one of `candidate_count` terms is selected."""
    return float(chdtri(degrees_of_freedom, FALSE_SELECTION_RATE / (candidate_count + 2)))


def residualize_columns(columns: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Return the residuals of the least squares regression of `columns` on `basis`."""
    return columns - basis @ np.linalg.solve(regularize_gram(basis.T @ basis), basis.T @ columns)


def regularize_gram(gram: np.ndarray) -> np.ndarray:
    """Return `gram` with a diagonal that is just enough larger to make it positive definite."""
    return gram + np.diag(MIN_RELATIVE_VARIANCE * (gram.diagonal() + 1))


def select_columns(
    targets: np.ndarray, basis: np.ndarray, candidates: np.ndarray, max_count: int, omitted_count: int = 0
) -> list[int]:
    """Select the columns of `candidates` that significantly improve the regression of `targets` on `basis`.

    All three are matrices with the same rows. The result has at most `max_count` column indices. `omitted_count` is
    that of `Predictors`.
    """
    min_variances = MIN_RELATIVE_VARIANCE * (np.square(candidates).sum(axis=0) + 1)
    threshold = compute_threshold(candidates.shape[1] + omitted_count, targets.shape[1])
    targets = residualize_columns(targets, basis)
    candidates = residualize_columns(candidates, basis)
    selected: list[int] = []
    while len(selected) < min(max_count, candidates.shape[1]):
        degrees_of_freedom = len(targets) - basis.shape[1] - len(selected)
        variances = np.maximum(np.square(candidates).sum(axis=0), min_variances)
        target_variances = np.square(targets).sum(axis=0) + MIN_RELATIVE_VARIANCE * len(targets)
        squared_correlations = np.square(candidates.T @ targets) / variances[:, None] / target_variances
        statistics = degrees_of_freedom * squared_correlations.sum(axis=1)
        best = int(statistics.argmax())
        if statistics[best] < threshold:
            break
        selected.append(best)
        direction = candidates[:, [best]]
        targets = residualize_columns(targets, direction)
        candidates = residualize_columns(candidates, direction)
    return selected


def select_linear_terms(
    design: np.ndarray, row_indices: np.ndarray, targets: np.ndarray, predictors: Predictors, max_count: int
) -> np.ndarray:
    """Return the intercept and all linear terms, or the significant ones if there are more than `max_count`."""
    terms = create_linear_terms(np.concatenate([predictors.main, predictors.group_means]))
    if len(terms) + predictors.omitted_count > max_count:
        candidates = evaluate_terms(design, row_indices, terms)
        terms = terms[
            select_columns(targets, np.ones((len(targets), 1)), candidates, max_count, predictors.omitted_count)
        ]
    return np.vstack([[0, 0], terms])


def list_nonlinear_terms(
    design: np.ndarray, row_indices: np.ndarray, targets: np.ndarray, predictors: Predictors
) -> np.ndarray:
    """Return the transforms, and the squares and products of the columns most associated with `targets`."""
    columns = evaluate_terms(design, row_indices, create_linear_terms(predictors.main))
    moments = _normalize_columns(np.hstack([targets, np.square(targets)]))
    correlations = np.vstack([_normalize_columns(columns).T, _normalize_columns(np.square(columns)).T]) @ moments
    strengths = np.abs(correlations).max(axis=1).reshape(2, -1).max(axis=0)
    interacting = predictors.main[np.argsort(-strengths)[:MAX_INTERACTING_COLUMNS]]
    products = np.array(list(itertools.combinations_with_replacement(interacting, 2)), int).reshape(-1, 2)
    return np.vstack([create_linear_terms(predictors.transforms), np.sort(products, axis=1)])


def get_max_added_terms(row_count: int, term_count: int) -> int:
    """Return how many terms may be added to a regression of `term_count` terms on `row_count` rows."""
    return min(MAX_ADDED_TERMS, (row_count - term_count) // MIN_ROWS_PER_ADDED_TERM)


def _normalize_columns(columns: np.ndarray) -> np.ndarray:
    centered = columns - columns.mean(axis=0)
    return np.asarray(centered / (np.linalg.norm(centered, axis=0) + MIN_RELATIVE_VARIANCE))
