"""The representation of a matrix that the rule searches share."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from foldwise.data.anonymity import resolve_entities
from foldwise.features.schema import FeatureSchema

# A column with fewer observed values takes part in no rule.
MIN_OBSERVED_COUNT = 30


@dataclass(frozen=True)
class EncodedTable:
    """The searchable columns of a matrix, in shuffled row order and without duplicate rows.

    Attributes
    ----------
    feature_indices : list of int
        The index of each column in the original matrix.
    is_categorical : ndarray of shape (n_columns,)
        Whether each column is categorical.
    distinct_values : list of ndarray
        The sorted finite values of each column.
    codes : ndarray of shape (n_rows, n_columns)
        The index of each value in `distinct_values`, or -1 if it is missing.
    entities : ndarray of shape (n_rows,) or None
        The entity of each row. None if each row is its own entity.
    """

    feature_indices: list[int]
    is_categorical: np.ndarray
    distinct_values: list[np.ndarray]
    codes: np.ndarray
    entities: np.ndarray | None

    @classmethod
    def from_matrix(
        cls, matrix: np.ndarray, schema: FeatureSchema, entities: np.ndarray | None, rng: np.random.Generator
    ) -> Self:
        """Encode the columns that are neither constant, nor almost empty, nor category statistics."""
        feature_indices: list[int] = []
        distinct_values = []
        codes = np.full(matrix.shape, -1, dtype=np.int32, order="F")
        for index, feature in enumerate(schema.features):
            is_observed = np.isfinite(matrix[:, index])
            values, value_codes = np.unique(matrix[is_observed, index], return_inverse=True)
            if len(values) > 1 and len(value_codes) >= MIN_OBSERVED_COUNT and not feature.is_category_statistic:
                codes[is_observed, len(feature_indices)] = value_codes
                feature_indices.append(index)
                distinct_values.append(values)
        codes = codes[:, : len(feature_indices)]
        row_indices = rng.permutation(np.flatnonzero(~_find_duplicate_rows(codes, rng)))
        return cls(
            feature_indices=feature_indices,
            is_categorical=schema.categorical_mask[feature_indices].astype(bool),
            distinct_values=distinct_values,
            codes=np.asfortranarray(codes[row_indices]),
            entities=None if entities is None else entities[row_indices],
        )

    @property
    def column_count(self) -> int:
        """The number of searchable columns."""
        return len(self.feature_indices)

    def count_values(self, column: int) -> np.ndarray:
        """Return the number of rows with each distinct value of `column`."""
        return np.bincount(self.codes[:, column] + 1)[1:]

    def get_values(self, columns: list[int], rows: slice = slice(None)) -> np.ndarray:
        """Return the original values of `columns` in `rows`, with NaN for a missing one."""
        # The code -1 selects the appended NaN.
        return np.column_stack(
            [np.append(self.distinct_values[column], np.nan)[self.codes[rows, column]] for column in columns]
        )

    def count_observations(self, rows: np.ndarray, keys: np.ndarray, key_count: int) -> np.ndarray:
        """Return the number of entities that have each key in `rows`. `keys` has a code for each of those rows."""
        if self.entities is not None:
            keys = pd.unique(self.entities[rows] * key_count + keys) % key_count
        return np.bincount(keys, minlength=key_count)


def encode_entities(entities: np.ndarray | None) -> np.ndarray | None:
    """Return non-negative entity codes, in which each negative (unknown) code of `entities` is a new entity."""
    if entities is None:
        return None
    codes = np.asarray(resolve_entities(entities, len(entities)), dtype=np.int64)
    return np.where(codes < 0, codes.max(initial=0) + 1 + np.arange(len(codes)), codes)


def _find_duplicate_rows(codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Mark the repetitions of a row whose values are too improbable to recur in independent rows."""
    row_count = len(codes)
    row_hashes = np.zeros(row_count, dtype=np.int64)
    surprisals = np.zeros(row_count)
    for column_codes in codes.T:
        shifted_codes = column_codes + 1
        counts = np.bincount(shifted_codes)
        row_hashes ^= rng.integers(2**62, size=len(counts))[shifted_codes]
        surprisals -= np.log(counts[shifted_codes] / row_count)
    return np.asarray(pd.Index(row_hashes).duplicated() & (surprisals > 2 * np.log1p(row_count)))
