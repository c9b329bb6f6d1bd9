"""Inference of the categories of `category`, `ordered`, `boolean` and `choices` columns."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from foldwise.data.schema.columns import MAX_CATEGORY_COUNT, ColumnSchema, split_choices
from foldwise.data.schema.text_column import TextColumn
from foldwise.io.parsing import BOOLEAN_LABELS
from foldwise.utils.formatting import format_values
from foldwise.utils.text import normalize_category


def fit_nominal_categories(text_column: TextColumn, column: ColumnSchema) -> ColumnSchema:
    """Fit the categories of a `category` column, and add a note to the table if letter case was folded."""
    texts = _sort_by_frequency(text_column)
    column = _fit_categories(column, texts)
    if not column.keep_case:
        text_column.table.notes.extend(_describe_case_folding(column.name, texts))
    return column


def fit_choice_options(text_column: TextColumn, column: ColumnSchema) -> ColumnSchema:
    """Fit the options of a `choices` column as its categories."""
    option_counts = Counter([*split_choices(text) for text in text_column.raw_texts[text_column.is_present]])
    options = sorted(option_counts, key=lambda option: (option_counts[option], option))
    return _fit_categories(column, options)


def fit_ordered_categories(text_column: TextColumn, column: ColumnSchema, labels: Sequence[str]) -> ColumnSchema:
    """Set the categories of an `ordered` column to `labels`. Any other value is an error."""
    has_case_variants = len(set(map(normalize_category, labels))) < len(labels)
    keep_case = column.keep_case or has_case_variants
    column = replace(column, keep_case=keep_case, categories=_index_labels(labels, keep_case=keep_case))
    _check_categories(text_column, column)
    return column


def fit_boolean_categories(text_column: TextColumn, column: ColumnSchema) -> ColumnSchema:
    """Label each value of a `boolean` column with its most frequent text. Any other value is an error."""
    categories = {"no": "no", "yes": "yes"}
    for text in _sort_by_frequency(text_column):
        key = normalize_category(text)
        if key in BOOLEAN_LABELS:
            categories[BOOLEAN_LABELS[key]] = text
    column = replace(column, categories=categories)
    _check_categories(text_column, column)
    return column


def _sort_by_frequency(text_column: TextColumn) -> list[str]:
    """Return the present texts by ascending frequency, with ties in lexical order."""
    texts = text_column.raw_texts[text_column.is_present]
    order = np.lexsort((texts, text_column.counts[text_column.is_present]))
    return list(texts.iloc[order].tolist())


def _index_labels(texts: Sequence[str], *, keep_case: bool) -> dict[str, str]:
    """Map each normalized category to the last of its texts."""
    return {normalize_category(text, keep_case=keep_case): text for text in texts}


def _fit_categories(column: ColumnSchema, texts: Sequence[str]) -> ColumnSchema:
    """Merge texts that differ in letter case or by a trailing period, labelled by the last one in `texts`.

    Letter case is kept if folding it would leave a single category.
    """
    cased_labels = _index_labels(texts, keep_case=True)
    folded_labels = _index_labels(texts, keep_case=False)
    would_be_constant = len(folded_labels) == 1
    labels = cased_labels if column.keep_case or would_be_constant else folded_labels
    categories = {key: label for key, label in labels.items() if not _is_period_variant(key, labels)}
    keep_case = column.keep_case or (would_be_constant and len(cased_labels) > 1)
    return replace(column, categories=categories, keep_case=keep_case)


def _is_period_variant(key: str, labels: Mapping[str, str]) -> bool:
    return key != "." and key.endswith(".") and key.removesuffix(".") in labels


def _describe_case_folding(column_name: str, texts: Sequence[str]) -> list[str]:
    cased_labels = _index_labels(texts, keep_case=True)
    folded_labels = _index_labels(texts, keep_case=False)
    if len(folded_labels) >= len(cased_labels) or len(folded_labels) > MAX_CATEGORY_COUNT:
        return []
    variant = next(text for text in cased_labels.values() if text != folded_labels[normalize_category(text)])
    label = folded_labels[normalize_category(variant)]
    return [
        f"In {column_name!r}, {variant!r} is merged into {label!r}. If letter case matters, set "
        f"`columns: {{{column_name}: {{keep_case: true}}}}`."
    ]


def _check_categories(text_column: TextColumn, column: ColumnSchema) -> None:
    allowed_labels = column.categories.values()
    labels = pd.Series(column.parse_literals(text_column.texts.tolist()))
    invalid_mask = text_column.is_value & ~labels.isin(allowed_labels).to_numpy()
    if invalid_mask.any():
        text_column.raise_invalid(
            invalid_mask,
            f"is not one of {format_values(allowed_labels, max_count=10)}. "
            "If it denotes a missing value, add it to `missing`.",
        )
