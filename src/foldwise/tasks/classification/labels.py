"""Parsing a target column as class labels, and ordering the classes."""

import copy
from collections.abc import Sequence

import numpy as np
import pandas as pd

from foldwise.config.data import DataConfig
from foldwise.config.tables import ColumnConfig
from foldwise.data.schema.columns import ColumnSchema
from foldwise.data.schema.inference import infer_column
from foldwise.data.schema.parsing import parse_column
from foldwise.data.schema.text_column import TextColumn
from foldwise.data.schema.type_detection import parse_quantities
from foldwise.data.sentinels import check_target_sentinels
from foldwise.errors import InputError
from foldwise.io.parsing import NULL_MARKERS, parse_numbers
from foldwise.io.table import Table
from foldwise.utils.formatting import format_suggestion, format_values
from foldwise.utils.text import normalize_category

# A numeric target with more distinct values is continuous.
MAX_INTEGER_CLASS_COUNT = 30
MAX_FRACTIONAL_CLASS_COUNT = 10
# If this fraction of the distinct labels are numbers, the others are stray words, which regression reports.
MIN_NUMERIC_LABEL_FRACTION = 0.8
# A target is an identifier if it has more distinct labels than both this count and half of the rows.
MAX_SPARSE_CLASS_COUNT = 10
MAX_VARIANT_NOTE_COUNT = 5


class ContinuousTargetError(InputError):
    """A continuous target was read as classes."""


def read_labels(table: Table, config: DataConfig) -> tuple[ColumnSchema, pd.Series]:
    """Parse the target column of `table` as a category, and append notes about it to `table.notes`.

    The labels are written as in the config's `classes` if it is set, and otherwise as in the file.

    Raises
    ------
    ContinuousTargetError
        If `classes` is not set and the column has too many distinct numbers.
    InputError
        If a label is not in `classes`, or the column looks like an identifier or has a missing-value code.
    """
    classes = config.classes or []
    column_config = config.columns.get(config.target, ColumnConfig())
    normalized_classes = {normalize_category(label) for label in classes}
    keep_case = column_config.keep_case or len(normalized_classes) < len(classes)
    null_markers = sorted(NULL_MARKERS - normalized_classes)

    declared_config = table.declared_columns.get(config.target, column_config)
    levels = None if classes else column_config.levels or declared_config.levels
    label_config = ColumnConfig(
        type="ordered" if levels else "category",
        levels=levels,
        missing=column_config.missing + null_markers,
        keep_case=keep_case,
    )
    # The notes of type inference are about features, so they go to a copy of the table.
    column, _ = infer_column(copy.replace(table, notes=[]), config.target, label_config, config.missing)
    # A null in a later target means no label, even if `None` is a class.
    column = copy.replace(column, original_values=table.get_typed_values(config.target), null_category_fractions={})
    text_column = TextColumn(table, config.target, column.missing_markers)
    table.notes += _describe_null_labels(text_column, null_markers)
    table.notes += _describe_label_variants(text_column, column)

    if classes:
        categories = {normalize_category(label, keep_case=keep_case): label for label in classes}
        column = copy.replace(column, categories=categories, keep_case=keep_case)
        _check_known_labels(text_column, column, classes)
    else:
        numbers = parse_quantities(text_column)
        _check_discrete_target(text_column, column, numbers)
        if not np.isnan(numbers[text_column.is_value]).any():
            check_target_sentinels(numbers[text_column.codes], config)
    return column, parse_column(table, column)


def sort_labels(labels: Sequence[str]) -> list[str]:
    """Sort as scikit-learn does: by value if every label is a number, and otherwise as text."""
    sorted_labels = sorted(labels)
    for decimal_separator in ".,":
        values = parse_numbers(pd.Series(sorted_labels, dtype="str"), decimal_separator)
        if not np.isnan(values).any():
            return [sorted_labels[index] for index in np.argsort(values, kind="stable")]
    return sorted_labels


def _describe_null_labels(text_column: TextColumn, null_markers: list[str]) -> list[str]:
    null_texts = text_column.raw_texts[text_column.texts.str.lower().isin(null_markers)]
    if null_texts.empty:
        return []
    return [
        f"In {text_column.name!r}, {format_values(null_texts)} means no label. If it is a class, list it in `classes`."
    ]


def _describe_label_variants(text_column: TextColumn, column: ColumnSchema) -> list[str]:
    is_canonical = text_column.raw_texts.isin(column.categories.values()).to_numpy()
    variants = text_column.raw_texts[text_column.is_present & ~is_canonical]
    return [
        f"In {column.name!r}, {text!r} counts as the label {column.get_category(text)!r}."
        for text in variants.head(MAX_VARIANT_NOTE_COUNT)
    ]


def _check_known_labels(text_column: TextColumn, column: ColumnSchema, classes: list[str]) -> None:
    is_class = text_column.texts.map(column.get_category).isin(classes).to_numpy()
    is_invalid = text_column.is_present & ~is_class
    if is_invalid.any():
        first_invalid_row = is_invalid[text_column.codes].argmax()
        first_invalid_text = text_column.texts[text_column.codes[first_invalid_row]]
        suggestion = format_suggestion(first_invalid_text, classes)
        text_column.raise_invalid(is_invalid, f"is not among `classes`. {suggestion}")


def _check_discrete_target(text_column: TextColumn, column: ColumnSchema, numbers: np.ndarray) -> None:
    """Raise an error unless the target is categorical. `numbers` has the value of each distinct text, or NaN."""
    subject = f"{text_column.table.name}: the target {column.name!r}"
    is_number = ~np.isnan(numbers)
    distinct_numbers = np.unique(numbers[is_number])
    has_fractions = (distinct_numbers % 1 > 0).any()
    max_class_count = MAX_FRACTIONAL_CLASS_COUNT if has_fractions else MAX_INTEGER_CLASS_COUNT
    is_numeric = is_number.sum() >= MIN_NUMERIC_LABEL_FRACTION * text_column.is_value.sum()
    if is_numeric and len(distinct_numbers) > max_class_count:
        raise ContinuousTargetError(
            f"{subject} is continuous: it has {len(distinct_numbers):,} distinct numbers. Set `task: regression`, or "
            "list them in `classes` if each is a class."
        )
    label_count = len(column.categories)
    labelled_count = int(text_column.counts[text_column.is_present].sum())
    if label_count > max(labelled_count / 2, MAX_SPARSE_CLASS_COUNT):
        raise InputError(f"{subject} has {label_count:,} labels in {labelled_count:,} rows, like an id.")
