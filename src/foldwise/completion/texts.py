"""The text of imputed values, in the format and precision of their column."""

import numpy as np
import pandas as pd

from foldwise.completion.columns import ColumnFill, ParsedColumn
from foldwise.completion.date_format import DateFormat
from foldwise.completion.number_format import NumberFormat
from foldwise.completion.precision import count_decimals
from foldwise.data.schema.columns import HOURS_UNIT
from foldwise.io.dates import HOURS_PER_DAY, SECONDS_PER_DAY, SECONDS_PER_HOUR, convert_days_to_dates
from foldwise.utils.sampling import sample_indices

MAX_EXAMPLE_COUNT = 500
MAX_ERROR_SECONDS = 1.5


def format_fill(fill: ColumnFill) -> np.ndarray:
    """Return the text of each imputed value, as an object array of shape (n_filled,)."""
    column = fill.column
    if not column.schema.is_numeric:
        rows = column.find_category_rows(fill.values)
        return np.where(rows >= 0, column.get_texts(rows), fill.values)
    distinct_values, codes = np.unique(fill.values, return_inverse=True)
    is_time = column.schema.type == "date" or column.schema.unit == HOURS_UNIT
    texts = _format_times(column, distinct_values) if is_time else _format_numbers(column, distinct_values)
    return np.asarray(np.array(texts, dtype=object)[codes])


def _select_examples(column: ParsedColumn) -> tuple[list[str], np.ndarray]:
    """Return the texts and the values of some observed rows. The extremes show the sign and the group separator."""
    indices = column.observed_indices
    values = column.values.to_numpy()
    if len(indices) > MAX_EXAMPLE_COUNT:
        extreme_indices = [values[indices].argmin(), values[indices].argmax()]
        indices = indices[np.append(sample_indices(len(indices), MAX_EXAMPLE_COUNT, random_state=0), extreme_indices)]
    return column.get_texts(indices).tolist(), values[indices]


def _format_numbers(column: ParsedColumn, numbers: np.ndarray) -> list[str]:
    texts, example_numbers = _select_examples(column)
    separator = column.table.decimal or column.schema.decimal_separator
    number_format = NumberFormat.from_examples(
        texts, example_numbers.tolist(), decimal_separator=separator or ".", decimal_count=count_decimals(column)
    )
    return [number_format.format_number(number) for number in numbers.tolist()]


def _format_times(column: ParsedColumn, values: np.ndarray) -> list[str]:
    """Format dates, times of day or durations. In a notation such as `2h 5m`, the closest observed one is used."""
    is_date = column.schema.type == "date"
    units_per_day = 1 if is_date else HOURS_PER_DAY
    dates = convert_days_to_dates(values / units_per_day)
    example_texts, example_values = _select_examples(column)
    if not example_texts:
        return list((dates if is_date else pd.to_timedelta(np.rint(values * SECONDS_PER_HOUR), "s")).astype("str"))
    example_dates = convert_days_to_dates(example_values / units_per_day)
    date_format = DateFormat.from_examples(example_texts, list(example_dates.to_pydatetime()))
    texts = [date_format.format_date(date) for date in dates.to_pydatetime()]
    errors = np.abs(column.schema.parse_literals(pd.Series(texts, dtype="str")) - values)
    is_exact = errors * SECONDS_PER_DAY / units_per_day < MAX_ERROR_SECONDS
    if is_exact.all():
        return texts
    return list(np.where(is_exact, np.array(texts, dtype=object), column.get_texts(column.find_nearest_rows(values))))
