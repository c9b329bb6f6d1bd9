"""Row weights. Throughout, weights have shape (n_samples,), and None means that all are 1."""

import numpy as np

from foldwise.utils.arrays import safe_divide


def take_weights(sample_weight: np.ndarray | None, indices: np.ndarray) -> np.ndarray | None:
    """Return the weights of the rows at `indices`, which may be a boolean mask."""
    return None if sample_weight is None else sample_weight[indices]


def compute_effective_size(weights: np.ndarray) -> float:
    """Return Kish's effective sample size: the number of equally weighted units whose mean is as precise."""
    return float(1 / np.sum((weights / weights.sum()) ** 2))


def scale_to_unit_mean(weights: np.ndarray) -> np.ndarray:
    """Return `weights` with mean 1, without the rounding error that depends on their unit and breaks a tree's ties."""
    return (weights / weights.mean()).astype(np.float32).astype(float)


def scale_to_effective_size(weights: np.ndarray, reference_weights: np.ndarray | None = None) -> np.ndarray:
    """Convert weights of any unit to row counts, for a fit whose penalties or tests depend on the number of rows.

    The counts of `reference_weights`, by default all of `weights`, sum to their effective sample size (Kish 1965).
    """
    reference_weights = weights if reference_weights is None else reference_weights
    unit = np.average(reference_weights, weights=scale_to_unit_mean(reference_weights))
    return np.asarray(weights / unit)


def compute_weighted_std(values: np.ndarray, weights: np.ndarray | None) -> float:
    """Return the weighted standard deviation of `values`, without a correction for the degrees of freedom."""
    deviations = values - np.average(values, weights=weights)
    return float(np.sqrt(np.average(deviations**2, weights=weights)))


def compute_weibull_quantiles(values: np.ndarray, probabilities: list[float], counts: np.ndarray | None) -> np.ndarray:
    """Return the quantiles at the ranks `probabilities * (n + 1)` of `values`, each repeated `counts` times.

    The counts need not be integers.
    """
    if counts is None:
        return np.asarray(np.quantile(values, probabilities, method="weibull"))
    order = np.argsort(values)
    counts = counts[order]
    middle_ranks = counts.cumsum() - (counts - 1) / 2
    half_widths = (counts - 1).clip(0) / 2
    rank_ranges = np.column_stack([middle_ranks - half_widths, middle_ranks + half_widths])
    ranks = np.multiply(probabilities, counts.sum() + 1)
    return np.asarray(np.interp(ranks, rank_ranges.ravel(), values[order].repeat(2)))


def rescale_class_totals(weights: np.ndarray, y: np.ndarray, target_totals: np.ndarray) -> np.ndarray:
    """Return `weights` with the same sum, and with class totals in proportion to `target_totals` (by class index)."""
    class_totals = np.bincount(y, weights, minlength=len(target_totals))
    rescaled = weights * safe_divide(target_totals, class_totals)[y]
    return np.asarray(rescaled * weights.sum() / rescaled.sum())
