"""The table that every reader returns, before column types are inferred."""

import copy
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from foldwise.config.tables import ColumnConfig
from foldwise.errors import InputError
from foldwise.io.values import convert_to_text_column, map_text_to_typed_values
from foldwise.utils.formatting import format_suggestion, format_values
from foldwise.utils.frames import get_column_array
from foldwise.utils.text import normalize_text

# An empty column name, or the one that pandas substitutes for it.
_UNNAMED_COLUMN_PATTERN = re.compile(r"(Unnamed: \d+(\.\d+)?)?")


@dataclass(eq=False)
class Table:
    """The unparsed values of a file or a DataFrame.

    Attributes
    ----------
    name : str
        The name of the source in messages, usually a file name.
    frame : DataFrame
        The values, indexed by line number. A text column is a categorical of stripped strings, with "" for an empty
        field. Any other column holds the numbers, dates or durations of a typed source.
    separator : str or None
        The field separator, if the source is delimited text.
    decimal : str or None
        The decimal separator, if it is configured.
    missing_markers : sequence of str
        The missing-value markers that are configured for this file.
    notes : list of str
        Messages for the user about how the source was read.
    declared_columns : dict of str to ColumnConfig
        The columns that a typed source declares as categorical.
    typed_values : dict of str to dict
        For the text columns of a typed source, the original number or boolean by its text.
    null_columns : set of str
        The columns in which a typed source has nulls, which the program that made it may have read from text.
    column_indices : dict of str to int
        The index of each column among those of the source. It is negative for a level of a DataFrame's index.
    indexed_lines : ndarray or None
        If the source starts with an unnamed index, which is not in `frame`, the lines on which that has a value.
    """

    name: str
    frame: pd.DataFrame
    separator: str | None = None
    decimal: str | None = None
    missing_markers: Sequence[str] = ()
    notes: list[str] = field(default_factory=list)
    declared_columns: dict[str, ColumnConfig] = field(default_factory=dict)
    typed_values: dict[str, dict[str, Any]] = field(default_factory=dict)
    null_columns: set[str] = field(default_factory=set)
    column_indices: dict[str, int] = field(default_factory=dict)
    indexed_lines: np.ndarray | None = None

    def is_text(self, column_name: str) -> bool:
        """Return whether a column is stored as text."""
        return isinstance(get_column_array(self.frame, column_name), pd.Categorical)

    def get_text(self, column_name: str) -> pd.Series:
        """Return a column as categorical text, formatting it if it is typed."""
        if self.is_text(column_name):
            return self.frame[column_name]
        return pd.Series(convert_to_text_column(self.frame[column_name]), self.frame.index)

    def get_typed_values(self, column_name: str) -> dict[str, Any]:
        """Return the numbers and booleans that a typed source has in a column, by their text."""
        if self.is_text(column_name):
            return self.typed_values.get(column_name, {})
        return map_text_to_typed_values(self.frame[column_name])

    def format_location(self, line_number: int) -> str:
        """Format a row's location for a message, as in `train.csv, line 7` or `train.xlsx, row 7`."""
        unit = "line" if self.separator else "row"
        return f"{self.name}, {unit} {line_number}"

    def require_columns(self, column_names: Iterable[str], context: str = "") -> None:
        """Raise `InputError` if a column is absent. In the message, `context` directly follows the column names."""
        absent_names = [name for name in column_names if name not in self.frame]
        if absent_names:
            suggestion = format_suggestion(absent_names[0], self.frame.columns, introduction="Its columns are")
            raise InputError(f"{self.name} has no column {format_values(absent_names)}{context}. {suggestion}")

    def drop_rows(self, mask: np.ndarray) -> Table:
        """Return the table without the rows where `mask` is true, and without the categories that only they use."""
        if not mask.any():
            return self
        columns = {
            name: values.cat.remove_unused_categories() if self.is_text(str(name)) else values
            for name, values in self.frame[~mask].items()
        }
        return copy.replace(self, frame=pd.DataFrame(columns, self.frame.index[~mask]))

    def drop_blank_rows(self) -> Table:
        """Return the table without the rows whose fields are all empty or consist of dashes."""
        blank_mask = np.ones(len(self.frame), bool)
        for name, values in self.frame.items():
            is_blank = values.str.fullmatch("-*") if self.is_text(str(name)) else values.isna()
            blank_mask &= is_blank.to_numpy(bool)
            if not blank_mask.any():
                break
        return self.drop_rows(blank_mask)


def resolve_column_names(header: Sequence[str], expected_columns: Collection[str]) -> list[str]:
    """Return the column names of a header.

    A name that equals an expected one after `normalize_text` is replaced by it, unless the header also contains the
    expected name exactly.
    """
    names = [unicodedata.normalize("NFC", name.strip()) for name in header]
    expected_names = set(expected_columns)
    unmatched_by_key = {normalize_text(name): name for name in expected_names - set(names)}
    return [name if name in expected_names else unmatched_by_key.get(normalize_text(name), name) for name in names]


def build_table(
    source_name: str,
    column_names: Sequence[str],
    columns: Sequence[Any],
    line_numbers: Sequence[int],
    expected_columns: Collection[str],
) -> Table:
    """Build a table from its columns, and raise `InputError` if two have the same name.

    An unnamed column is dropped if it is empty, or if it is a saved index. Any other is named `column N`.

    Parameters
    ----------
    source_name : str
        The name of the source in messages.
    column_names : sequence of str
        The result of `resolve_column_names`.
    columns : sequence of array-like of shape (n_rows,)
        The values of each column, as described under `Table.frame`.
    line_numbers : sequence of int
        The line of each row in the source.
    expected_columns : collection of str
        Names that are kept even if they look like that of an unnamed column.
    """
    columns_by_name: dict[str, Any] = {}
    column_indices = {}
    indexed_lines = None
    notes = []
    for column_number, (name, column) in enumerate(zip(column_names, columns, strict=True), start=1):
        if _UNNAMED_COLUMN_PATTERN.fullmatch(name) and name not in expected_columns:
            texts = pd.Series(convert_to_text_column(pd.Series(column)))
            nonempty_texts = texts[texts != ""]
            if nonempty_texts.empty:
                continue
            is_saved_index = not columns_by_name and not nonempty_texts.duplicated().any()
            if is_saved_index:
                notes.append(f"{source_name}: its unnamed first column is an index, and is excluded.")
                indexed_lines = np.asarray(line_numbers)[nonempty_texts.index]
                continue
            name = f"column {column_number}"
        if name in columns_by_name:
            raise InputError(f"{source_name} has two columns named {name!r}. Rename one of them.")
        columns_by_name[name] = column
        column_indices[name] = column_number - 1
    frame = pd.DataFrame(columns_by_name, index=pd.Index(line_numbers, dtype=int))
    return Table(source_name, frame, notes=notes, column_indices=column_indices, indexed_lines=indexed_lines)
