"""Parsing a table that has no project, and deciding which of its columns are imputed."""

import re

import pandas as pd

from foldwise.completion.columns import ParsedColumn
from foldwise.completion.options import ImputationOptions
from foldwise.config.tables import ColumnConfig
from foldwise.data.column_selection import ExclusionReason, find_uninformative_reason
from foldwise.data.raw_columns import is_raw_column
from foldwise.data.schema.columns import ID_NAME_PATTERN
from foldwise.data.schema.inference import infer_column
from foldwise.io.table import Table
from foldwise.utils.text import normalize_category

FREE_TEXT_REASON = "it is free text"
FLAG_REASON = "it has only one mark and blanks, so a blank seems to mean no"
# What a form stores for a ticked box.
FLAG_MARKS = {"x", "y", "yes", "true", "on", "checked", "✓", "✔"}
# A column of ones is a flag if more than this fraction of it is blank.
FLAG_BLANK_FRACTION_THRESHOLD = 0.5
# This many labels, of which none repeats, are names or ids.
MIN_UNIQUE_LABEL_COUNT = 5
# Unlike an id, `uv index` is a quantity.
QUANTITY_NAME_PATTERN = re.compile(r"(?i).index$")


def parse_columns(table: Table, options: ImputationOptions) -> list[ParsedColumn]:
    """Infer and parse the columns of `table`. An excluded column is not interpreted, so it may hold anything."""
    table.require_columns(options.column_names)
    columns = []
    for name in table.frame:
        column_config = options.columns.get(name, ColumnConfig())
        if name in options.exclude and name not in options.key_names:
            column_config = ColumnConfig(type="text")
        schema, values = infer_column(table, name, column_config, options.missing, is_key=name == options.group_by)
        columns.append(ParsedColumn(table=table, schema=schema, values=values, training_values=values))
    return columns


def find_exclusion_reason(column: ParsedColumn, options: ImputationOptions) -> str | None:
    """Return why a column is neither filled nor a predictor, as a clause; None if it is both."""
    observed_values = column.values.dropna()
    if column.name in options.exclude:
        return "it is excluded"
    if is_raw_column(column.name):
        return "its name is reserved"
    if observed_values.empty:
        return ExclusionReason.EMPTY.description
    if column.schema.type == "text":
        return FREE_TEXT_REASON
    if column.name in options.columns and options.columns[column.name].type:
        return None
    if _is_id(column, observed_values):
        return ExclusionReason.ID_LIKE.description
    return FLAG_REASON if _is_flag(column, observed_values) else None


def _has_id_name(column: ParsedColumn, observed_values: pd.Series) -> bool:
    """Return whether the column holds labels or integers under a name such as `store_id`."""
    if not ID_NAME_PATTERN.search(column.name) or QUANTITY_NAME_PATTERN.search(column.name):
        return False
    return column.schema.type == "category" or (column.schema.type == "number" and (observed_values % 1 == 0).all())


def _is_id(column: ParsedColumn, observed_values: pd.Series) -> bool:
    # Unless named like an id, consecutive numbers may be years or positions, and are harmless as a predictor.
    reason = find_uninformative_reason(column.schema, column.values)
    if reason is ExclusionReason.ID_LIKE and column.schema.type != "number":
        return True
    has_unique_labels = len(observed_values) == observed_values.nunique() >= MIN_UNIQUE_LABEL_COUNT
    return _has_id_name(column, observed_values) or (column.schema.type == "category" and has_unique_labels)


def _is_flag(column: ParsedColumn, observed_values: pd.Series) -> bool:
    if not len(column.missing_indices) or observed_values.nunique() > 1:
        return False
    value = observed_values.iloc[0]
    if column.schema.is_numeric:
        return bool(value == 1 and column.values.isna().mean() > FLAG_BLANK_FRACTION_THRESHOLD)
    return normalize_category(value) in FLAG_MARKS
