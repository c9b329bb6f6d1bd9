"""The preprocessed training data, with its fitted preprocessor and its summary."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.config.data import DataConfig
from foldwise.config.raw_columns import RawColumnRequest
from foldwise.config.tables import FileConfig
from foldwise.data.column_notes import describe_feature_columns
from foldwise.data.column_selection import find_sparse_exclusions
from foldwise.data.entities import describe_entity_feature, find_entity_column, get_entity_codes
from foldwise.data.grouping import Grouping, ValidationPlan
from foldwise.data.imputation import describe_omitted_keys, describe_rule_conflicts
from foldwise.data.monotone import describe_restricted_rules
from foldwise.data.preprocessor import DataPreprocessor
from foldwise.data.raw_sources import add_id_column, describe_raw_sources, find_raw_sources
from foldwise.data.rows import PreprocessedRows
from foldwise.data.schema.dtypes import convert_to_model_dtype
from foldwise.data.summary import ColumnSummary, DataSummary
from foldwise.data.training_table import TrainingTable
from foldwise.errors import InputError
from foldwise.tasks.registry import get_task
from foldwise.utils.formatting import format_suggestion
from foldwise.utils.frames import assign_columns


@dataclass
class Dataset:
    """The preprocessed training data.

    Attributes
    ----------
    preprocessor : DataPreprocessor
        The fitted preprocessor.
    labelled : PreprocessedRows
        The rows with a label, sorted by id.
    y : ndarray of shape (n_samples,)
        Each labelled row's target value, or the index of its class in `preprocessor.classes_`.
    unlabelled : PreprocessedRows
        The rows without a label, in file order.
    validation : ValidationPlan
        The validation scheme of the labelled rows.
    summary : DataSummary
        How the data was interpreted.
    excluded_columns : DataFrame
        The labelled rows' columns that are not features. They can serve as subgroups.
    missing_mask : DataFrame
        The missing values of the labelled rows' features before any imputation. Derived features are omitted.
    sample_weight : ndarray of shape (n_samples,) or None
        The labelled rows' weights as the data has them. They are positive, since rows of weight 0 are excluded.
    """

    preprocessor: DataPreprocessor
    labelled: PreprocessedRows
    y: np.ndarray
    unlabelled: PreprocessedRows
    validation: ValidationPlan
    summary: DataSummary
    excluded_columns: pd.DataFrame
    missing_mask: pd.DataFrame
    sample_weight: np.ndarray | None = None

    @property
    def grouping(self) -> Grouping:
        """The dependence between the labelled rows that the folds respect."""
        return self.validation.grouping

    def get_subgroup_columns(self, names: Sequence[str]) -> pd.DataFrame:
        """Return the named columns of the labelled rows, whether they are features or excluded."""
        columns = dict(self.labelled.features.items()) | dict(self.excluded_columns.items())
        for name in names:
            if name not in columns:
                raise InputError(f"config: subgroups: {name!r} is not a column. {format_suggestion(name, columns)}")
        return pd.DataFrame({name: columns[name] for name in names}, index=self.labelled.features.index)

    def get_preprocessor(self, subgroups: Sequence[str]) -> DataPreprocessor:
        """Return a copy of the preprocessor that has no auxiliary columns but those with a role and `subgroups`."""
        subgroup_names = self.get_subgroup_columns(subgroups).columns
        return self.preprocessor.with_auxiliary_columns(subgroup_names, self.grouping.group_column)

    def load_prediction_rows(
        self, data_directory: Path, file_config: FileConfig | None, subgroups: Sequence[str] = ()
    ) -> PreprocessedRows:
        """Return the rows of the config's `predict` file, or the unlabelled rows if `file_config` is None."""
        if file_config is None:
            return self.unlabelled
        return self.get_preprocessor(subgroups).transform_directory(data_directory, file_config)

    def with_group_feature(self) -> Dataset:
        """Make the excluded group column a feature again, as it would be in a run for seen groups."""
        name = self.grouping.group_column
        if name is None or name not in self.excluded_columns or name in self.preprocessor.config.drop:
            return self
        features = assign_columns(self.labelled.features, {name: self.excluded_columns[name]})
        return replace(self, labelled=replace(self.labelled, features=features))

    def get_fit_inputs(self) -> object:
        """Return all that fitting a pipeline reads, except the unlabelled rows, for its cache key."""
        column_types = [(column.name, column.type) for column in self.preprocessor.feature_columns_]
        column_properties = (column_types, self.preprocessor.constraints_.signs)
        features = self.labelled.to_pipeline_input()
        return features, self.y, self.sample_weight, self.preprocessor.classes_, column_properties

    def get_rescoring_inputs(self) -> object:
        """Return what `foldwise.diagnostics.rescoring` reads besides `get_fit_inputs`, for its cache keys."""
        groupings = [alternative.grouping for alternative in self.validation.alternatives]
        group_feature = self.with_group_feature().labelled.features.drop(columns=self.labelled.features.columns)
        return self.summary.leakage_candidates, groupings, group_feature

    def to_frame(self) -> pd.DataFrame:
        """Return the ids, labels, weights and features of the labelled rows."""
        config = self.preprocessor.config
        labels = get_task(config.task).target_reader.decode(self.y, self.preprocessor.classes_)
        frame = self.labelled.features.copy()
        if self.sample_weight is not None:
            frame.insert(0, config.sample_weight, self.sample_weight)
        frame.insert(0, config.target, labels)
        frame.insert(0, self.preprocessor.id_name, self.labelled.ids)
        return frame

    def get_messages(self) -> list[str]:
        """Return the size of the data, the notes and the warnings, for the terminal."""
        summary = self.summary
        overview = (
            f"Merged: {len(self.y):,} labelled rows, {len(self.unlabelled.ids):,} without a label, "
            f"{len(self.preprocessor.feature_columns_)} features, {summary.target_type}."
        )
        return [overview, *summary.notes, *summary.validity_warnings, *summary.leakage_warnings]


