"""The choice of a column's conditional model."""

from collections.abc import Sequence

import numpy as np

from foldwise.imputation.draws.discriminant import DiscriminantModel
from foldwise.imputation.draws.encodings import Encoding, NominalEncoding
from foldwise.imputation.draws.linear import LinearModel
from foldwise.imputation.draws.log_linear import LogLinearModel
from foldwise.imputation.draws.terms import (
    Predictors,
    create_linear_terms,
    evaluate_terms,
    get_max_added_terms,
    list_nonlinear_terms,
    select_columns,
    select_linear_terms,
)

MAX_SELECTION_ROWS = 2000
MAX_LINEAR_TERMS = 100
MAX_LOG_LINEAR_COEFFICIENTS = 300
MIN_ROWS_PER_LINEAR_TERM = 2
MIN_ROWS_PER_LOG_LINEAR_COEFFICIENT = 5
MIN_DENSITY_ROWS = 50
# The draws alternate at random between the models whose score is within these margins of the best. The log-linear
# model's is the widest, since its score is penalized for terms that were added without a test.
LINEAR_MARGIN = 2.0
LOG_LINEAR_MARGIN = 10.0
VARIANT_MARGIN = 6.0

ConditionalModel = LinearModel | LogLinearModel | DiscriminantModel


def select_models(
    encoding: Encoding,
    design: np.ndarray,
    row_indices: np.ndarray,
    observed: np.ndarray,
    predictors: Predictors,
    effect_indices: np.ndarray,
    rng: np.random.Generator,
) -> Sequence[ConditionalModel]:
    """Return the models of a column that fit about equally well, with their terms.

    Parameters
    ----------
    encoding : Encoding
        The column's encoding.
    design : ndarray of shape (n_samples, n_design_columns)
        The design matrix.
    row_indices, observed : ndarray of shape (n_observed,)
        The rows in which the column is observed, and its values there.
    predictors : Predictors
        The columns of `design` to choose from.
    effect_indices : ndarray
        Columns of `design` that are always included.
    rng : Generator
        Samples the rows of a large table.
    """
    sample = rng.permutation(len(row_indices))[:MAX_SELECTION_ROWS]
    row_indices = row_indices[sample]
    values = observed[sample]
    targets = encoding.encode_values(values)

    def select_terms(max_count: int) -> np.ndarray:
        terms = select_linear_terms(design, row_indices, targets, predictors, max_count)
        return np.vstack([terms, create_linear_terms(effect_indices)])

    linear_terms = select_terms(get_max_linear_terms(len(values)))
    if isinstance(encoding, NominalEncoding) and encoding.is_high_cardinality:
        return [DiscriminantModel(linear_terms)]

    nonlinear_terms = list_nonlinear_terms(design, row_indices, targets, predictors)
    max_coefficients = min(MAX_LOG_LINEAR_COEFFICIENTS, len(values) // MIN_ROWS_PER_LOG_LINEAR_COEFFICIENT)
    log_linear_terms = select_terms(min(max(max_coefficients // targets.shape[1], 3), MAX_LINEAR_TERMS))
    log_linear = LogLinearModel.from_terms(encoding, observed, log_linear_terms)
    candidate_terms = np.vstack([log_linear_terms[1:], nonlinear_terms])
    initial_count = len(log_linear.terms)
    log_linear.add_significant_terms(design, row_indices, values, candidate_terms)
    if isinstance(encoding, NominalEncoding):
        return [log_linear]

    is_nonlinear = len(log_linear.terms) > initial_count
    variants = [log_linear.create_smooth_model(), log_linear]
    scores = [model.compute_score(design, row_indices, values) for model in variants]
    # The histogram adds nothing to a parametric density that fits better.
    models: list[ConditionalModel] = [
        model
        for model, score in zip(variants, scores, strict=True)
        if score >= max(scores[0], max(scores) - VARIANT_MARGIN)
    ]
    if encoding.discrete_values is not None or len(encoding.point_masses):
        return models

    basis = evaluate_terms(design, row_indices, linear_terms)
    candidates = evaluate_terms(design, row_indices, nonlinear_terms)
    added = select_columns(targets, basis, candidates, get_max_added_terms(*basis.shape))
    linear = LinearModel(encoding, np.vstack([linear_terms, nonlinear_terms[added]]))
    if len(values) < MIN_DENSITY_ROWS:
        return [linear]
    advantage = max(scores) - linear.compute_score(design, row_indices, values)
    if advantage > LINEAR_MARGIN:
        return models
    return [linear, *models] if is_nonlinear and advantage > -LOG_LINEAR_MARGIN else [linear]


def get_max_linear_terms(row_count: int) -> int:
    """Return how many predictors a linear regression on `row_count` rows takes without selection."""
    return min(MAX_LINEAR_TERMS, (row_count - 2) // MIN_ROWS_PER_LINEAR_TERM)
