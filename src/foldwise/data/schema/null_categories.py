"""Categories such as `None` and `NA`, which `pandas.read_csv` turns into missing values before foldwise sees them."""

from dataclasses import replace

import pandas as pd
lazy from scipy.special import bdtrc

from foldwise.data.schema.columns import ColumnSchema
from foldwise.errors import AmbiguousInputError
from foldwise.io.table import Table
from foldwise.utils.formatting import format_count, format_values
from foldwise.utils.frames import find_matches

# The words among the default `na_values` of pandas.
PANDAS_NULL_WORDS = ("None", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "#N/A", "<NA>")
ALPHA = 0.001
ADVICE = 'Read the file with `keep_default_na=False, na_values=[""]`, or pass "" for the values that are truly missing.'


def fit_null_categories(column: ColumnSchema, values: pd.Series) -> ColumnSchema:
    """Record how frequent such categories and the missing values are among the parsed training `values`."""
    words = [word for word in PANDAS_NULL_WORDS if word in column.category_labels]
    fractions = {word: float((values == word).mean()) for word in words}
    fractions = {word: fraction for word, fraction in fractions.items() if fraction}
    if not fractions:
        return column
    return replace(column, null_category_fractions=fractions, missing_fraction=float(values.isna().mean()))


def restore_null_category(table: Table, column: ColumnSchema, values: pd.Categorical) -> pd.Categorical:
    """Resolve the nulls of a typed source in which no such category of training occurs, and add a note to `table`.

    They become the category if training had one such category and no missing value, and they are not too many for it.

    Raises
    ------
    AmbiguousInputError
        If the nulls are significantly more than training's missing values, and so include the category.
    """
    words = list(column.null_category_fractions)
    if not words or column.name not in table.null_columns or find_matches(values, words).any():
        return values
    null_count = int(values.isna().sum())
    category_fraction = sum(column.null_category_fractions.values())
    subject = (
        f"{table.name} has {format_count(null_count, 'missing value')} in {column.name!r} and never the category "
        f"{format_values(words)}, which the model was trained with and `pandas.read_csv` reads as missing."
    )
    is_plausible = _compute_tail_probability(null_count, len(values), category_fraction) > ALPHA
    if len(words) == 1 and not column.missing_fraction and is_plausible:
        table.notes.append(f"{subject} Training had no missing value there, so they are read as that category.")
        return values.add_categories(words).fillna(words[0])
    has_excess_nulls = _compute_tail_probability(null_count, len(values), column.missing_fraction) < ALPHA
    lacks_category = (1 - category_fraction) ** len(values) < ALPHA
    if has_excess_nulls and lacks_category and null_count < len(values):
        raise AmbiguousInputError(f"{subject} {ADVICE}")
    table.notes.append(f"{subject} {ADVICE}")
    return values


def _compute_tail_probability(count: int, row_count: int, fraction: float) -> float:
    """Return the binomial probability of at least `count` among `row_count` rows."""
    return float(bdtrc(count - 1, row_count, fraction))
