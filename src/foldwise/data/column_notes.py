"""Notes on features whose values may have been misinterpreted, such as unlisted missing-value codes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from foldwise.config.data import DataConfig
from foldwise.config.tables import ColumnConfig
from foldwise.data.row_dates import is_age_like
from foldwise.data.schema.columns import ColumnSchema
from foldwise.data.sentinels import describe_sentinel_numbers, describe_sentinels, find_sentinels
from foldwise.io.parsing import NULL_MARKERS
from foldwise.utils.formatting import format_values

# The days from 0001-01-01 to 1970-01-01. Counted from the former, no date is zero or negative.
EPOCH_ORDINAL = 719_163


def describe_feature_columns(frame: pd.DataFrame, columns: Sequence[ColumnSchema], config: DataConfig) -> list[str]:
    """Return the notes on the feature `columns` of the labelled rows in `frame`."""
    notes = [_describe_single_date(frame, columns, config)]
    for column in columns:
        notes.append(_describe_column(column, frame[column.name], config.columns.get(column.name)))
    return [note for note in notes if note]


def _describe_single_date(frame: pd.DataFrame, columns: Sequence[ColumnSchema], config: DataConfig) -> str | None:
    date_names = [column.name for column in columns if column.type == "date"]
    if len(date_names) != 1:
        return None
    [name] = date_names
    if name == config.time_by or is_age_like(frame[name].to_numpy()):
        return None
    return (
        f"The models use the cyclic components of {name!r}, such as the weekday, and not the date itself. To use the "
        "elapsed time, derive its difference from another date."
    )


def _describe_column(column: ColumnSchema, values: pd.Series, column_config: ColumnConfig | None) -> str | None:
    name = column.name
    if column.flag_digest:
        return f"{name!r} has one value and blanks, so the models use it as a flag: whether a row has that value."
    if column.type == "text":
        return f"{name!r} is free text: the models use its length and its n-grams, if they predict the target."
    return describe_suspected_markers(column, values, column_config)


def describe_suspected_markers(
    column: ColumnSchema, values: pd.Series, column_config: ColumnConfig | None
) -> str | None:
    """Return a note on the parsed `values` that seem to denote a missing value, or None if there are none."""
    name = column.name
    if column.type == "number":
        return describe_sentinel_numbers(name, values.to_numpy(), column_config.valid_values if column_config else ())
    if column.type == "date":
        return _describe_sentinel_dates(name, values.to_numpy())
    if column_config:
        return None
    null_labels = [label for key, label in column.categories.items() if key in NULL_MARKERS]
    if null_labels:
        return (
            f"In {name!r}, {format_values(null_labels)} is read as a category. "
            "If it denotes a missing value, add it to `missing`."
        )
    return None


def _describe_sentinel_dates(name: str, days: np.ndarray) -> str | None:
    ordinals = days + EPOCH_ORDINAL
    sentinels = find_sentinels(ordinals)
    if not sentinels:
        return None
    texts = [str(np.datetime64(int(ordinal) - EPOCH_ORDINAL, "D")) for ordinal in sentinels]
    return describe_sentinels(name, texts, row_count=int(np.isin(ordinals, sentinels).sum()))
