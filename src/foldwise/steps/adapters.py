"""Adapters that make a user's imputer or resampler a step of a pipeline."""

from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context

from foldwise.config.base import Text
from foldwise.data.raw_columns import (
    RAW_GROUP_COLUMN,
    RAW_TIME_COLUMN,
    drop_raw_columns,
    format_raw_name,
    get_raw_column,
)
from foldwise.errors import InputError, NotApplicableError
from foldwise.features.numeric import get_observed_values, round_to_allowed
from foldwise.features.schema import FeatureSchema
from foldwise.steps.base.class_parameters import ClassTranslator, has_row_counts
from foldwise.steps.base.fitting import clone_estimator
from foldwise.steps.base.imputer import BaseImputer, replace_missing
from foldwise.steps.base.parameters import declare_parameters
from foldwise.steps.base.resampled_weights import LabelledRows
from foldwise.steps.base.resampler import BaseSyntheticResampler
from foldwise.utils.frames import assign_columns

MAPPING_QUANTILES = np.linspace(0, 1, 101)
RESCALING_TOLERANCE = 1e-5  # relative change of an observed value beyond which its column counts as rescaled


def _convert_to_matrix(output: Any, schema: FeatureSchema) -> np.ndarray:
    """Convert the output of a custom estimator to the matrix that `schema` describes.

    Columns are matched by name, with or without the prefixes of a ColumnTransformer, and otherwise by position.
    """
    frame = pd.DataFrame(output)
    unprefixed_frame = frame.rename(columns=lambda name: str(name).partition("__")[2])
    for candidate in (frame, unprefixed_frame):
        if set(candidate.columns) == set(schema.names):
            return schema.to_matrix(candidate[schema.names])
    return schema.to_matrix(frame)


@declare_parameters(kw_only=True)
class CustomImputer(BaseImputer):
    """Adapter for any transformer that imputes missing values.

    Only its values at the missing positions are used. If it rescales a column, as a Pipeline with a scaler does, they
    are mapped back to the original scale by matching quantiles.

    Parameters
    ----------
    indicators : bool, default=False
        Whether to append a missing indicator for each column that has missing values in training.
    estimator : transformer
        Must return its input columns without missing values.
    as_frame : bool, default=False
        Whether `estimator` receives a typed DataFrame, rather than a float matrix of the non-empty columns.
    raw_columns : bool or list of str, default=False
        Raw columns to append to that DataFrame, which then has all rows of `X`. True appends `(raw group)` and
        `(raw time)`, and a list appends `(raw) NAME` for each name. `estimator` need not return them.

    Attributes
    ----------
    estimator_ : transformer
        The fitted clone of `estimator`.
    input_indices_ : ndarray of int
        Indices of the features that `estimator_` receives.
    category_codes_ : dict of int to ndarray
        Observed codes of each categorical feature, to which imputed values are rounded.
    quantile_maps_ : dict of int to tuple of ndarray
        Output quantiles and original quantiles of each rescaled feature.
    """

    estimator: Any
    as_frame: bool = False
    raw_columns: bool | list[Text] = False

    @property
    def _takes_frame(self) -> bool:
        return self.as_frame or bool(self.raw_columns)

    def _fit_table(self, table: pd.DataFrame, matrix: np.ndarray, y: Any) -> None:
        self.raw_columns_ = self._list_raw_columns(table)
        self.stores_entity_values_ = bool(self.raw_columns_)
        if self._takes_frame:
            self.input_indices_ = np.arange(matrix.shape[1])
        else:
            self.input_indices_ = np.flatnonzero(~np.isnan(matrix).all(axis=0))
        self.category_codes_ = {
            index: np.unique(get_observed_values(matrix[:, index]))
            for index in np.flatnonzero(self.schema_.categorical_mask).tolist()
        }
        self.estimator_ = clone_estimator(self.estimator)
        with self._configure_output():
            self.estimator_.fit(self._create_input(matrix, table), y)
        self.quantile_maps_ = self._fit_quantile_maps(matrix, self._apply_estimator(matrix, table))

    def _list_raw_columns(self, table: pd.DataFrame) -> list[str]:
        if self.raw_columns is not True:
            return list(self.raw_columns or [])
        names = [name for name in (RAW_GROUP_COLUMN, RAW_TIME_COLUMN) if name in table]
        if not names:
            raise NotApplicableError(
                "`raw_columns: true` needs a group or time column, and none is configured or inferred. List the "
                "columns instead, as in `raw_columns: [patient, day]`."
            )
        return names

    def _impute_table(self, table: pd.DataFrame, matrix: np.ndarray) -> np.ndarray:
        if not self.raw_columns_:
            return self._impute_matrix(matrix)
        # The estimator also gets the complete rows, from which it may impute the others.
        return replace_missing(matrix, self._predict_values(self._mask_constrained(matrix), table))

    def _impute_training_table(self, table: pd.DataFrame, matrix: np.ndarray, y: Any) -> np.ndarray:
        return self._impute_table(table, matrix)

    def _fit_quantile_maps(self, matrix: np.ndarray, output: np.ndarray) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        quantile_maps = {}
        for index, output_column in zip(self.input_indices_.tolist(), output.T, strict=True):
            observed_mask = ~np.isnan(matrix[:, index])
            original_values = matrix[observed_mask, index]
            output_values = output_column[observed_mask]
            if not np.allclose(output_values, original_values, rtol=RESCALING_TOLERANCE, atol=0):
                output_quantiles = np.quantile(output_values, MAPPING_QUANTILES)
                original_quantiles = np.quantile(original_values, MAPPING_QUANTILES)
                quantile_maps[index] = (output_quantiles, original_quantiles)
        return quantile_maps

    def _predict_values(self, matrix: np.ndarray, table: pd.DataFrame | None = None) -> np.ndarray:
        values = np.zeros(matrix.shape)
        values[:, self.input_indices_] = self._apply_estimator(matrix, table)
        for index, (output_quantiles, original_quantiles) in self.quantile_maps_.items():
            values[:, index] = np.interp(values[:, index], output_quantiles, original_quantiles)
        for index, codes in self.category_codes_.items():
            values[:, index] = round_to_allowed(values[:, index], codes)
        return values

    def _configure_output(self) -> AbstractContextManager[None]:
        return config_context(transform_output="pandas" if self._takes_frame else "default")

    def _create_input(self, matrix: np.ndarray, table: pd.DataFrame | None) -> Any:
        if not self._takes_frame:
            return matrix[:, self.input_indices_]
        frame = self.schema_.to_frame(matrix)
        if table is None:
            return frame
        raw_values = {format_raw_name(name): get_raw_column(table, name).array for name in self.raw_columns_}
        return assign_columns(frame, raw_values)

    def _apply_estimator(self, matrix: np.ndarray, table: pd.DataFrame | None) -> np.ndarray:
        """Return the validated output of `estimator_`, of shape (n_samples, len(input_indices_))."""
        with self._configure_output():
            output = self.estimator_.transform(self._create_input(matrix, table))
        if self.raw_columns_ and isinstance(output, pd.DataFrame):
            # The estimator may have sorted the rows by group and time.
            output = drop_raw_columns(output).sort_index()
        has_expected_shape = np.shape(output) == (len(matrix), len(self.input_indices_))
        if self._takes_frame and has_expected_shape:
            output = _convert_to_matrix(output, self.schema_)
        if not has_expected_shape or pd.isna(np.asarray(output)).any():
            raise InputError(f"{type(self.estimator_).__name__} must return its input columns without missing values.")
        return np.asarray(output, float)


