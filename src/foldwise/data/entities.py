"""Detection of the column that identifies entities with several rows each."""

import numpy as np
import pandas as pd

from foldwise.config.data import DataConfig
from foldwise.data.anonymity import MIN_ENTITY_COUNT, MIN_HIGH_CARDINALITY_ROW_COUNT
from foldwise.data.dependent_columns import DependencyFinder
from foldwise.data.grouping import merge_partitions
from foldwise.data.key_names import CATEGORY_NAME_PATTERN, CATEGORY_PREFIX_PATTERN, ENTITY_NAME_PATTERN
from foldwise.data.personal_columns import has_contact_values, has_personal_name
from foldwise.data.schema.columns import ID_NAME_PATTERN, MAX_CATEGORY_COUNT

# A column with a more frequent value is more likely a kind of entity, or a count of them.
MAX_ENTITY_ROW_FRACTION = 0.1
# Limits for the columns that are recognized by their values. The count bounds the cost on wide tables.
MAX_DISTINCT_FRACTION = 0.95
MIN_OBSERVED_FRACTION = 0.25
MAX_CANDIDATE_COUNT = 20


def find_entity_column(frame: pd.DataFrame, config: DataConfig, group_column: str | None = None) -> str | None:
    """Return the column of `frame` that identifies repeated entities, or None if there is none.

    A column in the config's `keep` or the key of a table with `embed: true` does not count. `group_column` identifies
    the groups of the folds, which are the entities if the result is None.
    """
    side_keys = {table.key for table in config.tables if table.key}
    ignored_names = {*config.keep, *(table.key for table in config.tables if table.key and table.embed)}
    names = [name for name in frame.columns if name not in ignored_names]
    for name in names:
        if _is_entity_key(frame[name], side_keys):
            return name
    return _infer_entity_column(frame, names, side_keys, ignored_names, group_column)


def _count_repeated_rows(values: pd.Series) -> np.ndarray:
    """Return the row count of each value. The result is empty if no value repeats, or one is too frequent."""
    value_codes, _ = pd.factorize(values)
    row_counts = np.bincount(value_codes[value_codes >= 0])
    return row_counts if 1 < row_counts.max(initial=0) <= MAX_ENTITY_ROW_FRACTION * len(values) else row_counts[:0]


def _has_many_small_groups(row_counts: np.ndarray) -> bool:
    return bool(len(row_counts) > MAX_CATEGORY_COUNT and np.median(row_counts) < MIN_HIGH_CARDINALITY_ROW_COUNT)


def _is_entity_key(values: pd.Series, side_keys: set[str]) -> bool:
    """Return whether the column has repeated values and an entity's name, or is a side table's key of few rows."""
    name = str(values.name)
    if ENTITY_NAME_PATTERN.fullmatch(name):
        return len(_count_repeated_rows(values)) > 0
    is_candidate = name in side_keys and not CATEGORY_NAME_PATTERN.fullmatch(name)
    return is_candidate and _has_many_small_groups(_count_repeated_rows(values))


def _infer_entity_column(
    frame: pd.DataFrame, names: list[str], side_keys: set[str], ignored_names: set[str], group_column: str | None
) -> str | None:
    """Return the coarsest of the columns that have personal data, or determine another high-cardinality column."""
    key_names = {*frame.select_dtypes("category"), *side_keys, *filter(ID_NAME_PATTERN.search, frame.columns)}
    row_counts = {
        name: _count_repeated_rows(frame[name])
        for name in names
        if (name in key_names or has_personal_name(frame[name])) and not _has_category_name(name)
    }
    candidates = [
        name
        for name, counts in row_counts.items()
        if counts.sum() > MIN_OBSERVED_FRACTION * len(frame) and len(counts) < MAX_DISTINCT_FRACTION * counts.sum()
    ]
    candidates.sort(key=lambda name: not has_personal_name(frame[name]))
    finder = DependencyFinder(frame)
    entity_counts = {}
    for name in candidates[:MAX_CANDIDATE_COUNT]:
        dependents = finder.find_dependents(name)
        aliases = key_names.intersection(dependents.index[dependents["is_one_to_one"]])
        distinct_counts = dependents["distinct_count"]
        # Many groups of the folds that contain the column's entities are used instead.
        group_count = len(row_counts[name]) if name == group_column else distinct_counts.get(group_column, 0)
        if group_count > MAX_CATEGORY_COUNT or aliases & ignored_names:
            continue
        describes_category = any(map(_has_category_name, dependents.index[dependents["is_one_to_one"]]))
        has_small_groups = _has_many_small_groups(row_counts[name])
        is_personal = has_contact_values(frame[name]) or (
            has_personal_name(frame[name], describes_category=describes_category) and (has_small_groups or aliases)
        )
        has_attributes = np.median(row_counts[name]) > 1 and distinct_counts.max() > MAX_CATEGORY_COUNT
        if is_personal or (has_small_groups and has_attributes and not describes_category):
            entity_counts[name] = len(row_counts[name]) + frame[name].isna().sum()
    return min(entity_counts, key=entity_counts.__getitem__, default=None)


def _has_category_name(name: str) -> bool:
    return bool(CATEGORY_NAME_PATTERN.fullmatch(name) or CATEGORY_PREFIX_PATTERN.fullmatch(name))


def get_entity_codes(frame: pd.DataFrame, entity_column: str | None) -> np.ndarray | None:
    """Return a code per row for the values of `entity_column`. A row with a missing value has a code of its own."""
    return None if entity_column is None else merge_partitions([pd.factorize(frame[entity_column])[0]])


def describe_entity_feature(entity_column: str | None, features: pd.DataFrame) -> list[str]:
    """Return a note if `entity_column` is a categorical feature, whose values the encoders then pool."""
    if entity_column not in features.select_dtypes("category"):
        return []
    if features[entity_column].nunique() <= MAX_CATEGORY_COUNT:
        return [
            f"{entity_column!r} identifies entities, so the model pools every category that fewer than "
            f"{MIN_ENTITY_COUNT} of them have. With `keep: [{entity_column}]` it stores those categories."
        ]
    return [
        f"{entity_column!r} identifies entities, so the model learns nothing about one with fewer than "
        f"{MIN_HIGH_CARDINALITY_ROW_COUNT} rows. With `keep: [{entity_column}]` it stores the mean target of each "
        f"one that has {MIN_ENTITY_COUNT} rows or more."
    ]
