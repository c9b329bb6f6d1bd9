"""The state of the Markov chain: a completed table and its design matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldwise.features.related import MAX_UNSCREENED_FEATURES, find_related_dimensions
from foldwise.features.schema import FeatureSpec
from foldwise.imputation.draws.encodings import Encoding, NominalEncoding, create_encoding
from foldwise.imputation.draws.random_effects import sum_by_group
from foldwise.imputation.draws.terms import Predictors


@dataclass(frozen=True, eq=False)
class Column:
    """A feature that varies, with the columns of the design matrix that it occupies."""

    feature_index: int
    encoding: Encoding
    observed_indices: np.ndarray
    missing_indices: np.ndarray
    predictors: Predictors

    @property
    def is_high_cardinality(self) -> bool:
        """Whether the column is nominal, with more categories than indicators."""
        return isinstance(self.encoding, NominalEncoding) and self.encoding.is_high_cardinality


class CompletedTable:
    """A matrix whose missing values start as random observed values of their column.

    Parameters
    ----------
    matrix : ndarray of shape (n_samples, n_features)
        The table. An infinite value is treated as missing.
    features : sequence of FeatureSpec
        Its features.
    groups : ndarray of shape (n_samples,) or None
        Consecutive group codes from 0.
    rng : Generator
        The source of the initial values.

    Attributes
    ----------
    values : ndarray of shape (n_samples, n_features)
        The current table. A feature without any observed value is 0.
    columns : list of Column
        The features with at least two distinct values, except the groups' labels, for which random effects stand.
    design : ndarray of shape (n_samples, n_design_columns)
        A constant, the predictors of `columns`, and `effect_indices`.
    effect_indices : ndarray
        Columns of `design` for the random effects of the feature that is being drawn.
    """

    def __init__(
        self, matrix: np.ndarray, features: Sequence[FeatureSpec], groups: np.ndarray | None, rng: np.random.Generator
    ) -> None:
        self.values = np.array(matrix, float, order="F")
        self.groups = groups
        self.columns: list[Column] = []
        self._width = 1
        for index, feature in enumerate(features):
            is_observed = np.isfinite(matrix[:, index])
            observed = matrix[is_observed, index]
            self.values[~is_observed, index] = rng.choice(observed, (~is_observed).sum()) if len(observed) else 0
            if feature.is_nominal and is_observed.all() and _identifies_groups(observed, groups):
                continue
            if len(observed) and observed.min() < observed.max():
                encoding = create_encoding(
                    observed, is_categorical=feature.is_categorical, is_nominal=feature.is_nominal
                )
                predictors = self._allocate_predictors(encoding, observed[:1])
                column = Column(index, encoding, np.flatnonzero(is_observed), np.flatnonzero(~is_observed), predictors)
                self.columns.append(column)
        self.effect_indices = self._allocate_indices(max((len(c.predictors.main) for c in self.columns), default=0))
        self.design = np.zeros((len(matrix), self._width), np.float32)
        self.design[:, 0] = 1
        for column in self.columns:
            self.set_values(column, np.arange(len(matrix)), self.values[:, column.feature_index])

    def get_values(self, column: Column, row_indices: np.ndarray) -> np.ndarray:
        """Return the current values of `column` in `row_indices`."""
        return self.values[row_indices, column.feature_index]

    def set_values(self, column: Column, row_indices: np.ndarray, values: np.ndarray) -> None:
        """Write the `values` of `column` in `row_indices` to the table and to the design matrix."""
        self.values[row_indices, column.feature_index] = values
        self.design[row_indices[:, None], column.predictors.main] = column.encoding.encode_values(values)
        self.design[row_indices[:, None], column.predictors.transforms] = column.encoding.compute_transforms(values)
        if self.groups is not None:
            sums = sum_by_group(self.design[:, column.predictors.main], self.groups)
            self.design[:, column.predictors.group_means] = (sums / np.bincount(self.groups)[:, None])[self.groups]

    def get_predictors(self, target: Column) -> Predictors:
        """Return the predictors of all columns but `target` or, on a wide table, of those most correlated with it."""
        if len(self.columns) <= MAX_UNSCREENED_FEATURES:
            return _join_predictors([column for column in self.columns if column is not target])
        related_columns = self._related_columns[target.feature_index]
        return _join_predictors(related_columns)._replace(
            omitted_count=self._main_count - sum(len(column.predictors.main) for column in [target, *related_columns])
        )

    @cached_property
    def _main_count(self) -> int:
        return sum(len(column.predictors.main) for column in self.columns)

    @cached_property
    def _related_columns(self) -> dict[int, list[Column]]:
        """The most correlated columns of each column, by feature index. Only observed values are correlated."""
        blocks = []
        for column in self.columns:
            block = self.design[:, column.predictors.main]
            block[column.missing_indices] = np.nan
            blocks.append(block)
        columns_by_index = {column.feature_index: column for column in self.columns}
        feature_indices = np.repeat(list(columns_by_index), [block.shape[1] for block in blocks])
        related = find_related_dimensions(np.hstack(blocks), feature_indices, MAX_UNSCREENED_FEATURES)
        return {
            index: [columns_by_index[other_index] for other_index in np.unique(feature_indices[dimensions])]
            for index, dimensions in related.items()
        }

    def _allocate_predictors(self, encoding: Encoding, sample: np.ndarray) -> Predictors:
        main_count = encoding.encode_values(sample).shape[1]
        return Predictors(
            main=self._allocate_indices(main_count),
            group_means=self._allocate_indices(0 if self.groups is None else main_count),
            transforms=self._allocate_indices(encoding.compute_transforms(sample).shape[1]),
        )

    def _allocate_indices(self, count: int) -> np.ndarray:
        self._width += count
        return np.arange(self._width - count, self._width)


def _join_predictors(columns: Sequence[Column]) -> Predictors:
    empty = np.empty(0, int)
    return Predictors(
        main=np.concatenate([empty, *(column.predictors.main for column in columns)]),
        group_means=np.concatenate([empty, *(column.predictors.group_means for column in columns)]),
        transforms=np.concatenate([empty, *(column.predictors.transforms for column in columns)]),
    )


def _identifies_groups(values: np.ndarray, groups: np.ndarray | None) -> bool:
    if groups is None:
        return False
    group_values = values[np.unique(groups, return_index=True)[1]]
    return len(np.unique(group_values)) == len(group_values) and bool((group_values[groups] == values).all())
