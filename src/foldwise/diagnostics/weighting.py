"""The sentences of the verdict on the row weights."""

import numpy as np

from foldwise.diagnostics.checks import CheckMessages
from foldwise.utils.weights import compute_effective_size

# A few rows dominate the scores if the effective sample size is below both this count and this fraction of the rows.
MIN_EFFECTIVE_ROW_COUNT = 200
MIN_EFFECTIVE_FRACTION = 0.25


def check_weighting(weight_column: str | None, sample_weight: np.ndarray | None) -> CheckMessages:
    """State that the scores are weighted, and warn if a few rows dominate. `sample_weight` is of the scored rows."""
    if sample_weight is None:
        return CheckMessages()
    row_count = len(sample_weight)
    effective_count = compute_effective_size(sample_weight)
    statement = (
        f"All scores are weighted by {weight_column!r}, with an effective sample size of {effective_count:,.0f} of "
        f"{row_count:,} rows."
    )
    messages = CheckMessages(headline=[statement])
    if effective_count < min(MIN_EFFECTIVE_ROW_COUNT, MIN_EFFECTIVE_FRACTION * row_count):
        cumulative_shares = np.sort(sample_weight)[::-1].cumsum() / sample_weight.sum()
        dominant_count = int(np.searchsorted(cumulative_shares, 0.5)) + 1
        messages.warnings.append(
            f"A few rows dominate the scores: {cumulative_shares[dominant_count - 1]:.0%} of the total of "
            f"{weight_column!r} is in {dominant_count:,} of the {row_count:,} rows. Check the largest weights, or cap "
            "them."
        )
    return messages
