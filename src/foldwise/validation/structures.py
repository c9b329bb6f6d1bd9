"""The search for structures among the labelled rows that change the score."""

from dataclasses import dataclass

import numpy as np

from foldwise.config.data import DataConfig
from foldwise.data.grouping import merge_partitions
from foldwise.validation.duplicates import find_duplicate_rows
from foldwise.validation.groups import GroupStructure
from foldwise.validation.key_groups import find_key_groups, identifies_entities, measure_key
from foldwise.validation.keys import Key, get_configured_key, propose_keys
from foldwise.validation.measurement import NO_EFFECT, Effect
from foldwise.validation.row_groups import find_near_duplicate_groups, measure_duplicates
from foldwise.validation.rows import LabelledRows, Rows
from foldwise.validation.similar_texts import find_similar_text_groups
from foldwise.validation.time_order import TimeOrder, get_configured_time_order, propose_time_orders

UNSCORED_FRACTION = 1 / 3  # the first two of the six periods of five time-ordered folds


@dataclass(frozen=True, kw_only=True)
class Structures:
    """The structures that the config names, and those that have a material effect.

    Attributes
    ----------
    groups : list of GroupStructure
        The groups, starting with those of `group_by`.
    time_order : TimeOrder or None
        The order in time.
    time_effect : Effect
        Its effect.
    keys : list of Key
        The key of `group_by` and all proposed keys, with or without an effect.
    duplicates : GroupStructure or None
        The one of `groups` that has the duplicates or near-duplicates.
    """

    groups: list[GroupStructure]
    time_order: TimeOrder | None
    time_effect: Effect
    keys: list[Key]
    duplicates: GroupStructure | None


def find_structures(rows: LabelledRows, new_rows: Rows | None, config: DataConfig) -> Structures:
    """Propose groups and a time order, and measure the effect of each on a quick model's score."""
    duplicate_codes = find_duplicate_rows(rows.features, rows.strata)
    duplicates = [] if duplicate_codes is None else [measure_duplicates(duplicate_codes, rows, new_rows)]
    if duplicate_codes is None:
        duplicate_codes = np.arange(len(rows.frame))
    _, distinct_indices = np.unique(duplicate_codes, return_index=True)

    configured_keys = [get_configured_key(rows, new_rows, config.group_column)] if config.group_column else []
    groups = [measure_key(key, rows, distinct_indices) for key in configured_keys]
    keys = propose_keys(rows, new_rows, config)
    groups += find_key_groups(keys, rows, distinct_indices, [structure.codes for structure in groups])
    near_duplicates = find_near_duplicate_groups(rows, new_rows, groups)
    if near_duplicates is not None:
        duplicates = [near_duplicates]  # They include the exact duplicates.
        groups = [group for group in groups if _has_effect_beyond_duplicates(near_duplicates, group, keys, rows)]
    duplicates = [structure for structure in duplicates if structure.effect.is_material]
    groups += duplicates
    similar_texts = find_similar_text_groups(rows, new_rows, groups)
    if similar_texts is not None:
        groups.append(similar_texts)

    entity_codes = merge_partitions([duplicate_codes, *(group.codes for group in groups if group.is_entity)])
    time_order, time_effect = _find_time_structure(rows, new_rows, config, entity_codes, [*configured_keys, *keys])
    return Structures(
        groups=groups,
        time_order=time_order,
        time_effect=time_effect,
        keys=[*configured_keys, *keys],
        duplicates=next(iter(duplicates), None),
    )


def _find_time_structure(
    rows: LabelledRows, new_rows: Rows | None, config: DataConfig, entity_codes: np.ndarray, keys: list[Key]
) -> tuple[TimeOrder | None, Effect]:
    if config.time_by:
        order = get_configured_time_order(rows, config, config.time_by)
        # This effect decides whether the column is a feature, so it must not depend on the labels that are scored.
        return order, order.keep_earliest_rows(UNSCORED_FRACTION).measure_effect(rows, entity_codes)
    for order in propose_time_orders(rows, new_rows):
        # New patients or sites often have higher numbers, which are no time.
        if any(key.column == order.column and (key.is_label or identifies_entities(key, rows)) for key in keys):
            continue
        effect = order.measure_effect(rows, entity_codes)
        if effect.is_material:
            return order, effect
    return None, NO_EFFECT


def _has_effect_beyond_duplicates(
    near_duplicates: GroupStructure, structure: GroupStructure, keys: list[Key], rows: LabelledRows
) -> bool:
    """Return whether a proposed category still has an effect with one row of each group of near-duplicates."""
    matching_keys = [key for key in keys if key.codes is structure.codes]
    if structure.is_entity or not matching_keys:
        return True
    _, indices = np.unique(near_duplicates.codes, return_index=True)
    return bool(find_key_groups(matching_keys, rows, indices, known_codes=[]))