def build_dataset(
    table: TrainingTable, config: DataConfig, validation: ValidationPlan, raw_request: RawColumnRequest
) -> Dataset:
    """Fit a preprocessor to `table`, and return the preprocessed rows with their raw columns and validation scheme."""
    target = table.target
    labelled_frame = table.merged.frame.iloc[target.labelled_indices]
    entity_column = find_entity_column(labelled_frame, config, validation.grouping.group_column)
    validation = validation.with_entities(get_entity_codes(labelled_frame, entity_column))
    entities = validation.grouping.get_row_entities(len(labelled_frame))
    development_mask = table.development_mask
    table = table.exclude_columns(
        find_sparse_exclusions(
            labelled_frame[development_mask], table.selection.feature_columns, entities[development_mask], config
        )
    )
    raw_sources = find_raw_sources(raw_request, table, config, validation, entity_column)
    if config.id and config.id in raw_sources.values():
        table = add_id_column(table, config.id, config)
    preprocessor = DataPreprocessor(config).fit(table, raw_sources)
    summary = _summarize_table(table, labelled_frame[preprocessor.feature_names], config, validation, entity_column)
    excluded_values = {
        name: convert_to_model_dtype(table.columns[name], labelled_frame[name]).array
        for name in table.selection.exclusions
    }
    return Dataset(
        preprocessor=preprocessor,
        labelled=_take_rows(table, target.labelled_indices, preprocessor),
        y=target.y,
        unlabelled=_take_rows(table, target.unlabelled_indices, preprocessor),
        validation=validation,
        summary=summary.model_copy(update={"notes": [*summary.notes, *describe_raw_sources(raw_sources)]}),
        excluded_columns=pd.DataFrame(excluded_values),
        missing_mask=table.missing_mask.filter(preprocessor.feature_names).iloc[target.labelled_indices],
        sample_weight=target.sample_weight,
    )


def _take_rows(table: TrainingTable, indices: np.ndarray, preprocessor: DataPreprocessor) -> PreprocessedRows:
    unfilled_features = None
    if table.unfilled_frame is not None:
        unfilled_features = preprocessor.select_features(table.unfilled_frame.iloc[indices])
    frame = table.merged.frame.iloc[indices]
    return PreprocessedRows(
        ids=table.merged.ids.iloc[indices].reset_index(drop=True),
        features=preprocessor.select_features(frame),
        unfilled_features=unfilled_features,
        raw_columns=preprocessor.select_raw_columns(frame),
    )


def _summarize_table(
    table: TrainingTable,
    labelled_features: pd.DataFrame,
    config: DataConfig,
    validation: ValidationPlan,
    entity_column: str | None,
) -> DataSummary:
    target = table.target
    target_reader = get_task(config.task).target_reader
    target_description = target_reader.describe(target.y, target.classes, config.target)
    development_mask = table.development_mask
    leakage_candidates = target_reader.find_leakage(
        labelled_features[development_mask], target.y[development_mask], target.classes
    )
    notes = [
        *table.merged.notes,
        *table.selection.describe_exclusions(),
        *describe_feature_columns(labelled_features, table.selection.feature_columns, config),
        *([validation.reason] if validation.scope else []),
        *describe_rule_conflicts(table.rule_statistics),
        *describe_entity_feature(entity_column, labelled_features),
        *describe_omitted_keys(table.rules),
        *describe_restricted_rules(config),
    ]
    return DataSummary(
        row_count=len(table.merged.frame),
        labelled_count=len(target.y),
        class_counts=target_description.class_counts,
        target_type=target_description.target_type,
        target_description=target_description.description,
        joins=table.merged.joins,
        imputation_rules=table.rule_statistics,
        columns=[_summarize_column(table, name) for name in table.columns],
        notes=notes,
        validity_warnings=[*table.merged.warnings, *table.selection.warnings, *validation.warnings],
        leakage_candidates=leakage_candidates,
        leakage_warnings=target_reader.format_leakage_warnings(leakage_candidates),
    )


def _summarize_column(table: TrainingTable, name: str) -> ColumnSummary:
    values = table.merged.frame[name]
    final_missing_mask = values.isna()
    # A derived feature is computed after the rules, so it has no earlier mask.
    initial_missing_mask = table.missing_mask.get(name, final_missing_mask)
    exclusion_reason = table.selection.exclusions.get(name)
    return ColumnSummary(
        name=name,
        type=table.columns[name].type,
        distinct_count=int(values.nunique()),
        missing_count=int(initial_missing_mask.sum()),
        missing_count_after_rules=int(final_missing_mask.sum()),
        exclusion_description=exclusion_reason.description if exclusion_reason else "",
    )
