"""Matching of a model's tables to the files of a directory, whose names may differ from those in training."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from foldwise.config.tables import FileConfig, SideTableConfig
from foldwise.data.preprocessor import DataPreprocessor
from foldwise.errors import InputError
from foldwise.io.readers import SUPPORTED_SUFFIXES, read_table
from foldwise.utils.formatting import format_suggestion, format_values


class _RequiredTable(NamedTuple):
    """A table that prediction reads, and the columns that it must have."""

    file_config: FileConfig
    column_names: set[str]


def match_files(
    preprocessor: DataPreprocessor, file_config: FileConfig, directory: Path, overrides: Mapping[str, str]
) -> dict[str, str]:
    """Find a file for each table that prediction reads.

    The file is the one in `overrides`, or else the one with the table's name, or else the only one with its columns.

    Parameters
    ----------
    preprocessor : DataPreprocessor
        The model's fitted preprocessor.
    file_config : FileConfig
        The main table, which lists the rows.
    directory : Path
        The directory to search.
    overrides : mapping of str to str
        The file in `directory` for a table's base name in training, as given by `--table`.

    Returns
    -------
    dict of str to str
        The file in `directory` for each table's `file` in the config. A stored lookup table may have none.
    """
    required_tables = _list_required_tables(preprocessor, file_config)
    matches = _match_by_name([table.file_config.file for table in required_tables], directory, overrides)
    # The tables with the most columns go first, since a list of ids would match any file.
    for table in sorted(required_tables, key=lambda table: -len(table.column_names)):
        if table.file_config.file not in matches:
            matches |= _match_by_columns(table, directory, used_names=set(matches.values()))
    _check_absent_tables(preprocessor, required_tables, matches, directory)
    return matches


def _check_absent_tables(
    preprocessor: DataPreprocessor, tables: Sequence[_RequiredTable], matches: Collection[str], directory: Path
) -> None:
    """Raise an error for a table without a file, unless the model stores it and no file is joined on its columns."""
    join_names = {
        *(preprocessor.config.get_join_key(source.file_config), source.cutoff_column)
        for source in preprocessor.sources_
        if source.file_config.file in matches
    }
    stored_configs = [lookup.config for lookup in preprocessor.lookups_]
    optional_configs = [
        source.file_config
        for source in preprocessor.sources_
        if source.file_config in stored_configs and join_names.isdisjoint(source.output_names)
    ]
    for table in tables:
        if table.file_config.file not in matches and table.file_config not in optional_configs:
            name = Path(table.file_config.file).name
            column_names = format_values(sorted(table.column_names), max_count=10)
            raise InputError(f"{directory} has no {name}, and no other file with its columns: {column_names}.")


def _list_required_tables(preprocessor: DataPreprocessor, file_config: FileConfig) -> list[_RequiredTable]:
    config = preprocessor.config
    main_source, *side_sources = preprocessor.sources_
    id_names = {config.id} if config.id else set()
    tables = [_RequiredTable(file_config, {*main_source.input_columns, *id_names})]
    for source in side_sources:
        side_config = source.file_config
        if isinstance(side_config, SideTableConfig) and source.output_columns:
            key_names = {side_config.key} if side_config.key else id_names
            tables.append(_RequiredTable(side_config, {*source.input_columns, *key_names}))
    return tables


def _match_by_name(files: Collection[str], directory: Path, overrides: Mapping[str, str]) -> dict[str, str]:
    files_by_name = {Path(file).name: file for file in files}
    for name in overrides:
        if name not in files_by_name:
            raise InputError(f"--table: the model has no table {name!r}. {format_suggestion(name, files_by_name)}")
    matches = {}
    for name, file in files_by_name.items():
        if name in overrides:
            matches[file] = overrides[name]
        # An absolute path, as `foldwise.compare` writes, refers to the training file and not to one in `directory`.
        elif not Path(file).is_absolute() and (directory / file).is_file():
            matches[file] = file
        elif (directory / name).is_file():
            matches[file] = name
    return matches


def _match_by_columns(table: _RequiredTable, directory: Path, used_names: Collection[str]) -> dict[str, str]:
    candidate_names = [
        path.name
        for path in sorted(directory.iterdir())
        if path.suffix.lower() in SUPPORTED_SUFFIXES and path.name not in used_names and _has_columns(path, table)
    ]
    if len(candidate_names) > 1:
        name = Path(table.file_config.file).name
        raise InputError(
            f"{directory} has no {name}, and each of {format_values(candidate_names)} has its columns. "
            f"Add --table {name}=FILE."
        )
    return {table.file_config.file: candidate_names[0]} if candidate_names else {}


def _has_columns(path: Path, table: _RequiredTable) -> bool:
    try:
        frame = read_table(path, table.file_config, table.column_names).frame
    except InputError:
        return False
    return table.column_names <= set(frame.columns)
