"""Loading of the input files: each is read, parsed and then joined, in training and in prediction alike."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from foldwise.config.data import DataConfig
from foldwise.config.tables import FileConfig, SideTableConfig
from foldwise.data.joins.join import MergedTable, join_tables
from foldwise.data.joins.keys import get_row_ids
from foldwise.data.joins.source_inference import infer_source
from foldwise.data.joins.sources import PARENT_INDEX_COLUMN, ParsedTable, SourceSchema
from foldwise.data.schema.columns import ColumnSchema
from foldwise.data.schema.parsing import parse_column
from foldwise.errors import InputError
from foldwise.io.readers import read_table
from foldwise.io.table import Table


def load_training_tables(config: DataConfig, data_directory: Path) -> MergedTable:
    """Read `train` and the side tables, infer their schemas, and join them."""
    file_configs = [config.train, *config.tables]
    tables = [_read_training_table(data_directory, file_config, config) for file_config in file_configs]
    case_sensitive_keys = _find_case_sensitive_keys(tables, file_configs)
    parsed_tables = []
    columns: dict[str, ColumnSchema] = {}
    for table, file_config in zip(tables, file_configs, strict=True):
        keys = _parse_keys(table, file_config, columns, config)
        source, frame = infer_source(
            table, file_config, config, used_names=set(columns), case_sensitive_keys=case_sensitive_keys
        )
        parsed_tables.append(ParsedTable(table, source, frame, keys))
        columns |= {column.name: column for column in source.output_columns}
    return join_tables(parsed_tables, config, is_training=True)


def load_prediction_tables(
    config: DataConfig,
    directory: Path,
    main_file_config: FileConfig,
    sources: Sequence[SourceSchema],
    file_names: Mapping[str, str],
) -> MergedTable:
    """Read new tables, parse them by the schemas of training, and join them.

    Parameters
    ----------
    config : DataConfig
        The data config of training.
    directory : Path
        The directory with the tables.
    main_file_config : FileConfig
        The table that lists the rows.
    sources : sequence of SourceSchema
        The schemas of the main table and of the side tables. A side table without output columns is not read.
    file_names : mapping of str to str
        The name in `directory` of each file that is named differently in the config.

    Returns
    -------
    MergedTable
    """
    main_source, *side_sources = sources
    side_sources = [source for source in side_sources if source.output_columns]
    used_sources = [main_source, *side_sources]
    file_configs = [main_file_config, *(source.file_config for source in side_sources)]
    tables = []
    for file_config, source in zip(file_configs, used_sources, strict=True):
        path = directory / file_names.get(file_config.file, file_config.file)
        tables.append(_read_prediction_table(path, file_config, source, config))
    return join_prediction_tables(config, tables, used_sources, id_column=config.id)


def join_prediction_tables(
    config: DataConfig, tables: Sequence[Table], sources: Sequence[SourceSchema], *, id_column: str | None
) -> MergedTable:
    """Parse the main table and the side tables by their `sources`, and join them.

    Without `id_column` the rows are numbered, so each side table must be a lookup or have a `PARENT_INDEX_COLUMN`.
    """
    parsed_tables: list[ParsedTable] = []
    columns: dict[str, ColumnSchema] = {}
    for table, source in zip(tables, sources, strict=True):
        if not parsed_tables:
            keys = get_row_ids(table, id_column)
        elif PARENT_INDEX_COLUMN in table.frame:
            keys = table.frame[PARENT_INDEX_COLUMN]
        else:
            keys = _parse_keys(table, source.file_config, columns, config)
        table.require_columns(source.input_columns)
        values = {name: parse_column(table, column) for name, column in source.input_columns.items()}
        parsed_tables.append(ParsedTable(table, source, pd.DataFrame(values, index=table.frame.index), keys))
        columns |= {column.name: column for column in source.output_columns}
    return join_tables(parsed_tables, config, is_training=False)


def _get_key_names(file_config: FileConfig, config: DataConfig) -> list[str]:
    key = config.get_join_key(file_config)
    return [key] if key else []


def _read_training_table(directory: Path, file_config: FileConfig, config: DataConfig) -> Table:
    expected_columns = [*_get_key_names(file_config, config), *file_config.drop]
    if isinstance(file_config, SideTableConfig) and file_config.aggregate:
        expected_columns += file_config.aggregate
    expected_columns += config.referenced_columns
    return read_table(directory / file_config.file, file_config, expected_columns).drop_blank_rows()


def _read_prediction_table(path: Path, file_config: FileConfig, source: SourceSchema, config: DataConfig) -> Table:
    key_names = _get_key_names(file_config, config)
    table = read_table(
        path,
        file_config,
        [*key_names, *source.input_columns, *source.event_columns],
        required_columns=list(source.input_columns) or key_names,
        fallback_encoding=source.file_config.encoding,
    )
    # Rows without an id are identified by their position, so a blank row must keep its position.
    return table.drop_blank_rows() if key_names else table


def _find_case_sensitive_keys(tables: Sequence[Table], file_configs: Sequence[FileConfig]) -> set[str]:
    """Return the lookup keys for which a side table has values that differ only in letter case."""
    names = set()
    for table, file_config in zip(tables, file_configs, strict=True):
        if isinstance(file_config, SideTableConfig) and file_config.key and file_config.key in table.frame:
            distinct_keys = table.get_text(file_config.key).cat.categories
            if not distinct_keys.str.lower().is_unique:
                names.add(file_config.key)
    return names


def _parse_keys(
    table: Table, file_config: FileConfig, earlier_columns: Mapping[str, ColumnSchema], config: DataConfig
) -> pd.Series:
    key = config.get_join_key(file_config)
    if isinstance(file_config, SideTableConfig):
        table.require_columns(_get_key_names(file_config, config), " (its `key`)")
    if key is None or key == config.id:
        return get_row_ids(table, key)
    if key not in earlier_columns:
        raise InputError(f"{table.name} is joined on {key!r}, which no table before it has.")
    # The key is parsed like the column that it joins, so that 90022.0 matches 90022.
    return parse_column(table, earlier_columns[key])
