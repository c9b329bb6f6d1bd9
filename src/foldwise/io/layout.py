"""Separation of a file's raw rows into the header and the data, without titles and footer."""

import itertools
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from foldwise.config.tables import FileConfig
from foldwise.errors import InputError
from foldwise.io.footer import FooterFilter
from foldwise.io.header import HEADER_SEARCH_ROWS, Header, detect_header
from foldwise.io.rows import Row, get_nonempty_fields, measure_width
from foldwise.utils.limits import Limit, check_limit


@dataclass(frozen=True)
class TableLayout:
    """The table that was located in a file.

    Attributes
    ----------
    column_names : list of str
        One name per column, as written in the file.
    header_line_numbers : range
        The lines of the header, if there is one.
    data_rows : iterator of Row
        The data, which can be iterated over once. It includes rows of empty fields, but no empty lines.
    notes : list of str
        Messages about skipped rows. The list is complete once `data_rows` is exhausted.
    """

    column_names: list[str]
    header_line_numbers: range
    data_rows: Iterator[Row]
    notes: list[str]


def detect_layout(
    rows: Iterable[Row], source_name: str, file_config: FileConfig, expected_columns: Collection[str]
) -> TableLayout:
    """Locate the table among the rows of a file. Only the first rows are read before the result is returned."""
    remaining_rows = iter(rows)
    first_rows = _read_first_rows(remaining_rows, source_name)
    nonempty_rows = [(line_number, fields) for line_number, fields in first_rows if get_nonempty_fields(fields)]
    if not nonempty_rows:
        raise InputError(f"{source_name} is empty.")
    header = detect_header(nonempty_rows, source_name, file_config, expected_columns)
    rows_below = _select_rows_below(header, itertools.chain(first_rows, remaining_rows))
    footer_filter = FooterFilter(source_name, header.column_names, file_config.footer)
    data_rows = footer_filter.filter_rows(rows_below)
    if len(header.column_names) > 1:  # In a single column, an empty line is a missing value.
        data_rows = filter(_has_fields, data_rows)
    header_line_numbers = range(header.first_line_number, header.last_line_number + 1)
    return TableLayout(header.column_names, header_line_numbers, data_rows, footer_filter.notes)


def _read_first_rows(rows: Iterator[Row], source_name: str) -> list[Row]:
    """Consume `rows` until `HEADER_SEARCH_ROWS` nonempty ones have been read."""
    first_rows = []
    nonempty_count = 0
    for line_number, fields in rows:
        width = measure_width(fields)
        check_limit(Limit.COLUMNS, width, source_name)
        first_rows.append((line_number, fields))
        if width > 0:
            nonempty_count += 1
        if nonempty_count == HEADER_SEARCH_ROWS:
            break
    return first_rows


def _select_rows_below(header: Header, rows: Iterable[Row]) -> Iterator[Row]:
    """Yield the rows after the header, except its repetitions."""
    for row in rows:
        line_number, fields = row
        if line_number > header.last_line_number and fields != header.fields:
            yield row


def _has_fields(row: Row) -> bool:
    """Return whether a row is more than an empty line."""
    _, fields = row
    return len(fields) > 1 or bool(get_nonempty_fields(fields))
