"""The representation of one column in the regressions."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

MAX_INDICATORS = 19
MAX_DISCRETE_VALUES = 30
MIN_ROWS_PER_DISCRETE_VALUE = 3
MIN_POINT_MASS_FRACTION = 0.1
MIN_POINT_MASS_COUNT = 5
MAX_TAIL_FRACTION = 0.1
MAX_RANGE_EXTENSION = 2
MIN_SKEWNESS = 0.8
# A column whose values all lie between 0 and one of these is a proportion or a percentage if it comes close to it.
NATURAL_UPPER_BOUNDS = (1.0, 100.0)
MAX_BOUND_DISTANCE = 0.05


@dataclass(frozen=True, eq=False)
class NominalEncoding:
    """Centered indicators of the most frequent categories, without the first.

    Parameters
    ----------
    categories : ndarray of shape (n_categories,)
        The observed values, by decreasing frequency.
    frequencies : ndarray of shape (n_categories,)
        Their relative frequencies.
    """

    categories: np.ndarray
    frequencies: np.ndarray

    @property
    def is_high_cardinality(self) -> bool:
        """Whether some categories share the encoding of the first."""
        return len(self.categories) > MAX_INDICATORS + 1

    def encode_values(self, values: np.ndarray) -> np.ndarray:
        """Return the indicators, of shape (n_values, n_indicators)."""
        encoded = slice(1, MAX_INDICATORS + 1)
        return np.asarray((values[:, None] == self.categories[encoded]) - self.frequencies[encoded])

    def compute_transforms(self, values: np.ndarray) -> np.ndarray:
        """Return no column, since the indicators span every function of the category."""
        return np.empty((len(values), 0))

    def decode_normal_draw(self, means: np.ndarray, noise: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw categories with the probabilities that the conditional `means` of the indicators imply."""
        probabilities = means + self.frequencies[1:]
        probabilities = np.column_stack([1 - probabilities.sum(axis=1), probabilities])
        return self.categories[draw_indices(np.log(probabilities.clip(1e-9)), rng)]


