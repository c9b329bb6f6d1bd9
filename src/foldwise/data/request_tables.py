"""Preprocessing a request, which may carry the raw rows of side tables: nested in its rows, or as tables by name."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from foldwise.data.joins.keys import normalize_ids
from foldwise.data.joins.loading import join_prediction_tables
from foldwise.data.joins.sources import PARENT_INDEX_COLUMN, SourceSchema
from foldwise.data.preprocessor import DataPreprocessor
from foldwise.data.rows import PreprocessedRows
from foldwise.data.table_names import find_matching_names, list_column_names, list_table_names
from foldwise.errors import InputError
from foldwise.io.containers import is_empty_list
from foldwise.io.frames import read_frame
from foldwise.io.nested import has_nested_rows, unnest_rows
from foldwise.io.table import Table
from foldwise.utils.formatting import format_values

MAX_LISTED_COLUMNS = 10


@dataclass(frozen=True)
class _SideRows:
    """The rows that a request has for a side table. `parent_indices` is None unless they were nested."""

    source: SourceSchema
    name: str
    frame: pd.DataFrame
    parent_indices: np.ndarray | None = None


def preprocess_request(
    preprocessor: DataPreprocessor, data: pd.DataFrame | Mapping[str, pd.DataFrame], source_name: str
) -> tuple[PreprocessedRows, pd.Index]:
    """Join and aggregate the side tables of a request as those of a directory, and preprocess its rows.

    Each side table is given in one way: as raw rows, as its columns in the main table, or by the stored lookup.

    Parameters
    ----------
    preprocessor : DataPreprocessor
        The model's fitted preprocessor.
    data : DataFrame or mapping of str to DataFrame
        The main table, or the tables by name. A column of the main table may have the nested rows of a side table.
    source_name : str
        The name of the request in messages.

    Returns
    -------
    rows : PreprocessedRows
        One for each row of the main table.
    index : Index
        The index of the main table.
    """
    if isinstance(data, pd.DataFrame):
        frames_by_name: Mapping[str, pd.DataFrame] = {}
        main_frame = data
    else:
        frames_by_name = data
        main_frame = data[_find_main_name(preprocessor, data, source_name)]
    candidates = [
        _find_side_rows(preprocessor, source, main_frame, frames_by_name, source_name)
        for source in preprocessor.sources_[1:]
    ]
    all_side_rows = [side_rows for side_rows in candidates if side_rows is not None]
    nested_names = [side_rows.name for side_rows in all_side_rows if side_rows.parent_indices is not None]
    expected_names = {*list_column_names(preprocessor), *preprocessor.sources_[0].input_columns}
    # A mapping of empty lists arrives as a frame without rows, whose columns are the names of the tables.
    flat_frame = pd.DataFrame() if nested_names and main_frame.empty else main_frame.drop(columns=nested_names)
    main_table = _read_rows(flat_frame, source_name, expected_names)
    used_side_rows = [side_rows for side_rows in all_side_rows if side_rows.source.output_columns]
    if used_side_rows or frames_by_name:
        return _join_side_rows(preprocessor, main_table, used_side_rows), main_frame.index
    return preprocessor.transform(main_table), main_frame.index


def _find_main_name(preprocessor: DataPreprocessor, frames: Mapping[str, pd.DataFrame], source_name: str) -> str:
    """Return the name of the main table: that of training, or else the only one that no side table has."""
    config = preprocessor.config
    side_names = {*find_matching_names(frames, list_table_names(preprocessor, table)) for table in config.tables}
    other_names = [name for name in frames if name not in side_names]
    for file_config in filter(None, [config.predict, config.train]):
        if names := find_matching_names(other_names, list_table_names(preprocessor, file_config)):
            return names[0]
    if len(other_names) == 1:
        return other_names[0]
    main_name, *_ = list_table_names(preprocessor, config.train)
    expected_names = [list_table_names(preprocessor, table)[0] for table in config.tables]
    raise InputError(
        f"{source_name} lacks the table {main_name!r}, with the rows to predict. It has {format_values(frames)}, and "
        f"the model's side tables are {format_values(expected_names, MAX_LISTED_COLUMNS) or 'none'}."
    )


def _find_side_rows(
    preprocessor: DataPreprocessor,
    source: SourceSchema,
    main_frame: pd.DataFrame,
    frames_by_name: Mapping[str, pd.DataFrame],
    source_name: str,
) -> _SideRows | None:
    table_names = list_table_names(preprocessor, source.file_config)
    names = find_matching_names(frames_by_name, table_names)
    nested_names = [
        name
        for name in find_matching_names(main_frame.columns.drop_duplicates(keep=False), table_names)
        if _is_nested_column(preprocessor, source, main_frame, name)
    ]
    if len(names) + len(nested_names) > 1:
        raise InputError(f"{source_name} has the table {table_names[0]!r} twice. Pass its rows in one place.")
    if nested_names:
        [name] = nested_names
        if not source.output_columns:
            return _SideRows(source, name, pd.DataFrame(), np.zeros(0, dtype=int))
        return _SideRows(source, name, *unnest_rows(main_frame[name], source_name))
    return _SideRows(source, names[0], frames_by_name[names[0]]) if names else None


def _is_nested_column(preprocessor: DataPreprocessor, source: SourceSchema, frame: pd.DataFrame, name: str) -> bool:
    """Return whether a column with a side table's name has its rows. A key or a count may have that name too."""
    if has_nested_rows(frame[name]):
        return True
    if name in list_column_names(preprocessor):
        return False
    if any(map(is_empty_list, frame[name].tolist())):
        return True
    return bool(frame[name].isna().all()) and not frame.columns.isin(source.output_names).any()


