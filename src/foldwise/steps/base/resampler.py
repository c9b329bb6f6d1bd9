"""Base classes of the resamplers that add or remove rows."""

import math
from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from imblearn.base import BaseSampler
from imblearn.utils import check_target_type
from pydantic import Field
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets

from foldwise.features.numeric import NumericEncoder, round_to_allowed
from foldwise.features.row_metadata import VALIDATION_COLUMN, WEIGHT_COLUMN, drop_row_metadata, get_row_metadata
from foldwise.features.schema import FeatureSchema
from foldwise.steps.base.parameters import declare_parameters
from foldwise.steps.base.resampled_weights import LabelledRows, find_nearest_in_class, inherit_weights
from foldwise.steps.base.validation import validate_matrix
from foldwise.utils.class_count import MAX_ORDINARY_CLASS_COUNT, compute_class_factor
from foldwise.utils.frames import assign_columns
from foldwise.utils.weights import rescale_class_totals, scale_to_unit_mean

PartitionSize = Annotated[int, Field(ge=100)]
GrowthFactor = Annotated[float, Field(ge=1)]

# By default, oversampling may at least double the rows, however many classes there are.
MIN_DEFAULT_GROWTH = 2

INTERPOLATION_TOLERANCE = 1e-9  # relative; above the rounding error of encoding and decoding a value


def compute_oversampling_targets(y: np.ndarray, ratio: float) -> dict[int, int]:
    """Return the target size by class index, for the classes smaller than `ratio` times the largest class."""
    class_counts = np.bincount(y)
    target_count = int(ratio * class_counts.max())
    return {label: target_count for label, count in enumerate(class_counts) if 0 < count < target_count}


def compute_oversampled_totals(class_totals: np.ndarray, ratio: float) -> np.ndarray:
    """Return the total weight of each class, raised to at least `ratio` times the largest."""
    return np.asarray(np.maximum(class_totals, ratio * class_totals.max()))


def limit_oversampling_ratio(class_totals: np.ndarray, ratio: float, max_growth: float | None) -> float:
    """Return the highest ratio up to `ratio` at which oversampling multiplies the total by at most `max_growth`.

    A model's cost is proportional to rows × classes. So None is a factor that falls as the classes grow, and that up to
    `MAX_ORDINARY_CLASS_COUNT` classes cannot exceed.
    """
    totals = np.sort(class_totals[class_totals > 0])
    if max_growth is None:
        max_growth = max(MAX_ORDINARY_CLASS_COUNT / compute_class_factor(len(totals)), MIN_DEFAULT_GROWTH)
    # For each count of smallest classes, the size at which they take up all the growth.
    target_sizes = ((max_growth - 1) * totals.sum() + totals.cumsum()) / np.arange(1, len(totals) + 1)
    return min(ratio, float(target_sizes.min() / totals[-1]))


