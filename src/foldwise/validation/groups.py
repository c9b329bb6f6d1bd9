"""Groups of dependent rows, and the sample of them on which their effect is measured."""

from dataclasses import dataclass

import numpy as np

from foldwise.utils.sampling import create_independent_rng, sample_indices
from foldwise.validation.measurement import MAX_ROW_COUNT, Effect

# Large groups are thinned, so that the sample of a large table has about this many.
SAMPLED_GROUP_COUNT = 100
# A fraction of seen groups outside this range counts as none or all. Within it, it is rounded to quarters.
MIN_MIXED_FRACTION = 0.15
MAX_MIXED_FRACTION = 0.8


@dataclass(frozen=True, kw_only=True)
class GroupStructure:
    """A partition of the labelled rows into groups.

    Attributes
    ----------
    codes : ndarray of shape (n_samples,)
        The group of each row, from 0. A row without a group has a code of its own.
    effect : Effect
        The measured effect of keeping the groups together.
    members : str
        The rows of one group, as in "rows with the same value of 'shop'".
    seen_scope, unseen_scope : str
        Completions of "rows that ..." for new rows of a group in training, and for those of a new group.
    is_entity : bool
        Whether new rows presumably belong to new groups, as for patients and unlike for shops.
    seen_fraction : float or None
        The fraction of the rows to predict whose group is in training, relative to that fraction in random folds;
        None if there are too few to tell.
    column : str or None
        The column that holds the groups.
    """

    codes: np.ndarray
    effect: Effect
    members: str
    seen_scope: str
    unseen_scope: str
    is_entity: bool
    seen_fraction: float | None
    column: str | None = None

    def ungroup_rows(self, fraction: float) -> np.ndarray:
        """Return `codes`, with -1 for the rows of a random `fraction` of the groups, which may then be split."""
        group_count = self.codes.max() + 1
        is_ungrouped = create_independent_rng(0).permutation(group_count) < round(fraction * group_count)
        return np.where(is_ungrouped[self.codes], -1, self.codes)


def round_seen_fraction(fraction: float) -> float:
    """Round to 0, 0.25, 0.5, 0.75 or 1, so that similar rows to predict give the same folds."""
    if fraction < MIN_MIXED_FRACTION:
        return 0
    return 1 if fraction > MAX_MIXED_FRACTION else round(4 * fraction) / 4


def sample_groups(codes: np.ndarray) -> np.ndarray:
    """Return the indices of at most `MAX_ROW_COUNT` rows, keeping small groups whole. `codes` are from 0."""
    if len(codes) <= MAX_ROW_COUNT:
        return np.arange(len(codes))
    group_order = create_independent_rng(0).permutation(codes.max() + 1)
    is_needed = np.bincount(codes)[group_order].cumsum() <= MAX_ROW_COUNT
    selected_groups = group_order[: max(np.count_nonzero(is_needed), SAMPLED_GROUP_COUNT)]
    indices = np.flatnonzero(np.isin(codes, selected_groups))
    return np.asarray(indices[sample_indices(len(indices), MAX_ROW_COUNT, random_state=0)])
