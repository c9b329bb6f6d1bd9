"""The measured effect of the groups that a key names, and whether they are entities or categories."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from foldwise.data.key_names import CATEGORY_NAME_PATTERN, ENTITY_NAME_PATTERN
from foldwise.utils.sampling import sample_indices
from foldwise.validation.groups import GroupStructure, sample_groups
from foldwise.validation.keys import MIN_LINKED_FRACTION, Key
from foldwise.validation.measurement import measure_group_effect, measure_group_mean_effect
from foldwise.validation.neighbors import DistanceEncoder, find_neighbors
from foldwise.validation.rows import LabelledRows

MAX_MEASURED_KEY_COUNT = 3
VALUES_PER_TREND_BIN = 10
MIN_SCREENED_GAIN = 0.005

# A group with fewer rows is too small to be a category that recurs.
MIN_CATEGORY_SIZE = 10
MIN_SAME_GROUP_NEIGHBOR_FRACTION = 0.5
MAX_QUERY_COUNT = 200


def find_key_groups(
    keys: Sequence[Key], rows: LabelledRows, distinct_indices: np.ndarray, known_codes: Sequence[np.ndarray]
) -> list[GroupStructure]:
    """Return the groups of those `keys` that have a material effect.

    Parameters
    ----------
    keys : sequence of Key
        The result of `propose_keys`. Only the first few whose rows have similar targets are measured.
    rows : LabelledRows
        The labelled rows.
    distinct_indices : ndarray
        The rows without their exact duplicates, which would make any column look like a key.
    known_codes : sequence of ndarray of shape (n_samples,)
        Groups that are already known. A key that only restates them is skipped.
    """
    structures: list[GroupStructure] = []
    measured_count = 0
    for key in keys:
        if measured_count == MAX_MEASURED_KEY_COUNT:
            break
        indices = distinct_indices
        for codes in [*known_codes, *(structure.codes for structure in structures)]:
            indices = indices[~pd.DataFrame({"known": codes[indices], "key": key.codes[indices]}).duplicated()]
        is_linked = np.bincount(key.codes[indices])[key.codes[indices]] > 1
        if is_linked.mean() < MIN_LINKED_FRACTION:
            continue
        if not (key.is_expected or key.is_contiguous or _has_similar_targets(key, rows, indices)):
            continue
        measured_count += 1
        structure = measure_key(key, rows, distinct_indices)
        # A number whose values recur, such as an age, is an ordinary feature.
        is_ordinary_number = not (key.is_label or key.is_expected or key.is_contiguous or structure.is_entity)
        if structure.effect.is_material and not is_ordinary_number:
            structures.append(structure)
    return structures


def measure_key(key: Key, rows: LabelledRows, indices: np.ndarray) -> GroupStructure:
    """Measure the effect of the groups of `key` on a sample of the rows at `indices`."""
    indices = indices[sample_groups(np.unique_inverse(key.codes[indices]).inverse_indices)]
    features = rows.features.iloc[indices]
    codes = np.unique_inverse(key.codes[indices]).inverse_indices
    uses_group_means = key.is_expected or key.is_contiguous or (key.is_label and key.column in features)
    # The code of an unseen category would only mislead the trees, and so exaggerate the effect.
    if key.is_label:
        features = features.drop(columns=[key.column], errors="ignore")
    effect = measure_group_effect(features, rows.targets[indices], codes, uses_group_means=uses_group_means)
    has_small_groups = bool(np.median(key.sizes.repeat(key.sizes)) < MIN_CATEGORY_SIZE)
    return GroupStructure(
        codes=key.codes,
        effect=effect,
        members=f"rows with the same {key.title}",
        seen_scope=f"have a {key.title} that is in training",
        unseen_scope=f"have a new {key.title}",
        is_entity=not key.has_name(CATEGORY_NAME_PATTERN) and (has_small_groups or identifies_entities(key, rows)),
        seen_fraction=key.seen_fraction,
        column=key.column,
    )


def identifies_entities(key: Key, rows: LabelledRows) -> bool:
    """Return whether the key has an entity's name, or the other columns tell its groups apart, as a person's do."""
    if key.has_name(ENTITY_NAME_PATTERN) or str(key.column).lower() == "id":
        return True
    indices = sample_groups(key.codes)
    codes = key.codes[indices]
    other_counts = np.minimum(np.bincount(codes)[codes] - 1, MIN_CATEGORY_SIZE)
    linked_indices = np.flatnonzero(other_counts)
    if key.has_name(CATEGORY_NAME_PATTERN) or not len(linked_indices):
        return False
    features = rows.features.iloc[indices].drop(columns=[key.column], errors="ignore")
    matrix = DistanceEncoder(features).transform(features)
    queries = linked_indices[sample_indices(len(linked_indices), MAX_QUERY_COUNT, random_state=0)]
    neighbors = find_neighbors(matrix[queries], matrix, int(other_counts.max()), self_indices=queries)
    is_compared = np.arange(neighbors.indices.shape[1]) < other_counts[queries, None]
    is_same_group = codes[neighbors.indices] == codes[queries, None]
    return bool(is_same_group[is_compared].mean() > MIN_SAME_GROUP_NEIGHBOR_FRACTION)


def _has_similar_targets(key: Key, rows: LabelledRows, indices: np.ndarray) -> bool:
    """Return whether the targets of the rows at `indices` have a significant intraclass correlation.

    Rows of the same age are similar too, but no more than those of adjacent ages. So a number's trend is removed.
    """
    targets = pd.DataFrame(rows.targets[indices])
    bins = np.zeros(len(indices))
    if key.is_number and key.has_many_values:
        bin_count = len(key.sizes) // VALUES_PER_TREND_BIN
        bins = np.ceil(bin_count * key.values.iloc[indices].rank(pct=True)).fillna(0).to_numpy()
    residuals = targets - targets.groupby(bins).transform("mean")
    effect = measure_group_mean_effect(residuals.to_numpy(), key.codes[indices])
    return effect.is_significant and effect.increase > MIN_SCREENED_GAIN * effect.random_loss
