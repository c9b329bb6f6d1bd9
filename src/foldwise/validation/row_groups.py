"""Groups that follow from the rows' own values: duplicates and near-duplicates."""

from collections.abc import Sequence

import numpy as np

from foldwise.utils.sampling import create_independent_rng
from foldwise.validation.duplicates import hash_rows
from foldwise.validation.groups import GroupStructure, round_seen_fraction, sample_groups
from foldwise.validation.measurement import MAX_ROW_COUNT, measure_group_effect
from foldwise.validation.near_duplicates import MEDIUM_CRITERION, STRICT_CRITERION, NearDuplicateFinder
from foldwise.validation.neighbors import partition_by_location
from foldwise.validation.rows import LabelledRows, Rows

MIN_ROW_COUNT = 40
MIN_NEW_ROW_COUNT = 20
# A cluster within a category such as a shop restates that category if it has this fraction of its rows.
MIN_RESTATING_FRACTION = 0.25


def measure_duplicates(codes: np.ndarray, rows: LabelledRows, new_rows: Rows | None) -> GroupStructure:
    """Measure the effect of the duplicates that `find_duplicate_rows` gave these `codes`."""
    indices = sample_groups(codes)
    sample_codes = np.unique_inverse(codes[indices]).inverse_indices
    seen_fraction = None
    if new_rows is not None and len(new_rows.frame) >= MIN_NEW_ROW_COUNT:
        is_duplicated = np.bincount(codes)[codes] > 1
        features = rows.features.filter(new_rows.frame.columns)
        is_seen = hash_rows(new_rows.frame[features.columns]).isin(hash_rows(features))
        seen_fraction = round_seen_fraction(is_seen.mean() / is_duplicated.mean())
    return GroupStructure(
        codes=codes,
        effect=measure_group_effect(rows.features.iloc[indices], rows.targets[indices], sample_codes),
        members="duplicate rows",
        seen_scope="have a duplicate in training",
        unseen_scope="have no duplicate in training",
        is_entity=True,
        seen_fraction=seen_fraction,
    )


def find_near_duplicate_groups(
    rows: LabelledRows, new_rows: Rows | None, known_structures: Sequence[GroupStructure]
) -> GroupStructure | None:
    """Return the groups of near-duplicates, if there are some beyond `known_structures` with a material effect.

    Equal rows count as one, since `find_duplicate_rows` decides whether they are equal by coincidence.
    """
    _, distinct_indices, pattern_codes = np.unique(hash_rows(rows.features), return_index=True, return_inverse=True)
    if len(distinct_indices) < MIN_ROW_COUNT:
        return None
    features = rows.features.iloc[distinct_indices]
    finder = NearDuplicateFinder(features)
    if not finder.has_excess_clusters(_find_explained_queries(finder, distinct_indices, known_structures)):
        return None

    regions = partition_by_location(finder.matrix, MAX_ROW_COUNT, create_independent_rng(0))
    targets = rows.targets[distinct_indices]
    # In a region where the target hardly varies, no model could gain from near-duplicates.
    region = max(regions, key=lambda indices: targets[indices].var(axis=0).sum())
    region_codes = finder.link_rows(region, (STRICT_CRITERION, MEDIUM_CRITERION))
    effect = measure_group_effect(features.iloc[region], targets[region], region_codes)
    if not effect.is_material_for_similar_rows:
        return None

    seen_fraction = None
    if new_rows is not None and len(new_rows.frame) >= MIN_NEW_ROW_COUNT:
        seen_fraction = round_seen_fraction(finder.measure_seen_fraction(new_rows.frame))
    return GroupStructure(
        codes=finder.link_all_rows()[pattern_codes],
        effect=effect,
        members="near-duplicate rows",
        seen_scope="have a near-duplicate in training",
        unseen_scope="have no near-duplicate in training",
        is_entity=True,
        seen_fraction=seen_fraction,
    )


def _find_explained_queries(
    finder: NearDuplicateFinder, row_indices: np.ndarray, structures: Sequence[GroupStructure]
) -> np.ndarray:
    """Mark the finder's queries whose cluster restates their group in one of `structures`."""
    cluster_sizes = finder.get_cluster_sizes(finder.neighbors) + 1
    is_explained = np.zeros(len(cluster_sizes), bool)
    for structure in structures:
        codes = structure.codes[row_indices]
        query_codes = codes[finder.query_indices]
        is_nested = codes[finder.neighbors.indices[:, 0]] == query_codes
        fills_group = cluster_sizes >= MIN_RESTATING_FRACTION * np.bincount(codes)[query_codes]
        is_explained |= is_nested & (fills_group | structure.is_entity)
    return is_explained
