"""Confidence intervals for differences of cross-validated scores, from paired test rows (Bayle et al. 2020).

All scores here are signed, so that higher is better.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import stdtrit

from foldwise.comparison.contributions import ContributionsByMetric, ScoreContributions
from foldwise.comparison.design_effects import DesignEffect
from foldwise.comparison.differences import Criterion, ScoreDifference
from foldwise.utils.arrays import safe_divide

ALPHA = 0.05  # the family-wise error rate
# A criterion that `requires_agreement` needs a lead by the primary metric at this two-sided level, which is 80%
# confidence on one side. The sign alone is too often wrong where a few extreme rows determine it.
AGREEMENT_ALPHA = 0.4

# Each row also trains the models that score the other folds, a dependence that pairing ignores (Bayle, Mackey and
# Janson 2025). The variance is therefore multiplied by VARIANCE_INFLATION + SMALL_SAMPLE_INFLATION / n_blocks, which
# is larger where each of a few rows or groups has a large influence.
VARIANCE_INFLATION = 1.25
SMALL_SAMPLE_INFLATION = 25
ROUNDING_TOLERANCE = 1e-9  # a difference below this fraction of a score, or of its range, is floating-point error


def compute_pairwise_differences(
    contributions: Sequence[ScoreContributions], alpha: float
) -> tuple[np.ndarray, np.ndarray]:
    """Compute the difference between every two scores, with its confidence interval.

    Where the folds vary more than their rows explain, the excess is attributed to the fitted models. It is added to
    the variance with the few degrees of freedom that the folds have (Satterthwaite's approximation).

    Parameters
    ----------
    contributions : sequence of ScoreContributions
        The scores, all by one metric and on the same folds.
    alpha : float
        The probability that one interval excludes the true difference.

    Returns
    -------
    differences : ndarray of shape (n_scores, n_scores)
        Score `i` minus score `j` at `[i, j]`.
    half_widths : ndarray of shape (n_scores, n_scores)
        The half-width of each interval: the largest over the block assignments.
    """
    scores = np.array([item.signed_score for item in contributions])
    fold_variance, fold_dof = _compute_difference_variances(np.array([item.by_fold for item in contributions]))
    weighting_effects = np.array([item.weighting_effect for item in contributions])
    design_effects = contributions[0].design_effects or [DesignEffect()] * len(contributions[0].by_block)
    block_count = len(contributions[0].by_block[0]) * design_effects[0].size_ratio
    is_cross_validated = len(contributions[0].by_fold) > 0
    inflation = VARIANCE_INFLATION + SMALL_SAMPLE_INFLATION / block_count if is_cross_validated else 1
    rounding_errors = ROUNDING_TOLERANCE * np.maximum.outer(np.abs(scores), np.abs(scores))

    half_widths = []
    for design_effect, *block_sums in zip(design_effects, *(item.by_block for item in contributions), strict=True):
        block_variance, block_dof = _compute_difference_variances(np.array(block_sums))
        block_variance = design_effect.correct_variance(block_variance, weighting_effects[:, None] - weighting_effects)
        row_variance = inflation * block_variance + rounding_errors**2
        model_variance = (fold_variance - row_variance).clip(0)
        variance = row_variance + model_variance
        model_fraction = safe_divide(model_variance, variance)
        dof = 1 / ((1 - model_fraction) ** 2 / design_effect.correct_dof(block_dof) + model_fraction**2 / fold_dof)
        half_widths.append(np.sqrt(variance) * stdtrit(dof, 1 - alpha / 2))
    return scores[:, None] - scores, np.max(half_widths, axis=0)


def compute_half_width(contributions: ScoreContributions, alpha: float) -> float:
    """Compute the half-width of one score's confidence interval, as that of its difference from a constant."""
    constant = ScoreContributions(
        signed_score=0,
        by_block=[np.zeros_like(block_sums) for block_sums in contributions.by_block],
        by_fold=np.zeros_like(contributions.by_fold),
    )
    _, half_widths = compute_pairwise_differences([contributions, constant], alpha)
    return float(half_widths[0, 1])


def find_probable_leads(contributions: Sequence[ScoreContributions]) -> np.ndarray:
    """Return, at `[i, j]`, whether score `i` exceeds score `j` at the level `AGREEMENT_ALPHA`."""
    differences, half_widths = compute_pairwise_differences(contributions, AGREEMENT_ALPHA)
    return np.asarray(differences > half_widths)


def compare_pair(
    sides: Mapping[str, ContributionsByMetric], criteria: Sequence[Criterion], alpha: float
) -> list[ScoreDifference]:
    """Compare two models by each criterion.

    Parameters
    ----------
    sides : mapping of str to ContributionsByMetric
        The contributions of exactly two models, by name.
    criteria : sequence of Criterion
        The criteria to compare by, the primary metric first.
    alpha : float
        The error rate, which is divided equally among the criteria.

    Returns
    -------
    list of ScoreDifference
        One per criterion, except those for which the difference is not finite.
    """
    score_differences = []
    for criterion in criteria:
        leader, trailer = sorted(sides, key=lambda name: -sides[name][criterion.name].signed_score)
        differences, half_widths = compute_pairwise_differences(
            [sides[leader][criterion.name], sides[trailer][criterion.name]], alpha / len(criteria)
        )
        value = float(differences[0, 1])
        if not np.isfinite(value):
            continue
        half_width = criterion.width_factor * float(half_widths[0, 1])
        primary_contributions = [sides[name][criteria[0].name] for name in (leader, trailer)]
        lacks_agreement = criterion.requires_agreement and not find_probable_leads(primary_contributions)[0, 1]
        score_differences.append(ScoreDifference(leader, trailer, criterion, value, half_width, lacks_agreement))
    return score_differences


def _compute_difference_variances(terms: np.ndarray) -> tuple[np.ndarray, int]:
    """Estimate the variance of the difference between the sums of every two rows of `terms`.

    `terms` is centered and has shape (n_scores, n_terms). Returns the variances, of shape (n_scores, n_scores), and
    their degrees of freedom.
    """
    term_count = terms.shape[1]
    dof = max(term_count - 1, 1)
    covariances = terms @ terms.T * term_count / dof
    variances = covariances.diagonal()
    return (variances[:, None] + variances - 2 * covariances).clip(0), dof
