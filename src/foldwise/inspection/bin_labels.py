"""Names for the bounds and the bins of a column's values."""

import itertools

import pandas as pd

from foldwise.utils.formatting import format_number

# A smaller integer may be a year, so it has no thousands separator.
MIN_SEPARATED_INTEGER = 10_000


def format_bound(value: object) -> str:
    """Format a date without its time, a small integer as it is written, and any other number by `format_number`."""
    match value:
        case pd.Timestamp():
            return f"{value:%Y-%m-%d}"
        case float() if value.is_integer() and abs(value) < MIN_SEPARATED_INTEGER:
            return f"{value:.0f}"
        case float():
            return format_number(value)
        case _:
            return str(value)


def describe_bins(intervals: pd.Index) -> list[str]:
    """Name consecutive `intervals` without the two outer bounds, each of which is the value of a single row."""
    edges = [format_bound(interval.right) for interval in intervals[:-1]]
    if not edges:
        return ["any value"] * len(intervals)
    return [f"up to {edges[0]}", *(f"{low} to {high}" for low, high in itertools.pairwise(edges)), f"over {edges[-1]}"]
