"""Row weights in scores. A weight sets a row's share of the population; the row remains one observation.

Throughout, `sample_weight` has shape (n_samples,) and any unit, and None means equal weights.
"""

import numpy as np
import pandas as pd


def normalize_weights(sample_weight: np.ndarray | None) -> np.ndarray | None:
    """Return `sample_weight` rescaled to mean 1, or None if all weights are equal."""
    if sample_weight is None or np.ptp(sample_weight) == 0:
        return None
    return np.asarray(sample_weight / sample_weight.mean())


def apply_weights(values: np.ndarray, sample_weight: np.ndarray | None) -> np.ndarray:
    """Multiply each of `values` by its weight."""
    return values if sample_weight is None else values * sample_weight


def compute_mean(values: np.ndarray, sample_weight: np.ndarray | None) -> float:
    """Return the weighted mean of `values`, or NaN if there are none."""
    return float(np.average(values, weights=sample_weight)) if len(values) else np.nan


def compute_group_means(table: pd.DataFrame, codes: np.ndarray, sample_weight: np.ndarray | None) -> pd.DataFrame:
    """Return the weighted mean of each column of `table`, with one row per distinct value of `codes`, in order."""
    weights = pd.Series(1.0 if sample_weight is None else sample_weight, index=table.index)
    return table.mul(weights, axis=0).groupby(codes).sum().div(weights.groupby(codes).sum(), axis=0)


def compute_quantile(values: np.ndarray, probability: float, sample_weight: np.ndarray | None) -> float:
    """Return a weighted quantile of `values`."""
    sample_weight = normalize_weights(sample_weight)
    if sample_weight is None:
        return float(np.quantile(values, probability))
    return float(np.quantile(values, probability, weights=sample_weight, method="inverted_cdf"))


def center_contributions(contributions: np.ndarray, sample_weight: np.ndarray | None) -> np.ndarray:
    """Linearize a weighted score: return terms whose unweighted mean is its sampling error.

    The last axis of `contributions` is the result of `Metric.compute_row_contributions`.
    """
    means = np.average(contributions, axis=-1, weights=sample_weight, keepdims=True)
    return apply_weights(contributions - means, normalize_weights(sample_weight))


def describe_weight_column(name: str | None) -> str:
    """Return "with the weights 'NAME'", or "without weights" if `name` is None."""
    return "without weights" if name is None else f"with the weights {name!r}"