@declare_parameters(kw_only=True)
class BaseResampler(BaseSampler):
    """Base class of the samplers that accept an array or a DataFrame with categorical columns.

    A subclass implements `_resample_matrix`.

    Parameters
    ----------
    random_state : int, default=None
        Seed of the random draws.
    """

    random_state: int | None = None

    # Subclasses have a parameter `ratio` in place of imbalanced-learn's `sampling_strategy`.
    sampling_strategy: ClassVar[str] = "auto"
    _sampling_type: ClassVar[str] = "bypass"

    def fit_resample(self, X: Any, y: Any) -> Any:
        """Return the resampled `X` and `y`. Data of one class, as in the first period of a table, is left unchanged."""
        check_classification_targets(y)
        if len(np.unique(y)) == 1:
            self._validate_params()
            return X, y
        validation_mask = get_row_metadata(X, VALIDATION_COLUMN)
        if validation_mask is not None:
            return self._resample_without_validation_rows(X, np.asarray(y), validation_mask)
        X_resampled, y_resampled = super().fit_resample(drop_row_metadata(X), y)
        weights = get_row_metadata(X, WEIGHT_COLUMN)
        if weights is None:
            return X_resampled, y_resampled
        resampled_weights = self._resample_weights(X, np.asarray(y), weights, X_resampled, np.asarray(y_resampled))
        return assign_columns(X_resampled, {WEIGHT_COLUMN: resampled_weights}), y_resampled

    def _resample_weights(
        self, X: pd.DataFrame, y: np.ndarray, weights: np.ndarray, X_resampled: pd.DataFrame, y_resampled: np.ndarray
    ) -> np.ndarray:
        """Return the weights of the resampled rows, with mean 1."""
        classes, y_encoded = np.unique(y, return_inverse=True)
        resampled_codes = classes.searchsorted(y_resampled)
        original = (validate_matrix(self, X, reset=False), y_encoded)
        resampled = (validate_matrix(self, X_resampled, reset=False), resampled_codes)
        resampled_weights = inherit_weights(original, weights, resampled, self.schema_.features)
        target_totals = self._compute_target_totals(np.bincount(y_encoded, weights))
        if target_totals is not None:
            resampled_weights = rescale_class_totals(resampled_weights, resampled_codes, target_totals)
        return scale_to_unit_mean(resampled_weights)

    def _compute_target_totals(self, class_totals: np.ndarray) -> np.ndarray | None:
        """Return the total weight that each class should have after resampling, or None if the sampler has no goal."""
        return None

    def _resample_without_validation_rows(
        self, X: pd.DataFrame, y: np.ndarray, validation_mask: np.ndarray
    ) -> tuple[pd.DataFrame, np.ndarray]:
        """Resample the other rows, and append the validation rows, weighted to the same class proportions.

        A copy or an interpolation of a validation row would make early stopping reward overfitting.
        """
        X = X.drop(columns=VALIDATION_COLUMN)
        X_resampled, y_resampled = self.fit_resample(X[~validation_mask], y[~validation_mask])
        X_validation = X[validation_mask]
        y_validation = y[validation_mask]
        resampled_weights = _get_weights(X_resampled)
        original_totals = _get_weights(X[~validation_mask]).groupby(y[~validation_mask]).sum()
        class_factors = resampled_weights.groupby(y_resampled).sum() / original_totals
        validation_weights = _get_weights(X_validation) * class_factors.reindex(y_validation).fillna(1).to_numpy()

        table = pd.concat([drop_row_metadata(X_resampled), drop_row_metadata(X_validation)], ignore_index=True)
        table.attrs = X.attrs
        metadata = {
            WEIGHT_COLUMN: np.concatenate([resampled_weights, validation_weights]),
            VALIDATION_COLUMN: np.arange(len(table)) >= len(X_resampled),
        }
        return assign_columns(table, metadata), np.concatenate([y_resampled, y_validation])

    def _resample_matrix(self, matrix: np.ndarray, y: np.ndarray) -> LabelledRows:
        """Resample the float matrix that `schema_` describes. `y` holds class indices."""
        raise NotImplementedError

    def _check_X_y(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray, bool]:
        self.schema_: FeatureSchema  # set by validate_matrix
        y, is_one_vs_all = check_target_type(y, indicate_one_vs_all=True)
        is_float_array = isinstance(X, np.ndarray) and X.dtype.kind == "f"
        self.dtype_ = X.dtype if is_float_array else np.dtype(float)
        return validate_matrix(self, X, reset=True), y, is_one_vs_all

    def _fit_resample(self, matrix: np.ndarray, y: np.ndarray) -> tuple[Any, np.ndarray]:
        classes, y_encoded = np.unique(y, return_inverse=True)
        matrix, y_encoded = self._resample_matrix(matrix, y_encoded)
        if self.schema_.is_from_frame:
            return self.schema_.to_frame(matrix), classes[y_encoded]
        return matrix.astype(self.dtype_), classes[y_encoded]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        tags.target_tags.required = False  # validate_matrix checks X without y
        return tags


