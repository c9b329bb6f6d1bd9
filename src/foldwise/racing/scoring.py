"""Scores on the first folds only: those that a stopped pipeline has, and those that all pipelines share."""

import copy
from collections.abc import Sequence

import numpy as np
import pandas as pd

from foldwise.model_selection.folds import Folds, keep_first_fits
from foldwise.model_selection.out_of_fold import OutOfFoldPredictions, make_out_of_fold_table
from foldwise.model_selection.results import PipelineResult, PipelineStatus
from foldwise.model_selection.training import FoldResult
from foldwise.racing.state import Elimination

# The test sets of few folds are divided into at least this many parts, so that each is calibrated on the others.
MIN_PART_COUNT = 5


def select_first_folds(folds: Folds, fit_count: int, seed: int) -> Folds:
    """Return the cross-validation that consists of the first `fit_count` fits of `folds`."""
    return keep_first_fits(folds, fit_count, min_split_count=MIN_PART_COUNT, seed=seed)


def align_fit_results(fit_results: Sequence[FoldResult], folds: Folds, first_folds: Folds) -> list[FoldResult]:
    """Return the results of the fits of `first_folds`, with their test rows in its order and not in that of `folds`."""
    aligned_results = []
    for result, split, first_split in zip(fit_results, folds.fit_splits, first_folds.fit_splits, strict=False):
        order = np.argsort(split.test_indices)
        positions = order[np.searchsorted(split.test_indices, first_split.test_indices, sorter=order)]
        aligned_results.append(copy.replace(result, y_score=result.y_score[positions]))
    return aligned_results


def mark_stopped(result: PipelineResult, elimination: Elimination, fold_count: int) -> PipelineResult:
    """Return `result`, which is from the first folds of `fold_count`, as that of a stopped pipeline."""
    reason = (
        f"Stopped by racing after {elimination.fit_count} of {fold_count} folds: it trailed {elimination.leader} in "
        f"{elimination.metric_title}. Its scores are from the rows of those folds only."
    )
    update = {"status": PipelineStatus.STOPPED, "reason": reason, "fitted_fold_count": elimination.fit_count}
    return result.model_copy(update=update)


def make_stopped_table(
    out_of_fold: OutOfFoldPredictions | None, first_folds: Folds, folds: Folds, ids: pd.Series
) -> pd.DataFrame:
    """Return the out-of-fold table of a stopped pipeline, with the fold that each row has in the others' tables."""
    row_indices = first_folds.get_test_indices(first_folds.scored_folds)
    fold_indices = folds.fold_assignments[0, np.searchsorted(folds.scored_indices, row_indices)]
    return make_out_of_fold_table(out_of_fold, first_folds, ids).assign(fold=fold_indices)
