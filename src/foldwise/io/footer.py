"""Detection of totals and notes below a table.

`FooterFilter` works on raw rows, and removes those that do not have the shape of data. `drop_total_rows` works on the
finished table, and removes full-width rows whose numbers are the sums of their columns.
"""

import itertools
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from foldwise.errors import AmbiguousInputError
from foldwise.io.header import MIN_ROWS_PER_CATEGORY
from foldwise.io.parsing import MISSING_MARKERS, parse_numbers, split_units
from foldwise.io.rows import Row, get_nonempty_fields, measure_width
from foldwise.io.table import Table
from foldwise.io.values import format_value
from foldwise.utils.text import normalize_text

# The number of last rows in which notes, and in which full-width totals, are searched for.
FOOTER_SEARCH_ROWS = 60
TOTAL_SEARCH_ROWS = 5
MIN_SENTENCE_WORDS = 3
# A note below an empty row may have a label and a value, as in `Source:` and `CRM`.
MAX_NOTE_FIELDS = 2
MAX_QUOTED_LENGTH = 60
# A total is verified in at most this many columns, each with at least this many values to add up.
MAX_VERIFIED_COLUMNS = 5
MIN_SUMMED_VALUES = 3
TOTAL_RELATIVE_TOLERANCE = 1e-3

_TOTAL_LABEL_PATTERN = re.compile(
    r"(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt|average|mean|合计|合計|总计|итого)(:.*| .*|)"
)
# A digit, a letter, a space, a lower-case word after the first, and the punctuation of a note.
_SHAPE_PATTERNS = tuple(map(re.compile, (r"\d", r"[^\W\d_]", r"\s", r"\s[a-z]", r"[:*©=]")))


