"""Quantile binning of numeric values."""

import numpy as np
lazy import pandas as pd

MISSING_BIN = -1
# A point mass is a value that spans two consecutive quantiles, as does any value that a tenth of the rows have. In a
# discrete column most values would, and additional bins would only add noise.
MASS_QUANTILE_COUNT = 20
MAX_DISCRETE_VALUE_COUNT = 20


def assign_quantile_bins(values: np.ndarray, bin_count: int) -> np.ndarray:
    """Assign each value to one of `bin_count` bins of about equal size.

    Parameters
    ----------
    values : ndarray of shape (n_samples,)
        The values, with NaN where they are missing.
    bin_count : int
        The number of bins. Equal values share a bin, so some bins may be empty.

    Returns
    -------
    ndarray of shape (n_samples,)
        Codes from 0 to `bin_count - 1`, and `MISSING_BIN` for NaN. A value on an edge is in the lower bin.
    """
    missing_mask = np.isnan(values)
    edges = np.quantile(values[~missing_mask], np.arange(1, bin_count) / bin_count)
    return np.where(missing_mask, MISSING_BIN, np.searchsorted(edges, values))


def compute_quantile_strata(values: np.ndarray, *, max_bin_count: int, min_bin_size: int) -> np.ndarray:
    """Turn numeric values into class-like codes for stratification.

    Parameters
    ----------
    values : ndarray of shape (n_samples,)
        The values, with NaN where they are missing.
    max_bin_count : int
        The maximum number of quantile bins.
    min_bin_size : int
        The minimum average number of observed values per bin, which lowers the number of bins for small samples.

    Returns
    -------
    ndarray of shape (n_samples,)
        Consecutive codes from 0, with no empty stratum. Missing values form an additional, last stratum.
    """
    observed_count = np.count_nonzero(~np.isnan(values))
    bin_count = int(np.clip(observed_count // min_bin_size, 1, max_bin_count))
    bins = assign_quantile_bins(values, bin_count)
    _, strata = np.unique(np.where(bins == MISSING_BIN, bin_count, bins), return_inverse=True)
    return strata


def assign_column_bins(X: np.ndarray, bin_count: int) -> np.ndarray:
    """Bin all columns of a matrix at once, with observed values as the edges.

    Equal values share a bin, and a point mass shares it with no other value. Any other value on an edge is in the lower
    bin unless it is the column's maximum, so that a binary column always gets two bins.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)
        The values, with NaN where they are missing.
    bin_count : int
        The number of quantile bins per column, at most 200. A point mass adds up to two.

    Returns
    -------
    ndarray of shape (n_samples, n_features), dtype uint8
        Codes from 1 in the order of the values, not necessarily consecutive, and 0 for NaN.
    """
    observed_mask = ~np.isnan(X)
    observed_counts = observed_mask.sum(axis=0)
    column_indices = np.arange(X.shape[1])
    X_sorted = np.sort(X, axis=0)  # NaN sorts last
    maxima = X_sorted[observed_counts - 1, column_indices]
    bins = np.asarray(observed_mask, np.uint8)
    for edge_number in range(1, bin_count):
        edges = X_sorted[observed_counts * edge_number // bin_count, column_indices]
        thresholds = np.where(edges < maxima, np.nextafter(edges, np.inf), edges)
        bins += thresholds <= X
    for mass_values in _find_point_masses(X_sorted, observed_counts):
        bins += mass_values <= X
        bins += mass_values < X
    return bins


def _find_point_masses(X_sorted: np.ndarray, observed_counts: np.ndarray) -> np.ndarray:
    """Return the point masses of each sorted column, of shape (max_mass_count, n_features), padded with NaN."""
    quantile_indices = (observed_counts - 1) * np.arange(MASS_QUANTILE_COUNT + 1)[:, None] // MASS_QUANTILE_COUNT
    quantiles = np.take_along_axis(X_sorted, quantile_indices, axis=0)
    is_mass = quantiles[1:] == quantiles[:-1]
    is_mass[1:] &= ~is_mass[:-1]  # each value once
    distinct_counts = 1 + (X_sorted[1:] > X_sorted[:-1]).sum(axis=0)
    is_mass &= distinct_counts > MAX_DISCRETE_VALUE_COUNT
    mass_values = np.sort(np.where(is_mass, quantiles[1:], np.nan), axis=0)
    return mass_values[: is_mass.sum(axis=0).max(initial=0)]


def assign_quantile_intervals(values: pd.Series, bin_count: int) -> pd.Series:
    """Bin numbers or dates for display: return a categorical of at most `bin_count` intervals."""
    return pd.qcut(values, bin_count, duplicates="drop")
