"""The names by which a request refers to the tables of a model."""

from collections.abc import Collection
from pathlib import Path

from foldwise.config.tables import FileConfig
from foldwise.data.preprocessor import DataPreprocessor
from foldwise.utils.text import normalize_text


def _list_candidate_names(file_config: FileConfig) -> list[str]:
    path = Path(file_config.file)
    names = [file_config.sheet, path.name.partition(".")[0], path.stem, path.name, file_config.file]
    return list(dict.fromkeys(filter(None, names)))


def list_table_names(preprocessor: DataPreprocessor, file_config: FileConfig) -> list[str]:
    """Return a table's sheet, and its file name without and with its suffixes, unless another side table has that name.

    The first is for messages and examples, so a name that a column has too comes last.
    """
    config = preprocessor.config
    other_names = {
        *_list_candidate_names(other)
        for other in config.tables
        if (other.file, other.sheet) != (file_config.file, file_config.sheet)
    }
    names = [name for name in _list_candidate_names(file_config) if name not in other_names] or [file_config.file]
    return sorted(names, key=list_column_names(preprocessor).__contains__)


def list_column_names(preprocessor: DataPreprocessor) -> set[str]:
    """Return the names of the merged table's columns that the model knows of."""
    return {*preprocessor.input_columns_, *preprocessor.config.referenced_columns}


def find_matching_names(given_names: Collection[object], table_names: Collection[str]) -> list[str]:
    """Return those of `given_names` that are among `table_names`, in any letter case."""
    keys = set(map(normalize_text, table_names))
    return [name for name in given_names if isinstance(name, str) and normalize_text(name) in keys]
