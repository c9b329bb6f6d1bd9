"""The reader for CSV and other delimited text, uncompressed or in a gzip or zip file."""

import csv
import gzip
import io
import itertools
import zipfile
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
lazy from bs4.dammit import UnicodeDammit

from foldwise.config.tables import FileConfig
from foldwise.errors import AmbiguousInputError, InputError
from foldwise.io.header import HEADER_SEARCH_ROWS
from foldwise.io.layout import TableLayout, detect_layout
from foldwise.io.rows import Row, count_expected_columns, get_nonempty_fields, measure_width
from foldwise.io.table import Table, build_table, resolve_column_names
from foldwise.io.values import get_text_dtype
from foldwise.utils.formatting import format_values
from foldwise.utils.limits import LIMITS, Limit, check_limit, check_table_size

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".dat")
COMPRESSED_SUFFIXES = (".gz", ".zip")
DEFAULT_FALLBACK_ENCODING = "windows-1252"
# A tie goes to the earlier separator. The comma is last because it may be a decimal separator.
SEPARATORS = "\t;|,"
SEPARATOR_SAMPLE_CHARACTERS = 1_000_000
SEPARATOR_SAMPLE_ROWS = 2 * HEADER_SEARCH_ROWS
BATCH_ROWS = 20_000
MAX_FIELD_SIZE = 2**31 - 1


def read_delimited_file(
    path: Path, file_config: FileConfig, expected_columns: Collection[str], fallback_encoding: str | None
) -> Table:
    """Decode and parse a delimited file.

    Without a configured encoding or a byte order mark, the file is decoded as UTF-8 if possible, and otherwise as
    `fallback_encoding` or Windows-1252.
    """
    check_limit(Limit.BYTES, path.stat().st_size, path.name)
    with open_decompressed(path) as stream:
        _check_size(stream, path.name)
    text, encoding = decode_file(path, file_config.encoding, fallback_encoding)
    table = _parse_text(text, path.name, file_config, expected_columns)
    is_encoding_guessed = encoding not in (file_config.encoding, fallback_encoding) and not encoding.startswith("utf")
    if is_encoding_guessed:
        table.notes.append(f"{path.name} was read as {encoding}. If its characters look wrong, set `encoding` for it.")
    return table


def parse_delimited_text(
    text: str, source_name: str, file_config: FileConfig, expected_columns: Collection[str]
) -> Table:
    """Parse decoded text within the size limits of a file, detecting its separator, header and footer."""
    _check_size(io.BytesIO(text.encode(errors="replace")), source_name)
    return _parse_text(text, source_name, file_config, expected_columns)


def _parse_text(text: str, source_name: str, file_config: FileConfig, expected_columns: Collection[str]) -> Table:
    separator = _detect_separator(text[:SEPARATOR_SAMPLE_CHARACTERS], expected_columns)
    layout = detect_layout(iterate_rows(text, separator, source_name), source_name, file_config, expected_columns)
    columns, line_numbers = _read_columns(layout, source_name)
    column_names = resolve_column_names(layout.column_names, expected_columns)
    table = build_table(source_name, column_names, columns, line_numbers, expected_columns)
    table.separator = separator
    table.notes += layout.notes
    return table


@contextmanager
def open_decompressed(path: Path) -> Iterator[IO[bytes] | gzip.GzipFile]:
    """Open a file, or the content of a gzip or zip file, for reading bytes."""
    suffix = path.suffix.lower()
    if suffix == ".zip":
        with zipfile.ZipFile(path) as archive, archive.open(_find_text_member(archive, path.name)) as member:
            yield member
    elif suffix == ".gz":
        with gzip.open(path, "rb") as gzip_stream:
            yield gzip_stream
    else:
        with path.open("rb") as stream:
            yield stream


def _find_text_member(archive: zipfile.ZipFile, archive_name: str) -> str:
    """Return the name of the archive's only file, ignoring the metadata that macOS adds."""
    names = [info.filename for info in archive.infolist() if not info.is_dir() and "__MACOSX" not in info.filename]
    if len(names) != 1 or not names[0].lower().endswith(TEXT_SUFFIXES):
        raise InputError(
            f"{archive_name} is a zip archive of {format_values(names)}, not of one CSV file. Extract it first."
        )
    return names[0]


def _check_size(stream: IO[bytes] | gzip.GzipFile, source_name: str) -> None:
    """Measure `stream` in chunks, so that a file that exceeds a limit is never loaded into memory."""
    byte_count = 0
    line_feed_count = 0
    carriage_return_count = 0
    while chunk := stream.read(LIMITS[Limit.LINE_BYTES] + 1):
        byte_count += len(chunk)
        # numpy counts several times as fast as `bytes.count`.
        byte_values = np.frombuffer(chunk, np.uint8)
        line_feed_count += int(np.count_nonzero(byte_values == ord("\n")))
        carriage_return_count += int(np.count_nonzero(byte_values == ord("\r")))
        if b"\n" not in chunk and b"\r" not in chunk:
            check_limit(Limit.LINE_BYTES, len(chunk), source_name, is_lower_bound=True)
        check_limit(Limit.BYTES, byte_count, f"{source_name}, decompressed,", is_lower_bound=True)
        row_count = max(line_feed_count, carriage_return_count) - 1
        check_limit(Limit.ROWS, row_count, source_name, is_lower_bound=True)


