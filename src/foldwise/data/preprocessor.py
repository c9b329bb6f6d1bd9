"""The transformer that converts raw tables to features, as it was decided in training."""

import copy
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from foldwise.config.data import DataConfig
from foldwise.config.tables import FileConfig
from foldwise.data.column_dependencies import find_required_columns
from foldwise.data.derived_features import add_derived_features
from foldwise.data.imputation import apply_rules, compute_unfilled_frame
from foldwise.data.imputation_rules import CompiledLookup
from foldwise.data.joins.join import MergedTable
from foldwise.data.joins.keys import get_row_ids
from foldwise.data.joins.loading import load_prediction_tables
from foldwise.data.joins.sources import SourceSchema
from foldwise.data.rows import PreprocessedRows
from foldwise.data.schema.columns import MAX_CATEGORY_COUNT, ColumnSchema
from foldwise.data.schema.dtypes import convert_to_model_dtype, get_model_array
from foldwise.data.schema.parsing import parse_column, parse_values
from foldwise.errors import InputError
from foldwise.io.readers import read_table
from foldwise.io.table import Table
from foldwise.utils.formatting import format_values
from foldwise.utils.frames import find_matches, get_column_array
from foldwise.utils.text import reserve_unique_name

# Only fitting needs this module; prediction does not.
lazy from foldwise.data.training_table import TrainingTable


