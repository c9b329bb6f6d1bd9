"""Selection of the cutoff: the column of the main table before which a side table's events are aggregated."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.config.tables import SideTableConfig
from foldwise.data.joins.events import find_time_columns, list_dates_known_later
from foldwise.data.row_dates import find_row_dates
from foldwise.data.schema.columns import ColumnSchema
from foldwise.errors import InputError

# A date that a smaller fraction of the events precede is a start date, such as a sign-up date, and not a cutoff.
MIN_EARLIER_EVENT_FRACTION = 0.1


@dataclass(frozen=True)
class KeyedFrame:
    """One side of a join.

    Attributes
    ----------
    frame : DataFrame of shape (n_rows, n_columns)
        The parsed values.
    columns : mapping of str to ColumnSchema
        The columns that may hold a time.
    key_codes : ndarray of shape (n_rows,)
        The index of each row's key among the side table's distinct keys, or -1.
    """

    frame: pd.DataFrame
    columns: Mapping[str, ColumnSchema]
    key_codes: np.ndarray


@dataclass(frozen=True)
class _RowDate:
    """A date column that can be the cutoff, and whether that would exclude any event."""

    name: str
    has_later_events: bool


def select_cutoff_column(
    side_config: SideTableConfig, rows: KeyedFrame, events: KeyedFrame, *, time_by: str | None
) -> str | None:
    """Return the cutoff column: the table's `as_of`, or else `time_by`, or else a detected date; None for no cutoff."""
    if side_config.as_of is False:
        return None
    configured_name = side_config.as_of or time_by
    if configured_name:
        return _validate_configured_cutoff(configured_name, side_config, rows, events)
    row_date = _detect_row_date(side_config, rows, events)
    if row_date and (side_config.windows or row_date.has_later_events):
        return row_date.name
    return None


def check_missing_cutoff(
    table_name: str, side_config: SideTableConfig, rows: KeyedFrame, events: KeyedFrame, *, time_by: str | None
) -> list[str]:
    """Return a warning for aggregates that have no cutoff, unless the dates show that every event precedes its row."""
    if time_by:
        cause = f"{table_name} has no time column to compare with {time_by!r}"
        remedy = "Name that column in its `order_by`"
    elif not find_time_columns(side_config, events.columns, "date"):
        cause = f"{table_name} has no date column"
        remedy = "Name its time column in its `order_by` and that of the rows in its `as_of`"
    elif _detect_row_date(side_config, rows, events) is None:
        cause = f"The rows have no date to use as a cutoff for {table_name}"
        remedy = "Name the column with the time of each row in that table's `as_of`"
    else:
        return []
    return [
        f"{cause}, so its aggregates count every event, and may include some from after the outcome. {remedy}, or set "
        "its `as_of: false` if no event is later."
    ]


def describe_later_dates(
    table_name: str, side_config: SideTableConfig, rows: KeyedFrame, events: KeyedFrame, cutoff_name: str
) -> list[str]:
    """Return a note for each date column that a row's cutoff hides although its event began before the cutoff."""
    if rows.columns[cutoff_name].type != "date":
        return []
    start_times = events.frame[find_time_columns(side_config, events.columns, "date")].min(axis=1)
    starts = pd.DataFrame({"key": events.key_codes, "time": start_times.to_numpy()}).dropna().sort_values("time")
    cutoffs = pd.DataFrame({"key": rows.key_codes, "cutoff": rows.frame[cutoff_name].to_numpy()}).dropna()
    # The first cutoff after each event, among the rows with its key.
    next_cutoffs = pd.merge_asof(
        starts,
        cutoffs.sort_values("cutoff"),
        left_on="time",
        right_on="cutoff",
        by="key",
        direction="forward",
        allow_exact_matches=False,
    )["cutoff"].to_numpy()
    notes = []
    for name in list_dates_known_later(side_config, events.columns):
        hidden_count = np.count_nonzero(events.frame[name].to_numpy()[starts.index] >= next_cutoffs)
        if hidden_count:
            notes.append(
                f"{table_name}: in {hidden_count:,} event(s), {name!r} is not before the row's {cutoff_name!r}, so it "
                "is blanked as future knowledge, with all that depends on it. If it is known when the event is "
                f"recorded, as a due date is, set this table's `known_in_advance: [{name}]`."
            )
    return notes


def _validate_configured_cutoff(
    name: str, side_config: SideTableConfig, rows: KeyedFrame, events: KeyedFrame
) -> str | None:
    """Return `name` if the events have a comparable time. If not, `as_of` is an error and `time_by` is ignored."""
    if name not in rows.columns or not rows.columns[name].is_numeric:
        raise InputError(
            f"{side_config.file}: the cutoff of its aggregates, {name!r}, must be a date or number column of an "
            "earlier table."
        )
    cutoff_type = rows.columns[name].type
    time_names = find_time_columns(side_config, events.columns, cutoff_type)
    if side_config.as_of:
        if not time_names:
            raise InputError(
                f"{side_config.file} has no {cutoff_type} column to compare with {name!r}. Name it in `order_by`."
            )
        return name
    if not time_names:
        return None
    if cutoff_type == "number" and not _is_same_scale(events.frame[time_names[0]], rows.frame[name]):
        return None
    return name


def _is_same_scale(event_times: pd.Series, row_times: pd.Series) -> bool:
    """Return whether two numeric columns can measure the same time. A year and a running number do not overlap."""
    return bool(event_times.between(row_times.min(), row_times.max()).any())


def _detect_row_date(side_config: SideTableConfig, rows: KeyedFrame, events: KeyedFrame) -> _RowDate | None:
    """Return the earliest row date that is not a start date, or None if either side has no suitable date."""
    time_names = find_time_columns(side_config, events.columns, "date")
    if not time_names:
        return None
    event_times = events.frame[time_names].max(axis=1).to_numpy()
    for name in find_row_dates(rows.frame, rows.columns):
        # The range of the row dates that have each event's key.
        date_ranges = rows.frame[name].groupby(rows.key_codes).agg(["min", "max"]).reindex(events.key_codes)
        if _has_enough_earlier_events(event_times, date_ranges["max"].to_numpy()):
            has_later_events = (event_times >= date_ranges["min"].to_numpy()).any()
            return _RowDate(name, bool(has_later_events))
    return None


def _has_enough_earlier_events(event_times: np.ndarray, row_dates: np.ndarray) -> bool:
    """Both arrays have shape (n_events,). `row_dates` is NaN for an event that matches no dated row."""
    is_matched = ~np.isnan(row_dates)
    return bool(is_matched.any() and np.mean((event_times < row_dates)[is_matched]) >= MIN_EARLIER_EVENT_FRACTION)
