"""The finite support on which a log-linear model represents a numeric column."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foldwise.imputation.draws.encodings import NumericEncoding

BIN_COUNT = 40
TAIL_BIN_COUNT = 12
SKEWED_TAIL_BIN_COUNT = 16
TAIL_WIDTH_RATIO = 1.2
TAIL_ROW_COUNT = 10
MIN_WIDTH = 1e-12


def find_bin_starts(sorted_values: np.ndarray) -> np.ndarray:
    """Return the first index of each bin. Bins between equal widths and equal counts resolve both mode and tails."""
    distinct, starts = np.unique(sorted_values, return_index=True)
    positions = starts / len(sorted_values) + (distinct - distinct[0]) / max(np.ptp(distinct), MIN_WIDTH)
    return np.asarray(starts[np.unique(np.floor(positions / 2 * BIN_COUNT), return_index=True)[1]])


def compute_widths(sorted_values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Return the widths of the bins, whose edges are halfway between adjacent values."""
    midpoints = (sorted_values[starts[1:] - 1] + sorted_values[starts[1:]]) / 2
    edges = np.concatenate([sorted_values[:1], midpoints, sorted_values[-1:]])
    return np.diff(edges).clip(MIN_WIDTH)


@dataclass(frozen=True, eq=False)
class Bins:
    """Bins of the observed values, followed by single values beyond their range.

    Parameters
    ----------
    observed : ndarray of shape (n_observed,)
        The sorted observed values.
    starts : ndarray of shape (n_observed_bins,)
        The index in `observed` at which each bin starts.
    tail_values, tail_counts : ndarray of shape (n_tail_bins,)
        Values beyond the observed range, and their expected counts under exponential tails. They allow
        extrapolation to rows whose predictors lie beyond those of the observed rows.
    widths : ndarray of shape (n_bins,)
        The width of every bin, in standard deviations.
    """

    observed: np.ndarray
    starts: np.ndarray
    tail_values: np.ndarray
    tail_counts: np.ndarray
    widths: np.ndarray

    @classmethod
    def from_categories(cls, values: np.ndarray) -> Self:
        """Create a bin for each distinct one of `values`."""
        observed = np.sort(values)
        starts = np.unique(observed, return_index=True)[1]
        return cls(observed, starts, tail_values=np.empty(0), tail_counts=np.empty(0), widths=np.ones(len(starts)))

    @classmethod
    def from_values(cls, values: np.ndarray, encoding: NumericEncoding) -> Self:
        """Bin the observed `values`. A point mass, or a value of a column with few, has a bin of its own."""
        observed = np.sort(values)
        distinct, starts = np.unique(observed, return_index=True)
        standardized = encoding.standardize_values(observed)
        if encoding.discrete_values is not None and len(distinct) <= BIN_COUNT:
            tail_values = encoding.discrete_values[len(distinct) :]
            widths = np.gradient(encoding.standardize_values(encoding.discrete_values))
            return cls(observed, starts, tail_values, np.exp(-np.arange(1, len(tail_values) + 1)), widths)

        point_mass_starts = [np.searchsorted(observed, encoding.point_masses, side=side) for side in ("left", "right")]
        starts = np.unique(np.concatenate([find_bin_starts(standardized), *point_mass_starts]))
        starts = starts[starts < len(observed)]
        scales = np.array([[_estimate_tail_scale(-standardized[::-1])], [_estimate_tail_scale(standardized)]])
        tail_bin_count = SKEWED_TAIL_BIN_COUNT if encoding.log_direction else TAIL_BIN_COUNT
        tail_widths = scales / 2 * TAIL_WIDTH_RATIO ** np.arange(tail_bin_count)
        distances = tail_widths.cumsum(axis=1) - tail_widths / 2
        tail_values = encoding.decode_values(standardized[[0, -1], None] + np.array([[-1], [1]]) * distances)
        is_beyond = ((tail_values < observed[0]) | (tail_values > observed[-1])) & ~np.isin(
            tail_values, encoding.bounds
        )
        tail_counts = (np.exp(-distances / scales) * tail_widths / scales)[is_beyond]
        widths = np.concatenate([compute_widths(standardized, starts), tail_widths[is_beyond]])
        return cls(observed, starts, tail_values[is_beyond], tail_counts, widths)

    @property
    def counts(self) -> np.ndarray:
        """The number of observed values in each bin that has any."""
        return np.diff(self.starts, append=len(self.observed))

    def get_indices(self, values: np.ndarray) -> np.ndarray:
        """Return the bin of each of `values`, which are observed."""
        return np.searchsorted(self.observed[self.starts], values, side="right") - 1

    def compute_means(self, function_values: np.ndarray) -> np.ndarray:
        """Average per bin a matrix with a row for each of `observed` and then each of `tail_values`."""
        observed_count = len(self.observed)
        means = np.add.reduceat(function_values[:observed_count], self.starts) / self.counts[:, None]
        return np.vstack([means, function_values[observed_count:]])

    def draw_values(self, bin_indices: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw one of the values of each of `bin_indices`."""
        values = np.concatenate([self.observed, self.tail_values])
        starts = np.concatenate([self.starts, np.arange(len(self.observed), len(values) + 1)])
        return np.asarray(values[rng.integers(starts[bin_indices], starts[bin_indices + 1])])


def _estimate_tail_scale(sorted_values: np.ndarray) -> float:
    """Estimate the scale of an exponential upper tail from the median excess of the largest values."""
    tail = sorted_values[-TAIL_ROW_COUNT - 1 :]
    return max(float(np.median(tail[1:] - tail[0]) / np.log(2)), MIN_WIDTH)
