"""Inference of the schema of one training file."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from foldwise.config.data import DataConfig
from foldwise.config.tables import ColumnConfig, FileConfig, SideTableConfig
from foldwise.data.anonymity import find_shared_values, resolve_entities
from foldwise.data.derived_features import get_column_terms
from foldwise.data.joins.aggregations import plan_aggregations
from foldwise.data.joins.sources import SourceSchema
from foldwise.data.sample_weight import read_weight_column
from foldwise.data.schema.columns import ID_NAME_PATTERN, ColumnSchema
from foldwise.data.schema.inference import infer_column
from foldwise.errors import InputError
from foldwise.io.table import Table
from foldwise.tasks.registry import get_task


class _ColumnCollector:
    """Infers columns of one table, and collects their schemas and parsed values."""

    def __init__(self, table: Table, config: DataConfig, case_sensitive_keys: Collection[str]) -> None:
        self.table = table
        self.config = config
        self.case_sensitive_keys = case_sensitive_keys
        self.columns: dict[str, ColumnSchema] = {}
        self.values: dict[str, pd.Series] = {}

    def add_columns(self, names: Iterable[str]) -> None:
        for name in names:
            self.columns[name], self.values[name] = self._infer_column(name)

    def add_optional_columns(self, names: Iterable[str], *, dates_only: bool = False) -> None:
        """Add columns that no model needs. An invalid one is skipped, and none of them adds a note."""
        note_count = len(self.table.notes)
        for name in names:
            try:
                column, values = self._infer_column(name)
            except InputError:
                continue
            if column.type == "date" or not dates_only:
                self.columns[name] = column
                self.values[name] = values
        del self.table.notes[note_count:]

    def _infer_column(self, name: str) -> tuple[ColumnSchema, pd.Series]:
        config = self.config
        if name == config.target:
            return get_task(config.task).target_reader.read_column(self.table, config)
        if name == config.sample_weight:
            return read_weight_column(self.table, name, config)
        column_config = config.columns.get(name, ColumnConfig())
        if name in self.case_sensitive_keys:
            column_config = column_config.model_copy(update={"keep_case": True})
        is_key = name in config.key_columns or bool(ID_NAME_PATTERN.search(name))
        return infer_column(self.table, name, column_config, config.missing, is_key=is_key)


def infer_source(
    table: Table,
    file_config: FileConfig,
    config: DataConfig,
    *,
    used_names: Collection[str],
    case_sensitive_keys: Collection[str],
) -> tuple[SourceSchema, pd.DataFrame]:
    """Infer the schema of a training file, and parse its columns.

    Parameters
    ----------
    table : Table
        The file as read.
    file_config : FileConfig
        Its entry in the config.
    config : DataConfig
        The data config.
    used_names : collection of str
        The output columns of the earlier files.
    case_sensitive_keys : collection of str
        The key columns whose letter case must be kept.

    Returns
    -------
    source : SourceSchema
        The schema, without a cutoff column, which is selected during the join.
    frame : DataFrame
        The parsed input columns.
    """
    table.require_columns(file_config.drop, " (in its `drop`)")
    collector = _ColumnCollector(table, config, case_sensitive_keys)
    if isinstance(file_config, SideTableConfig) and file_config.aggregate is not None:
        source = _infer_one_to_many_source(collector, file_config, used_names)
    else:
        source = _infer_one_to_one_source(collector, file_config, used_names)
    return source, pd.DataFrame(collector.values, index=table.frame.index)


def _infer_one_to_one_source(
    collector: _ColumnCollector, file_config: FileConfig, used_names: Collection[str]
) -> SourceSchema:
    config = collector.config
    key = config.get_join_key(file_config)
    ignored_names = {key, *file_config.drop}
    ignored_names.update(name for name in (config.target, config.sample_weight) if name in used_names)
    names = [name for name in collector.table.frame if name not in ignored_names]
    if key != config.id:
        _check_target_absent(collector.table, names, config)

    needed_names = {*config.auxiliary_columns, config.group_by, config.time_by, config.target, *config.subgroups}
    dropped_names = set(config.drop) - needed_names - {config.sample_weight}
    collector.add_columns(name for name in names if name not in dropped_names)
    if not isinstance(file_config, SideTableConfig):
        # A dropped column of the main table may still give a row's group, date or subgroup.
        collector.add_optional_columns(name for name in names if name in dropped_names)
    return SourceSchema(file_config, collector.columns, _rename_outputs(collector.columns, file_config, used_names))


def _infer_one_to_many_source(
    collector: _ColumnCollector, side_config: SideTableConfig, used_names: Collection[str]
) -> SourceSchema:
    table = collector.table
    config = collector.config
    derived_columns = {feature.name: ColumnSchema(feature.name, "number") for feature in side_config.features}
    operand_names = [*get_column_terms(feature, table.frame.columns) for feature in side_config.features]
    referenced_names = [
        *(side_config.aggregate or {}),
        side_config.order_by,
        *operand_names,
        *side_config.known_in_advance,
    ]
    names = [name for name in referenced_names if name and name not in derived_columns]
    table.require_columns(names, " (in its `aggregate`, `order_by`, `features` or `known_in_advance`)")
    _check_target_absent(table, names, config)
    collector.add_columns(names)
    for name in side_config.known_in_advance:
        if (collector.columns | derived_columns)[name].type != "date":
            raise InputError(f"{table.name}: known_in_advance lists {name!r}, which is not a date column.")

    is_ordered_by_date = False
    if side_config.order_by:
        order_column = (collector.columns | derived_columns)[side_config.order_by]
        if not order_column.is_numeric:
            raise InputError(f"{table.name}: order_by {side_config.order_by!r} is neither a date nor a number.")
        is_ordered_by_date = order_column.type == "date"
    if side_config.as_of is not False and not is_ordered_by_date:
        # Any other date column may say when an event occurred.
        ignored_names = {*collector.columns, *side_config.drop, config.get_join_key(side_config), config.target}
        collector.add_optional_columns([name for name in table.frame if name not in ignored_names], dates_only=True)

    columns = collector.columns | derived_columns
    aggregations = plan_aggregations(
        side_config, _get_file_stem(side_config), columns | _drop_rare_shares(collector, side_config)
    )
    outputs = {aggregation.name: aggregation.get_output_schema(columns) for aggregation in aggregations}
    return SourceSchema(side_config, collector.columns, _rename_outputs(outputs, side_config, used_names), aggregations)


def _drop_rare_shares(collector: _ColumnCollector, side_config: SideTableConfig) -> dict[str, ColumnSchema]:
    """Return the schemas of the columns with a `share`, without the rare categories, which would name a feature."""
    table = collector.table
    key_codes, _ = pd.factorize(table.get_text(collector.config.get_join_key(side_config) or ""))
    entities = resolve_entities(key_codes, len(key_codes))
    columns = {}
    for name, column in collector.columns.items():
        if column.type != "category" or "share" not in (side_config.aggregate or {}).get(name, []):
            continue
        shared_labels = set(find_shared_values(collector.values[name], entities))
        categories = {key: label for key, label in column.categories.items() if label in shared_labels}
        columns[name] = replace(column, categories=categories)
        if rare_count := len(column.categories) - len(categories):
            table.notes.append(f"{table.name}: {rare_count:,} rare value(s) of {name!r} have no share of their own.")
    return columns


def _check_target_absent(table: Table, names: Sequence[str], config: DataConfig) -> None:
    if config.target in names:
        raise InputError(
            f"{table.name} contains the target {config.target!r}, which would leak. Drop it from this table."
        )


def _get_file_stem(file_config: FileConfig) -> str:
    """Return the file name without any of its suffixes."""
    stem, _, _ = Path(file_config.file).name.partition(".")
    return stem


def _rename_outputs(
    columns: Mapping[str, ColumnSchema], file_config: FileConfig, used_names: Collection[str]
) -> list[ColumnSchema]:
    """Prefix the names that are in `used_names` with the file's stem."""
    stem = _get_file_stem(file_config)
    return [replace(column, name=f"{stem}.{name}" if name in used_names else name) for name, column in columns.items()]
