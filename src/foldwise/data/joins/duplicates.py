"""Whether the equal rows of a one-to-many side table are one event or several."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from foldwise.config.tables import SideTableConfig
from foldwise.data.joins.sources import DuplicateEvidence, ParsedTable, SourceSchema
from foldwise.data.schema.columns import ID_NAME_PATTERN
from foldwise.errors import InputError
from foldwise.io.dates import SECONDS_PER_DAY
from foldwise.io.table import Table
from foldwise.utils.formatting import format_values

# In fewer distinct rows, a column may be unique, or every row repeated, by coincidence.
MIN_DISTINCT_ROW_COUNT = 20
SECONDS_PER_MINUTE = 60
MIN_PRECISE_TIME_FRACTION = 0.5
EVERY_ROW_REPEATED = DuplicateEvidence("every row is repeated")


def find_duplicate_events(table: Table, source: SourceSchema) -> pd.Series:
    """Mark the rows that repeat an earlier event, and add a note to the table if it has equal rows.

    Equal rows are separate events, unless the evidence in `source` applies to them, or the whole table is there more
    than once. That evidence is from training, so that the events of one key do not depend on those of another.
    """
    assert isinstance(source.file_config, SideTableConfig)
    no_duplicates = pd.Series(False, index=table.frame.index)
    if source.file_config.deduplicate is False:
        return no_duplicates
    is_repeated = table.frame.duplicated()
    if not is_repeated.any():
        return no_duplicates

    evidence = source.duplicate_evidence
    absent_names = [name for name in source.event_columns if name not in table.frame]
    if absent_names and evidence and evidence.column_name is None:
        raise InputError(
            f"{table.format_location(is_repeated.idxmax())} equals an earlier row. Equal rows count once, but these "
            f"may differ in {format_values(absent_names)}, which the table had in training. Add the column(s)."
        )
    if evidence is None and not absent_names and _is_table_repeated(table.frame):
        evidence = EVERY_ROW_REPEATED
    is_duplicate = is_repeated & _find_covered_rows(table, evidence)
    if (separate_count := (is_repeated & ~is_duplicate).sum()) > 0:
        remedy = f"give their {evidence.column_name!r}" if evidence else "set `deduplicate: true`"
        table.notes.append(
            f"{table.name}: {separate_count:,} row(s) equal an earlier row, and count as separate events. If they are "
            f"not, {remedy}."
        )
    if evidence and is_duplicate.any():
        table.notes.append(
            f"{table.name}: {is_duplicate.sum():,} row(s) equal an earlier row, and are not counted, because "
            f"{evidence.reason}."
        )
    return is_duplicate


def _find_covered_rows(table: Table, evidence: DuplicateEvidence | None) -> pd.Series | bool:
    """Return whether `evidence` applies to each row, or to all. It needs a value in its column, if it has one."""
    if evidence is None or evidence.column_name is None:
        return evidence is not None
    return evidence.column_name in table.frame and table.get_text(evidence.column_name) != ""


def _is_table_repeated(frame: pd.DataFrame) -> bool:
    """Return whether `frame` consists of two or more copies of a table."""
    row_counts = frame.groupby(list(frame), observed=True, dropna=False).size().to_numpy()
    return bool(len(row_counts) >= MIN_DISTINCT_ROW_COUNT and np.gcd.reduce(row_counts) > 1)


def find_duplicate_evidence(side: ParsedTable, key_name: str) -> DuplicateEvidence | None:
    """Return why equal rows of a training table, if it had any, could not be separate events; None if they could."""
    assert isinstance(side.source.file_config, SideTableConfig)
    deduplicate = side.source.file_config.deduplicate
    if deduplicate is not None:
        return DuplicateEvidence("`deduplicate` is true") if deduplicate else None
    is_repeated = side.table.frame.duplicated()
    distinct_rows = side.table.frame[~is_repeated]
    has_enough_rows = len(distinct_rows) >= MIN_DISTINCT_ROW_COUNT
    for name, values in distinct_rows.items():
        if name == key_name or not values.is_unique:
            continue
        has_id_name = bool(ID_NAME_PATTERN.search(str(name)))
        if has_id_name or (has_enough_rows and _has_id_form(values.astype("str"), side.frame.columns)):
            return DuplicateEvidence(f"{name!r} identifies each event", str(name))
    for name, column in side.source.input_columns.items():
        if column.type != "date" or not _has_seconds(side.frame[name]):
            continue
        key_times = pd.DataFrame({"key": side.keys, "time": side.frame[name]})
        if not key_times[~is_repeated].duplicated().any():
            return DuplicateEvidence(f"no other events of one key have the same {name!r}, to the second", name)
    if has_enough_rows and is_repeated.any() and side.table.frame.duplicated(keep=False).all():
        return EVERY_ROW_REPEATED
    return None


def _has_id_form(texts: pd.Series, parsed_names: Collection[str]) -> bool:
    """Return whether a column that is not aggregated has integers, or codes that contain a digit."""
    is_code = texts.str.fullmatch(r"\d+|[\w#-]*[A-Za-z][\w#/-]*") & texts.str.contains(r"\d")
    return texts.name not in parsed_names and bool(is_code.all())


def _has_seconds(days: pd.Series) -> bool:
    seconds = (days.dropna() * SECONDS_PER_DAY).round() % SECONDS_PER_MINUTE
    return bool((seconds != 0).mean() >= MIN_PRECISE_TIME_FRACTION)
