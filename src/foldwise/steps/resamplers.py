"""imbalanced-learn samplers that accept an array or a DataFrame with categorical columns."""

from typing import Literal

import numpy as np
from imblearn.over_sampling import ADASYN, SMOTE, BorderlineSMOTE
from imblearn.under_sampling import EditedNearestNeighbours, RandomUnderSampler
from sklearn.neighbors import NearestNeighbors

from foldwise.steps.base.parameters import ClassRatio, PositiveInt, declare_parameters
from foldwise.steps.base.resampled_weights import LabelledRows
from foldwise.steps.base.resampler import (
    BaseResampler,
    BaseSyntheticResampler,
    GrowthFactor,
    PartitionSize,
    compute_oversampled_totals,
    compute_oversampling_targets,
    limit_oversampling_ratio,
)


@declare_parameters(kw_only=True)
class RandomUnder(BaseResampler):
    """Drop random rows until the smallest class is `ratio` times the size of the largest. Row order is kept.

    Parameters
    ----------
    random_state : int, default=None
        Seed of the sample.
    ratio : float, default=1
        Target size of the smallest class relative to the largest, in (0, 1].

    Attributes
    ----------
    schema_ : FeatureSchema
        Input features.

    Examples
    --------
    >>> import numpy as np
    >>> from foldwise.steps.resamplers import RandomUnder
    >>> X = np.arange(100.0)[:, None]
    >>> y = np.repeat([0, 1], [90, 10])
    >>> sampler = RandomUnder(ratio=0.5, random_state=0)
    >>> X_resampled, y_resampled = sampler.fit_resample(X, y)
    >>> np.bincount(y_resampled)
    array([20, 10])
    """

    ratio: ClassRatio = 1

    def _resample_matrix(self, matrix: np.ndarray, y: np.ndarray) -> LabelledRows:
        class_counts = np.bincount(y)
        max_count = int(class_counts.min() / self.ratio)
        target_counts = {label: min(count, max_count) for label, count in enumerate(class_counts)}
        sampler = RandomUnderSampler(sampling_strategy=target_counts, random_state=self.random_state)
        # Only the indices are needed, so one column stands in for X.
        sampler.fit_resample(y[:, None], y)
        indices = np.sort(sampler.sample_indices_)
        return matrix[indices], y[indices]

    def _compute_target_totals(self, class_totals: np.ndarray) -> np.ndarray:
        return np.asarray(np.minimum(class_totals, class_totals.min() / self.ratio))


@declare_parameters(kw_only=True)
class Smote(BaseSyntheticResampler):
    """Interpolate between neighbors of one class until each class is at least `ratio` times the size of the largest.

    SMOTE runs on scaled, one-hot encoded rows, and each synthetic value is rounded to one that occurs in its column. A
    class with too few rows for `k_neighbors` is first padded with copies of its rows.

    Parameters
    ----------
    random_state : int, default=None
        Seed of the random draws.
    max_rows : int, default=20_000
        A larger table is resampled in stratified partitions of at most this size. At least 100.
    k_neighbors : int, default=5
        Number of neighbors between which to interpolate.
    ratio : float, default=1
        Target size of the smaller classes relative to the largest, in (0, 1].
    max_growth : float, default=None
        The factor by which the rows may grow, at least 1. `ratio` is lowered to meet it. None is 100 / n_classes, but
        at least 2, which does not limit up to 10 classes.

    Attributes
    ----------
    schema_ : FeatureSchema
        Input features.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from foldwise.steps.resamplers import Smote
    >>> X = pd.DataFrame({"age": range(100), "plan": ["basic", "plus"] * 50})
    >>> sampler = Smote(ratio=0.5, random_state=0)
    >>> X_resampled, y_resampled = sampler.fit_resample(X, np.repeat([0, 1], [90, 10]))
    >>> np.bincount(y_resampled)
    array([90, 45])
    """

    k_neighbors: PositiveInt = 5
    ratio: ClassRatio = 1
    max_growth: GrowthFactor | None = None

    def _resample_encoded(self, encoded: np.ndarray, y: np.ndarray, seed: int) -> LabelledRows:
        ratio = limit_oversampling_ratio(np.bincount(y), self.ratio, self.max_growth)
        indices = self._pad_small_classes(y, ratio)
        encoded = encoded[indices]
        y = y[indices]
        # A padded class may now be larger than the largest original class, which then has too few rows to oversample.
        class_counts = np.bincount(y)
        target_counts = {
            label: target_count
            for label, target_count in compute_oversampling_targets(y, ratio).items()
            if class_counts[label] >= self._get_min_class_size()
        }
        if not target_counts:
            return encoded, y
        return self._oversample_classes(encoded, y, target_counts, seed)

    def _compute_target_totals(self, class_totals: np.ndarray) -> np.ndarray:
        ratio = limit_oversampling_ratio(class_totals, self.ratio, self.max_growth)
        return compute_oversampled_totals(class_totals, ratio)

    def _get_min_class_size(self) -> int:
        """Return the number of rows that the neighbor search requires of a class to oversample."""
        return self.k_neighbors + 1

    def _pad_small_classes(self, y: np.ndarray, ratio: float) -> np.ndarray:
        """Return all row indices, followed by repeats that give each class to oversample `k_neighbors + 1` rows."""
        index_blocks = [np.arange(len(y))]
        for label in compute_oversampling_targets(y, ratio):
            class_indices = np.flatnonzero(y == label)
            padding_count = max(self.k_neighbors + 1 - len(class_indices), 0)
            index_blocks.append(np.resize(class_indices, padding_count))
        return np.concatenate(index_blocks)

    def _oversample_classes(
        self, encoded: np.ndarray, y: np.ndarray, target_counts: dict[int, int], seed: int
    ) -> LabelledRows:
        """Append synthetic rows to bring each class in `target_counts` towards its target size."""
        sampler = SMOTE(sampling_strategy=target_counts, k_neighbors=self.k_neighbors, random_state=seed)
        return sampler.fit_resample(encoded, y)