@dataclass
class FooterFilter:
    """Removes the footer from a stream of raw rows.

    Attributes
    ----------
    source_name : str
        The name of the file in messages.
    column_names : sequence of str
        The names in the header.
    footer_row_count : int or None
        The number of nonempty rows to remove, or None to detect them.
    notes : list of str
        One message per detected row. It is complete once the result of `filter_rows` is exhausted.
    """

    source_name: str
    column_names: Sequence[str]
    footer_row_count: int | None
    notes: list[str] = field(default_factory=list)

    def filter_rows(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Yield `rows` without the footer, buffering only the last few."""
        buffer_size = FOOTER_SEARCH_ROWS + 2 * (self.footer_row_count or 0)  # Empty lines may lie between them.
        buffer: deque[Row] = deque()
        for row in rows:
            buffer.append(row)
            if len(buffer) > buffer_size:
                yield buffer.popleft()
        last_rows = list(buffer)
        yield from last_rows[: self._find_data_end(last_rows)]

    def _find_data_end(self, rows: Sequence[Row]) -> int:
        """Return the number of rows before the footer. Empty rows directly above a footer belong to it."""
        skipped_count = 0
        for index in reversed(range(len(rows))):
            line_number, fields = rows[index]
            if not get_nonempty_fields(fields):
                continue
            if self.footer_row_count is None and self._is_footer_row(fields, rows[:index]):
                self._add_note(line_number, fields)
            elif skipped_count >= (self.footer_row_count or 0):
                return index + 1 if skipped_count else len(rows)
            skipped_count += 1
        return 0 if skipped_count else len(rows)

    def _is_footer_row(self, fields: Sequence[str], rows_above: Sequence[Row]) -> bool:
        """Return whether a row is a total on a short line, or a note.

        A note is unlike the values of its column, which an id is not. It is a lone sentence in a column that has few
        sentences, or else it is set off from the data by an empty row.
        """
        column_index = next(index for index, text in enumerate(fields) if text.strip())
        first_value = fields[column_index].strip()
        if _is_total_label(normalize_text(first_value)) and len(fields) < measure_width(self.column_names):
            return True
        if len(self.column_names) <= 1 or not self._is_sparse(fields):
            return False
        fields_above = [row for _, row in rows_above]
        sparse_rows = list(itertools.takewhile(self._is_sparse, reversed(fields_above)))
        # If the rows above are all sparse, as in a file of ids, the first half of them stands for the data.
        data_count = len(fields_above) - len(sparse_rows) or (len(fields_above) + 1) // 2
        values_above = [row[column_index].strip() for row in fields_above[:data_count] if column_index < len(row)]
        if _resembles_column(first_value, list(filter(None, values_above))):
            return False
        if not all(map(get_nonempty_fields, fields_above[data_count:])):
            return True
        is_lone_sentence = len(set(get_nonempty_fields(fields))) == 1 and _is_sentence(first_value)
        return is_lone_sentence and sum(map(_is_sentence, values_above)) < len(values_above) / 2

    def _is_sparse(self, fields: Sequence[str]) -> bool:
        """Return whether a row has few enough distinct values for a note: one, or two in a wide table."""
        max_count = MAX_NOTE_FIELDS if measure_width(self.column_names) > 2 * MAX_NOTE_FIELDS else 1
        return len(set(get_nonempty_fields(fields))) <= max_count

    def _add_note(self, line_number: int, fields: Sequence[str]) -> None:
        first_value, *_ = get_nonempty_fields(fields)
        self.notes.append(
            f"{self.source_name}, line {line_number} is skipped as a total or a note: "
            f"{first_value[:MAX_QUOTED_LENGTH]!r}. If it is data, set `footer: 0` for this file."
        )


def _resembles_column(text: str, values: Sequence[str]) -> bool:
    """Return whether `text` could be another of a column's nonempty `values`. A number or a missing value could."""
    key = normalize_text(text)
    if key in MISSING_MARKERS or not any(map(str.isalpha, text)):
        return True
    categories = set(map(normalize_text, values))
    if len(categories) <= len(values) / MIN_ROWS_PER_CATEGORY and not any(map(str.isdigit, text)):
        return key in categories
    return _get_text_shape(text) in map(_get_text_shape, values)


def _get_text_shape(text: str) -> tuple[bool, ...]:
    """Return the traits in which a note differs from an id or a name."""
    return tuple(bool(pattern.search(text)) for pattern in _SHAPE_PATTERNS)


def _is_sentence(text: str) -> bool:
    return len(text.split()) >= MIN_SENTENCE_WORDS


def _is_total_label(text: str) -> bool:
    return _TOTAL_LABEL_PATTERN.fullmatch(text) is not None


def drop_total_rows(table: Table) -> Table:
    """Remove the last rows of a table if they are labelled as totals or have empty fields, and their numbers agree.

    Raises
    ------
    AmbiguousInputError
        If a row is labelled as a total, but its numbers are not the sums or means of their columns.
    """
    row_count = len(table.frame)
    candidates = _find_total_candidates(table)
    for row_index, values in enumerate(candidates, start=row_count - len(candidates)):
        location = table.format_location(table.frame.index[row_index])
        labels = _find_total_labels(table, row_index, values)
        if _contains_column_totals(table, row_index, allow_means=bool(labels)):
            table.notes.append(
                f"{location} is skipped because it contains totals. If it is data, set `footer: 0` for this file."
            )
            return table.drop_rows(np.arange(row_count) >= row_index)
        for label in labels:
            if _is_explicit_total_label(label, values):
                raise AmbiguousInputError(
                    f"{location}: {label!r} may be a total. Set `footer: {row_count - row_index}` for this file, "
                    "or 0 if it is data."
                )
    return table


def _find_total_candidates(table: Table) -> list[list[str]]:
    """Return the normalized values of the last rows that may be totals, in file order.

    Those are the trailing rows that are blank or have a total label, or else the last row if it has an empty field.
    """
    max_count = len(table.frame) - MIN_SUMMED_VALUES
    if max_count < 1:
        return []
    last_rows = [_normalize_values(row) for row in table.frame.tail(TOTAL_SEARCH_ROWS).to_numpy(object)]
    count = len(list(itertools.takewhile(_is_blank_or_labelled_total, reversed(last_rows))))
    if count == 0 and "" in last_rows[-1]:
        count = 1
    return last_rows[len(last_rows) - min(count, max_count) :]


def _normalize_values(values: Iterable[object]) -> list[str]:
    return [normalize_text(format_value(value)) for value in values]


def _is_blank_or_labelled_total(values: Sequence[str]) -> bool:
    return not any(values) or any(map(_is_total_label, values))


def _find_total_labels(table: Table, row_index: int, values: Sequence[str]) -> list[str]:
    """Return the total labels in a row, except those that also occur above it and so are categories."""
    labels = []
    for column_name, value in zip(table.frame.columns, values, strict=True):
        if _is_total_label(value):
            values_above = table.get_text(column_name).iloc[:row_index].unique()
            if value not in map(normalize_text, values_above):
                labels.append(value)
    return labels


def _is_explicit_total_label(label: str, values: Sequence[str]) -> bool:
    """Return whether a label is a single word, or starts the row and contains "total"; "mean streets" is neither."""
    first_value = next(filter(None, values))
    return " " not in label or (label == first_value and "total" in label)


def _contains_column_totals(table: Table, row_index: int, *, allow_means: bool) -> bool:
    """Return whether most of the first few numbers in a row are the sum, or the mean, of the values above them."""
    matches: list[bool] = []
    for column_name, column in table.frame.items():
        if len(matches) == MAX_VERIFIED_COLUMNS:
            break
        has_nonzero_digit = re.search("[1-9]", format_value(column.iloc[row_index]))
        if not has_nonzero_digit:
            continue
        texts = table.get_text(str(column_name)).cat
        unitless_texts = split_units(pd.Series(texts.categories, dtype="str"))["number"]
        numbers = parse_numbers(unitless_texts, table.decimal or ".")[texts.codes]
        numbers_above = numbers[:row_index]
        numbers_above = numbers_above[~np.isnan(numbers_above)]
        if np.isnan(numbers[row_index]) or not _can_verify_total(numbers_above):
            continue
        totals = [numbers_above.sum()]
        if allow_means:
            totals.append(numbers_above.mean())
        matches.append(bool(np.isclose(totals, numbers[row_index], rtol=TOTAL_RELATIVE_TOLERANCE).any()))
    return sum(matches) > len(matches) / 2


def _can_verify_total(numbers: np.ndarray) -> bool:
    """Return whether a match with the sum or mean of `numbers` is unlikely to be a coincidence."""
    return bool(np.count_nonzero(numbers) >= MIN_SUMMED_VALUES and np.ptp(numbers) > 0)
