"""The entry points for reading a table, which choose the reader by file format."""

import struct
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path

import pandas as pd
import pyarrow as pa
lazy from pyarrow import parquet
lazy from python_calamine import CalamineError

from foldwise.config.tables import FileConfig
from foldwise.errors import InputError
from foldwise.io.delimited import COMPRESSED_SUFFIXES, TEXT_SUFFIXES, parse_delimited_text, read_delimited_file
from foldwise.io.footer import drop_total_rows
from foldwise.io.frames import read_frame
from foldwise.io.table import Table
from foldwise.io.typed_files import PARQUET_SUFFIXES, TYPED_READERS
from foldwise.io.workbooks import WORKBOOK_SUFFIXES, read_workbook
from foldwise.utils.formatting import format_suggestion
from foldwise.utils.limits import Limit, check_limit

SUPPORTED_SUFFIXES = (*TEXT_SUFFIXES, *COMPRESSED_SUFFIXES, *WORKBOOK_SUFFIXES, *TYPED_READERS)

_UNSUPPORTED_SUFFIXES_BY_FORMAT = {
    "an SPSS file": (".sav", ".zsav", ".por"),
    "an R data file": (".rds", ".rda", ".rdata"),
    "JSON": (".json", ".jsonl", ".ndjson"),
    "a Python pickle": (".pkl", ".pickle"),
    "a database": (".db", ".sqlite", ".sqlite3", ".duckdb", ".mdb", ".accdb"),
    "an archive": (".7z", ".rar", ".tar", ".tar.gz", ".tgz", ".bz2", ".xz", ".zst"),
    "an HDF5 or MATLAB file": (".h5", ".hdf5", ".mat"),
    "a document": (".pdf", ".docx", ".html", ".xml", ".numbers"),
}
# The first bytes of binary formats.
_FORMATS_BY_SIGNATURE = {
    b"PAR1": "a Parquet file",
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\x1f\x8b": "a gzip file",
    b"\xd0\xcf\x11\xe0": "an xls workbook",
    b"$FL2": "an SPSS file",
    b"%PDF": "a PDF document",
}
# What the libraries raise for a corrupt or unreadable file.
_READ_ERRORS = (
    ValueError,
    LookupError,
    NotImplementedError,
    StopIteration,
    EOFError,
    OSError,
    struct.error,
    zlib.error,
    zipfile.BadZipFile,
    pa.ArrowException,
)


def read_table(
    path: Path,
    file_config: FileConfig,
    expected_columns: Collection[str] = (),
    *,
    required_columns: Collection[str] | None = None,
    fallback_encoding: str | None = None,
) -> Table:
    """Read a file of any supported format. A file with an unknown suffix is read as delimited text.

    Parameters
    ----------
    path : Path
        The file, or a directory of Parquet files.
    file_config : FileConfig
        The options for this file.
    expected_columns : collection of str
        Column names that the file may have. They identify the header, and determine the letter case of its names.
    required_columns : collection of str, optional
        The column names that identify the sheet of a workbook. The default is `expected_columns`.
    fallback_encoding : str, optional
        The encoding of a text file that is not UTF-8 and has no configured encoding. The default is Windows-1252.

    Raises
    ------
    InputError
        If the file is missing, corrupt, too large or of an unsupported format.
    AmbiguousInputError
        If the file needs an option in `file_config` to be read correctly.
    """
    suffix = get_format_suffix(path)
    if required_columns is None:
        required_columns = expected_columns
    try:
        if suffix in TYPED_READERS:
            check_limit(Limit.BYTES, path.stat().st_size, path.name)
            table = read_frame(TYPED_READERS[suffix](path), path.name, expected_columns)
        elif suffix in WORKBOOK_SUFFIXES:
            table = read_workbook(path, file_config, expected_columns, required_columns)
        else:
            _check_is_text_file(path)
            table = read_delimited_file(path, file_config, expected_columns, fallback_encoding)
    except (*_READ_ERRORS, CalamineError) as error:
        raise InputError(f"{path} cannot be read: {error}") from None
    return _apply_file_config(table, file_config, may_have_totals=suffix not in TYPED_READERS)


def read_csv_text(
    text: str, source_name: str, expected_columns: Collection[str] = (), *, file_config: FileConfig | None = None
) -> Table:
    """Read delimited text from memory, such as the body of an HTTP request, as `read_table` reads a file.

    Parameters
    ----------
    text : str
        The decoded text. A leading byte order mark is ignored.
    source_name : str
        The name of the source in messages.
    expected_columns : collection of str
        As in `read_table`.
    file_config : FileConfig, optional
        The options; by default those of a file. With `footer=0`, no row is skipped as a total or a note.
    """
    if file_config is None:
        file_config = FileConfig(file=source_name)
    table = parse_delimited_text(text.removeprefix("\ufeff"), source_name, file_config, expected_columns)
    return _apply_file_config(table, file_config, may_have_totals=True)


def read_id_column(path: Path) -> pd.Series:
    """Read only the first column of a Parquet file, which holds the row ids."""
    id_name, *_ = parquet.read_schema(path).names
    return pd.read_parquet(path, columns=[id_name]).iloc[:, 0]


def is_parquet_directory(path: Path) -> bool:
    """Return whether `path` is a directory that holds one Parquet dataset, as opposed to several tables."""
    return path.is_dir() and (path.suffix.lower() in PARQUET_SUFFIXES or any(path.rglob("part*.parquet")))


def get_format_suffix(path: Path) -> str:
    """Return the suffix that selects the reader, or raise `InputError` if there is no table at `path`."""
    suffix = path.suffix.lower()
    if path.is_file():
        return suffix
    if path.is_dir() and (suffix == ".parquet" or any(path.rglob("*.parquet"))):
        return ".parquet"
    sibling_names = [sibling.name for sibling in path.parent.iterdir()] if path.parent.is_dir() else []
    hint = format_suggestion(path.name, sibling_names) if sibling_names else "Check data_dir."
    raise InputError(f"{path}: no such file. {hint}")


def _check_is_text_file(path: Path) -> None:
    """Raise `InputError` if the name or the first bytes of a file identify another format."""
    for file_format, suffixes in _UNSUPPORTED_SUFFIXES_BY_FORMAT.items():
        if path.name.lower().endswith(suffixes):
            raise InputError(
                f"{path.name} is {file_format}, which foldwise does not read. Save the table as CSV or Parquet."
            )
    if path.suffix.lower() in COMPRESSED_SUFFIXES:
        return
    with path.open("rb") as stream:
        first_bytes = stream.read(max(map(len, _FORMATS_BY_SIGNATURE)))
    for signature, file_format in _FORMATS_BY_SIGNATURE.items():
        if first_bytes.startswith(signature):
            raise InputError(f"{path.name} is {file_format}, which its extension does not match. Rename the file.")


def _apply_file_config(table: Table, file_config: FileConfig, *, may_have_totals: bool) -> Table:
    table.decimal = file_config.decimal
    table.missing_markers = file_config.missing
    if may_have_totals and file_config.footer is None:
        return drop_total_rows(table)
    return table
