"""A run's scored rows and out-of-fold predictions, in the form that later runs are paired with."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.comparison.criteria import PartialScoring
from foldwise.config.objective import Objective
from foldwise.data.scheme import Scheme
from foldwise.postprocessing.predictions import Predictions
from foldwise.utils.hashing import SHORT_HASH_LENGTH
from foldwise.utils.records import Record
lazy from foldwise.data.dataset import Dataset
lazy from foldwise.model_selection.folds import Folds

FINAL_MODEL = "final"  # its name among the pipelines, whose names all have a slash
MAX_HASHED_COLUMNS = 32  # enough to tell rows apart


class TargetInfo(Record):
    """What a run predicts. `classes` is empty for regression."""

    task: str
    name: str
    classes: list[str]


class ValidationInfo(Record):
    """How a run's rows were split.

    Attributes
    ----------
    scheme : Scheme
        The kind of folds.
    group_column, time_column : str or None
        The columns that constrain them. Groups of near-duplicates have no column.
    training_fraction : float
        The mean size of the training sets, as a fraction of the labelled rows.
    partial_scoring : PartialScoring or None
        Set if only some folds are fitted.
    """

    scheme: Scheme
    group_column: str | None = None
    time_column: str | None = None
    training_fraction: float
    partial_scoring: PartialScoring | None = None


class SnapshotHeader(Record):
    """All of a snapshot but its arrays.

    Attributes
    ----------
    target, validation : TargetInfo, ValidationInfo
        What was predicted, and on which folds.
    objective : Objective
        The primary metric.
    tune_decisions : bool
        The config's `decisions`.
    margin : float or None
        The config's `margin`.
    id_column : str or None
        The config's `id`. Without one, rows are identified by their numbers.
    weight_column : str or None
        The config's `sample_weight`.
    labelled_count : int
        The number of labelled rows, scored or not.
    feature_hashes : dict of str to str
        The hash of each feature's values, in the order of the labelled rows.
    leakage_candidates : list of str
        The features that may leak the target.
    """

    target: TargetInfo
    validation: ValidationInfo
    objective: Objective
    tune_decisions: bool
    margin: float | None = None
    id_column: str | None = None
    weight_column: str | None = None
    labelled_count: int
    feature_hashes: dict[str, str]
    leakage_candidates: list[str]


@dataclass(frozen=True, kw_only=True)
class ScoredRows:
    """The scored rows of a run.

    Attributes
    ----------
    id_hashes : ndarray
        The hash of each row's id.
    column_names : ndarray of shape (n_columns,)
        Some of the columns other than the id and the target.
    value_hashes : ndarray of shape (n_columns, n_samples)
        The hashes of their values.
    y : ndarray
        The encoded target.
    fold_assignments : ndarray of shape (n_repeats, n_samples)
        See `Folds.fold_assignments`.
    groups, times : ndarray or None
        The codes that constrained the folds.
    sample_weight : ndarray or None
        The row weights, unless they are absent or all equal.
    """

    id_hashes: np.ndarray
    column_names: np.ndarray
    value_hashes: np.ndarray
    y: np.ndarray
    fold_assignments: np.ndarray
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    sample_weight: np.ndarray | None = None


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """What the paired test needs of a run.

    Attributes
    ----------
    header : SnapshotHeader
        The description of the run.
    rows : ScoredRows
        The scored rows.
    predictions : mapping of str to sequence of Predictions
        For `FINAL_MODEL` and each pipeline with a score, one item per repeat, in the order of `rows`.
    """

    header: SnapshotHeader
    rows: ScoredRows
    predictions: Mapping[str, Sequence[Predictions]]


def describe_run(
    dataset: Dataset, folds: Folds, *, objective: Objective, tune_decisions: bool, margin: float | None
) -> SnapshotHeader:
    """Return the header of the run that has this data, these folds and these config values."""
    config = dataset.preprocessor.config
    grouping = dataset.grouping
    return SnapshotHeader(
        target=TargetInfo(task=config.task, name=config.target, classes=dataset.preprocessor.classes_),
        validation=ValidationInfo(
            scheme=grouping.scheme,
            group_column=grouping.group_column,
            time_column=grouping.time_column,
            training_fraction=folds.mean_training_row_count / len(folds.y),
            partial_scoring=PartialScoring.from_folds(folds),
        ),
        objective=objective,
        tune_decisions=tune_decisions,
        margin=margin,
        id_column=config.id,
        weight_column=config.sample_weight,
        labelled_count=len(folds.y),
        feature_hashes={name: _hash_column(values) for name, values in dataset.labelled.features.items()},
        leakage_candidates=list(dataset.summary.leakage_candidates),
    )


def select_scored_rows(dataset: Dataset, folds: Folds) -> ScoredRows:
    """Return the rows of `dataset` that `folds` scores."""
    indices = folds.scored_indices
    # Without the derived features and with the excluded columns, an edit of `derive` or `drop` changes no hash.
    columns = dict(dataset.labelled.features[dataset.missing_mask.columns].items())
    columns |= dict(dataset.excluded_columns.items())
    column_names = sorted(columns)[:MAX_HASHED_COLUMNS]
    groups = folds.splitter.groups
    times = folds.splitter.times
    return ScoredRows(
        id_hashes=_hash_rows(dataset.labelled.ids.iloc[indices].astype("str")),
        column_names=np.array(column_names),
        value_hashes=np.array([_hash_rows(columns[name].iloc[indices]) for name in column_names]),
        y=folds.y[indices],
        fold_assignments=folds.fold_assignments,
        groups=None if groups is None else groups[indices],
        times=None if times is None else times[indices],
        sample_weight=folds.get_weights(indices),
    )


def _hash_rows(values: pd.Series) -> np.ndarray:
    return np.asarray(pd.util.hash_pandas_object(values, index=False))


def _hash_column(values: pd.Series) -> str:
    return hashlib.sha256(_hash_rows(values).tobytes()).hexdigest()[:SHORT_HASH_LENGTH]