@declare_parameters(kw_only=True)
class BaseSyntheticResampler(BaseResampler):
    """Base class of the samplers that work on scaled, one-hot encoded rows.

    A subclass implements `_resample_encoded`. Each value of its result is rounded to one that occurs in its column.

    Parameters
    ----------
    random_state : int, default=None
        Seed of the random draws.
    max_rows : int, default=20_000
        A larger table is resampled in stratified partitions, because neighbor search takes quadratic time.
    """

    max_rows: PartitionSize = 20_000

    def _resample_encoded(self, encoded: np.ndarray, y: np.ndarray, seed: int) -> LabelledRows:
        """Resample one partition, given as the output of a `NumericEncoder`."""
        raise NotImplementedError

    def _count_partitions(self, row_count: int) -> int:
        return math.ceil(row_count / self.max_rows)

    def _resample_matrix(self, matrix: np.ndarray, y: np.ndarray) -> LabelledRows:
        features = self.schema_.features
        encoder = NumericEncoder.from_matrix(matrix, features)
        allowed_values = {
            index: np.unique(matrix[:, index]) for index, feature in enumerate(features) if not feature.is_categorical
        }
        rng = np.random.default_rng(self.random_state)
        indices_by_class = np.lexsort((rng.random(len(y)), y))
        partition_count = self._count_partitions(len(y))

        row_blocks = []
        label_blocks = []
        for partition in range(partition_count):
            indices = np.sort(indices_by_class[partition::partition_count])
            seed = int(rng.integers(2**31))
            rows, labels = self._resample_partition(matrix[indices], y[indices], encoder, allowed_values, seed)
            # A cleaning sampler may remove a whole class, whose original rows are then restored.
            restored_indices = indices[~np.isin(y[indices], labels)]
            row_blocks += [rows, matrix[restored_indices]]
            label_blocks += [labels, y[restored_indices]]
        return np.concatenate(row_blocks), np.concatenate(label_blocks)

    def _resample_partition(
        self,
        matrix: np.ndarray,
        y: np.ndarray,
        encoder: NumericEncoder,
        allowed_values: dict[int, np.ndarray],
        seed: int,
    ) -> LabelledRows:
        """Resample in the encoded space and decode. `allowed_values` has the sorted values of each numeric feature."""
        encoded = encoder.transform(matrix)
        # The sampler gets a copy of `y` because a custom one may modify its input.
        encoded_resampled, y_resampled = map(np.asarray, self._resample_encoded(encoded, y.copy(), seed))
        decoded = encoder.inverse_transform(encoded_resampled)
        rounded = decoded.copy(order="F")
        for index, values in allowed_values.items():
            rounded[:, index] = round_to_allowed(decoded[:, index], values)

        copy_mask = self._find_values_to_copy(decoded, rounded, encoder)
        recipients = np.flatnonzero(copy_mask.any(axis=1))
        donors = find_nearest_in_class(encoded_resampled[recipients], y_resampled[recipients], encoded, y)
        rounded[recipients] = np.where(copy_mask[recipients], matrix[donors], rounded[recipients])
        return rounded, y_resampled

    def _find_values_to_copy(self, decoded: np.ndarray, rounded: np.ndarray, encoder: NumericEncoder) -> np.ndarray:
        """Mark the values that must be copied from the nearest original row of the same class.

        These are outliers, which scaling has clipped, and interpolated category statistics. Cross-fitting makes the
        statistics differ slightly between the training rows of a category, and those of a new row lie in between. If
        only synthetic rows had such values, a model would assign every new row of the category to the minority class.
        """
        copy_mask = encoder.find_clipped_values(decoded)
        statistic_mask = np.array([feature.is_category_statistic for feature in self.schema_.features])
        is_original = np.isclose(rounded[:, statistic_mask], decoded[:, statistic_mask], rtol=INTERPOLATION_TOLERANCE)
        copy_mask[~is_original.all(axis=1)] |= statistic_mask
        return copy_mask


def _get_weights(X: pd.DataFrame) -> pd.Series:
    """Return the weight column of `X`, or ones if it has none."""
    return X.get(WEIGHT_COLUMN, pd.Series(1.0, index=X.index))
