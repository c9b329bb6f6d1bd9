"""Dates that a spreadsheet saved as serial numbers, such as 45322 for 2024-01-31."""

import re

import numpy as np

from foldwise.io.table import Table

# The serial numbers of 2000-01-01 and 2030-12-31, and of 1927-05-18 and 2091-08-24.
RECENT_SERIAL_RANGE = (36_526, 47_848)
SERIAL_RANGE = (10_000, 69_999)
MIN_DISTINCT_SERIAL_COUNT = 11

# These match the words of a column name.
_DATE_NAME_PATTERN = re.compile(r"\b(?<!to )(date|datum|fecha|dob|birthdate|birthday|datetime|timestamp)\b")
_EVENT_NAME_PATTERN = re.compile(
    r"\b(day|time|month|start|end|due|since|at|on|joined|created|updated|opened|closed|hired|signup|registered)$"
)
_OTHER_NAME_PATTERN = re.compile(
    r"zip|post|plz|code|fips|\b(id|no|nr|number|n|count|total|amount|units|steps|price|salary|income|pay|per)\b"
)


def are_serial_dates(table: Table, column_name: str, values: np.ndarray) -> bool:
    """Return whether a numeric column holds serial dates, judging by its name and the range of its `values`.

    If many distinct values all fit recent dates but the name does not say what they are, a note is added to `table`.
    """
    observed = values[~np.isnan(values)]
    if not _is_within(observed, SERIAL_RANGE):
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", column_name).lower().strip()
    if _DATE_NAME_PATTERN.search(words):
        return True
    if not _is_within(observed, RECENT_SERIAL_RANGE) or _OTHER_NAME_PATTERN.search(words):
        return False
    if _EVENT_NAME_PATTERN.search(words):
        return True
    if len(np.unique(observed)) >= MIN_DISTINCT_SERIAL_COUNT and not (observed % 1).any():
        table.notes.append(
            f"{column_name!r} is read as numbers, from {observed.min():g} to {observed.max():g}. If they are a "
            f"spreadsheet's serial dates, set `columns: {{{column_name}: date}}`."
        )
    return False


def _is_within(values: np.ndarray, bounds: tuple[int, int]) -> bool:
    lower_bound, upper_bound = bounds
    return bool(values.size and lower_bound <= values.min() and values.max() <= upper_bound)