@declare_parameters(kw_only=True)
class BorderlineSmote(Smote):
    """`Smote` that interpolates only from the rows near the boundary between the classes.

    Parameters
    ----------
    random_state : int, default=None
        Seed of the random draws.
    max_rows : int, default=10_000
        A larger table is resampled in stratified partitions of at most this size. At least 100. The default is lower
        than that of `Smote`, because neighbors are searched among all rows rather than within a class.
    k_neighbors : int, default=5
        Number of neighbors between which to interpolate.
    ratio : float, default=1
        Target size of the smaller classes relative to the largest, in (0, 1].
    max_growth : float, default=None
        The factor by which the rows may grow, at least 1. `ratio` is lowered to meet it. None is 100 / n_classes, but
        at least 2, which does not limit up to 10 classes.
    m_neighbors : int, default=10
        Number of neighbors that determine whether a row is near the boundary.
    kind : {"borderline-1", "borderline-2"}, default="borderline-1"
        Variant of the algorithm. "borderline-2" also interpolates towards neighbors of other classes.

    Attributes
    ----------
    schema_ : FeatureSchema
        Input features.

    Examples
    --------
    >>> import numpy as np
    >>> from foldwise.steps.resamplers import BorderlineSmote
    >>> X = np.arange(100.0)[:, None]
    >>> y = np.tile([0, 0, 0, 0, 1], 20)
    >>> sampler = BorderlineSmote(random_state=0)
    >>> X_resampled, y_resampled = sampler.fit_resample(X, y)
    >>> np.bincount(y_resampled)
    array([80, 80])
    """

    m_neighbors: PositiveInt = 10
    kind: Literal["borderline-1", "borderline-2"] = "borderline-1"
    max_rows: PartitionSize = 10_000

    def _get_min_class_size(self) -> int:
        if self.kind == "borderline-2":  # It searches the rows of all classes.
            return 1
        return super()._get_min_class_size()

    def _oversample_classes(
        self, encoded: np.ndarray, y: np.ndarray, target_counts: dict[int, int], seed: int
    ) -> LabelledRows:
        sampler = BorderlineSMOTE(
            sampling_strategy=target_counts,
            k_neighbors=self.k_neighbors,
            m_neighbors=min(self.m_neighbors, len(y) - 1),
            kind=self.kind,
            random_state=seed,
        )
        return sampler.fit_resample(encoded, y)