def decode_file(path: Path, encoding: str | None, fallback_encoding: str | None) -> tuple[str, str]:
    """Return the text of a file and the name of the encoding that was used."""
    candidates = [encoding] if encoding else ["utf-8", fallback_encoding or DEFAULT_FALLBACK_ENCODING]
    with open_decompressed(path) as stream:
        decoded = UnicodeDammit(stream.read(), user_encodings=candidates)
    text = decoded.unicode_markup or ""
    if "\0" in text or (text and decoded.contains_replacement_characters):
        error_index = max(text.find("\0"), text.find("\N{REPLACEMENT CHARACTER}"), 0)
        line_number = text.count("\n", 0, error_index) + 1
        raise AmbiguousInputError(
            f"{path.name}, line {line_number} has a NUL or other bytes that are not valid text in "
            f"{encoding or 'a common encoding'}. Correct the line, or set `encoding` for this file."
        )
    return text, decoded.original_encoding or "utf-8"


def _create_csv_reader(text: str, separator: str) -> Any:
    csv.field_size_limit(MAX_FIELD_SIZE)
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _detect_separator(text: str, expected_columns: Collection[str]) -> str:
    """Return the separator that yields the most expected column names, and then the most rows of equal width."""

    def score_separator(separator: str) -> tuple[int, int]:
        reader = _create_csv_reader(text, separator)
        rows = [fields for fields in itertools.islice(reader, SEPARATOR_SAMPLE_ROWS) if fields]
        match_count = max((count_expected_columns(fields, expected_columns) for fields in rows), default=0)
        row_counts_by_width = Counter(len(fields) for fields in rows if len(fields) > 1)
        return match_count, max(row_counts_by_width.values(), default=0)

    return max(SEPARATORS, key=score_separator)


def iterate_rows(text: str, separator: str, source_name: str) -> Iterator[Row]:
    """Yield each record with the number of its first line."""
    # An unclosed quote consumes the rest of the text, and is detected by the sentinel ending up inside its field.
    sentinel = "\0"
    reader = _create_csv_reader(text.rstrip("\r\n") + f"\n{sentinel}", separator)
    line_number = 1
    for fields in reader:
        if fields and fields[-1].endswith(sentinel):
            if fields != [sentinel]:
                raise InputError(f"{source_name}, line {line_number}: a quote opens here and never closes.")
            return
        yield line_number, fields
        line_number = reader.line_num + 1


def _read_columns(layout: TableLayout, source_name: str) -> tuple[list[pd.Categorical], list[int]]:
    """Return the text columns and the line numbers. Each batch of rows is factorized at once, to save memory."""
    width = len(layout.column_names)
    # Empty trailing columns are dropped later, and the limit on the others has been checked.
    counted_width = min(width, LIMITS[Limit.COLUMNS])
    line_numbers: list[int] = []
    chunks_by_column: list[list[pa.Array]] = [[] for _ in range(width)]
    for batch in itertools.batched(layout.data_rows, BATCH_ROWS, strict=False):
        line_numbers += [line_number for line_number, _ in batch]
        check_table_size(len(line_numbers), counted_width, source_name)
        records = [
            fields if len(fields) == width else _resize_row(fields, layout.column_names, line_number, source_name)
            for line_number, fields in batch
        ]
        for chunks, values in zip(chunks_by_column, np.array(records, dtype=object).T, strict=True):
            codes, texts = pd.factorize(values)
            chunks.append(pa.DictionaryArray.from_arrays(codes.astype(np.int32), _strip_texts(texts)))
    return [_concatenate_chunks(chunks) for chunks in chunks_by_column], line_numbers


def _resize_row(fields: Sequence[str], column_names: Sequence[str], line_number: int, source_name: str) -> list[str]:
    """Pad or trim a row to the width of the header, if only empty fields and unnamed columns are affected."""
    width = len(column_names)
    named_width = measure_width(column_names)
    is_ragged = len(fields) < named_width or measure_width(fields) > width
    if is_ragged and get_nonempty_fields(fields):
        raise AmbiguousInputError(
            f"{source_name}, line {line_number}: {len(fields)} fields where the header has {named_width}. Correct or "
            "remove that line; a value that contains the separator must be quoted. For notes below the table, set "
            "`footer`."
        )
    padding = [""] * (width - len(fields))
    return [*fields[:width], *padding]


def _strip_texts(texts: np.ndarray) -> pa.Array:
    return pa.array([text.strip() for text in texts.tolist()], pa.large_string())


def _concatenate_chunks(chunks: list[pa.Array]) -> pd.Categorical:
    """Return a text column whose categories are in order of first occurrence."""
    texts = pa.chunked_array([chunk.dictionary_decode() for chunk in chunks], pa.large_string())
    encoded = texts.combine_chunks().dictionary_encode()
    dtype = get_text_dtype(encoded.dictionary)
    return pd.Categorical.from_codes(encoded.indices.to_numpy(), dtype=dtype, validate=False)
