"""Left joins of parsed side tables to the main table. No row is lost or duplicated."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from foldwise.config.data import DataConfig
from foldwise.config.tables import SideTableConfig
from foldwise.data.imputation_rules import CompiledLookup, find_key_indices
from foldwise.data.joins.cutoff import KeyedFrame, check_missing_cutoff, describe_later_dates, select_cutoff_column
from foldwise.data.joins.duplicates import find_duplicate_events, find_duplicate_evidence
from foldwise.data.joins.events import Events, aggregate_events, build_events, find_time_columns
from foldwise.data.joins.keys import check_unique_ids, find_id_indices, index_by_key, make_key_index, normalize_ids
from foldwise.data.joins.sources import ParsedTable, SourceSchema
from foldwise.data.schema.columns import ColumnSchema
from foldwise.data.summary import JoinStatistics
from foldwise.errors import InputError
from foldwise.io.table import Table
from foldwise.utils.formatting import format_values

EXAMPLE_KEY_COUNT = 3


@dataclass
class MergedTable:
    """The main table with its side tables joined to it.

    Attributes
    ----------
    ids : Series of shape (n_rows,)
        The row ids.
    frame : DataFrame of shape (n_rows, n_columns)
        The parsed values, indexed by the line numbers of the main table.
    main_table : Table
        The main table as read.
    sources : list of SourceSchema
        The schemas of the main table and of the side tables.
    all_column_names : set of str
        The column names of every file, read or not, and of `frame`.
    lookups : list of CompiledLookup
        The side tables that are joined on a key other than the id. They apply again once a missing key is imputed.
    joins : list of JoinStatistics
        How each side table matched.
    notes : list of str
        Messages on how the tables were read and joined.
    warnings : list of str
        Messages on aggregates that may include later events.
    """

    ids: pd.Series
    frame: pd.DataFrame
    main_table: Table
    sources: list[SourceSchema]
    all_column_names: set[str]
    lookups: list[CompiledLookup] = field(default_factory=list)
    joins: list[JoinStatistics] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def columns(self) -> dict[str, ColumnSchema]:
        """The output columns of all sources."""
        columns = [*source.output_columns for source in self.sources]
        return {column.name: column for column in columns}

    @property
    def direct_columns(self) -> dict[str, ColumnSchema]:
        """The columns of `frame` that describe the row itself, being neither aggregated nor looked up."""
        lookup_names = {*lookup.output_names for lookup in self.lookups}
        columns = [*source.output_columns for source in self.sources if not source.aggregations]
        return {
            column.name: column for column in columns if column.name in self.frame and column.name not in lookup_names
        }


def join_tables(tables: Sequence[ParsedTable], config: DataConfig, *, is_training: bool) -> MergedTable:
    """Join the side tables, in order, to the first table.

    In training, the ids must be unique, every side table must match a row, and the cutoff columns are selected.
    """
    main, *side_tables = tables
    if config.id and is_training:
        check_unique_ids(main.table, main.keys, config.id)
    merged = MergedTable(
        ids=main.keys,
        frame=main.frame,
        main_table=main.table,
        sources=[main.source],
        all_column_names={*parsed.table.frame.columns for parsed in tables},
    )
    for side_table in side_tables:
        _SideTableJoin(merged, side_table, config, is_training=is_training).append_columns()
    merged.all_column_names.update(merged.frame.columns)
    merged.notes = [*parsed.table.notes for parsed in tables]
    return merged


class _SideTableJoin:
    """The join of one side table to the tables before it."""

    def __init__(self, merged: MergedTable, side: ParsedTable, config: DataConfig, *, is_training: bool) -> None:
        assert isinstance(side.source.file_config, SideTableConfig)
        self.merged = merged
        self.side = side
        self.side_config = side.source.file_config
        self.time_by = config.time_by or None
        self.is_training = is_training
        self.key_name = config.get_join_key(self.side_config) or ""
        self.is_lookup = self.key_name != config.id and not side.is_nested

        side_keys = side.keys if self.is_lookup or side.is_nested else normalize_ids(side.keys)
        self.side_keys = side_keys.dropna()
        self.distinct_keys = make_key_index(self.side_keys.drop_duplicates())
        # The index of each merged row's key in `distinct_keys`, or -1.
        if side.is_nested:
            self.row_key_codes = self.distinct_keys.get_indexer(np.arange(len(merged.frame)))
        elif self.is_lookup:
            self.row_key_codes = find_key_indices(self.distinct_keys, merged.frame, [self.key_name])
        else:
            self.row_key_codes = find_id_indices(merged.ids, self.distinct_keys.astype("str"))

    def append_columns(self) -> None:
        """Add the side table's output columns, schema and statistics to the merged table."""
        merged = self.merged
        source = self.side.source
        statistics = self._compute_statistics()
        if self.is_training and not statistics.matched_count:
            raise InputError(self._describe_key_mismatch())

        if source.aggregations:
            if self.is_training:
                source = replace(
                    source,
                    event_columns=[name for name in self.side.table.frame if name != self.key_name],
                    duplicate_evidence=find_duplicate_evidence(self.side, self.key_name),
                )
            events = self._deduplicate_events(source)
            if self.is_training:
                source = self._fit_cutoff(source, events)
            joined_frame = self._join_aggregates(source, events)
        else:
            joined_frame = self._join_by_key(index_by_key(self.side.table, self.side.frame, self.side_keys))
        if self.is_training and self.side_config.embed and (source.cutoff_column or not self.is_lookup):
            raise InputError(
                f"{self.side.table.name}: `embed: true` needs a `key` other than the id, and aggregates without a "
                "cutoff. This table is passed at prediction."
            )
        joined_frame = joined_frame.set_axis(source.output_names, axis=1).set_axis(merged.frame.index)
        merged.frame = pd.concat([merged.frame, joined_frame], axis=1)
        merged.sources.append(source)
        merged.joins.append(statistics)

    def _compute_statistics(self) -> JoinStatistics:
        matched_codes = self.row_key_codes[self.row_key_codes >= 0]
        return JoinStatistics(
            table_name=self.side.table.name,
            key=self.key_name,
            row_count=len(self.side.frame),
            matched_count=len(matched_codes),
            unused_key_count=len(self.distinct_keys) - len(np.unique(matched_codes)),
            file=self.side_config.file,
        )

    def _describe_key_mismatch(self) -> str:
        row_keys = self.merged.frame[self.key_name] if self.is_lookup else self.merged.ids
        row_examples = format_values(row_keys.dropna().head(EXAMPLE_KEY_COUNT))
        side_examples = format_values(self.distinct_keys[:EXAMPLE_KEY_COUNT]) or "no rows"
        return (
            f"No {self.key_name!r} in {self.side.table.name} matches a row: it has {side_examples}; "
            f"the rows have {row_examples}."
        )

    def _join_by_key(self, frame_by_key: pd.DataFrame) -> pd.DataFrame:
        """Return the row of `frame_by_key` for each merged row, and register the frame if it is a lookup."""
        if self.is_lookup:
            lookup = CompiledLookup(
                title=f"by {self.key_name} from {self.side.table.name}",
                config=self.side_config,
                key_names=[self.key_name],
                table=frame_by_key.set_axis(self.side.source.output_names, axis=1),
            )
            self.merged.lookups.append(lookup)
        arrays = {name: values.array.take(self.row_key_codes, allow_fill=True) for name, values in frame_by_key.items()}
        return pd.DataFrame(arrays, index=range(len(self.row_key_codes)))

    def _deduplicate_events(self, source: SourceSchema) -> KeyedFrame:
        """Return the rows to aggregate."""
        is_duplicate = find_duplicate_events(self.side.table, source)
        keys = self.side_keys[~is_duplicate[self.side_keys.index]]
        key_codes = self.distinct_keys.get_indexer(keys.to_numpy())
        return KeyedFrame(self.side.frame.loc[keys.index], self.side.source.input_columns, key_codes)

    def _fit_cutoff(self, source: SourceSchema, events: KeyedFrame) -> SourceSchema:
        """Return `source` with its cutoff column and its time columns, if it has a cutoff."""
        cutoff_column = self._select_cutoff(events)
        if cutoff_column is None:
            return source
        time_columns = find_time_columns(self.side_config, events.columns, self.merged.columns[cutoff_column].type)
        return replace(source, cutoff_column=cutoff_column, time_columns=time_columns)

    def _select_cutoff(self, events: KeyedFrame) -> str | None:
        """Select the cutoff column, and report the choice or its absence."""
        table = self.side.table
        rows = KeyedFrame(self.merged.frame, self.merged.direct_columns, self.row_key_codes)
        cutoff_column = select_cutoff_column(self.side_config, rows, events, time_by=self.time_by)
        if cutoff_column:
            table.notes.append(f"{table.name}: each row's aggregates use only events before its {cutoff_column!r}.")
            table.notes.extend(describe_later_dates(table.name, self.side_config, rows, events, cutoff_column))
            return cutoff_column
        if self.side_config.windows:
            raise InputError(f"{table.name}: `windows` need the time of each row. Name its column in `as_of`.")
        if self.side_config.as_of is not False:
            self.merged.warnings += check_missing_cutoff(
                table.name, self.side_config, rows, events, time_by=self.time_by
            )
        return None

    def _report_missing_times(self, source: SourceSchema, events: Events, cutoffs: np.ndarray) -> None:
        """Add a note for the events that no aggregate counts because their time or their row's cutoff is missing."""
        table = self.side.table
        if row_count := np.count_nonzero(np.isnan(cutoffs) & (self.row_key_codes >= 0)):
            table.notes.append(
                f"{table.name}: {row_count:,} row(s) have events but no {source.cutoff_column!r}, so their aggregates "
                "are missing."
            )
        if event_count := np.count_nonzero(np.isnan(events.times) & np.isin(events.key_codes, self.row_key_codes)):
            table.notes.append(
                f"{table.name}: {event_count:,} event(s) have no {format_values(source.time_columns)}, so they are "
                "not aggregated."
            )

    def _join_aggregates(self, source: SourceSchema, side: KeyedFrame) -> pd.DataFrame:
        """Aggregate per row if there is a cutoff, and otherwise once per key."""
        event_config = source.get_event_config()
        if source.cutoff_column:
            cutoff_type = self.merged.columns[source.cutoff_column].type
            events = build_events(side.frame, side.key_codes, event_config, side.columns, cutoff_type)
            cutoffs = self.merged.frame[source.cutoff_column].to_numpy()
            self._report_missing_times(source, events, cutoffs)
            return aggregate_events(source.aggregations, events, self.row_key_codes, cutoffs)

        events = build_events(side.frame, side.key_codes, event_config, side.columns, cutoff_type=None)
        key_count = len(self.distinct_keys)
        frame_by_key = aggregate_events(source.aggregations, events, np.arange(key_count), np.full(key_count, np.inf))
        row_count_name = source.aggregations[0].name
        return self._join_by_key(frame_by_key.set_axis(self.distinct_keys)).fillna({row_count_name: 0})
