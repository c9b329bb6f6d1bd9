"""Base class of the imputers."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from foldwise.features.schema import FLAG_DTYPE, FeatureSchema, FeatureSpec
from foldwise.steps.base.parameters import declare_parameters
from foldwise.steps.base.transformer import TableTransformer
from foldwise.steps.base.validation import validate_matrix
from foldwise.utils.text import reserve_unique_name

ROWS_PER_BLOCK = 20_000


def replace_missing(matrix: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return a copy of `matrix` with each NaN replaced by the corresponding element of the broadcast `values`."""
    return np.where(np.isnan(matrix), values, matrix)


@declare_parameters(kw_only=True)
class BaseImputer(TableTransformer):
    """Base class of the imputers.

    A subclass implements `_fit_matrix` and `_predict_values`. The hooks receive a float matrix of shape
    (n_samples, n_features), which `schema_` describes.

    `X` may also have raw columns, such as `(raw group)` and `(raw time)`; see `foldwise.data.raw_columns`. They are in
    neither the matrix nor the output. **An imputer that uses the group and the time subclasses `BasePanelImputer`**, in
    `foldwise.steps.base.panel`, whose hooks also receive the `PanelIndex` and the panel statistics of the rows. One
    that reads other raw columns overrides the three `_table` hooks, which receive all of `X` as `table`.

    Parameters
    ----------
    indicators : bool, default=False
        Whether to append a missing indicator for each column that has missing values in training.

    Attributes
    ----------
    indicator_indices_ : list of int
        Indices of the features from which the missing indicators are computed.
    raw_columns_ : list of str
        Names of the raw columns that `transform` requires, as `get_raw_column` takes them.
    stores_entity_values_ : bool
        Whether the imputer may hold values by a raw column that identifies entities.
    """

    indicators: bool = False

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the imputer on an array or DataFrame `X`."""
        self._validate_and_fit(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit the imputer and impute the training rows."""
        matrix = self._validate_and_fit(X, y)
        imputed = self._impute_training_table(self._get_table(X, matrix), matrix, y)
        return self.output_schema_.wrap_like(self._append_indicators(imputed, matrix), X)

    def transform(self, X: Any) -> Any:
        """Impute the missing values of `X`."""
        matrix = validate_matrix(self, X, reset=False)
        imputed = self._impute_table(self._get_table(X, matrix), matrix)
        return self.output_schema_.wrap_like(self._append_indicators(imputed, matrix), X)

    def _validate_and_fit(self, X: Any, y: Any) -> np.ndarray:
        """Fit the imputer and return the matrix of `X`."""
        self._validate_params()
        matrix = validate_matrix(self, X, reset=True)
        self.raw_columns_: list[str] = []
        self.stores_entity_values_ = False
        self._fit_table(self._get_table(X, matrix), matrix, y)

        # One indicator per input column, however many features the encoder has derived from it.
        indices_by_source = {}
        if self.indicators:
            incomplete_indices = np.flatnonzero(np.isnan(matrix).any(axis=0)).tolist()
            indices_by_source = {self.schema_.features[index].source: index for index in incomplete_indices}
        self.indicator_indices_ = list(indices_by_source.values())
        used_names = set(self.schema_.names)
        indicators = []
        for source in indices_by_source:
            name = reserve_unique_name(f"{source} (was missing)", used_names)
            indicators.append(FeatureSpec(name, source=source, categories=FLAG_DTYPE))
        self.output_schema_ = self._create_output_schema(indicators)
        return matrix

    def _get_table(self, X: Any, matrix: np.ndarray) -> pd.DataFrame:
        return X if isinstance(X, pd.DataFrame) else pd.DataFrame(matrix, columns=self.schema_.names, copy=False)

    def _fit_table(self, table: pd.DataFrame, matrix: np.ndarray, y: Any) -> None:
        """Learn from the training rows, given both as `table`, with the raw columns, and as `matrix`."""
        self._fit_matrix(matrix, y)

    def _impute_table(self, table: pd.DataFrame, matrix: np.ndarray) -> np.ndarray:
        """Return an imputed copy of `matrix`, which has the features of `table`."""
        return self._impute_matrix(matrix)

    def _impute_training_table(self, table: pd.DataFrame, matrix: np.ndarray, y: Any) -> np.ndarray:
        """Do as `_impute_table` for the training rows."""
        return self._impute_training_matrix(matrix, y)

    def _fit_matrix(self, matrix: np.ndarray, y: Any) -> None:
        """Learn from the training rows. By default there is nothing to learn."""

    def _predict_values(self, matrix: np.ndarray) -> np.ndarray:
        """Return an array that broadcasts to the shape of `matrix`. Only its values at missing positions are used."""
        raise NotImplementedError

    def _mask_constrained(self, matrix: np.ndarray) -> np.ndarray:
        """Return `matrix` with its constrained features missing. An imputer reads other features only through this.

        An imputed value that changed with a constrained feature could move the prediction in the wrong direction.
        """
        constrained_mask = [feature.is_constrained for feature in self.schema_.features]
        return np.where(constrained_mask, np.nan, matrix) if any(constrained_mask) else matrix

    def _impute_matrix(self, matrix: np.ndarray) -> np.ndarray:
        """Return an imputed copy of `matrix`. Only incomplete rows are passed to `_predict_values`, in blocks."""
        imputed = matrix.copy(order="F")
        incomplete_indices = np.flatnonzero(np.isnan(matrix).any(axis=1))
        for start in range(0, len(incomplete_indices), ROWS_PER_BLOCK):
            indices = incomplete_indices[start : start + ROWS_PER_BLOCK]
            rows = matrix[indices]
            imputed[indices] = replace_missing(rows, self._predict_values(self._mask_constrained(rows)))
        # Without this check, the pipelines of a faulty imputer would be scored as if it were `native`.
        if np.isnan(imputed).any():
            raise ArithmeticError(f"{type(self).__name__} left missing values")
        return imputed

    def _impute_training_matrix(self, matrix: np.ndarray, y: Any) -> np.ndarray:
        """Impute the training rows, which are the only rows whose labels an imputer may use."""
        return self._impute_matrix(matrix)

    def _create_output_schema(self, indicators: Sequence[FeatureSpec]) -> FeatureSchema:
        """Describe the columns that `_append_indicators` returns."""
        return self.schema_.add_features(indicators)

    def _append_indicators(self, imputed: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        """Append the missing indicators of the original `matrix` to `imputed`."""
        if not self.indicator_indices_:
            return imputed
        return np.hstack([imputed, np.isnan(matrix[:, self.indicator_indices_])])
