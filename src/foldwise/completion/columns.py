"""The parsed columns of a table, and the values that fill them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from foldwise.data.schema.columns import ColumnSchema
from foldwise.io.dates import SENTINEL_DATE_PATTERN
from foldwise.io.table import Table

INFINITY_PATTERN = "(?i)-?inf"


def find_blank_values(stored_values: pd.Series) -> np.ndarray:
    """Return a new boolean array that marks the empty fields and nulls in a column of a `Table`."""
    if isinstance(stored_values.dtype, pd.CategoricalDtype):
        # Comparing the column itself would cache a Python string for each distinct text.
        return np.asarray((stored_values.cat.categories == "")[stored_values.cat.codes])
    return np.array(stored_values.isna())


@dataclass(frozen=True, kw_only=True)
class ParsedColumn:
    """One column of the table to impute.

    Attributes
    ----------
    table : Table
        The table, with the values as they are written.
    schema : ColumnSchema
        The type and format of the column.
    values : Series of shape (n_rows,)
        The result of `parse_column`: floats, or a categorical of labels.
    training_values : Series
        The parsed values that the imputer is fitted on. They determine the precision of the filled values.
    """

    table: Table
    schema: ColumnSchema
    values: pd.Series
    training_values: pd.Series

    @property
    def name(self) -> str:
        """The name of the column in `table`."""
        return self.schema.name

    @property
    def source_index(self) -> int:
        """The index of the column in the user's file or DataFrame; negative for a level of the index."""
        return self.table.column_indices[self.name]

    @cached_property
    def observed_indices(self) -> np.ndarray:
        """The rows that have a usable value."""
        return np.setdiff1d(np.flatnonzero(self.values.notna()), self.missing_indices, assume_unique=True)

    @cached_property
    def missing_indices(self) -> np.ndarray:
        """The rows to fill. An infinity or a date such as 9999-12-31 is not parsed, but it is the user's value."""
        stored_values = self.table.frame[self.name]
        missing_mask = find_blank_values(stored_values)
        unparsed_indices = np.flatnonzero(self.values.isna().to_numpy() & ~missing_mask)
        texts = stored_values.iloc[unparsed_indices].astype("str")
        is_unbounded = texts.str.fullmatch(SENTINEL_DATE_PATTERN if self.schema.type == "date" else INFINITY_PATTERN)
        is_declared = texts.str.removesuffix(" 00:00:00").isin(self.schema.missing_markers)
        missing_mask[unparsed_indices] = is_declared | ~is_unbounded
        return np.flatnonzero(missing_mask)

    def get_texts(self, indices: np.ndarray) -> np.ndarray:
        """Return the text of the rows at `indices`, without surrounding whitespace."""
        return np.asarray(self.table.get_text(self.name).iloc[indices], dtype=object)

    def find_category_rows(self, labels: np.ndarray) -> np.ndarray:
        """Return, for each label, a row that has it in its most frequent notation, or -1 if no row has it."""
        rows = pd.DataFrame(
            {
                "label": self.values.array[self.observed_indices],
                "text": self.table.get_text(self.name).cat.codes.to_numpy()[self.observed_indices],
                "row": self.observed_indices,
            }
        )
        notations = rows.groupby(["label", "text"], observed=True)["row"].agg(["size", "first"]).reset_index()
        notations = notations.sort_values("size", ascending=False, kind="stable").drop_duplicates("label")
        # The index -1 of an absent label selects the appended -1.
        label_indices = pd.Index(notations["label"].astype("str")).get_indexer(pd.Index(labels, dtype="str"))
        return np.asarray(np.append(notations["first"].to_numpy(int), -1)[label_indices])

    def find_nearest_rows(self, numbers: np.ndarray) -> np.ndarray:
        """Return, for each number, the observed row whose value is closest to it."""
        distinct_values, first_indices = np.unique(self.values.to_numpy()[self.observed_indices], return_index=True)
        midpoints = (distinct_values[1:] + distinct_values[:-1]) / 2
        return np.asarray(self.observed_indices[first_indices[np.searchsorted(midpoints, numbers)]])


@dataclass(frozen=True)
class ColumnFill:
    """The imputed values of one column.

    Attributes
    ----------
    column : ParsedColumn
        The column.
    row_indices : ndarray of shape (n_filled,)
        The rows to fill, in ascending order.
    values : ndarray of shape (n_filled,)
        Floats in the unit of `column.values`, or category labels.
    """

    column: ParsedColumn
    row_indices: np.ndarray
    values: np.ndarray
