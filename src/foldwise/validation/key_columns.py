"""Whether a column that names groups or times remains a feature."""

import numpy as np

from foldwise.config.data import DataConfig
from foldwise.data.column_selection import ExclusionReason
from foldwise.data.entities import MAX_ENTITY_ROW_FRACTION
from foldwise.data.grouping import Grouping
from foldwise.data.key_names import CATEGORY_NAME_PATTERN, ENTITY_NAME_PATTERN
from foldwise.validation.groups import GroupStructure, sample_groups
from foldwise.validation.key_groups import identifies_entities
from foldwise.validation.keys import Key
from foldwise.validation.measurement import measure_column_effect
from foldwise.validation.rows import LabelledRows, Rows
from foldwise.validation.structures import Structures


def find_key_exclusions(
    structures: Structures, grouping: Grouping, rows: LabelledRows, new_rows: Rows | None, config: DataConfig
) -> dict[str, ExclusionReason]:
    """Return the features that only name a group or a time, and so cannot help with new rows.

    A category such as a shop remains a feature even if it groups the folds, and so do a measurement and a time
    index along which the data changes.
    """
    structures_by_column = {structure.column: structure for structure in structures.groups}
    feature_names = {column.name for column in rows.feature_columns}
    exclusions = {}
    for key in structures.keys:
        if key.column not in feature_names or key.column in config.keep or config.group_by is False:
            continue
        structure = structures_by_column.get(key.column)
        if structure is None:
            if key.has_name(ENTITY_NAME_PATTERN) and key.sizes.max() <= MAX_ENTITY_ROW_FRACTION * key.sizes.sum():
                exclusions[key.column] = ExclusionReason.ID_LIKE
        elif _is_always_unseen(structure, grouping) and not _is_useful(key, structure, rows, config):
            exclusions[key.column] = ExclusionReason.GROUP_KEY
    if (
        config.time_by
        and config.time_by in feature_names
        and _is_unused_time_index(config.time_by, structures, rows, new_rows, config)
    ):
        exclusions[config.time_by] = ExclusionReason.TIME_INDEX
    # A model needs some feature.
    return {} if exclusions.keys() == feature_names else exclusions


def _is_unused_time_index(
    name: str, structures: Structures, rows: LabelledRows, new_rows: Rows | None, config: DataConfig
) -> bool:
    is_number = any(column.name == name and column.type == "number" for column in rows.feature_columns)
    is_useful = structures.time_effect.is_material and (new_rows is None or name in new_rows.frame)
    return is_number and name not in config.keep and not is_useful


def _is_always_unseen(structure: GroupStructure, grouping: Grouping) -> bool:
    """Return whether neither a test row nor a row to predict has a value that is in training."""
    if grouping.groups is None or structure.seen_fraction:
        return False
    distinct_pairs = np.unique(np.column_stack([structure.codes, grouping.groups]), axis=0)
    return bool(len(distinct_pairs) == structure.codes.max() + 1)


def _is_useful(key: Key, structure: GroupStructure, rows: LabelledRows, config: DataConfig) -> bool:
    assert key.column is not None, "The stem of an id is no feature."
    is_absent_in_new_rows = key.new_values is not None and key.new_values.isna().all()
    if is_absent_in_new_rows or key.has_name(ENTITY_NAME_PATTERN):
        return False
    if not key.is_number or key.has_name(CATEGORY_NAME_PATTERN):
        return structure.effect.is_material and not identifies_entities(key, rows)
    if key.has_id_form:
        return False
    if key.column != config.group_by:
        return True
    indices = sample_groups(key.codes)
    effect = measure_column_effect(rows.features.iloc[indices], rows.targets[indices], key.codes[indices], key.column)
    return effect.increase > effect.standard_error
