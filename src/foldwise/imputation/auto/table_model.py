"""Fitting and applying the column models of `auto`, after the discovered rules."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from foldwise.features.schema import FeatureSchema
from foldwise.imputation.auto.block_model import MAX_BLENDED_COUNT, BlockModel, ColumnExamples, ColumnRows
from foldwise.imputation.auto.blocks import find_nominal_indices, partition_features
from foldwise.imputation.auto.boosting import VALIDATION_FOLD_COUNT
from foldwise.imputation.auto.column_models import ColumnModel, create_column_model
from foldwise.imputation.auto.extrapolation import Extrapolation
from foldwise.imputation.auto.linear import NO_FOLD
from foldwise.imputation.auto.panel_predictors import PanelPredictors
from foldwise.imputation.folds import FOLD_COUNT, ColumnFolds, FoldSampler
from foldwise.imputation.masking import mask_like_missing_rows
from foldwise.imputation.panel import PanelIndex
from foldwise.imputation.rules.discovery import DiscoveredRules

# A feature needs this many values for a model: one in each fold, twice.
MIN_EXAMPLE_COUNT = 2 * FOLD_COUNT
# If the rules leave fewer examples undetermined, the model is fitted on all.
MIN_UNDETERMINED_COUNT = 50
# With fewer examples whose group has another value, what that value is worth cannot be measured.
MIN_GROUPED_EXAMPLE_COUNT = 5
MAX_EXTRAPOLATION_ROW_COUNT = 1_000
ROWS_PER_BLOCK = 20_000


class ColumnResult(NamedTuple):
    """How a column is imputed, and its errors on masked observed values that the model was not fitted on.

    Attributes
    ----------
    method : str
        The main methods, such as "rules + knn + boosted".
    errors, baseline_errors : ndarray of shape (n_masked,)
        The squared error of each value, or 1 for a wrong category: of the model, and of the mean or the mode.
    """

    method: str
    errors: np.ndarray
    baseline_errors: np.ndarray


@dataclass
class FittedColumn:
    """All that imputes one feature.

    Attributes
    ----------
    feature_index : int
        The feature.
    block_indices : ndarray
        The features of `block`, which `model` reads.
    block : BlockModel
    model : ColumnModel
    extrapolation : Extrapolation or None
        The open ends of a numeric feature's range, if it has any.
    copies_group_value : bool
        Whether the feature is recorded once per group, so that a row takes its group's value.
    """

    feature_index: int
    block_indices: np.ndarray
    block: BlockModel
    model: ColumnModel
    extrapolation: Extrapolation | None = None
    copies_group_value: bool = False

    @property
    def local_index(self) -> int:
        """The index of the feature within its block."""
        return int(np.searchsorted(self.block_indices, self.feature_index))

    def compute_panel_predictors(
        self, matrix: np.ndarray, panel: PanelIndex, folds: ColumnFolds | None = None
    ) -> PanelPredictors:
        """Return the predictors of all rows of the table `matrix`."""
        residuals = self.block.compute_residuals(matrix[:, self.block_indices], self.local_index)
        return PanelPredictors.from_column(matrix[:, self.feature_index], residuals, panel, folds)

    def predict_rows(self, matrix: np.ndarray, panel: PanelIndex | None, row_indices: np.ndarray) -> np.ndarray:
        """Predict the feature in the rows `row_indices` of `matrix`, which lack it."""
        predictors = None if panel is None else self.compute_panel_predictors(matrix, panel)
        blocks = []
        for start in range(0, len(row_indices), ROWS_PER_BLOCK):
            indices = row_indices[start : start + ROWS_PER_BLOCK]
            rows = matrix[np.ix_(indices, self.block_indices)]
            block_predictors = None if predictors is None else predictors.take(indices)
            blocks.append(self._predict_block(ColumnRows(rows, np.full(len(rows), NO_FOLD), block_predictors)))
        return np.concatenate(blocks)

    def _predict_block(self, rows: ColumnRows) -> np.ndarray:
        values = self.model.predict(rows)
        if self.extrapolation is not None:
            predictions = self.block.linear_model.extrapolate_feature(rows.matrix, self.local_index)
            values = self.extrapolation.extend_values(values, predictions)
        if self.copies_group_value and rows.panel is not None:
            values = np.where(np.isnan(rows.panel.nearest_values), values, rows.panel.nearest_values)
        return values


class ColumnTrainer:
    """Fits column models on a sample of a table, each on rows that are masked like those that lack its feature.

    Parameters
    ----------
    matrix : ndarray of shape (n_samples, n_features)
        The table, before the rules.
    schema : FeatureSchema
        Its columns.
    rules : DiscoveredRules
        They are applied anew to each feature's masked rows, so that no value derived from the masked one remains.
    panel : PanelIndex or None
        The group and time of each row.
    max_rows : int
        The size of the sample.
    rng : Generator
        Draws the sample and the masks.
    """

    def __init__(
        self,
        matrix: np.ndarray,
        schema: FeatureSchema,
        *,
        rules: DiscoveredRules,
        panel: PanelIndex | None,
        max_rows: int,
        rng: np.random.Generator,
    ) -> None:
        self.schema = schema
        self.rules = rules
        self.panel = panel
        self.rng = rng
        self.determined_matrix = rules.apply(matrix)
        self.fold_sampler = FoldSampler(self.determined_matrix, find_nominal_indices(schema.features), panel)
        permutation = rng.permutation(len(matrix))
        self.default_folds = permutation.argsort() % FOLD_COUNT
        self.row_indices = permutation[:max_rows]
        self.sample = matrix[self.row_indices]
        self.missing_mask = np.isnan(self.sample)
        self.folds = self.default_folds[self.row_indices]

    def fit_columns(self, feature_indices: Collection[int]) -> list[tuple[FittedColumn, ColumnResult]]:
        """Fit a model for each of `feature_indices` that has enough values, of which some differ."""
        determined_sample = self.determined_matrix[self.row_indices]
        fitted = []
        for block_indices in partition_features(self.sample):
            modelled_indices = [
                local_index
                for local_index, index in enumerate(block_indices.tolist())
                if index in feature_indices and np.count_nonzero(~self.missing_mask[:, index]) >= MIN_EXAMPLE_COUNT
            ]
            if not modelled_indices:
                continue
            features = [self.schema.features[index] for index in block_indices]
            block = BlockModel(determined_sample[:, block_indices], features, self.folds)
            for local_index in modelled_indices:
                model = create_column_model(block, local_index)
                column = FittedColumn(int(block_indices[local_index]), block_indices, block, model)
                fitted.append((column, self._fit_column(column)))
        return fitted

    def _fit_column(self, column: FittedColumn) -> ColumnResult:
        examples, determined_values = self._create_examples(column)
        predicted = column.model.fit_predict(examples, self.rng)
        column.extrapolation = self._find_extrapolation(column)
        column.copies_group_value = self._is_recorded_once(column)
        if column.copies_group_value:
            return ColumnResult("group_mean", errors=np.zeros(0), baseline_errors=np.zeros(0))

        examples = examples.take_first(MAX_BLENDED_COUNT)
        determined_values = determined_values[:MAX_BLENDED_COUNT]
        is_undetermined = np.isnan(determined_values)
        imputed = np.where(is_undetermined, predicted, determined_values)
        methods = column.model.list_methods() if is_undetermined.any() else []
        is_validation = examples.folds < VALIDATION_FOLD_COUNT
        target = column.block.targets[column.local_index]
        return ColumnResult(
            method=" + ".join(methods if is_undetermined.all() else ["rules", *methods]),
            errors=target.compute_losses(examples.values, imputed)[is_validation],
            baseline_errors=target.compute_losses(examples.values, target.baseline)[is_validation],
        )

    def _create_examples(self, column: FittedColumn) -> tuple[ColumnExamples, np.ndarray]:
        """Return the rows in which the feature is observed, masked, and the values that the rules give for it."""
        index = column.feature_index
        sample_indices = np.flatnonzero(~self.missing_mask[:, index])
        row_indices = self.row_indices[sample_indices]
        # Only the features of the block and of the rules are masked, so that the time does not grow with the others.
        used_indices = np.union1d(column.block_indices, self.rules.feature_indices).astype(int)
        used_index = int(np.searchsorted(used_indices, index))
        mask = mask_like_missing_rows(self.missing_mask[:, used_indices], used_index, sample_indices, self.rng)
        matrix = self.rules.apply(np.where(mask, np.nan, self.sample[:, used_indices][sample_indices]), used_indices)
        determined_values = self._thin_determined_values(matrix[:, used_index], index)
        matrix[:, used_index] = np.nan
        block_matrix = matrix[:, np.searchsorted(used_indices, column.block_indices)]
        is_undetermined = np.isnan(determined_values)

        folds = self.fold_sampler.draw_folds(index, self.default_folds, self.rng)
        example_folds = folds.indices[row_indices]
        has_folds = np.ptp(example_folds[:MAX_BLENDED_COUNT]) > 0
        predictors = None
        if self.panel is not None:
            predictors = column.compute_panel_predictors(self.determined_matrix, self.panel, folds).take(row_indices)
        examples = ColumnExamples(
            rows=ColumnRows(block_matrix, self.folds[sample_indices], predictors),
            values=self.sample[sample_indices, index],
            sample_indices=sample_indices,
            folds=example_folds if has_folds else np.arange(len(row_indices)) % FOLD_COUNT,
            fit_mask=is_undetermined | (is_undetermined[:MAX_BLENDED_COUNT].sum() < MIN_UNDETERMINED_COUNT),
        )
        return examples, determined_values

    def _thin_determined_values(self, values: np.ndarray, feature_index: int) -> np.ndarray:
        """Discard `values` until the rules determine no larger share than of the values that are really missing.

        A lookup has learned its keys from the masked values, so it knows them all.
        """
        determined_values = self.determined_matrix[self.row_indices[self.missing_mask[:, feature_index]], feature_index]
        if not len(determined_values):
            return values.copy()
        is_kept = self.rng.random(len(values)) * np.mean(~np.isnan(values)) < np.mean(~np.isnan(determined_values))
        return np.where(is_kept, values, np.nan)

    def _find_extrapolation(self, column: FittedColumn) -> Extrapolation | None:
        if self.schema.features[column.feature_index].is_categorical:
            return None
        values = self.determined_matrix[:, column.feature_index]
        rows = self.determined_matrix[np.ix_(self.row_indices[:MAX_EXTRAPOLATION_ROW_COUNT], column.block_indices)]
        predictions = column.block.linear_model.extrapolate_feature(rows, column.local_index)
        return Extrapolation.from_predictions(values[~np.isnan(values)], rows[:, column.local_index], predictions)

    def _is_recorded_once(self, column: FittedColumn) -> bool:
        """Return whether missing values have a value in their group, but hardly any group has two."""
        if self.panel is None:
            return False
        is_missing = np.isnan(self.determined_matrix[:, column.feature_index])
        groups = self.panel.groups
        value_counts = np.bincount(groups[~is_missing & (groups >= 0)], minlength=groups.max() + 1)
        is_completed = np.isin(groups[is_missing], np.flatnonzero(value_counts))
        return bool(value_counts[value_counts > 1].sum() < MIN_GROUPED_EXAMPLE_COUNT and is_completed.any())
