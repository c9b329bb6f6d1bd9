"""Scoring the selected ensemble on the holdout set, whose rows then join the final model's training rows.

A model without them would lack the latest period of time-ordered data, and do worse on new rows than its score says.
"""

import copy
from collections.abc import Sequence

import numpy as np

from foldwise.ensemble.refit import predict_test_rows
from foldwise.ensemble.selector import EnsembleSelection, estimate_score_on_rows
from foldwise.metrics.base import Metric
from foldwise.metrics.estimate import Estimate
from foldwise.model_selection.folds import Folds
from foldwise.model_selection.splits import Split
from foldwise.model_selection.training_data import TrainingData
from foldwise.pipeline.grid import PipelineSpec


def predict_holdout(pipeline: PipelineSpec, data: TrainingData) -> np.ndarray | None:
    """Fit `pipeline` on the development set, and return its scores for the holdout set, or None if there is none."""
    folds = data.folds
    if len(folds.holdout_indices) == 0:
        return None
    split = Split(train_indices=folds.development_indices, test_indices=folds.holdout_indices)
    [y_score] = predict_test_rows(pipeline, data, [split])
    return y_score


def score_holdout(
    selection: EnsembleSelection,
    y_scores: Sequence[np.ndarray | None],
    folds: Folds,
    *,
    metric: Metric,
    random_state: int,
) -> Estimate | None:
    """Return the ensemble's score on the holdout set, or None if there is none.

    Parameters
    ----------
    selection : EnsembleSelection
        The selected ensemble.
    y_scores : sequence of ndarray of shape (n_holdout_samples, n_outputs), or of None
        The result of `predict_holdout` for each of `selection.pipelines`.
    folds : Folds
        The folds that define the holdout set.
    metric : Metric
        The primary metric.
    random_state : int
        The seed of the bootstrap.
    """
    if len(folds.holdout_indices) == 0:
        return None
    y_scores_by_name = {
        pipeline.name: np.asarray(y_score) for pipeline, y_score in zip(selection.pipelines, y_scores, strict=True)
    }
    predictions = selection.ensemble.predict(y_scores_by_name)
    return estimate_score_on_rows(metric, folds, folds.holdout_indices, [predictions], random_state=random_state)


def merge_holdout(data: TrainingData) -> TrainingData:
    """Return `data` with all labelled rows as its development set, to fit the final model on."""
    indices = np.union1d(data.folds.development_indices, data.folds.holdout_indices).astype(int)
    folds = copy.replace(data.folds, development_indices=indices, holdout_indices=indices[:0])
    return copy.replace(data, folds=folds)