class DataPreprocessor:
    """Convert raw tables to typed features.

    Fitting takes the column types, the joins, the imputation rules and the features from a `TrainingTable`. The
    `transform` methods apply them to new data without inferring anything. A fitted preprocessor is never modified:
    the `with_` methods return a copy.

    Parameters
    ----------
    config : DataConfig
        The files, the target and the column settings.

    Attributes
    ----------
    classes_ : list of str
        The class labels; empty for regression.
    typed_classes_ : list of object
        The classes in the type that the training source stores them in.
    sources_ : list of SourceSchema
        What prediction reads from the main table and from each side table.
    evaluation_sources_ : list of SourceSchema
        The same, including the auxiliary columns.
    lookups_ : list of CompiledLookup
        The side tables that are joined on a key other than the id, so that a flat file need not have their columns.
        A saved model keeps only some of them; see `foldwise.data.redaction`.
    imputation_rules_ : list of CompiledRule
        The config's `fills`.
    constraints_ : ConstraintPlan
        How the columns depend on those that the config's `monotone` constrains.
    input_columns_ : dict of str to ColumnSchema
        The merged columns that the features depend on.
    used_names_ : frozenset of str
        The features and the sources of raw columns that are read. Inputs that they do not depend on are optional.
    feature_columns_ : list of ColumnSchema
        The features.
    auxiliary_columns_ : dict of str to ColumnSchema
        Columns that are not features and are read if present, such as the target.
    keeps_unfilled_ : bool
        Whether the output also has the features without the imputation rules.
    raw_sources_ : dict of str to str
        The column that each raw column copies; see `foldwise.data.raw_columns`.
    raw_only_inputs_ : frozenset of str
        The input columns of the main table that only raw columns depend on. They are optional until
        `with_used_inputs` requires them, and a raw column without its source is omitted.
    unnamed_category_counts_ : dict of str to int
        In a saved model, the number of each feature's categories that its schema does not list.
    """

    def __init__(self, config: DataConfig) -> None:
        self.config = config

    def fit(self, table: TrainingTable, raw_sources: Mapping[str, str] = frozendict()) -> Self:
        """Adopt the decisions that were made about the training rows. `raw_sources` becomes `raw_sources_`."""
        self.classes_ = table.target.classes
        self.typed_classes_ = table.target.typed_classes
        self.feature_columns_ = table.selection.feature_columns
        self.imputation_rules_ = table.rules
        self.constraints_ = table.constraints
        self.keeps_unfilled_ = True
        self.auxiliary_columns_ = {name: table.columns[name] for name in table.selection.exclusions}
        self.auxiliary_columns_[self.config.target] = table.target.column
        if table.target.weight_column:
            self.auxiliary_columns_[table.target.weight_column.name] = table.target.weight_column

        # Prediction must not require a column that cannot affect the features.
        active_config = self.config.model_copy(update={"fills": self.config.fills if table.rules else []})
        used_names = {*self.feature_names, *active_config.auxiliary_columns}
        cutoff_names = {source.cutoff_column for source in table.merged.sources if source.cutoff_column}
        side_names = {*source.output_names for source in table.merged.sources[1:]}
        key_names = {side_table.key for side_table in self.config.tables if side_table.key}
        table.constraints.check_independent(sorted(key_names | cutoff_names), "the key or the cutoff of a side table")
        table.constraints.check_independent(raw_sources.values(), "a column by which an imputer groups or orders rows")
        self.raw_sources_ = dict(raw_sources)
        used_names |= side_names.intersection(raw_sources.values())
        self.raw_only_inputs_ = frozenset(table.raw_columns).intersection(raw_sources.values()) - used_names
        input_names = used_names | self.raw_only_inputs_
        self.input_columns_ = {name: column for name, column in table.raw_columns.items() if name in input_names}
        self.used_names_ = frozenset({*self.feature_names, *raw_sources.values()}) - self.raw_only_inputs_
        self.lookups_ = [lookup.select_outputs(self.input_columns_) for lookup in table.merged.lookups]
        self.sources_ = [source.select_outputs(used_names | cutoff_names) for source in table.merged.sources]
        self.evaluation_sources_ = table.merged.sources
        self.unnamed_category_counts_: dict[str, int] = {}
        return self

    @property
    def feature_names(self) -> list[str]:
        """The names of the features."""
        return [column.name for column in self.feature_columns_]

    @property
    def used_feature_columns(self) -> list[ColumnSchema]:
        """The features among `used_names_`."""
        return [column for column in self.feature_columns_ if column.name in self.used_names_]

    @property
    def unused_inputs(self) -> set[str]:
        """The input columns that are needed neither in a flat table nor to join the side tables."""
        return self.input_columns_.keys() - self.find_required_columns(keyed_sources=self.sources_[1:])

    @property
    def stored_sources(self) -> list[SourceSchema]:
        """The side tables that are in `lookups_`."""
        stored_configs = [lookup.config for lookup in self.lookups_]
        return [source for source in self.sources_[1:] if source.file_config in stored_configs]

    @property
    def id_name(self) -> str:
        """The config's `id`, or else a name for the row numbers that no other column has."""
        if self.config.id:
            return self.config.id
        role_names = filter(None, (self.config.target, self.config.sample_weight))
        return reserve_unique_name("row", {*role_names, *self.input_columns_, *self.feature_names})

    @property
    def required_inputs(self) -> list[str]:
        """The input columns that a flat file must have. The others are looked up by key, or are unused."""
        required_names = self.find_required_columns(keyed_sources=self.stored_sources)
        required_names -= {*lookup.output_names for lookup in self.lookups_}
        return [name for name in self.input_columns_ if name in required_names]

    def find_required_columns(
        self, *, keyed_sources: Sequence[SourceSchema], nested_sources: Sequence[SourceSchema] = ()
    ) -> set[str]:
        """Return the columns that `used_names_` depend on, if these side tables are joined."""
        return find_required_columns(
            self.used_names_, self.config, keyed_sources=keyed_sources, nested_sources=nested_sources
        )

    def describe_inputs(self) -> dict[str, str]:
        """Return a description of the expected content of each required input column."""
        aggregations = {**source.describe_aggregations() for source in self.sources_}
        return {
            name: aggregations.get(name, self.input_columns_[name].describe_type()) for name in self.required_inputs
        }

    def with_auxiliary_columns(self, subgroups: Iterable[str], group_column: str | None) -> Self:
        """Return a copy whose only auxiliary columns are the target, the weights, `subgroups` and `group_column`.

        A saved model then holds no ids and no categories of other excluded columns.
        """
        feature_names = set(self.feature_names)
        role_names = filter(None, (self.config.target, self.config.sample_weight))
        names = [name for name in (*role_names, *subgroups) if name not in feature_names]
        needed_names = {*source.output_names for source in self.sources_}.union(names)
        narrowed = copy.copy(self)
        narrowed.auxiliary_columns_ = {group_column: ColumnSchema(group_column, "text")} if group_column else {}
        narrowed.auxiliary_columns_ |= {name: self.auxiliary_columns_[name] for name in names}
        narrowed.evaluation_sources_ = [source.select_outputs(needed_names) for source in self.evaluation_sources_]
        return narrowed

    def with_used_inputs(
        self,
        names: Collection[str],
        *,
        keep_unfilled: bool,
        raw_names: Collection[str] = (),
        evaluated_names: Collection[str] = (),
    ) -> Self:
        """Return a copy that requires only the inputs and the side tables that a model uses.

        Parameters
        ----------
        names : collection of str
            The columns that the model reads. Those that their rules, derivations and joins read stay required too.
        keep_unfilled : bool
            Whether the model needs the features without the imputation rules.
        raw_names : collection of str, default=()
            The raw columns that the model reads.
        evaluated_names : collection of str, default=()
            The features that an evaluation reads from their side tables, even if the model does not use them.
        """
        narrowed = copy.copy(self)
        narrowed.keeps_unfilled_ = keep_unfilled
        narrowed.raw_sources_ = {name: source for name, source in self.raw_sources_.items() if name in raw_names}
        narrowed.used_names_ = frozenset({*names, *narrowed.raw_sources_.values()})
        removed_names = self.raw_only_inputs_ - narrowed.used_names_
        narrowed.raw_only_inputs_ = self.raw_only_inputs_ - removed_names
        narrowed.input_columns_ = {
            name: column for name, column in self.input_columns_.items() if name not in removed_names
        }
        required_names = narrowed.find_required_columns(keyed_sources=self.sources_[1:])
        narrowed.sources_ = [source.select_outputs(required_names) for source in self.sources_]

        # The main table's other columns are read if it has them.
        main_source, *side_sources = self.evaluation_sources_
        evaluation_names = {*self.auxiliary_columns_, *evaluated_names}.difference(main_source.output_names)
        evaluation_names = find_required_columns(
            {*narrowed.used_names_, *evaluation_names, self.config.target}, self.config, keyed_sources=side_sources
        )
        narrowed.evaluation_sources_ = [source.select_outputs(evaluation_names) for source in self.evaluation_sources_]
        return narrowed

    def without_imputation_rules(self) -> Self:
        """Return a copy that neither applies `fills` nor requires their columns."""
        updated = copy.copy(self)
        updated.config = self.config.model_copy(update={"certain_fills": False})
        updated.imputation_rules_ = []
        return updated

    def with_predict_file(self, file_config: FileConfig | None) -> Self:
        """Return a copy whose config has `file_config` as `predict`: the main table of a directory to be scored."""
        updated = copy.copy(self)
        updated.config = self.config.model_copy(update={"predict": file_config})
        return updated

    def with_evaluation_sources(self) -> Self:
        """Return a copy that also reads the auxiliary columns from the tables that had them in training."""
        updated = copy.copy(self)
        updated.sources_ = self.evaluation_sources_
        return updated

    def transform(self, table: Table, id_column: str | None = None) -> PreprocessedRows:
        """Preprocess a flat table that has the `required_inputs`. Without `id_column`, rows are numbered from 1."""
        self._check_required_inputs(table)
        frame = self._add_other_inputs(table, pd.DataFrame(index=table.frame.index), self.stored_sources)
        rows = self._transform_frame(get_row_ids(table, id_column), frame, self.lookups_)
        self._check_lookup_keys(table, frame, self.lookups_)
        return replace(rows, notes=table.notes)

    def transform_file(self, path: Path, file_config: FileConfig) -> PreprocessedRows:
        """Read and preprocess a flat file, with the auxiliary columns that it has."""
        table = read_table(
            path,
            file_config,
            [self.id_name, *self.input_columns_, *self.auxiliary_columns_],
            required_columns=self.required_inputs,
            fallback_encoding=self.config.train.encoding,
        )
        id_column = None
        if self.config.id in table.frame:
            id_column = self.config.id
            table = table.drop_blank_rows()
        rows = self.transform(table, id_column)
        auxiliary, errors = self._read_auxiliary_columns(table, joined_frame=pd.DataFrame())
        return replace(rows, auxiliary=auxiliary, auxiliary_errors=errors)

    def transform_directory(
        self, directory: Path, file_config: FileConfig, file_names: Mapping[str, str] | None = None
    ) -> PreprocessedRows:
        """Read, join and preprocess tables like those of training.

        Parameters
        ----------
        directory : Path
            The directory with the tables.
        file_config : FileConfig
            The main table, which lists the rows.
        file_names : mapping of str to str, optional
            The result of `match_files`. For a table that it omits, the stored lookup is used. By default, every table
            is read under its name in the config.
        """
        main_source, *side_sources = self.sources_
        sources = [source for source in side_sources if not file_names or source.file_config.file in file_names]
        merged = load_prediction_tables(self.config, directory, file_config, [main_source, *sources], file_names or {})
        auxiliary, errors = self._read_auxiliary_columns(merged.main_table, merged.frame)
        return replace(self.transform_merged(merged), auxiliary=auxiliary, auxiliary_errors=errors)

    def transform_merged(self, merged: MergedTable) -> PreprocessedRows:
        """Preprocess joined tables. For a side table that is not among them, the stored lookup is used."""
        joined_configs = [source.file_config for source in merged.sources[1:]]
        stored_lookups = [lookup for lookup in self.lookups_ if lookup.config not in joined_configs]
        stored_sources = [source for source in self.stored_sources if source.file_config not in joined_configs]
        note_count = len(merged.main_table.notes)
        frame = self._add_other_inputs(merged.main_table, merged.frame, stored_sources)
        rows = self._transform_frame(merged.ids, frame, [*merged.lookups, *stored_lookups])
        self._check_lookup_keys(merged.main_table, frame, stored_lookups)
        return replace(rows, notes=[*merged.notes, *merged.main_table.notes[note_count:]], joins=merged.joins)

    def transform_parsed(self, frame: pd.DataFrame) -> PreprocessedRows:
        """Preprocess input columns that have been parsed and joined already."""
        return self._transform_frame(pd.Series(frame.index), frame.copy(), self.lookups_)

    def select_features(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return the features of a fully processed frame, in the dtypes that the pipelines take."""
        return pd.DataFrame({column.name: get_model_array(column, frame) for column in self.feature_columns_})

    def select_raw_columns(self, frame: pd.DataFrame) -> pd.DataFrame | None:
        """Return the raw columns of a fully processed frame, or None if there are none."""
        raw_values = {}
        for raw_name, name in self.raw_sources_.items():
            if name in frame:
                column = self.input_columns_.get(name)  # None for a derived feature
                raw_values[raw_name] = get_model_array(column, frame) if column else frame[name].array
        return pd.DataFrame(raw_values) if raw_values else None

    def get_notes(self, rows: PreprocessedRows) -> list[str]:
        """Return the notes on how `rows` were read, and one for each feature with categories unseen in training."""
        notes = list(rows.notes)
        for column in self.used_feature_columns:
            unnamed_count = self.unnamed_category_counts_.get(column.name, 0)
            if not _has_fixed_categories(column, unnamed_count):
                continue
            description = "that was rare or absent" if unnamed_count else "unseen"
            values = get_column_array(rows.features, column.name)
            is_unseen = ~(pd.isna(values) | find_matches(values, column.categories.values()))
            if is_unseen.any():
                notes.append(
                    f"In {column.name!r}, {is_unseen.sum():,} new row(s) have a category {description} in training: "
                    f"{format_values(values[is_unseen].unique())}."
                )
        return notes

    def _add_other_inputs(
        self, table: Table, frame: pd.DataFrame, stored_sources: Sequence[SourceSchema]
    ) -> pd.DataFrame:
        """Return `frame` with the input columns that it lacks, parsed from the main `table` or else missing.

        An invalid column that the model does not use only adds a note. An absent one of `raw_only_inputs_` is omitted.
        """
        table.require_columns(sorted(self.raw_only_inputs_ & self.used_names_), ", which the model's imputer needs")
        required_names = self.find_required_columns(keyed_sources=stored_sources)
        values = {}
        for name, column in self.input_columns_.items():
            if name in frame:
                continue
            if name in table.frame:
                try:
                    values[name] = parse_values(table, column)
                except InputError as error:
                    if name in required_names or name in self.raw_only_inputs_:
                        raise
                    table.notes.append(f"{name!r} is not used: {error}")
            if name not in values and name not in self.raw_only_inputs_:
                values[name] = _make_missing_values(column, len(frame))
        return pd.concat([frame, pd.DataFrame(values, index=frame.index, copy=False)], axis=1)

    def _check_required_inputs(self, table: Table) -> None:
        self._check_side_table_inputs(table)
        aggregated_names = {*source.output_names for source in self.sources_ if source.aggregations}
        required_names = self.required_inputs
        absent_names = [name for name in required_names if name in aggregated_names and name not in table.frame]
        if absent_names:
            descriptions = self.describe_inputs()
            file_names = [
                Path(source.file_config.file).name
                for source in self.sources_
                if not set(absent_names).isdisjoint(source.output_names)
            ]
            lines = "".join(f"\n  {name}: {descriptions[name]}" for name in absent_names)
            raise InputError(
                f"{table.name} lacks the columns that aggregate the side tables. Pass the rows of "
                f"{format_values(file_names)}, in a request or in a directory for `foldwise predict`, or add:{lines}"
            )
        for source in self.sources_[1:]:
            names = [name for name in source.output_names if name in required_names]
            table.require_columns(names, f" from {Path(source.file_config.file).name}, which the model needs")
        table.require_columns(required_names, ", which the model needs")

    def _check_side_table_inputs(self, table: Table) -> None:
        """Raise an error if `table` lacks columns of a lookup table that the model does not store."""
        required_names = set(self.required_inputs)
        for source in self.sources_:
            is_lookup = self.config.get_join_key(source.file_config) != self.config.id and not source.cutoff_column
            absent_names = [name for name in source.output_names if name in required_names and name not in table.frame]
            if is_lookup and absent_names:
                cause = "The model does not store that table, because its rows may describe individuals."
                raise InputError(_describe_absent_lookup(table, absent_names, source.file_config, cause))

    def _check_lookup_keys(self, table: Table, frame: pd.DataFrame, lookups: Sequence[CompiledLookup]) -> None:
        """Raise an error for a key whose row may be among those that the model omits from a lookup table."""
        for lookup in lookups:
            absent_names = [name for name in lookup.output_names if name not in table.frame]
            if not lookup.omitted_key_count or not absent_names:
                continue
            assert isinstance(lookup.config, FileConfig)
            [key_name] = lookup.key_names
            keys = frame[key_name].dropna()
            unknown_keys = keys[~keys.isin(lookup.table.index)].unique()
            if len(unknown_keys):
                cause = (
                    f"The model stores only that table's rows for the {key_name!r} values of training, and not for "
                    f"{format_values(unknown_keys)}."
                )
                raise InputError(_describe_absent_lookup(table, absent_names, lookup.config, cause))

    def _transform_frame(
        self, ids: pd.Series, frame: pd.DataFrame, lookups: Sequence[CompiledLookup]
    ) -> PreprocessedRows:
        """Apply the rules and derive the features, modifying `frame` in place."""
        operand_floors = self.constraints_.operand_floors
        unfilled_features = None
        if self.imputation_rules_ and self.keeps_unfilled_:
            unfilled_frame = compute_unfilled_frame(
                frame, lookups, self.config.features, self.input_columns_, operand_floors
            )
            unfilled_features = self.select_features(unfilled_frame)
        apply_rules(frame, [*lookups, *self.imputation_rules_])
        add_derived_features(frame, self.config.features, self.input_columns_, operand_floors)
        return PreprocessedRows(
            ids=ids.reset_index(drop=True),
            features=self.select_features(frame),
            unfilled_features=unfilled_features,
            raw_columns=self.select_raw_columns(frame),
        )

    def _read_auxiliary_columns(self, table: Table, joined_frame: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
        """Return the auxiliary columns, and the error of each invalid one.

        Prediction does not need them, so an invalid one only adds a note to `table`.
        """
        values = {}
        errors = {}
        for name, column in self.auxiliary_columns_.items():
            if name in joined_frame:
                values[name] = convert_to_model_dtype(column, joined_frame[name])
            elif name in table.frame:
                try:
                    values[name] = convert_to_model_dtype(column, parse_column(table, column))
                except InputError as error:
                    errors[name] = str(error)
                    table.notes.append(f"{name!r} is not used: {error}")
        return pd.DataFrame(values, index=table.frame.index).reset_index(drop=True), errors


def _describe_absent_lookup(table: Table, names: Sequence[str], file_config: FileConfig, cause: str) -> str:
    return (
        f"{table.name} lacks {format_values(names, max_count=10)} from {Path(file_config.file).name}. {cause} Add the "
        "columns, pass the table in a request or in a directory for `foldwise predict`, or train with its "
        "`embed: true`."
    )


def _make_missing_values(column: ColumnSchema, row_count: int) -> np.ndarray | pd.Categorical:
    missing_values = np.full(row_count, np.nan)
    if column.is_numeric:
        return missing_values
    return pd.Categorical(missing_values, categories=pd.Index([], dtype="str"))


def _has_fixed_categories(column: ColumnSchema, unnamed_count: int) -> bool:
    """Return whether a new category is notable. It is not with high cardinality, or among combinations of choices."""
    return 0 < len(column.categories) + unnamed_count <= MAX_CATEGORY_COUNT and column.type != "choices"
