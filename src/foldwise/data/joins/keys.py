"""Row ids and join keys."""

import numpy as np
import pandas as pd

from foldwise.errors import InputError
from foldwise.io.table import Table
from foldwise.utils.formatting import format_count, format_values

MAX_REPORTED_ROW_COUNT = 4


def get_row_ids(table: Table, id_column: str | None) -> pd.Series:
    """Return the ids as written, or the row numbers from 1 if `id_column` is None. An empty id is an error."""
    if not id_column:
        return pd.Series(np.arange(1, len(table.frame) + 1), index=table.frame.index).astype("str")
    table.require_columns([id_column], " (the `id`)")
    ids = table.get_text(id_column).astype("str")
    is_empty = ids == ""
    if is_empty.any():
        raise InputError(f"{table.format_location(is_empty.idxmax())}: {id_column!r} is empty. Every row needs an id.")
    return ids


def normalize_ids(ids: pd.Series) -> pd.Series:
    """Return the ids in the form in which they are compared: 17.0 equals 17, but 017 does not."""
    return ids.str.replace(r"^(\d+)\.0$", r"\1", regex=True)


def check_unique_ids(table: Table, ids: pd.Series, id_column: str) -> None:
    """Raise an error that names the lines of the first repeated id."""
    normalized_ids = normalize_ids(ids)
    repeated_ids = normalized_ids[normalized_ids.duplicated()]
    if repeated_ids.empty:
        return
    repeated_id = repeated_ids.iloc[0]
    location = table.format_location(repeated_ids.index[0])
    line_numbers = normalized_ids.index[normalized_ids == repeated_id]
    raise InputError(
        f"{location}: the {id_column!r} {repeated_id!r} is repeated (see {format_values(line_numbers)}). "
        "An id must be unique. For several rows per entity, omit `id` and set `group_by`."
    )


def find_id_indices(ids: pd.Series, keys: pd.Index) -> np.ndarray:
    """Return the index of each id in `keys`, or -1. Letter case is ignored unless it distinguishes two ids."""
    normalized_ids = normalize_ids(ids)
    indices = keys.get_indexer(normalized_ids)
    if (indices < 0).any():
        lowercase_keys = keys.str.lower()
        lowercase_ids = normalized_ids.str.lower()
        if lowercase_keys.is_unique and lowercase_ids.nunique() == normalized_ids.nunique():
            indices = lowercase_keys.get_indexer(lowercase_ids)
    return np.asarray(indices)


def make_key_index(keys: pd.Series) -> pd.Index:
    """Convert keys to a non-categorical index, of strings if there are none."""
    return pd.Index(keys.to_numpy(), dtype=None if len(keys) else "str")


def index_by_key(table: Table, frame: pd.DataFrame, keys: pd.Series) -> pd.DataFrame:
    """Return the rows of `frame` that have an entry in `keys`, indexed by key.

    Identical rows count once. Different rows with the same key are an error that quotes them from `table`.
    """
    frame = frame.loc[keys.index]
    keys = keys[~pd.concat([keys, frame], axis=1).duplicated()]
    conflicting_keys = keys[keys.duplicated(keep=False)]
    if len(conflicting_keys):
        line_numbers = conflicting_keys.index[conflicting_keys == conflicting_keys.iloc[0]]
        example_rows = table.frame.loc[line_numbers].head(MAX_REPORTED_ROW_COUNT)
        examples = "\n".join(
            f"  {table.format_location(line_number)}: {', '.join(map(str, row))}"
            for line_number, row in example_rows.iterrows()
        )
        repeated_keys = format_count(conflicting_keys.nunique(), "repeated key")
        raise InputError(
            f"{table.name} has conflicting rows for {repeated_keys}, such as:\n"
            f"{examples}\nKeep one row per key, or set `aggregate` for this table."
        )
    return frame.loc[keys.index].set_axis(make_key_index(keys))