@declare_parameters(kw_only=True)
class Adasyn(Smote):
    """`Smote` that generates rows in proportion to the number of neighbors from other classes.

    A class is left unchanged if none of its rows has such a neighbor, or if it is so close to its target size that the
    number of synthetic rows rounds to zero for every row.

    Parameters
    ----------
    random_state : int, default=None
        Seed of the random draws.
    max_rows : int, default=10_000
        A larger table is resampled in stratified partitions of at most this size. At least 100.
    k_neighbors : int, default=5
        Number of neighbors.
    ratio : float, default=1
        Approximate target size of the smaller classes relative to the largest, in (0, 1].
    max_growth : float, default=None
        The factor by which the rows may grow, at least 1. `ratio` is lowered to meet it. None is 100 / n_classes, but
        at least 2, which does not limit up to 10 classes.

    Attributes
    ----------
    schema_ : FeatureSchema
        Input features.

    Examples
    --------
    >>> import numpy as np
    >>> from foldwise.steps.resamplers import Adasyn
    >>> X = np.arange(100.0)[:, None]
    >>> y = np.tile([0, 0, 0, 0, 1], 20)
    >>> sampler = Adasyn(k_neighbors=4, random_state=0)
    >>> X_resampled, y_resampled = sampler.fit_resample(X, y)
    >>> np.bincount(y_resampled)
    array([80, 80])
    """

    max_rows: PartitionSize = 10_000

    def _oversample_classes(
        self, encoded: np.ndarray, y: np.ndarray, target_counts: dict[int, int], seed: int
    ) -> LabelledRows:
        row_blocks = [encoded]
        label_blocks = [y]
        for label, target_count in target_counts.items():
            sampler = ADASYN(sampling_strategy={label: target_count}, n_neighbors=self.k_neighbors, random_state=seed)
            try:
                encoded_resampled, y_resampled = sampler.fit_resample(encoded, y)
            except RuntimeError, ValueError:
                # ADASYN raises these generic types for a class that it cannot oversample. The check repeats its
                # neighbor search, which dominates the run time, so it is made only after a failure.
                if self._can_oversample(encoded, y, label, target_count):
                    raise
                continue
            row_blocks.append(encoded_resampled[len(y) :])
            label_blocks.append(y_resampled[len(y) :])
        return np.concatenate(row_blocks), np.concatenate(label_blocks)

    def _can_oversample(self, encoded: np.ndarray, y: np.ndarray, label: int, target_count: int) -> bool:
        """Return whether ADASYN allocates at least one synthetic row to some row of class `label`."""
        class_rows = encoded[y == label]
        neighbor_search = NearestNeighbors(n_neighbors=self.k_neighbors + 1).fit(encoded)
        # The nearest neighbor of a row is the row itself.
        neighbor_indices = neighbor_search.kneighbors(class_rows, return_distance=False)[:, 1:]
        other_class_fractions = np.sum(y[neighbor_indices] != label, axis=1) / self.k_neighbors
        if not other_class_fractions.any():
            return False
        row_weights = other_class_fractions / other_class_fractions.sum()
        synthetic_counts = np.rint(row_weights * (target_count - len(class_rows)))
        return bool(synthetic_counts.any())


@declare_parameters(kw_only=True)
class SmoteEnn(Smote):
    """`Smote`, followed by edited nearest neighbors, which drops the rows that have a neighbor of another class.

    A class that the cleaning would remove entirely keeps its original rows.

    Parameters
    ----------
    random_state : int, default=None
        Seed of the random draws.
    max_rows : int, default=4_000
        A larger table is resampled in stratified partitions of at most this size. At least 100.
    k_neighbors : int, default=5
        Number of neighbors between which to interpolate.
    ratio : float, default=1
        Target size of the smaller classes relative to the largest before the cleaning, in (0, 1].
    max_growth : float, default=None
        The factor by which the rows may grow, at least 1. `ratio` is lowered to meet it. None is 100 / n_classes, but
        at least 2, which does not limit up to 10 classes.
    n_neighbors : int, default=3
        Number of neighbors that the cleaning examines.

    Attributes
    ----------
    schema_ : FeatureSchema
        Input features.

    Examples
    --------
    >>> import numpy as np
    >>> from foldwise.steps.resamplers import SmoteEnn
    >>> X = np.arange(100.0)[:, None]
    >>> y = np.repeat([0, 1], [90, 10])
    >>> sampler = SmoteEnn(random_state=0)
    >>> X_resampled, y_resampled = sampler.fit_resample(X, y)
    >>> np.bincount(y_resampled)
    array([89, 90])
    """

    n_neighbors: PositiveInt = 3
    max_rows: PartitionSize = 4_000

    def _resample_encoded(self, encoded: np.ndarray, y: np.ndarray, seed: int) -> LabelledRows:
        encoded, y = super()._resample_encoded(encoded, y, seed)
        cleaner = EditedNearestNeighbours(sampling_strategy="all", n_neighbors=self.n_neighbors)
        return cleaner.fit_resample(encoded, y)
