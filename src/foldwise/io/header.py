"""Detection of the header among the first rows of a file, which may also contain titles and units."""

import itertools
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from foldwise.config.tables import FileConfig
from foldwise.errors import AmbiguousInputError
from foldwise.io.currencies import CURRENCY_SIGNS
from foldwise.io.parsing import MISSING_MARKERS
from foldwise.io.rows import Row, count_expected_columns, get_nonempty_fields
from foldwise.utils.formatting import format_values
from foldwise.utils.text import normalize_text

# The number of nonempty rows in which the header is searched for.
HEADER_SEARCH_ROWS = 100
# The number of rows below the header that may be a part of it.
MAX_EXTRA_HEADER_ROWS = 3
# A field is compared with its column only if that has this many observed values.
MIN_COMPARISON_VALUES = 8
# This many columns are enough to distinguish a header from data.
MAX_COMPARISON_COLUMNS = 200
# A column counts as categorical if its values occur this often on average.
MIN_ROWS_PER_CATEGORY = 3
MAX_QUOTED_FIELDS = 4

_IGNORED_VALUES = {"", "?", *MISSING_MARKERS}
_NUMBER_PATTERN = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)(e[-+]?\d+)?")
_NUMBER_START_PATTERN = re.compile(rf"[-+(<>{CURRENCY_SIGNS}]?[.,]?\d")


@dataclass(frozen=True)
class Header:
    """The header of a table in a file.

    Attributes
    ----------
    column_names : list of str
        One name per column, as written in the file.
    fields : sequence of str or None
        The header row itself, by which its repetitions are recognized; None if the file has no header.
    first_line_number : int
        The line of the column names; without a header, the first line of the data.
    last_line_number : int
        The data starts after this line.
    """

    column_names: list[str]
    fields: Sequence[str] | None
    first_line_number: int
    last_line_number: int


def detect_header(
    rows: Sequence[Row], source_name: str, file_config: FileConfig, expected_columns: Collection[str]
) -> Header:
    """Find the header among the first nonempty rows of a file.

    Raises
    ------
    AmbiguousInputError
        If `file_config.header` is unset, and the file seems to have no header or one of several rows.
    """
    if file_config.header is False:
        line_number, fields = rows[_find_header_index(rows, expected_columns=())]
        column_names = [f"column {number}" for number in range(1, len(fields) + 1)]
        return Header(column_names, fields=None, first_line_number=line_number, last_line_number=line_number - 1)

    header_index = _find_header_index(rows, expected_columns)
    if file_config.header is None:
        _check_header_exists(rows, header_index, source_name, expected_columns)
        _check_header_is_single_row(rows[header_index + 1 :], source_name)
    data_index = min(header_index + (file_config.header or 1), len(rows))
    first_line_number, fields = rows[header_index]
    last_line_number, _ = rows[data_index - 1]
    column_names = list(fields)
    if _has_r_row_names(fields, _get_fields(rows[data_index:])):
        column_names.insert(0, "")
    return Header(column_names, fields, first_line_number, last_line_number)


def _get_fields(rows: Sequence[Row]) -> list[Sequence[str]]:
    return [fields for _, fields in rows]


def _find_header_index(rows: Sequence[Row], expected_columns: Collection[str]) -> int:
    """Return the index of the first row with the most expected names, preferring one that is wider than a title."""
    match_counts = [count_expected_columns(fields, expected_columns) for _, fields in rows]
    value_counts = [_count_values(fields) for _, fields in rows]
    max_title_size = max(value_counts) / 2
    return max(range(len(rows)), key=lambda index: (match_counts[index], value_counts[index] > max_title_size))


def _count_values(fields: Sequence[str]) -> int:
    """Count the nonempty fields. One text repeated across the row, as a title in merged cells is, counts once."""
    values = get_nonempty_fields(fields)
    return 1 if len(set(values)) == 1 else len(values)


