"""One step of the chained equations: the draw of a column's missing values given all other columns."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from foldwise.imputation.draws.random_effects import RandomEffectSampler
from foldwise.imputation.draws.selection import MAX_SELECTION_ROWS, get_max_linear_terms, select_models
from foldwise.imputation.draws.table import Column, CompletedTable
from foldwise.imputation.draws.terms import evaluate_terms, select_linear_terms

MAX_HIGH_CARDINALITY_EFFECTS = 3
MIN_ROWS_PER_EFFECT = 2
MIN_REPEATED_ROWS = 5


class Grouping(NamedTuple):
    """Rows in order of group and time, with their group codes and, if known, their times."""

    order: np.ndarray
    groups: np.ndarray
    times: np.ndarray | None


class ColumnSampler:
    """Draws the missing values of `column` in `table`, with random effects of the groups of `panel`."""

    def __init__(self, table: CompletedTable, column: Column, panel: Grouping | None, rng: np.random.Generator) -> None:
        self.table = table
        self.column = column
        self.rng = rng
        self.predictors = table.get_predictors(column)
        self.observed_indices = column.observed_indices
        self.missing_indices = column.missing_indices
        # For each of `column.missing_indices`, the row whose value it takes.
        self.source_indices = column.missing_indices
        self.panel = panel
        self.grouping_columns = [
            other
            for other in table.columns
            if other is not column and other.is_high_cardinality and _has_repeated_categories(table, other)
        ][:MAX_HIGH_CARDINALITY_EFFECTS]
        if table.groups is not None and _is_constant_within_groups(table, column, table.groups):
            self._use_one_row_per_group(table.groups)
        has_effects = self.panel is not None or self.grouping_columns
        self.effect_indices = table.effect_indices[: len(column.predictors.main) if has_effects else 0]
        self.effect_samplers: dict[tuple[int, int], RandomEffectSampler] = defaultdict(RandomEffectSampler)

    def select_models(self) -> None:
        """Choose the conditional model, given the current values of the other columns."""
        design = self.table.design
        encoding = self.column.encoding
        if len(self.effect_indices):
            sample = self.rng.permutation(self.observed_indices)[:MAX_SELECTION_ROWS]
            targets = encoding.encode_values(self.table.get_values(self.column, sample))
            max_count = get_max_linear_terms(len(sample))
            self.fixed_terms = select_linear_terms(design, sample, targets, self.predictors, max_count)
            self._draw_effects()
        observed = self.table.get_values(self.column, self.observed_indices)
        self.models = select_models(
            encoding, design, self.observed_indices, observed, self.predictors, self.effect_indices, self.rng
        )

    def redraw_values(self) -> None:
        """Draw new parameters, and replace the imputed values."""
        if len(self.effect_indices):
            self._draw_effects()
        if len(self.missing_indices):
            model = self.models[int(self.rng.integers(len(self.models)))]
            sample = self.observed_indices
            if len(sample) > model.max_rows:
                sample = np.sort(self.rng.choice(sample, model.max_rows, replace=False))
            observed = self.table.get_values(self.column, sample)
            drawn = model.draw_values(self.table.design, sample, observed, self.missing_indices, self.rng)
            self.table.values[self.missing_indices, self.column.feature_index] = drawn
        values = self.table.get_values(self.column, self.source_indices)
        self.table.set_values(self.column, self.column.missing_indices, values)

    def _use_one_row_per_group(self, groups: np.ndarray) -> None:
        """Model a column that is constant within `groups` on the group means, with one draw per group."""
        row_indices = np.concatenate([self.observed_indices, self.missing_indices])
        first_indices = row_indices[np.unique(groups[row_indices], return_index=True)[1]]
        self.source_indices = first_indices[groups[self.missing_indices]]
        self.observed_indices = np.intersect1d(first_indices, self.observed_indices)
        self.missing_indices = np.intersect1d(first_indices, self.missing_indices)
        self.predictors = self.predictors._replace(
            main=self.predictors.group_means, group_means=np.empty(0, int), transforms=np.empty(0, int)
        )
        self.panel = None
        self.grouping_columns = []

    def _list_groupings(self) -> list[Grouping]:
        groupings = [] if self.panel is None else [self.panel]
        for column in self.grouping_columns:
            codes = self.table.values[:, column.feature_index].astype(int)
            groupings.append(Grouping(np.arange(len(codes)), codes, times=None))
        return groupings

    def _draw_effects(self) -> None:
        """Write the sum of the groupings' effects on each encoded dimension of the column to the design matrix."""
        design = self.table.design
        is_observed = np.zeros(len(design), bool)
        is_observed[self.observed_indices] = True
        effects = np.zeros((len(design), len(self.effect_indices)))
        for grouping_index, (order, groups, times) in enumerate(self._list_groupings()):
            row_indices = order[is_observed[order]]
            X = evaluate_terms(design, row_indices, self.fixed_terms)
            targets = design[row_indices[:, None], self.column.predictors.main] - effects[row_indices]
            for dimension, y in enumerate(targets.T):
                sampler = self.effect_samplers[grouping_index, dimension]
                effects[order, dimension] += sampler.draw_effects(X, y, groups, times, is_observed[order], self.rng)
        design[:, self.effect_indices] = effects


def _has_repeated_categories(table: CompletedTable, column: Column) -> bool:
    observed = table.get_values(column, column.observed_indices)
    return len(observed) >= MIN_ROWS_PER_EFFECT * len(np.unique(observed))


def _is_constant_within_groups(table: CompletedTable, column: Column, groups: np.ndarray) -> bool:
    observed_groups = groups[column.observed_indices]
    order = np.argsort(observed_groups, kind="stable")
    values = table.get_values(column, column.observed_indices[order])
    is_repeated = np.diff(observed_groups[order]) == 0
    return bool(is_repeated.sum() >= MIN_REPEATED_ROWS and (values[1:] == values[:-1])[is_repeated].all())