@dataclass(frozen=True, eq=False)
class NumericEncoding:
    """A standardized number, date or ordered category.

    Parameters
    ----------
    center, scale : float
        The median and the standard deviation.
    bounds : tuple of float
        The range of the draws.
    is_integer : bool
        Whether all observed values are integers.
    discrete_values : ndarray or None
        The sorted possible values of a column that has few, or None for a continuous column.
    point_masses : ndarray
        The values at which a continuous column is inflated, such as 0.
    log_direction : int
        1 or -1 for a column that is skewed to the right or left, and otherwise 0.
    log_origin, log_floor : float
        The logarithm is that of the standardized distance from `log_origin`, which is at least `log_floor`.
    """

    center: float
    scale: float
    bounds: tuple[float, float]
    is_integer: bool
    discrete_values: np.ndarray | None
    point_masses: np.ndarray
    log_direction: int
    log_origin: float
    log_floor: float

    @classmethod
    def from_values(cls, observed: np.ndarray, *, is_ordinal: bool) -> Self:
        """Fit the encoding to `observed`, which has at least two distinct finite values."""
        distinct, counts = np.unique(observed, return_counts=True)
        center = float(np.quantile(observed, 0.5, method="lower"))
        # The squares of the raw deviations may overflow or underflow.
        max_deviation = np.abs(observed - center).max()
        scale = float(((observed - center) / max_deviation).std() * max_deviation)
        standardized = (observed - center) / scale
        skewness = np.mean((standardized - standardized.mean()) ** 3)
        log_direction = int(np.sign(skewness)) if abs(skewness) > MIN_SKEWNESS else 0

        max_discrete_count = min(MAX_DISCRETE_VALUES, len(observed) / MIN_ROWS_PER_DISCRETE_VALUE)
        is_discrete = is_ordinal or len(distinct) <= max_discrete_count
        min_count = max(MIN_POINT_MASS_FRACTION * len(observed), MIN_POINT_MASS_COUNT)
        point_masses = distinct[:0] if is_discrete else distinct[counts >= min_count]

        extreme = distinct[-1] if log_direction < 0 else distinct[0]
        starts_near_zero = log_direction > 0 and 0 <= extreme <= center / 2
        log_origin = float(((0 if starts_near_zero else extreme) - center) / scale)
        distances = np.abs(standardized - log_origin)
        if is_discrete and not is_ordinal and _is_unbounded_count(distinct, counts):
            distinct = np.append(distinct, distinct[-1] + np.arange(1, MAX_RANGE_EXTENSION * len(distinct) + 1))
        return cls(
            center=center,
            scale=scale,
            bounds=(distinct[0], distinct[-1]) if is_discrete else _infer_bounds(distinct, point_masses),
            is_integer=bool((distinct == distinct.round()).all()),
            discrete_values=distinct if is_discrete else None,
            point_masses=point_masses,
            log_direction=log_direction,
            log_origin=log_origin,
            log_floor=float(distances[distances > 0].min() / 2),
        )

    def standardize_values(self, values: np.ndarray) -> np.ndarray:
        """Return `values` in standard deviations from the median."""
        return (values - self.center) / self.scale

    def encode_values(self, values: np.ndarray) -> np.ndarray:
        """Return the standardized values, of shape (n_values, 1)."""
        return self.standardize_values(values)[:, None]

    def compute_transforms(self, values: np.ndarray) -> np.ndarray:
        """Return the indicators of the point masses and, if skewed, the logarithm: shape (n_values, n_transforms)."""
        indicators = (values[:, None] == self.point_masses).astype(float)
        if not self.log_direction:
            return indicators
        distances = self.log_direction * (self.standardize_values(values) - self.log_origin)
        return np.column_stack([indicators, np.log(distances.clip(self.log_floor))])

    def decode_values(self, standardized: np.ndarray) -> np.ndarray:
        """Return the nearest values that the column can take."""
        values = self.center + self.scale * standardized
        if self.discrete_values is not None:
            midpoints = self.discrete_values[:-1] + np.diff(self.discrete_values) / 2
            return self.discrete_values[np.searchsorted(midpoints, values)]
        values = values.clip(*self.bounds)
        return values.round() if self.is_integer else values

    def decode_normal_draw(self, means: np.ndarray, noise: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return the values nearest to `means + noise`, which have shape (n_values, 1)."""
        return self.decode_values((means + noise)[:, 0])


Encoding = NominalEncoding | NumericEncoding


def create_encoding(observed: np.ndarray, *, is_categorical: bool, is_nominal: bool) -> Encoding:
    """Choose the encoding of a column from its `observed` values. Any column of two values is nominal."""
    distinct, counts = np.unique(observed, return_counts=True)
    is_binary = len(distinct) == 2 and (is_categorical or len(observed) > 2)
    if is_nominal or is_binary:
        order = np.argsort(-counts, kind="stable")
        return NominalEncoding(distinct[order], counts[order] / len(observed))
    return NumericEncoding.from_values(observed, is_ordinal=is_categorical)


def draw_indices(logits: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw a column index for each row of `logits`, which are unnormalized log probabilities."""
    cumulative = softmax(logits, axis=1).cumsum(axis=1)
    return np.asarray((cumulative[:, :-1] <= rng.random((len(logits), 1))).sum(axis=1))


def _is_unbounded_count(distinct: np.ndarray, counts: np.ndarray) -> bool:
    """Return whether the values are integers from 0 whose largest is too rare to be the end of a scale."""
    is_count = distinct[0] == 0 and (distinct == distinct.round()).all()
    return bool(is_count and counts[-1] <= MAX_TAIL_FRACTION * counts.sum())


def _infer_bounds(distinct: np.ndarray, point_masses: np.ndarray) -> tuple[float, float]:
    """Extend the observed range on each side, but not past 0, a natural bound or a point mass."""
    low = distinct[0]
    high = distinct[-1]
    lower_bound = low if low in point_masses else low - MAX_RANGE_EXTENSION * (high - low)
    upper_bound = high if high in point_masses else high + MAX_RANGE_EXTENSION * (high - low)
    if high <= 0:
        return lower_bound, min(upper_bound, 0)
    if low >= 0:
        lower_bound = max(lower_bound, 0)
        for bound in NATURAL_UPPER_BOUNDS:
            if bound * (1 - MAX_BOUND_DISTANCE) <= high <= bound:
                upper_bound = min(upper_bound, bound)
    return lower_bound, upper_bound
