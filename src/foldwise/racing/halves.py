"""The two halves of the rows, and the pipelines that each leaves as candidates for the other."""

import copy

import numpy as np

from foldwise.ensemble.selector import CandidateExclusion
from foldwise.model_selection.folds import Folds
from foldwise.model_selection.splits import Split
from foldwise.racing.state import HALF_COUNT, Race


def split_halves(folds: Folds, seed: int) -> list[Split]:
    """Return one split per half, whose test set is that half. The halves are stratified, and share no group."""
    return folds.splitter.split(folds.development_indices, HALF_COUNT, seed)


def select_half(folds: Folds, *, half_index: int, fit_count: int, seed: int) -> tuple[Folds, np.ndarray]:
    """Select the rows of one half among the test rows of the first `fit_count` fits.

    Returns
    -------
    half_folds : Folds
        A single split, whose test set is those rows.
    mask : ndarray of bool
        Their positions among the test rows of those fits, concatenated.
    """
    other_indices, half_indices = split_halves(folds, seed)[half_index]
    test_indices = np.concatenate([split.test_indices for split in folds.fit_splits[:fit_count]])
    mask = np.isin(test_indices, half_indices)
    split = Split(other_indices, test_indices[mask])
    return copy.replace(folds, splits=[split], splits_per_repeat=1, splits_per_fit=1, unused_splits=[]), mask


def list_candidate_exclusions(race: Race, folds: Folds, seed: int) -> list[CandidateExclusion]:
    """Exclude the pipelines that one half has eliminated from the nested selection for the rows of the other half.

    The pipelines that are left for a row then do not depend on its label.
    """
    if not race.stopped:
        return []
    return [
        CandidateExclusion(row_indices=split.train_indices, pipeline_names=half.eliminations.keys())
        for half, split in zip(race.halves, split_halves(folds, seed), strict=True)
    ]
