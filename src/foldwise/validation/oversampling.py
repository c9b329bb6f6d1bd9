"""Detection of the rows that oversampling added to a table before it was saved.

No folds can correct for them: they change the class proportions, on which the decisions and most metrics depend.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.special import betaincinv
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import scale

from foldwise.config.data import DataConfig
from foldwise.data.grouping import ValidationPlan
from foldwise.validation.groups import GroupStructure
from foldwise.validation.rows import LabelledRows

# A class may be oversampled if it has this many times as many rows per group of duplicates as the majority class.
MIN_SIZE_RATIO = 2
# Oversamplers fill a class to the size of the largest one by default, ADASYN only approximately.
BALANCE_TOLERANCE = 0.05

MIN_DIMENSION_COUNT = 3
MIN_DISTINCT_VALUE_COUNT = 20
NEIGHBOR_COUNT = 40
ROUND_COUNT = 3
# The probability that an independent row has two neighbours in directions that count as opposite. The neighbours are
# assumed to span no more than this many dimensions.
FALSE_DETECTION_RATE = 0.01
MAX_SPANNED_DIMENSION_COUNT = 6
MIN_INTERPOLATED_FRACTION = 0.25
CHUNK_ROW_COUNT = 2_000


def remove_oversampled_rows(
    duplicates: GroupStructure | None, rows: LabelledRows, plan: ValidationPlan, config: DataConfig
) -> tuple[np.ndarray, ValidationPlan]:
    """Return the indices of the rows that an oversampler added, and the plan for the others, with a warning.

    Nothing is removed if `group_by` is false, or if the rows to predict have such `duplicates` in training too.
    """
    no_indices = np.arange(0)
    if duplicates is None or duplicates.seen_fraction or config.group_by is False or not rows.classes:
        return no_indices, plan
    class_indices = _find_inflated_classes(duplicates, rows)
    if not len(class_indices):
        return no_indices, plan
    is_added = _find_added_rows(rows, class_indices)
    warning = (
        f"Some classes have far more {duplicates.members} than others, as after oversampling. The score and the "
        "decisions assume this table's class proportions. If it was resampled, train on the original rows."
    )
    if is_added.any():
        warning = (
            f"The table appears to have been oversampled: {is_added.sum():,} rows are copies of, or lie between, other "
            "rows of their class. They are left out; `group_by: false` keeps them. Rounding can hide such rows, "
            "so check the class counts, or train on the original rows."
        )
    return np.flatnonzero(is_added), replace(plan.select_rows(~is_added), warnings=[*plan.warnings, warning])


def _find_inflated_classes(duplicates: GroupStructure, rows: LabelledRows) -> np.ndarray:
    """Return the strata that have far larger groups of `duplicates` than the most frequent original one."""
    weights = 1 / np.bincount(duplicates.codes)[duplicates.codes]
    row_counts = np.bincount(rows.strata)
    group_counts = np.bincount(rows.strata, weights=weights)
    majority_class = group_counts.argmax()
    majority_size = row_counts[majority_class] / group_counts[majority_class]
    return np.flatnonzero(row_counts > MIN_SIZE_RATIO * majority_size * group_counts)


def _find_added_rows(rows: LabelledRows, class_indices: np.ndarray) -> np.ndarray:
    """Mark the rows of the given classes that an oversampler added.

    SMOTE's rows lie on the line between two others. Exact copies count only in a class that is as large as the
    largest other class, since real events can repeat too.
    """
    numbers = rows.features.select_dtypes(float).dropna(axis=1)
    numbers = numbers.loc[:, numbers.nunique() >= MIN_DISTINCT_VALUE_COUNT]
    is_copy = rows.features.duplicated().to_numpy()
    class_sizes = np.bincount(rows.strata)
    original_size = np.delete(class_sizes, class_indices).max()

    is_added = np.zeros(len(is_copy), bool)
    for class_index in class_indices:
        is_member = rows.strata == class_index
        if abs(class_sizes[class_index] - original_size) <= BALANCE_TOLERANCE * original_size:
            is_added |= is_member & is_copy
        indices = np.flatnonzero(is_member & ~is_copy)
        if numbers.shape[1] >= MIN_DIMENSION_COUNT and len(indices) > MIN_DIMENSION_COUNT:
            is_interpolated = _find_interpolated_rows(scale(numbers.iloc[indices].to_numpy()))
            is_added[indices] = is_interpolated & (is_interpolated.mean() >= MIN_INTERPOLATED_FRACTION)
    return is_added


def _find_interpolated_rows(X: np.ndarray) -> np.ndarray:
    """Mark the rows of `X` that lie between two others.

    The ends of a long line are among a row's neighbours only once the denser rows around it have been removed.
    """
    is_interpolated = np.zeros(len(X), bool)
    for _ in range(ROUND_COUNT):
        is_interpolated[~is_interpolated] = _has_opposite_neighbors(X[~is_interpolated])
    return is_interpolated


def _has_opposite_neighbors(X: np.ndarray) -> np.ndarray:
    neighbor_count = min(NEIGHBOR_COUNT, len(X) - 1)
    neighbor_indices = NearestNeighbors(n_neighbors=neighbor_count).fit(X).kneighbors(return_distance=False)
    dimension_count = min(X.shape[1], MAX_SPANNED_DIMENSION_COUNT)
    pair_probability = FALSE_DETECTION_RATE / math.comb(NEIGHBOR_COUNT, 2)
    # Between random directions, the squared sine has a Beta((d - 1) / 2, 1 / 2) distribution.
    max_cosine = -np.sqrt(1 - betaincinv((dimension_count - 1) / 2, 1 / 2, 2 * pair_probability))
    masks = []
    for start in range(0, len(X), CHUNK_ROW_COUNT):
        chunk = slice(start, start + CHUNK_ROW_COUNT)
        directions = X[neighbor_indices[chunk]] - X[chunk, None]
        directions /= np.linalg.norm(directions, axis=2, keepdims=True).clip(np.finfo(float).tiny)
        masks.append((directions @ directions.mT).min(axis=(1, 2)) < max_cosine)
    return np.concatenate(masks)
