"""Conversion of typed values to the text that a CSV file would contain."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

# From this magnitude on, a float has no fractional digits and its last integer digits are not reliable.
MAX_INTEGRAL_FLOAT = 1e16
# Rounding a percentage to this many decimals removes the floating-point error of multiplying by 100.
PERCENT_DECIMALS = 10
LIST_TYPES = (list, tuple, set, frozenset, np.ndarray)
# An empty list is an observed value, unlike the empty text.
EMPTY_LIST_TEXT = "[]"
# The bounds of the cache of categorical dtypes: its entries, and the size of the categories of one.
CACHED_DTYPE_COUNT = 4096
MAX_CACHED_DTYPE_BYTES = 1000

_TEXT_DTYPE = pd.StringDtype(na_value=np.nan)


class Percent(float):
    """A number that a workbook displays with a percent sign, on the displayed scale: 12.5 for 12.5%."""


def is_integral(value: float) -> bool:
    """Return whether a number should be represented as an integer."""
    return float(value).is_integer() and abs(value) < MAX_INTEGRAL_FLOAT


def format_value(value: Any) -> str:
    """Format a typed value as in a CSV file.

    A missing value becomes "", an integral float has no decimals, and a list becomes a multiple-choice value `a;b`.
    """
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, LIST_TYPES):
        return ";".join(map(format_value, value)) or EMPTY_LIST_TEXT
    if isinstance(value, Percent):
        return f"{value:.12g}%"
    if isinstance(value, float | np.floating) and is_integral(float(value)):
        return str(int(value))
    return "" if pd.isna(value) else str(value)


def _create_text_dtype(categories: pa.Array | Sequence[str]) -> pd.CategoricalDtype:
    dtype = pd.CategoricalDtype(pd.Index(pd.array(categories, dtype=_TEXT_DTYPE)))
    # Checking that the categories are unique has cached a Python string for each, which is ten times their size.
    dtype.categories._reset_cache()
    return dtype


_create_cached_text_dtype = lru_cache(maxsize=CACHED_DTYPE_COUNT)(_create_text_dtype)


def get_text_dtype(categories: pa.Array) -> pd.CategoricalDtype:
    """Return the dtype with the distinct `categories`. Small ones recur across columns and requests, and are cached."""
    if categories.nbytes > MAX_CACHED_DTYPE_BYTES:
        return _create_text_dtype(categories)
    return _create_cached_text_dtype(tuple(categories.to_pylist()))


def decode_text_column(column: pd.Categorical) -> pd.api.extensions.ExtensionArray:
    """Return the text of each row of a text column of a `Table`, with the dtype `str`."""
    return pd.array(pa.array(column.categories.array).take(column.codes), dtype=_TEXT_DTYPE)


def recode_categorical(codes: np.ndarray, categories: Any, *, sort: bool) -> pd.Categorical:
    """Create a text categorical from codes, merging the codes that have the same category.

    Parameters
    ----------
    codes : ndarray of shape (n_samples,)
        Indices into `categories`.
    categories : array-like of str or None
        The category of each code, or None for a missing value. It may contain duplicates.
    sort : bool
        Whether to sort the resulting categories. Otherwise they are in order of first occurrence in `categories`.
    """
    texts = [text for text in dict.fromkeys(categories) if isinstance(text, str)]
    if sort:
        texts.sort()
    codes_by_text = {text: code for code, text in enumerate(texts)}
    merged_codes = np.array([codes_by_text.get(category, -1) for category in categories], int)
    dtype = get_text_dtype(pa.array(texts, pa.large_string()))
    return pd.Categorical.from_codes(merged_codes[codes], dtype=dtype, validate=False)


def create_text_column(codes: np.ndarray, texts: Iterable[str]) -> pd.Categorical:
    """Create a text column of a `Table` from codes and the text of each code, which is stripped of whitespace."""
    return recode_categorical(codes, [text.strip() for text in texts], sort=False)


def convert_to_text_column(column: pd.Series) -> pd.Categorical:
    """Convert a column of any dtype to a text column of a `Table`."""
    if column.dtype == object:  # It may contain lists, which cannot be factorized.
        column = pd.Series([format_value(value) for value in column.tolist()], dtype="str")
    elif column.dtype.kind == "M":
        column = column.astype("str")  # If all times are midnight, only the dates remain.
    codes, unique_values = column.array.factorize(use_na_sentinel=False)
    return create_text_column(codes, map(format_value, unique_values.tolist()))


def map_text_to_typed_values(column: pd.Series) -> dict[str, Any]:
    """Map the text of each number and boolean in `column` to its value."""
    values = column.tolist() if column.dtype == object else column.dropna().unique().tolist()
    return {format_value(value): value for value in values if isinstance(value, int | float) and not pd.isna(value)}