def _read_rows(frame: pd.DataFrame, name: str, expected_names: Collection[str]) -> Table:
    """Read a table. A list without records has no column names, so it gets the expected ones."""
    if frame.shape == (0, 0):
        frame = pd.DataFrame(columns=sorted(expected_names), dtype=object)
    if frame.columns.empty and not any(frame.index.names):  # Arrow has no rows without a column
        return Table(name, pd.DataFrame(index=pd.RangeIndex(1, len(frame) + 1)))
    return read_frame(frame, name, expected_names)


def _join_side_rows(
    preprocessor: DataPreprocessor, main_table: Table, all_side_rows: Sequence[_SideRows]
) -> PreprocessedRows:
    config = preprocessor.config
    keyed_sources = [side_rows.source for side_rows in all_side_rows if side_rows.parent_indices is None]
    nested_sources = [side_rows.source for side_rows in all_side_rows if side_rows.parent_indices is not None]
    for side_rows in all_side_rows:
        _check_not_mixed(main_table, side_rows)
    main_source = select_main_source(preprocessor, keyed_sources=keyed_sources, nested_sources=nested_sources)
    _check_absent_tables(preprocessor, main_table, main_source)

    side_tables = [_read_side_table(preprocessor, main_table, side_rows) for side_rows in all_side_rows]
    needs_id = any(config.get_join_key(source.file_config) == config.id for source in keyed_sources)
    merged = join_prediction_tables(
        config,
        [main_table, *side_tables],
        [main_source, *(side_rows.source for side_rows in all_side_rows)],
        id_column=config.id if needs_id else None,
    )
    merged.notes += [
        f"No {join.key!r} in {join.table_name} matches a row. Keys are compared as written, so 007 differs from 7."
        for join in merged.joins
        if join.row_count and len(merged.frame) and not join.matched_count
    ]
    return preprocessor.transform_merged(merged)


