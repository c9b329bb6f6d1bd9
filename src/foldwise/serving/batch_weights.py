"""The row weights of a labelled batch, for a model that was trained with `sample_weight`."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from foldwise.utils.formatting import format_count
from foldwise.utils.weights import compute_effective_size


@dataclass(frozen=True, kw_only=True)
class BatchWeights:
    """The rows of a batch that are scored, and their weights.

    Attributes
    ----------
    indices : ndarray of shape (n_scored,)
        The rows to score: those with a positive weight, or all if the scores are unweighted.
    sample_weight : ndarray of shape (n_scored,) or None
        Their weights.
    notes : list of str
        Sentences on how the scores are weighted.
    warnings : list of str
        Why the scores are unweighted, although the model's estimate is weighted.
    """

    indices: np.ndarray
    sample_weight: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def read_batch_weights(auxiliary: pd.DataFrame, weight_column: str | None, row_count: int) -> BatchWeights:
    """Read `weight_column` from `auxiliary`, the auxiliary columns of `row_count` labelled rows.

    Rows without a positive weight are excluded. If most have no valid weight, all rows are scored without weights.
    """
    all_indices = np.arange(row_count)
    if weight_column is None:
        return BatchWeights(indices=all_indices)
    weights = auxiliary[weight_column].to_numpy(float) if weight_column in auxiliary else np.full(row_count, np.nan)
    is_valid = np.isfinite(weights) & (weights >= 0)
    invalid_count = row_count - int(is_valid.sum())
    indices = np.flatnonzero(is_valid & (weights > 0))
    if invalid_count > row_count / 2 or len(indices) == 0:
        warning = (
            f"The scores are unweighted, because the weight column {weight_column!r} is absent or has no positive "
            "number in most rows."
        )
        return BatchWeights(indices=all_indices, warnings=[warning])

    effective_count = compute_effective_size(weights[indices])
    notes = [f"The scores are weighted by {weight_column!r}, with an effective sample size of {effective_count:,.0f}."]
    if excluded_count := row_count - len(indices):
        notes.append(f"Excluded {format_count(excluded_count, 'row')} with a zero, negative or missing weight.")
    return BatchWeights(indices=indices, sample_weight=weights[indices], notes=notes)
