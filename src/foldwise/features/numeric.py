"""Scaling and one-hot encoding of a feature matrix, for computing distances and fitting models."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np

from foldwise.features.schema import FeatureSpec

Scaling = Literal["standard", "centred", "none"]

SPREAD_QUANTILE = 0.9
# Training values within INLIER_SPREADS of the center are never clipped. Any other value is clipped to the range of
# those inliers, widened to at least MIN_CLIP_SPREADS on both sides of the center.
INLIER_SPREADS = 30
MIN_CLIP_SPREADS = 10

# Trees compute in single precision. Within these limits they can still distinguish the values of a feature.
MAX_TREE_VALUE = 1e30
MAX_TREE_CENTER_SPREADS = 1e3
MIN_TREE_SPREAD = 1e-3
MAX_TREE_SPREAD = 1e20

BINARY_CATEGORY_COUNT = 2
BOUND_TOLERANCE = 1e-6  # relative to the scale of the feature

QUANTIZATION_LIMIT = 100
QUANTIZATION_STEPS_PER_UNIT = 2**16


def get_observed_values(column: np.ndarray) -> np.ndarray:
    """Return the non-missing values of `column`, or a single zero if it has none, so that every statistic exists."""
    observed_values = column[~np.isnan(column)]
    if len(observed_values) == 0:
        return np.zeros(1, column.dtype)
    return observed_values


def compute_center_and_spread(values: np.ndarray) -> tuple[float, float]:
    """Compute the median of the distinct values, and the 90th percentile of their distances from it.

    An outlier affects neither, however large it is and however often it occurs as a sentinel for a missing value.
    A spread of zero is replaced by 1.
    """
    distinct_values = np.unique(values)
    count = len(distinct_values)
    center = (distinct_values[(count - 1) // 2] + distinct_values[count // 2]) / 2
    distances = np.sort(np.abs(distinct_values - center))
    spread = distances[int(SPREAD_QUANTILE * (count - 1))]
    return float(center), float(spread) or 1.0


def round_to_allowed(values: np.ndarray, allowed_values: np.ndarray) -> np.ndarray:
    """Replace each value by the nearest of the sorted `allowed_values`."""
    midpoints = (allowed_values[1:] + allowed_values[:-1]) / 2
    return np.asarray(allowed_values[np.searchsorted(midpoints, values)])


def quantize_values(values: np.ndarray) -> np.ndarray:
    """Round standardized values to multiples of a power of two.

    Sums of such values are exact, so a distance between two rows does not depend on the batch that contains them.
    """
    clipped = values.clip(-QUANTIZATION_LIMIT, QUANTIZATION_LIMIT)
    return np.asarray(np.rint(clipped * QUANTIZATION_STEPS_PER_UNIT) / QUANTIZATION_STEPS_PER_UNIT)


class _FeatureScaling(NamedTuple):
    """Parameters of the map `(clip(value, lower_bound, upper_bound) - center) / scale`."""

    lower_bound: float
    upper_bound: float
    center: float
    scale: float


def _fit_binary_scaling(codes: np.ndarray) -> _FeatureScaling:
    """Map two sorted category codes to 0 and 1."""
    return _FeatureScaling(-np.inf, np.inf, center=codes[0], scale=np.ptp(codes))


def _fit_standard_scaling(values: np.ndarray) -> _FeatureScaling:
    """Clip outliers, then standardize by the mean and standard deviation of the clipped values."""
    center, spread = compute_center_and_spread(values)
    inliers = values[np.abs(values - center) <= INLIER_SPREADS * spread]
    lower_bound = min(inliers.min(), center - MIN_CLIP_SPREADS * spread)
    upper_bound = max(inliers.max(), center + MIN_CLIP_SPREADS * spread)
    clipped = values.clip(lower_bound, upper_bound)
    scale = clipped.std() if np.ptp(clipped) else 1.0
    return _FeatureScaling(lower_bound, upper_bound, center=clipped.mean(), scale=scale)


def _fit_tree_scaling(values: np.ndarray) -> _FeatureScaling:
    """Leave the values unchanged, unless their offset or magnitude would be lost in single precision."""
    center, spread = compute_center_and_spread(values)
    needs_centering = abs(center) > MAX_TREE_CENTER_SPREADS * spread
    needs_scaling = not MIN_TREE_SPREAD < spread < MAX_TREE_SPREAD
    shift = center if needs_centering else 0.0
    scale = spread if needs_scaling else 1.0
    return _FeatureScaling(-MAX_TREE_VALUE * scale, MAX_TREE_VALUE * scale, center=shift, scale=scale)


@dataclass(kw_only=True, eq=False)
class NumericEncoder:
    """Invertible map from a feature matrix to scaled numbers and one-hot indicators.

    Missing values stay missing, and a feature with two categories takes one dimension. The output has the scaled
    features first, then the indicators. Create an instance with `from_matrix`.

    Attributes
    ----------
    category_codes : dict of int to ndarray
        Sorted codes that occur in training, by index of the categorical feature.
    scaled_indices : list of int
        Indices of the features that take one dimension.
    one_hot_indices : list of int
        Indices of the one-hot encoded features.
    feature_indices : ndarray of shape (n_dimensions,)
        Index of the feature to which each output dimension belongs.
    lower_bounds, upper_bounds, centers, scales : ndarray of shape (n_scaled_features,)
        Clipping bounds and affine map of each scaled feature.
    offsets : ndarray of shape (n_dimensions,)
        Values subtracted from the output. All zero unless `scaling="centred"`.
    """

    category_codes: dict[int, np.ndarray]
    scaled_indices: list[int]
    one_hot_indices: list[int]
    feature_indices: np.ndarray
    lower_bounds: np.ndarray
    upper_bounds: np.ndarray
    centers: np.ndarray
    scales: np.ndarray
    offsets: np.ndarray

    @classmethod
    def from_matrix(
        cls, matrix: np.ndarray, features: Sequence[FeatureSpec], *, one_hot: bool = True, scaling: Scaling = "standard"
    ) -> Self:
        """Fit an encoder.

        Parameters
        ----------
        matrix : ndarray of shape (n_samples, n_features)
            Training data.
        features : sequence of FeatureSpec
            Description of the columns of `matrix`.
        one_hot : bool, default=True
            Whether to one-hot encode the nominal features with more than two categories. Otherwise their codes are
            treated as numbers.
        scaling : {"standard", "centred", "none"}, default="standard"
            "standard" standardizes numbers and leaves indicators at 0 and 1. "centred" also centers the indicators.
            "none" is for trees.

        Returns
        -------
        encoder : NumericEncoder
            The fitted encoder.
        """
        category_codes = {
            index: np.unique(get_observed_values(matrix[:, index]))
            for index, feature in enumerate(features)
            if feature.is_categorical
        }
        one_hot_indices = []
        scaled_indices = []
        scalings = []
        fit_scaling = _fit_tree_scaling if scaling == "none" else _fit_standard_scaling
        for index, feature in enumerate(features):
            nominal_count = len(category_codes[index]) if feature.is_nominal else 0
            if one_hot and nominal_count > BINARY_CATEGORY_COUNT:
                one_hot_indices.append(index)
                continue
            scaled_indices.append(index)
            if nominal_count == BINARY_CATEGORY_COUNT:
                scalings.append(_fit_binary_scaling(category_codes[index]))
            else:
                scalings.append(fit_scaling(get_observed_values(matrix[:, index])))

        feature_indices = list(scaled_indices)
        for index in one_hot_indices:
            feature_indices += [index] * len(category_codes[index])
        scaling_table = np.array(scalings, float).reshape(-1, len(_FeatureScaling._fields))
        lower_bounds, upper_bounds, centers, scales = scaling_table.T
        encoder = cls(
            category_codes=category_codes,
            scaled_indices=scaled_indices,
            one_hot_indices=one_hot_indices,
            feature_indices=np.array(feature_indices, int),
            lower_bounds=lower_bounds,
            upper_bounds=upper_bounds,
            centers=centers,
            scales=scales,
            offsets=np.zeros(len(feature_indices)),
        )
        if scaling == "centred":
            encoder.offsets = np.nan_to_num(encoder.transform(matrix, np.float32)).mean(axis=0, dtype=float)
        return encoder

    def transform(self, matrix: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """Encode `matrix` of shape (n_samples, n_features) as an array of shape (n_samples, n_dimensions)."""
        encoded: np.ndarray = np.empty((len(matrix), len(self.feature_indices)), dtype)
        scaled_count = len(self.scaled_indices)
        encoded[:, :scaled_count] = self.scale_values(matrix[:, self.scaled_indices])
        if self.one_hot_indices:
            category_codes = [self.category_codes[index] for index in self.one_hot_indices]
            category_counts = list(map(len, category_codes))
            # Single precision represents every category code, and halves the memory of the repeated codes.
            codes = matrix[:, self.one_hot_indices].astype(np.float32, order="C").repeat(category_counts, axis=1)
            encoded[:, scaled_count:] = codes == np.concatenate(category_codes, dtype=np.float32)
            np.copyto(encoded[:, scaled_count:], np.nan, where=np.isnan(codes))
        if self.offsets.any():
            encoded -= self.offsets.astype(dtype)
        return encoded

    def scale_values(self, values: np.ndarray, dimensions: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Clip and scale `values`, whose columns are the scaled features at the output positions `dimensions`."""
        scaled: np.ndarray = values.clip(self.lower_bounds[dimensions], self.upper_bounds[dimensions])
        scaled -= self.centers[dimensions]
        scaled /= self.scales[dimensions]
        return scaled

    def get_one_hot_dimensions(self) -> dict[int, slice]:
        """Return the output dimensions of each one-hot encoded feature, by feature index."""
        category_counts = [len(self.category_codes[index]) for index in self.one_hot_indices]
        bounds = itertools.accumulate(category_counts, initial=len(self.scaled_indices))
        return dict(zip(self.one_hot_indices, itertools.starmap(slice, itertools.pairwise(bounds)), strict=True))

    def inverse_transform(self, encoded: np.ndarray) -> np.ndarray:
        """Decode to a matrix of shape (n_samples, n_features), rounding categorical features to a training category."""
        encoded = encoded + self.offsets
        n_features = len(self.scaled_indices) + len(self.one_hot_indices)
        matrix = np.empty((len(encoded), n_features), order="F")
        matrix[:, self.scaled_indices] = encoded[:, : len(self.scaled_indices)] * self.scales + self.centers
        one_hot_dimensions = self.get_one_hot_dimensions()
        for index, codes in self.category_codes.items():
            if index in one_hot_dimensions:
                matrix[:, index] = codes[encoded[:, one_hot_dimensions[index]].argmax(axis=1)]
            else:
                matrix[:, index] = round_to_allowed(matrix[:, index], codes)
        return matrix

    def find_clipped_values(self, matrix: np.ndarray) -> np.ndarray:
        """Return a mask of the shape of `matrix` that marks the values at or beyond a clipping bound."""
        values = matrix[:, self.scaled_indices]
        tolerances = BOUND_TOLERANCE * self.scales
        is_at_lower_bound = values <= self.lower_bounds + tolerances
        is_at_upper_bound = values >= self.upper_bounds - tolerances
        clipped_mask = np.zeros(matrix.shape, bool)
        clipped_mask[:, self.scaled_indices] = is_at_lower_bound | is_at_upper_bound
        return clipped_mask