def _compare_with_columns(fields: Sequence[str], data_rows: Sequence[Sequence[str]]) -> list[bool]:
    """Return, for each observed field above a numeric or categorical column, whether it resembles that column."""
    matches = []
    for column_index, value in enumerate(map(normalize_text, fields[:MAX_COMPARISON_COLUMNS])):
        column = [normalize_text(row[column_index]) for row in data_rows if column_index < len(row)]
        observed = [text for text in column if text not in _IGNORED_VALUES]
        if value in _IGNORED_VALUES or len(observed) < MIN_COMPARISON_VALUES:
            continue
        if all(map(_NUMBER_PATTERN.fullmatch, observed)):
            matches.append(bool(_NUMBER_START_PATTERN.match(value)))
        elif len(set(observed)) <= len(observed) / MIN_ROWS_PER_CATEGORY:
            matches.append(value in observed)
    return matches


def _resembles_data(fields: Sequence[str], data_rows: Sequence[Sequence[str]]) -> bool:
    """Return whether a row can be compared with several columns, and resembles all of them."""
    matches = _compare_with_columns(fields, data_rows)
    return len(matches) > 1 and all(matches)


def _differs_from_data(fields: Sequence[str], data_rows: Sequence[Sequence[str]]) -> bool:
    """Return whether a row resembles none of several columns, or differs in its only value, as a lone unit does."""
    matches = _compare_with_columns(fields, data_rows)
    if not matches or any(matches):
        return False
    value_count = sum(normalize_text(text) not in _IGNORED_VALUES for text in fields)
    empty_count = len(fields) - value_count
    return len(matches) > 1 or (value_count == 1 and empty_count > 1)


def _is_default_pandas_header(fields: Sequence[str]) -> bool:
    """Return whether the names are 0, 1, 2 and so on."""
    names = get_nonempty_fields(fields)
    return names == [str(index) for index in range(len(names))]


def _check_header_exists(
    rows: Sequence[Row], header_index: int, source_name: str, expected_columns: Collection[str]
) -> None:
    """Raise `AmbiguousInputError` if the best candidate for the header is a row of data."""
    _, fields = rows[header_index]
    if _is_default_pandas_header(fields) or count_expected_columns(fields, expected_columns) > 1:
        return
    if _resembles_data(fields, _get_fields(rows[header_index + 1 :])):
        line_number, first_fields = rows[0]
        raise AmbiguousInputError(
            f"{source_name} seems to have no header: line {line_number} contains {_quote_fields(first_fields)}, like "
            "the lines below it. Add a header, or set `header: false` for this file, which names the columns "
            "'column 1', 'column 2' and so on. If that line is the header, set `header: 1`."
        )


def _check_header_is_single_row(rows_below: Sequence[Row], source_name: str) -> None:
    """Raise `AmbiguousInputError` if the first rows below the header seem to be a part of it."""
    candidates = _get_fields(rows_below[:MAX_EXTRA_HEADER_ROWS])
    data_rows = _get_fields(rows_below[MAX_EXTRA_HEADER_ROWS:])
    extra_rows = list(itertools.takewhile(lambda fields: _differs_from_data(fields, data_rows), candidates))
    if extra_rows:
        line_number, fields = rows_below[0]
        raise AmbiguousInputError(
            f"{source_name}, line {line_number}: {_quote_fields(fields)} differs from the lines below it, and may be a "
            f"second header row or a row of units. Set `header: {len(extra_rows) + 1}` for this file, or `header: 1` "
            "if it is data."
        )


def _quote_fields(fields: Sequence[str]) -> str:
    return format_values(get_nonempty_fields(fields), MAX_QUOTED_FIELDS)


def _has_r_row_names(header_fields: Sequence[str], data_rows: Sequence[Sequence[str]]) -> bool:
    """Return whether the rows start with a row number that has no header field, as R's `write.table` writes them."""
    if not all(len(row) == len(header_fields) + 1 and row[0].isdigit() for row in data_rows):
        return False
    uses_last_field = any(row[-1].strip() for row in data_rows)  # Otherwise the rows merely end in a separator.
    row_names = {row[0] for row in data_rows}
    return uses_last_field and len(data_rows) > 1 and len(row_names) == len(data_rows)
