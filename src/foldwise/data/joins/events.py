"""Point-in-time aggregation of the events, which are the rows of a one-to-many side table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import override

import numpy as np
import pandas as pd
from pandas.api.indexers import BaseIndexer

from foldwise.config.tables import ColumnType, SideTableConfig
from foldwise.data.derived_features import add_derived_features
from foldwise.data.joins.aggregations import TOTAL_FUNCTIONS, Aggregation
from foldwise.data.schema.columns import ColumnSchema

# The methods of pandas' `Rolling` whose name differs from that of the aggregate function.
ROLLING_METHODS = frozendict(latest="last", distinct="nunique", share="mean")


@dataclass(frozen=True)
class Events:
    """The rows of a one-to-many side table.

    Attributes
    ----------
    key_codes : ndarray of shape (n_events,)
        The integer code of each event's key.
    frame : DataFrame of shape (n_events, n_columns)
        The parsed and derived columns.
    times : ndarray of shape (n_events,)
        When each event occurred.
    availability_times : mapping of str to ndarray of shape (n_events,)
        For a column whose values become known after their event, as a payment date does, when they become known.
    """

    key_codes: np.ndarray
    frame: pd.DataFrame
    times: np.ndarray
    availability_times: Mapping[str, np.ndarray] = field(default_factory=dict)


def find_time_columns(
    side_config: SideTableConfig, columns: Mapping[str, ColumnSchema], time_type: ColumnType
) -> list[str]:
    """Return the columns of type `time_type` that say when an event occurred. Of several dates, the latest counts."""
    if side_config.order_by and columns[side_config.order_by].type == time_type:
        return [side_config.order_by]
    if time_type != "date":
        return []
    return list_dates_known_later(side_config, columns)


def list_dates_known_later(side_config: SideTableConfig, columns: Mapping[str, ColumnSchema]) -> list[str]:
    """Return the date columns whose values are known only once they have passed."""
    return [
        name for name, column in columns.items() if column.type == "date" and name not in side_config.known_in_advance
    ]


def build_events(
    frame: pd.DataFrame,
    key_codes: np.ndarray,
    side_config: SideTableConfig,
    columns: Mapping[str, ColumnSchema],
    cutoff_type: ColumnType | None,
) -> Events:
    """Add the side table's derived features to `frame` in place, and determine the times of its rows.

    `cutoff_type` is the type of the cutoff column. If it is None, the times only order the events.
    """
    columns = add_derived_features(frame, side_config.features, columns)
    if cutoff_type is None:
        if side_config.order_by:
            return Events(key_codes, frame, times=frame[side_config.order_by].fillna(-np.inf).to_numpy())
        return Events(key_codes, frame, times=np.zeros(len(frame)))

    times = frame[find_time_columns(side_config, columns, cutoff_type)].max(axis=1).to_numpy()
    # A date in an event, such as its payment date, is known only once it has passed. So is a feature derived from it.
    availability_times = {}
    if cutoff_type == "date":
        date_names = list_dates_known_later(side_config, columns)
        availability_times = {name: np.maximum(times, frame[name].to_numpy()) for name in date_names}
    for feature in side_config.features:
        term_times = [availability_times[term] for term in feature.of if term in availability_times]
        availability_times[feature.name] = np.max([times, *term_times], axis=0)
    return Events(key_codes, frame, times, availability_times)


def aggregate_events(
    aggregations: Sequence[Aggregation], events: Events, key_codes: np.ndarray, cutoffs: np.ndarray
) -> pd.DataFrame:
    """Aggregate, for each query, the events that have its key and are earlier than its cutoff.

    A query with no such event gets missing values, whether or not later events exist; only its row counts and its
    windowed totals are 0. A query with no cutoff gets missing values throughout.

    Parameters
    ----------
    aggregations : sequence of Aggregation
        The output columns. The first is the count of all earlier rows.
    events : Events
        The side table.
    key_codes : ndarray of shape (n_queries,)
        The key of each query, coded as in `events`.
    cutoffs : ndarray of shape (n_queries,)
        The exclusive upper time limit of each query; NaN if it is unknown.

    Returns
    -------
    DataFrame of shape (n_queries, n_aggregations)
    """
    has_cutoff = ~np.isnan(cutoffs)
    cutoffs = np.where(has_cutoff, cutoffs, -np.inf)
    frame = pd.DataFrame(
        {aggregation.name: _compute_column(aggregation, events, key_codes, cutoffs) for aggregation in aggregations}
    )
    has_events = frame[aggregations[0].name] > 0
    for aggregation in aggregations:
        is_defined_without_events = bool(aggregation.window) or not aggregation.column_name
        frame[aggregation.name] = frame[aggregation.name].where(has_cutoff & (has_events | is_defined_without_events))
    return frame


def _compute_column(
    aggregation: Aggregation, events: Events, key_codes: np.ndarray, cutoffs: np.ndarray
) -> np.ndarray | pd.Categorical:
    if aggregation.column_name:
        values = events.frame[aggregation.column_name]
        times = events.availability_times.get(aggregation.column_name, events.times)
    else:
        values = pd.Series(np.ones(len(events.key_codes)))
        times = events.times
    numbers = _encode_values(values, aggregation)
    is_usable = ~np.isnan(times) & ~np.isnan(numbers)

    # Each query becomes an entry without a value, and takes the window that ends just before it.
    query_count = len(key_codes)
    results = _aggregate_preceding(
        aggregation,
        key_codes=np.append(key_codes, events.key_codes[is_usable]),
        times=np.append(cutoffs, times[is_usable]),
        values=np.append(np.full(query_count, np.nan), numbers[is_usable]),
    )[:query_count]

    if aggregation.function == "latest" and isinstance(values.dtype, pd.CategoricalDtype):
        return pd.Categorical.from_codes(np.nan_to_num(results, nan=-1).astype(int), dtype=values.dtype)
    return np.nan_to_num(results) if aggregation.function in TOTAL_FUNCTIONS else results


def _encode_values(values: pd.Series, aggregation: Aggregation) -> np.ndarray:
    """Return the floats to aggregate: the numbers, the category codes, or for `share` an indicator."""
    if aggregation.function == "share":
        values = (values == aggregation.category).astype(float).where(values.notna())
    elif isinstance(values.dtype, pd.CategoricalDtype):
        values = values.cat.codes.where(values.notna())
    return np.asarray(values.to_numpy(float))


def _aggregate_preceding(
    aggregation: Aggregation, *, key_codes: np.ndarray, times: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """Aggregate, for each entry, the preceding entries of its key within the window. All shapes are (n_entries,).

    Among entries with the same time, those with a NaN value come first, so that they include none of the others.
    """
    order = np.lexsort((values, ~np.isnan(values), times, key_codes))
    start_times = times - aggregation.window if aggregation.window else np.full(len(order), -np.inf)
    window_starts = np.searchsorted(_pack_pairs(key_codes, times)[order], _pack_pairs(key_codes, start_times)[order])
    indexer = _ExplicitWindowIndexer(start=window_starts, end=np.arange(len(order)))
    rolling = pd.Series(values[order]).rolling(indexer, min_periods=0)
    method_name = ROLLING_METHODS.get(aggregation.function, aggregation.function)
    results = np.empty(len(order))
    results[order] = getattr(rolling, method_name)()
    return results


def _pack_pairs(key_codes: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Pack (key, time) pairs as complex numbers, which `searchsorted` orders by real and then imaginary part."""
    pairs = key_codes.astype(complex)
    pairs.imag = times
    return pairs


class _ExplicitWindowIndexer(BaseIndexer):
    """Rolling windows whose bounds are given as the arrays `start` and `end`."""

    @override
    def get_window_bounds(
        self,
        num_values: int = 0,
        min_periods: int | None = None,
        center: bool | None = None,
        closed: str | None = None,
        step: int | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        return self.start, self.end