@declare_parameters(kw_only=True)
class CustomResampler(BaseSyntheticResampler):
    """Adapter for any object with `fit_resample`.

    Parameters
    ----------
    random_state : int, default=None
        Seed of the partitions. `estimator` has its own seed.
    max_rows : int, default=20_000
        A larger table is resampled in stratified partitions of at most this size, unless `as_frame` is True or a
        `sampling_strategy` gives numbers of rows.
    estimator : sampler
        The sampler. Its parameters name classes by their labels in `y`.
    as_frame : bool, default=False
        Whether `estimator` receives a typed DataFrame, rather than scaled, one-hot encoded rows.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        Class labels.
    schema_ : FeatureSchema
        Input features.
    """

    estimator: Any
    as_frame: bool = False

    def _fit_resample(self, matrix: np.ndarray, y: np.ndarray) -> tuple[Any, np.ndarray]:
        self.classes_ = np.unique(y)
        return super()._fit_resample(matrix, y)

    def _count_partitions(self, row_count: int) -> int:
        return 1 if has_row_counts(self.estimator) else super()._count_partitions(row_count)

    def _create_sampler(self) -> Any:
        """Return a clone of `estimator` whose parameters refer to indices into `classes_`."""
        sampler = clone_estimator(self.estimator)
        ClassTranslator(self.classes_.tolist()).translate_estimator(sampler)
        return sampler

    def _resample_encoded(self, encoded: np.ndarray, y: np.ndarray, seed: int) -> LabelledRows:
        return self._create_sampler().fit_resample(encoded, y)

    def _resample_matrix(self, matrix: np.ndarray, y: np.ndarray) -> LabelledRows:
        if not self.as_frame:
            return super()._resample_matrix(matrix, y)
        sampler = self._create_sampler()
        X_resampled, y_resampled = sampler.fit_resample(self.schema_.to_frame(matrix), y)
        return _convert_to_matrix(X_resampled, self.schema_), np.asarray(y_resampled)
