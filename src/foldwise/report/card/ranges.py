"""The range of a column's values, as the card states it."""

import numpy as np

from foldwise.data.anonymity import compute_inner_quantiles
from foldwise.inspection.bin_labels import format_bound
from foldwise.inspection.drift import QUANTILES


def describe_range(values: np.ndarray) -> str:
    """Return the outer quantiles of the model's drift profile, which disclose no row's value. `values` has no NaN."""
    return " to ".join(map(format_bound, compute_inner_quantiles(values, [QUANTILES[0], QUANTILES[-1]])))
