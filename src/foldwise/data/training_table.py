"""The training data after merging, rule-based imputation, feature derivation and column selection."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from foldwise.config.data import DataConfig
from foldwise.data.column_selection import ColumnSelection, ExclusionReason, select_columns
from foldwise.data.derived_features import add_derived_features
from foldwise.data.imputation import apply_and_evaluate_rules, compute_unfilled_frame
from foldwise.data.imputation_rules import CompiledRule, compile_rule
from foldwise.data.joins.join import MergedTable
from foldwise.data.joins.loading import load_training_tables
from foldwise.data.monotone import ConstraintPlan, plan_constraints, restrict_rules
from foldwise.data.monotone_aggregates import describe_unconstrained_aggregates, expand_directions
from foldwise.data.sample_weight import check_class_weights, check_weights, describe_weights
from foldwise.data.schema.columns import ColumnSchema
from foldwise.data.summary import ImputationRuleStatistics
from foldwise.data.validation import check_column_references
from foldwise.errors import InputError
from foldwise.tasks.registry import get_task
from foldwise.utils.limits import Limit, check_limit


@dataclass(frozen=True)
class EncodedTarget:
    """The target column of the training data.

    Attributes
    ----------
    column : ColumnSchema
        The schema of the target.
    classes : list of str
        The class labels; empty for regression.
    labelled_indices : ndarray of shape (n_samples,)
        The rows with a label, sorted by id if the config has one.
    unlabelled_indices : ndarray of shape (n_unlabelled,)
        The other rows, in file order.
    y : ndarray of shape (n_samples,)
        The class index or the target value of each row in `labelled_indices`.
    weight_column : ColumnSchema or None
        The schema of the config's `sample_weight`.
    sample_weight : ndarray of shape (n_samples,) or None
        The weight of each row in `labelled_indices`, which omits the rows of weight 0.
    """

    column: ColumnSchema
    classes: list[str]
    labelled_indices: np.ndarray
    unlabelled_indices: np.ndarray
    y: np.ndarray
    weight_column: ColumnSchema | None = None
    sample_weight: np.ndarray | None = None

    def select_rows(self, mask: np.ndarray) -> Self:
        """Return a copy with only the labelled rows in `mask`."""
        sample_weight = None if self.sample_weight is None else self.sample_weight[mask]
        return replace(self, labelled_indices=self.labelled_indices[mask], y=self.y[mask], sample_weight=sample_weight)

    @property
    def typed_classes(self) -> list[object]:
        """The classes as the source stores them if it stores all as numbers or booleans, and otherwise as text."""
        original_values = self.column.original_values
        if set(self.classes) <= set(original_values):
            return [original_values[label] for label in self.classes]
        return list(self.classes)


@dataclass(frozen=True)
class TrainingTable:
    """All training rows and columns, with the decisions that were made about them.

    Attributes
    ----------
    merged : MergedTable
        The joined tables. Its frame lacks the target and the weights, is imputed by the rules, and has the derived
        features.
    target : EncodedTarget
        The target.
    raw_columns : dict of str to ColumnSchema
        The columns that come from the files, except the target and the weights.
    columns : dict of str to ColumnSchema
        The raw columns and the derived features.
    missing_mask : DataFrame
        The missing values of the raw columns, before any imputation.
    unfilled_frame : DataFrame or None
        The frame without the effect of `rules`; None if there are none.
    rules : list of CompiledRule
        The config's imputation rules.
    rule_statistics : list of ImputationRuleStatistics
        The effect of the side-table lookups and of `rules`.
    constraints : ConstraintPlan
        How the columns depend on those that the config's `monotone` constrains.
    selection : ColumnSelection
        The features and the excluded columns.
    development_mask : ndarray of shape (n_samples,)
        The labelled rows that are not in the holdout set.
    """

    merged: MergedTable
    target: EncodedTarget
    raw_columns: dict[str, ColumnSchema]
    columns: dict[str, ColumnSchema]
    missing_mask: pd.DataFrame
    unfilled_frame: pd.DataFrame | None
    rules: list[CompiledRule]
    rule_statistics: list[ImputationRuleStatistics]
    constraints: ConstraintPlan
    selection: ColumnSelection
    development_mask: np.ndarray

    def exclude_columns(self, exclusions: Mapping[str, ExclusionReason]) -> Self:
        """Return a copy in which the given columns are not features."""
        return replace(self, selection=self.selection.exclude_columns(exclusions))


def build_training_table(
    config: DataConfig,
    data_directory: Path,
    *,
    removed_indices: Sequence[int] | np.ndarray = (),
    holdout_indices: Sequence[int] | np.ndarray = (),
) -> TrainingTable:
    """Read and merge the training files, apply the imputation rules, derive features and select the columns.

    The labelled rows at `removed_indices` are left out. Of the remaining ones, those at `holdout_indices` inform
    neither the lookup rules nor the selection.
    """
    merged = load_training_tables(config, data_directory)
    check_column_references(config, merged)
    config = config.model_copy(update={"monotone": expand_directions(config.monotone, merged)})
    merged.notes += describe_unconstrained_aggregates(config.monotone, merged)
    raw_columns = merged.columns
    check_limit(Limit.COLUMNS, len(raw_columns), "The merged table")
    frame = merged.frame
    target = _encode_target(frame.pop(config.target), raw_columns.pop(config.target), merged.ids, config)
    if config.sample_weight:
        target = _extract_weights(target, merged, raw_columns.pop(config.sample_weight))

    target = target.select_rows(~np.isin(np.arange(len(target.y)), removed_indices))
    development_mask = ~np.isin(np.arange(len(target.y)), holdout_indices)
    learnable_indices = np.concatenate([target.labelled_indices[development_mask], target.unlabelled_indices])
    is_learnable = np.isin(np.arange(len(frame)), learnable_indices)

    missing_mask = frame.isna()
    rules: list[CompiledRule] = []
    unfilled_frame = None
    if config.fills and config.certain_fills:
        learnable_frame = frame[is_learnable]
        rule_configs = restrict_rules(config.fills, config.monotone)
        rules = [compile_rule(rule, raw_columns, learnable_frame, config.group_column) for rule in rule_configs]
        unfilled_frame = compute_unfilled_frame(frame, merged.lookups, config.features, raw_columns)
    rule_statistics = apply_and_evaluate_rules(frame, [*merged.lookups, *rules])
    columns = add_derived_features(frame, config.features, raw_columns)

    development_indices = target.labelled_indices[development_mask]
    constraints = ConstraintPlan()
    if config.monotone:
        constraints = plan_constraints(config, frame.iloc[development_indices], columns, target.classes)
        add_derived_features(frame, config.features, raw_columns, constraints.operand_floors)
        if unfilled_frame is not None:
            add_derived_features(unfilled_frame, config.features, raw_columns, constraints.operand_floors)

    selection = select_columns(
        frame.iloc[development_indices],
        target.y[development_mask],
        config,
        classes=target.classes,
        columns=columns,
        nonempty_names=frame.columns[frame.notna()[is_learnable].any()],
    )
    return TrainingTable(
        merged=merged,
        target=target,
        raw_columns=raw_columns,
        columns=columns,
        missing_mask=missing_mask,
        unfilled_frame=unfilled_frame,
        rules=rules,
        rule_statistics=rule_statistics,
        constraints=constraints,
        selection=selection.exclude_columns(dict.fromkeys(constraints.unsigned_names, ExclusionReason.NOT_MONOTONE)),
        development_mask=development_mask,
    )


def _extract_weights(target: EncodedTarget, merged: MergedTable, column: ColumnSchema) -> EncodedTarget:
    """Remove the weight `column` from `merged`, and return `target` with its values and without rows of weight 0."""
    if column.type != "number":
        raise InputError(f"config: sample_weight: {column.name!r} is a {column.type}, not a number.")
    weights = merged.frame.pop(column.name).iloc[target.labelled_indices]
    merged.lookups = [lookup.select_outputs(merged.frame.columns) for lookup in merged.lookups]
    check_weights(weights, merged.main_table)
    check_class_weights(weights, target.y, target.classes, merged.main_table)
    sample_weight = weights.to_numpy(float)
    is_positive = sample_weight > 0
    merged.notes.append(describe_weights(column.name, sample_weight[is_positive], int((~is_positive).sum())))
    return replace(target, weight_column=column, sample_weight=sample_weight).select_rows(is_positive)


def _encode_target(labels: pd.Series, column: ColumnSchema, ids: pd.Series, config: DataConfig) -> EncodedTarget:
    target_reader = get_task(config.task).target_reader
    classes = target_reader.find_classes(labels, config, column)
    is_labelled = labels.notna().to_numpy()
    order = ids.argsort().to_numpy() if config.id else np.arange(len(labels))
    labelled_indices = order[is_labelled[order]]
    return EncodedTarget(
        column=column,
        classes=classes,
        labelled_indices=labelled_indices,
        unlabelled_indices=np.flatnonzero(~is_labelled),
        y=target_reader.encode(labels.iloc[labelled_indices], classes),
    )
