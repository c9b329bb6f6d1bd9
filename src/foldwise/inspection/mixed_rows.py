"""A model's outputs for rows that take each input column from one of two rows."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from foldwise.features.schema import FeatureSchema
from foldwise.inspection.source_columns import get_source_columns, get_source_indices

# Maxima of one call of the model: of its rows, and of rows × features in its widest table.
MAX_BATCH_ROWS = 20_000
MAX_BATCH_VALUES = 8_000_000

PredictFunction = Callable[[list[pd.DataFrame]], np.ndarray]
# The same rows as a matrix of shape (n_rows, n_features) per preprocessor.
Matrices = Sequence[np.ndarray]


class RowMixer:
    """Predicts mixtures of rows. All features of an input column, in every preprocessor's table, come from one row.

    Parameters
    ----------
    predict : callable
        Maps a list of tables, formatted like `tables`, to an array of shape (n_samples, n_outputs).
    tables : sequence of DataFrame
        An example of each preprocessor's output.

    Attributes
    ----------
    column_count : int
        The number of input columns, which are those of `get_source_columns(tables)`.
    batch_size : int
        The number of mixtures that one call of `predict_mixtures` should receive.
    """

    def __init__(self, predict: PredictFunction, tables: Sequence[pd.DataFrame]) -> None:
        columns = get_source_columns(tables)
        self.predict = predict
        self.schemas = [FeatureSchema.from_frame(table) for table in tables]
        self.source_indices = [get_source_indices(schema, columns) for schema in self.schemas]
        self.column_count = len(columns)
        self.batch_size = min(MAX_BATCH_VALUES // max(map(len, self.source_indices)), MAX_BATCH_ROWS)

    def to_matrices(self, tables: Sequence[pd.DataFrame]) -> Matrices:
        """Convert each preprocessor's table to a matrix."""
        return [schema.to_matrix(table) for schema, table in zip(self.schemas, tables, strict=True)]

    def list_chunks(self, rows: Matrices, mixtures_per_row: int) -> list[Matrices]:
        """Split `rows` into consecutive chunks, each with one row or with at most `batch_size` mixtures."""
        chunk_size = max(self.batch_size // mixtures_per_row, 1)
        starts = range(0, len(rows[0]), chunk_size)
        return [[matrix[start : start + chunk_size] for matrix in rows] for start in starts]

    def find_differences(self, rows: Matrices, other_rows: Matrices) -> np.ndarray:
        """Return whether each input column differs, of shape (..., n_columns). The leading axes are broadcast."""
        shape = np.broadcast_shapes(rows[0].shape, other_rows[0].shape)[:-1]
        is_different = np.zeros((*shape, self.column_count), bool)
        for values, other_values, source_indices in zip(rows, other_rows, self.source_indices, strict=True):
            both_missing = np.isnan(values) & np.isnan(other_values)
            *row_indices, feature_indices = np.nonzero((values != other_values) & ~both_missing)
            is_different[*row_indices, source_indices[feature_indices]] = True
        return is_different

    def predict_mixtures(
        self,
        rows: Matrices,
        row_indices: np.ndarray,
        other_rows: Matrices,
        other_indices: np.ndarray,
        masks: np.ndarray,
    ) -> np.ndarray:
        """Predict mixtures of two sets of rows, giving shape (n_mixtures, n_outputs).

        Parameters
        ----------
        rows, other_rows : sequence of ndarray
            The two sets of rows.
        row_indices, other_indices : ndarray of shape (n_mixtures,)
            The two rows of each mixture.
        masks : ndarray of shape (n_mixtures, n_columns)
            True where a column is taken from `rows`, and False where it is taken from `other_rows`.
        """
        tables = []
        for index, schema in enumerate(self.schemas):
            # The transposed arrays make the result column-major, so that no column of the table is a strided copy.
            values = rows[index].T.take(row_indices, axis=1)
            other_values = other_rows[index].T.take(other_indices, axis=1)
            feature_masks = np.ascontiguousarray(masks.T)[self.source_indices[index]]
            tables.append(schema.to_frame(np.where(feature_masks, values, other_values).T))
        return np.asarray(self.predict(tables), dtype=float)