def select_main_source(
    preprocessor: DataPreprocessor,
    *,
    keyed_sources: Sequence[SourceSchema] = (),
    nested_sources: Sequence[SourceSchema] = (),
) -> SourceSchema:
    """Return the schema of the columns that the main table needs in a request with these side tables.

    They include the used columns of each other side table, unless the model stores it and no join needs them.
    """
    config = preprocessor.config
    main_source, *side_sources = preprocessor.sources_
    given_sources = [*keyed_sources, *nested_sources]
    given_configs = [source.file_config for source in given_sources]
    stored_sources = [source for source in preprocessor.stored_sources if source.file_config not in given_configs]
    names = preprocessor.find_required_columns(
        keyed_sources=[*keyed_sources, *stored_sources], nested_sources=nested_sources
    )
    join_names = {config.get_join_key(source.file_config) for source in keyed_sources}
    join_names |= {source.cutoff_column for source in given_sources}
    names -= {*source.output_names for source in stored_sources}
    absent_sources = [source for source in side_sources if source.file_config not in given_configs]
    columns = [
        column
        for source in [main_source, *absent_sources]
        for column in source.output_columns
        if column.name in names or column.name in join_names
    ]
    return replace(main_source, input_columns={column.name: column for column in columns}, output_columns=columns)


def _check_not_mixed(main_table: Table, side_rows: _SideRows) -> None:
    names = [name for name in side_rows.source.output_names if name in main_table.frame]
    if names and len(main_table.frame):
        raise InputError(
            f"{main_table.name} has both the rows of the table {side_rows.name!r} and the column(s) that the model "
            f"takes from them: {format_values(names, MAX_LISTED_COLUMNS)}. Pass either the rows or the columns."
        )


def _check_absent_tables(preprocessor: DataPreprocessor, main_table: Table, main_source: SourceSchema) -> None:
    absent_names = main_source.input_columns.keys() - set(main_table.frame.columns)
    for source in preprocessor.sources_[1:]:
        if names := [name for name in source.output_names if name in absent_names]:
            table_name, *_ = list_table_names(preprocessor, source.file_config)
            raise InputError(
                f"{main_table.name} lacks the table {table_name!r}. Pass its rows, or an empty list if there are none, "
                f"or else the column(s) {format_values(names, MAX_LISTED_COLUMNS)}."
            )


def _read_side_table(preprocessor: DataPreprocessor, main_table: Table, side_rows: _SideRows) -> Table:
    key_name = preprocessor.config.get_join_key(side_rows.source.file_config) or ""
    expected_names = {key_name, *side_rows.source.input_columns, *side_rows.source.event_columns}
    table = _read_rows(side_rows.frame, repr(side_rows.name), expected_names)
    if side_rows.parent_indices is None:
        return table.drop_blank_rows()
    if key_name in table.frame and key_name in main_table.frame:
        _check_nested_keys(table, main_table, key_name, side_rows.parent_indices)
    table.require_columns(side_rows.source.input_columns)  # before the message could list the reserved column
    table.frame[PARENT_INDEX_COLUMN] = side_rows.parent_indices
    return table


def _check_nested_keys(table: Table, main_table: Table, key_name: str, parent_indices: np.ndarray) -> None:
    """Raise an error if a nested row has another key than its parent. Leading zeros and letter case may differ."""
    keys = table.get_text(key_name).astype("str")
    parent_keys = main_table.get_text(key_name).astype("str").iloc[parent_indices]
    has_both = (keys.to_numpy() != "") & (parent_keys.to_numpy() != "")
    is_mismatch = has_both & (_normalize_keys(keys) != _normalize_keys(parent_keys))
    if is_mismatch.any():
        index = is_mismatch.argmax()
        raise InputError(
            f"{main_table.format_location(parent_keys.index[index])} has the {key_name!r} {parent_keys.iloc[index]!r}, "
            f"but one of its rows in {table.name} has {keys.iloc[index]!r}."
        )


def _normalize_keys(keys: pd.Series) -> np.ndarray:
    return np.asarray(normalize_ids(keys).str.lower().str.lstrip("0"))
