"""How unequal row weights reduce the information in the blocks of a paired test.

Each quantity is relative to the same blocks without weights, so nearly equal weights give nearly the unweighted test.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foldwise.metrics.t_intervals import MIN_DEGREES_OF_FREEDOM
from foldwise.utils.arrays import safe_divide
from foldwise.utils.weights import compute_effective_size

# A typical sample lacks the largest weights, so its variance is too low. It is raised by up to this fraction.
MAX_VARIANCE_INCREASE = 0.25
# The same sample is biased toward the unweighted score. The variance is raised by this multiple of the squared effect
# of the weights on the score, times `DesignEffect.share_variance`. `benchmarks/weighted_coverage.py` checks both.
UNSEEN_WEIGHT_FACTOR = 2


@dataclass(frozen=True)
class DesignEffect:
    """The effect of the weights on one assignment of rows to blocks. The defaults are for equal weights.

    Attributes
    ----------
    size_ratio : float
        The factor by which the weights reduce Kish's effective number of blocks.
    dof_ratio : float
        The factor by which they reduce Satterthwaite's degrees of freedom of the variance, a sum of squared terms.
    share_variance : float
        The sum of the squared differences between each block's share of the weight and its share of the rows.
    """

    size_ratio: float = 1
    dof_ratio: float = 1
    share_variance: float = 0

    @classmethod
    def from_blocks(cls, blocks: np.ndarray, sample_weight: np.ndarray) -> Self:
        """Describe `blocks`, an item of the result of `assign_blocks`, under `sample_weight`."""
        row_shares = _compute_shares(blocks, None)
        weight_shares = _compute_shares(blocks, sample_weight)
        return cls(
            size_ratio=min(compute_effective_size(weight_shares) / compute_effective_size(row_shares), 1),
            dof_ratio=min(compute_effective_size(weight_shares**2) / compute_effective_size(row_shares**2), 1),
            share_variance=float(np.sum((weight_shares - row_shares) ** 2)),
        )

    def correct_variance(self, variance: np.ndarray, weighting_effect: np.ndarray) -> np.ndarray:
        """Return `variance`, allowing for weights that the sample lacks. See `ScoreContributions.weighting_effect`."""
        factor = 1 + MAX_VARIANCE_INCREASE * (1 - self.size_ratio)
        return np.asarray(factor * variance + UNSEEN_WEIGHT_FACTOR * self.share_variance * weighting_effect**2)

    def correct_dof(self, dof: int) -> float:
        """Return the degrees of freedom that remain of `dof`, the number of blocks minus 1."""
        return max(self.dof_ratio * (dof + 1) - 1, min(MIN_DEGREES_OF_FREEDOM, dof))


def sum_by_block(terms: np.ndarray, blocks: np.ndarray, sample_weight: np.ndarray) -> np.ndarray:
    """Sum the rows' centered `terms` by block, with the jackknife's correction for the leverage that weights add.

    A block with much of the weight pulls the score toward its own, so its term understates its deviation.
    """
    corrections = safe_divide(1 - _compute_shares(blocks, None), 1 - _compute_shares(blocks, sample_weight))
    return np.asarray(np.bincount(blocks, terms) * corrections)


def _compute_shares(blocks: np.ndarray, sample_weight: np.ndarray | None) -> np.ndarray:
    totals = np.bincount(blocks, sample_weight)
    return np.asarray(totals / totals.sum())
