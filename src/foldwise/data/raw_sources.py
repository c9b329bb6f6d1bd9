"""Which column of the training table each raw column copies."""

import re
from dataclasses import replace

from foldwise.config.data import DataConfig
from foldwise.config.raw_columns import RawColumnRequest
from foldwise.config.tables import ColumnConfig
from foldwise.data.column_selection import ExclusionReason
from foldwise.data.grouping import ValidationPlan
from foldwise.data.raw_columns import RAW_GROUP_COLUMN, RAW_PREFIX, RAW_TIME_COLUMN
from foldwise.data.schema.inference import infer_column
from foldwise.data.training_table import TrainingTable
from foldwise.errors import InputError
from foldwise.utils.formatting import format_suggestion, join_words
from foldwise.utils.frames import assign_columns

# `day` or `visit_day`, but not `steps_per_day` or `response_time`.
PANEL_TIME_NAME_PATTERN = re.compile(
    r"(.*(?<!per)[\W_])?(day|date|week|month|quarter|year|period|wave)|time|timestamp|visit|t", re.IGNORECASE
)
# The fraction of the rows of groups with several rows that a time must tell apart.
MIN_DISTINCT_TIME_FRACTION = 0.95


def find_raw_sources(
    request: RawColumnRequest,
    table: TrainingTable,
    config: DataConfig,
    validation: ValidationPlan,
    entity_column: str | None,
) -> dict[str, str]:
    """Return the name of the source column by raw column name.

    The study's group and time are those of the config, or else of the selected scheme, or else of another scheme that
    was measured: a panel whose folds are ordered in time still has its groups. The last resort for the time
    is a column that orders the rows within the groups.

    Raises
    ------
    InputError
        If `request` names a column that does not exist, or that gives the target away.
    """
    for name in request.names:
        if name == config.target or _restates_target(table, name):
            raise InputError(f"config: imputers: {name!r} is the target or restates it, so an imputer cannot use it.")
        if name != config.id and name not in table.columns:
            raise InputError(f"config: imputers: {name!r} is not a column. {format_suggestion(name, table.columns)}")
    sources = {RAW_PREFIX + name: name for name in request.names}
    if not request.includes_panel:
        return sources

    groupings = [validation.grouping, *(alternative.grouping for alternative in validation.alternatives)]
    group_columns = [config.group_column, *(grouping.group_column for grouping in groupings), entity_column]
    time_columns = [config.time_by, *(grouping.time_column for grouping in groupings)]
    if config.group_by is not False and (group_column := next(filter(None, group_columns), None)):
        sources[RAW_GROUP_COLUMN] = group_column
        time_columns.append(_find_time_within_groups(table, group_column))
    if config.time_by is not False and (time_column := next(filter(None, time_columns), None)):
        sources[RAW_TIME_COLUMN] = time_column
    return sources


def _find_time_within_groups(table: TrainingTable, group_column: str) -> str | None:
    """Return the first complete date, or number with a time's name, that tells the rows of each group apart."""
    frame = table.merged.frame.iloc[table.target.labelled_indices]
    frame = frame[frame[group_column].notna() & frame[group_column].duplicated(keep=False)]
    for name, column in table.merged.direct_columns.items():
        is_time = column.type == "date" or (column.type == "number" and PANEL_TIME_NAME_PATTERN.fullmatch(name))
        if not is_time or frame[name].isna().any() or _restates_target(table, name):
            continue
        if (~frame.duplicated([group_column, name])).mean() >= MIN_DISTINCT_TIME_FRACTION:
            return name
    return None


def _restates_target(table: TrainingTable, name: str) -> bool:
    return table.selection.exclusions.get(name) is ExclusionReason.TARGET_EQUIVALENT


def add_id_column(table: TrainingTable, id_column: str, config: DataConfig) -> TrainingTable:
    """Return `table` with its parsed ids as a column that is neither a feature nor listed as excluded."""
    column_config = config.columns.get(id_column, ColumnConfig())
    column, values = infer_column(table.merged.main_table, id_column, column_config, config.missing)
    merged = replace(table.merged, frame=assign_columns(table.merged.frame, {id_column: values}))
    return replace(table, merged=merged, raw_columns=table.raw_columns | {id_column: column})


def describe_raw_sources(raw_sources: dict[str, str]) -> list[str]:
    """Return a note that names the study's group and time, if imputers get them."""
    roles = {RAW_GROUP_COLUMN: "group", RAW_TIME_COLUMN: "time"}
    clauses = [f"{raw_sources[name]!r} as the {role}" for name, role in roles.items() if name in raw_sources]
    return [f"By default, the imputers that use groups or times take {join_words(clauses)}."] if clauses else []
