"""The periods over which the variation of a score in time is measured."""

import numpy as np

from foldwise.model_selection.folds import Folds


def assign_scored_periods(folds: Folds) -> np.ndarray | None:
    """Return the period of each row of `folds.scored_indices`, from 0, or None if the folds are not time-ordered.

    Each scored fold is a period. Two folds would leave one degree of freedom, so they are halved where their times
    allow. A single fold is not divided: all its parts share one training set, and so vary too little.
    """
    times = folds.splitter.times
    if times is None:
        return None
    start_times = []
    for fold_index in folds.scored_folds:
        fold_times = np.sort(times[folds.splits[fold_index].test_indices])
        start_times.append(fold_times[0])
        if len(folds.scored_folds) == 2:
            start_times.append(fold_times[len(fold_times) // 2])
    return np.searchsorted(np.unique(start_times), times[folds.scored_indices], side="right") - 1
