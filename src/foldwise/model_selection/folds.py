"""The cross-validation folds that all pipelines share."""

import copy
import functools
import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from foldwise.data.grouping import Grouping
from foldwise.model_selection.splits import Split, Splitter
from foldwise.postprocessing.predictions import Predictions
from foldwise.tasks.task import Task
from foldwise.utils.limits import MAX_NARROW_COLUMN_COUNT

# A small table is cross-validated repeatedly, until about this many predictions have been scored.
TARGET_PREDICTION_COUNT = 1_500
MAX_REPEAT_COUNT = 3
# A large table is scored only on this many rows, which decide most comparisons to within the margin.
SUFFICIENT_ROW_COUNT = 8_000
SUFFICIENT_ROWS_PER_STRATUM = 200
# The score under another scheme decides nothing, so this fraction of those counts suffices.
SECONDARY_SCORE_FRACTION = 0.05
MIN_SECONDARY_FIT_COUNT = 2


@dataclass
class Folds:
    """The splits of a cross-validation.

    A large table has fewer fits than splits: the test set of each fit is divided into several splits. Calibration
    and ensemble selection need rows other than the scored ones, and those splits provide them as other folds would.

    Attributes
    ----------
    splitter : Splitter
        The splitter that made the splits.
    splits : list of Split
        The splits of all repeats, in order. A fold index is an index into this list.
    splits_per_repeat : int
        The number of splits in one repeat.
    development_indices : ndarray
        The rows that are cross-validated.
    holdout_indices : ndarray
        The rows that are reserved for the final model's test.
    unused_splits : list of Split
        The folds of a large table on which nothing is fitted.
    splits_per_fit : int
        The number of consecutive splits that share one training set.
    """

    splitter: Splitter
    splits: list[Split]
    splits_per_repeat: int
    development_indices: np.ndarray
    holdout_indices: np.ndarray
    unused_splits: list[Split] = field(default_factory=list)
    splits_per_fit: int = 1

    @property
    def task(self) -> Task:
        """The task, fitted to the target."""
        return self.splitter.task

    @property
    def y(self) -> np.ndarray:
        """The encoded target of all labelled rows."""
        return self.splitter.y

    @property
    def sample_weight(self) -> np.ndarray | None:
        """The positive weights of all labelled rows, in the data's unit; None if they are absent or all equal."""
        return self.splitter.weights

    def get_weights(self, indices: np.ndarray) -> np.ndarray | None:
        """Return the weights of the labelled rows at `indices`, or None without weights."""
        return None if self.sample_weight is None else self.sample_weight[indices]

    def get_test_indices(self, fold_indices: Iterable[int]) -> np.ndarray:
        """Return the test rows of the given folds, concatenated."""
        return np.concatenate([self.splits[fold_index].test_indices for fold_index in fold_indices])

    def get_test_weights(self, fold_index: int) -> np.ndarray | None:
        """Return the weights of one fold's test rows, or None without weights."""
        return self.get_weights(self.splits[fold_index].test_indices)

    @property
    def fold_count(self) -> int:
        """The number of folds in a repeat, fitted or not."""
        return self.fits_per_repeat + len(self.unused_splits)

    @property
    def fits_per_repeat(self) -> int:
        """The number of fitted folds in a repeat."""
        return self.splits_per_repeat // self.splits_per_fit

    def get_y_test(self, fold_index: int) -> np.ndarray:
        """Return the encoded target of one fold's test rows."""
        return np.asarray(self.y[self.splits[fold_index].test_indices])

    @property
    def repeats(self) -> list[range]:
        """The fold indices of each repeat."""
        starts = range(0, len(self.splits), self.splits_per_repeat)
        return [range(start, start + self.splits_per_repeat) for start in starts]

    def get_calibration_folds(self, fold_index: int) -> list[int]:
        """Return the folds whose predictions may be used to fit what is scored on `fold_index`.

        These are the other folds of its repeat or, with time-ordered folds, only the earlier ones.
        """
        repeat = self.repeats[fold_index // self.splits_per_repeat]
        other_folds = [index for index in repeat if index != fold_index]
        if self.splitter.times is None:
            return other_folds
        return other_folds[:fold_index]

    @property
    def scored_folds_by_repeat(self) -> list[list[int]]:
        """The folds of each repeat on which the pipelines and the final model are scored.

        The first time-ordered fold has no calibration folds, so it only serves the later ones.
        """
        return [self._filter_scored_folds(repeat) for repeat in self.repeats]

    @property
    def scored_folds(self) -> list[int]:
        """The scored folds of all repeats."""
        return self._filter_scored_folds(range(len(self.splits)))

    def _filter_scored_folds(self, fold_indices: Iterable[int]) -> list[int]:
        return [index for index in fold_indices if self.get_calibration_folds(index)]

    @functools.cached_property
    def scored_indices(self) -> np.ndarray:
        """The sorted indices of the rows that are scored. They are the same in every repeat."""
        first_repeat = self.scored_folds_by_repeat[0]
        return np.sort(self.get_test_indices(first_repeat))

    @functools.cached_property
    def block_assignments(self) -> list[np.ndarray]:
        """The result of `assign_blocks` for the scored rows."""
        return self.splitter.assign_blocks(self.scored_indices)

    @functools.cached_property
    def fold_assignments(self) -> np.ndarray:
        """The position of each scored row's fold among the scored folds, of shape (n_repeats, n_scored_rows)."""
        assignments = np.zeros((len(self.repeats), len(self.y)), dtype=int)
        for repeat_index, fold_indices in enumerate(self.scored_folds_by_repeat):
            for position, fold_index in enumerate(fold_indices):
                assignments[repeat_index, self.splits[fold_index].test_indices] = position
        return assignments[:, self.scored_indices]

    def sort_predictions(self, predictions_by_repeat: Sequence[Predictions]) -> list[Predictions]:
        """Reorder each repeat's predictions from the order of its scored folds to that of `scored_indices`."""
        test_indices = [split.test_indices for split in self.splits]
        return [
            predictions.take(np.argsort(concatenate_folds(test_indices, fold_indices)))
            for fold_indices, predictions in zip(self.scored_folds_by_repeat, predictions_by_repeat, strict=True)
        ]

    @property
    def mean_training_row_count(self) -> float:
        """The mean size of the training sets. Like a pipeline's `rows_kept`, it includes the unscored folds."""
        return float(np.mean([len(split.train_indices) for split in self.splits]))

    @property
    def fit_splits(self) -> list[Split]:
        """One split for each fit: its training set, and the test sets of all splits that share it."""
        fit_splits = []
        for splits in itertools.batched(self.splits, self.splits_per_fit, strict=False):
            test_indices = np.concatenate([split.test_indices for split in splits])
            fit_splits.append(Split(splits[0].train_indices, test_indices))
        return fit_splits

    def partition_by_split(self, arrays: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Convert one array for the test rows of each of `fit_splits` into one for each of `splits`."""
        end_offsets = np.cumsum([len(split.test_indices) for split in self.splits])
        return np.split(np.concatenate(arrays), end_offsets[:-1])

    def get_job_splits(self, job_index: int, job_count: int) -> list[Split]:
        """Return the fits of one job. The jobs are planned before the data is read, so one may have several or none."""
        return self.fit_splits[job_index::job_count]

    def merge_job_results[Result](
        self, results_by_job: Sequence[Sequence[Result]], fit_count: int | None = None
    ) -> list[Result]:
        """Put the jobs' results, or the first `fit_count`, in the order of `fit_splits`, undoing `get_job_splits`."""
        results = []
        for fit_index in range(fit_count or len(self.fit_splits)):
            index_in_job, job_index = divmod(fit_index, len(results_by_job))
            results.append(results_by_job[job_index][index_in_job])
        return results

    def describe(self) -> str:
        """Return a phrase such as "5 stratified folds × 2 repeats"."""
        scheme = "stratified" if self.splitter.times is None else "time-ordered"
        if self.splitter.groups is not None:
            scheme = f"grouped, {scheme}"
        if not self.unused_splits:
            repeats = f" × {len(self.repeats)} repeats" if len(self.repeats) > 1 else ""
            return f"{self.splits_per_repeat} {scheme} folds{repeats}"
        return f"{len(self.fit_splits)} of {self.fold_count} {scheme} folds, scored in {len(self.splits)} parts"

    def describe_unused_splits(self) -> list[str]:
        """Return a note if only some folds are fitted, and otherwise an empty list."""
        if not self.unused_splits:
            return []
        return [
            f"To save time, the scores are based on {len(self.scored_indices):,} of the "
            f"{len(self.development_indices):,} rows, so small differences remain inconclusive. "
            f"The final model is trained on all rows, and `folds: {self.fold_count}` scores all of them."
        ]

    def get_notices(self) -> list[str]:
        """Return the task's warnings about these folds."""
        return self.task.target.get_fold_warnings(self.y, self.splits_per_repeat)


def concatenate_folds(arrays_by_fold: Sequence[np.ndarray], fold_indices: Iterable[int]) -> np.ndarray:
    """Concatenate the arrays of the given folds along their first axis."""
    return np.concatenate([arrays_by_fold[index] for index in fold_indices])


def make_folds(
    splitter: Splitter,
    *,
    fold_count: int,
    repeat_count: int | None,
    holdout_fraction: float,
    seed: int,
    column_count: int = 0,
) -> Folds:
    """Reserve the holdout set, and split the other rows into folds.

    Parameters
    ----------
    splitter : Splitter
        The rows to split.
    fold_count : int
        The number of folds in a repeat.
    repeat_count : int or None
        The number of repeats. With None, and unless the folds are time-ordered, a small table gets several, and a
        large table is fitted on only as many folds as it needs.
    holdout_fraction : float
        The size of the holdout set, as in `Splitter.split_holdout`.
    seed : int
        The random state.
    column_count : int, default=0
        The number of features. Above `MAX_NARROW_COLUMN_COUNT`, a small table gets only the repeats that its task
        requires.
    """
    development_indices, holdout_indices = splitter.split_holdout(holdout_fraction, seed)
    fit_count = fold_count
    if repeat_count is None and splitter.times is None:
        max_repeat_count = MAX_REPEAT_COUNT if column_count <= MAX_NARROW_COLUMN_COUNT else 1
        repeat_count = int(np.clip(TARGET_PREDICTION_COUNT // len(development_indices), 1, max_repeat_count))
        if len(development_indices) <= TARGET_PREDICTION_COUNT:
            repeat_count = max(repeat_count, splitter.task.scorer.min_small_table_repeats)
        fit_count = _count_required_fits(splitter, development_indices, fold_count)

    splits = []
    for repeat_seed in np.random.SeedSequence(seed).generate_state(repeat_count or 1):
        splits += splitter.split(development_indices, fold_count, int(repeat_seed))
    folds = Folds(
        splitter=splitter,
        splits=splits,
        splits_per_repeat=fold_count,
        development_indices=development_indices,
        holdout_indices=holdout_indices,
    )
    if fit_count < fold_count:
        return keep_first_fits(folds, fit_count, min_split_count=fold_count, seed=seed)
    return folds


def make_folds_from_grouping(
    task: Task,
    y: np.ndarray,
    grouping: Grouping,
    *,
    fold_count: int,
    repeat_count: int | None,
    holdout_fraction: float,
    seed: int,
    sample_weight: np.ndarray | None = None,
    column_count: int = 0,
) -> Folds:
    """Make the folds of a dataset with its groups, times and weights. The other keywords are those of `make_folds`.

    An inferred grouping gets fewer folds if it has too few groups or times. Time-ordered folds are not repeated.
    Equal weights are the same as none.
    """
    weights = None if sample_weight is None or np.ptp(sample_weight) == 0 else sample_weight
    splitter = Splitter(
        task, y, groups=grouping.groups, times=grouping.time_codes, entities=grouping.entities, weights=weights
    )
    if grouping.is_inferred:
        development_indices, _ = splitter.split_holdout(holdout_fraction, seed)
        fold_count = min(fold_count, splitter.get_max_fold_count(development_indices))
    if grouping.time_codes is not None:
        repeat_count = 1
    return make_folds(
        splitter,
        fold_count=fold_count,
        repeat_count=repeat_count,
        holdout_fraction=holdout_fraction,
        seed=seed,
        column_count=column_count,
    )


def regroup_folds(folds: Folds, grouping: Grouping, seed: int) -> Folds:
    """Split the development set of `folds` once more, by `grouping`, with only as many fits as a rough score needs."""
    splitter = copy.replace(
        folds.splitter, groups=grouping.groups, times=grouping.time_codes, entities=grouping.entities
    )
    indices = folds.development_indices
    fold_count = min(folds.fold_count, splitter.get_max_fold_count(indices))
    regrouped_folds = Folds(
        splitter=splitter,
        splits=splitter.split(indices, fold_count, seed),
        splits_per_repeat=fold_count,
        development_indices=indices,
        holdout_indices=folds.holdout_indices,
    )
    if grouping.time_codes is not None:
        return regrouped_folds
    required_count = _count_required_fits(splitter, indices, fold_count, fraction=SECONDARY_SCORE_FRACTION)
    fit_count = max(required_count, min(MIN_SECONDARY_FIT_COUNT, len(folds.fit_splits)))
    if fit_count < fold_count:
        return keep_first_fits(regrouped_folds, fit_count, min_split_count=fold_count, seed=seed)
    return regrouped_folds


def _count_required_fits(splitter: Splitter, indices: np.ndarray, fold_count: int, *, fraction: float = 1) -> int:
    """Count the folds that hold `fraction` of the sufficient test rows, or groups.

    Unless that halves the work, all folds are fitted.
    """
    independent_count = len(indices)
    if splitter.groups is not None:
        independent_count = len(np.unique(splitter.groups[indices]))
    _, stratum_sizes = np.unique(splitter.strata[indices], return_counts=True)
    required_fraction = max(
        SUFFICIENT_ROW_COUNT / independent_count,
        SUFFICIENT_ROWS_PER_STRATUM / stratum_sizes.min(),
    )
    fit_count = math.ceil(fold_count * fraction * required_fraction)
    return fit_count if fit_count <= fold_count / 2 else fold_count


def keep_first_fits(folds: Folds, fit_count: int, *, min_split_count: int, seed: int) -> Folds:
    """Keep the first `fit_count` fits of the first repeat, and divide their test sets into `min_split_count` splits."""
    fit_splits = folds.fit_splits[: folds.fits_per_repeat]
    splits = fit_splits[:fit_count]
    splits_per_fit = math.ceil(min_split_count / fit_count)
    if splits_per_fit > 1:
        splits = [
            Split(train_indices, part.test_indices)
            for train_indices, test_indices in splits
            for part in folds.splitter.split(test_indices, splits_per_fit, seed)
        ]
    return copy.replace(
        folds,
        splits=splits,
        splits_per_repeat=len(splits),
        unused_splits=fit_splits[fit_count:] + folds.unused_splits,
        splits_per_fit=splits_per_fit,
    )
