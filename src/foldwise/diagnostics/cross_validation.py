"""A reduced cross-validation of a few pipelines, which the rescoring and the stress tests share.

Each model uses its configured hyperparameters, because a search would take too long for a secondary check.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from sklearn.base import BaseEstimator

from foldwise.config.axes import get_preprocessor_name
from foldwise.ensemble.selector import BEST_STRATEGY, ENSEMBLE_STRATEGY, EnsembleSelector
from foldwise.metrics.base import Metric
from foldwise.metrics.estimate import Estimate
from foldwise.model_selection.folds import Folds
from foldwise.model_selection.out_of_fold import OutOfFoldPredictions
from foldwise.model_selection.preprocessing import PreprocessedFold
from foldwise.model_selection.splits import Split
from foldwise.model_selection.training import Trainer
from foldwise.model_selection.training_data import TrainingData
from foldwise.pipeline.grid import PipelineSpec

# By pipeline name, one array of shape (n_test_rows, n_outputs) per split.
ScoresBySplit = Mapping[str, list[np.ndarray]]


def cross_validate_pipelines(
    pipelines: Sequence[PipelineSpec], data: TrainingData, *, metric: Metric, tune_decisions: bool, random_state: int
) -> Estimate:
    """Estimate the score of an ensemble of `pipelines` on the first repeat of the folds of `data`."""
    y_scores = predict_first_repeat(pipelines, data)
    return estimate_ensemble_score(
        y_scores, data.folds, metric=metric, tune_decisions=tune_decisions, random_state=random_state
    )


def predict_first_repeat(pipelines: Sequence[PipelineSpec], data: TrainingData) -> ScoresBySplit:
    """Return each pipeline's output for the test rows of each split of the first repeat."""
    folds = select_first_repeat(data.folds)
    return partition_scores(predict_splits(pipelines, data, folds.fit_splits), folds)


def estimate_ensemble_score(
    y_scores: ScoresBySplit, folds: Folds, *, metric: Metric, tune_decisions: bool, random_state: int
) -> Estimate:
    """Estimate the score of an ensemble, given the result of `predict_first_repeat` for its pipelines."""
    selector = make_selector(y_scores, select_first_repeat(folds), metric=metric, tune_decisions=tune_decisions)
    return selector.cross_validate(random_state).estimate


def select_first_repeat(folds: Folds) -> Folds:
    """Return `folds` without the splits of any later repeat."""
    return replace(folds, splits=folds.splits[: folds.splits_per_repeat])


def group_by_preprocessor(pipelines: Sequence[PipelineSpec]) -> list[list[PipelineSpec]]:
    """Group the pipelines that have the same feature set and imputer."""
    groups: dict[str, list[PipelineSpec]] = {}
    for pipeline in pipelines:
        groups.setdefault(get_preprocessor_name(pipeline.name), []).append(pipeline)
    return list(groups.values())


def fit_without_search(pipeline: PipelineSpec, fold: PreprocessedFold) -> BaseEstimator:
    """Fit the pipeline's resampler and model on the training rows of `fold`."""
    estimator, _ = Trainer.from_spec(pipeline).fit(fold, best_params={})
    return estimator


def predict_splits(pipelines: Sequence[PipelineSpec], data: TrainingData, splits: Sequence[Split]) -> ScoresBySplit:
    """Fit each pipeline on the training rows of each split, and return its output for the test rows."""
    y_scores: dict[str, list[np.ndarray]] = {pipeline.name: [] for pipeline in pipelines}
    for split in splits:
        for group in group_by_preprocessor(pipelines):
            _, fold = data.make_fold_preprocessor_for(group[0]).preprocess(split)
            for pipeline in group:
                estimator = fit_without_search(pipeline, fold)
                y_scores[pipeline.name].append(fold.task.predictor.predict_scores(estimator, fold.X_test))
    return y_scores


def partition_scores(y_scores: ScoresBySplit, folds: Folds) -> ScoresBySplit:
    """Convert arrays per item of `folds.fit_splits` to arrays per item of `folds.splits`."""
    return {name: folds.partition_by_split(arrays) for name, arrays in y_scores.items()}


def make_selector(y_scores: ScoresBySplit, folds: Folds, *, metric: Metric, tune_decisions: bool) -> EnsembleSelector:
    """Create a selector that may combine all pipelines of `y_scores`."""
    decision_metric = metric if tune_decisions else None
    candidates = {
        name: OutOfFoldPredictions.from_scores(arrays, folds, decision_metric) for name, arrays in y_scores.items()
    }
    strategy = ENSEMBLE_STRATEGY if len(candidates) > 1 else BEST_STRATEGY
    return EnsembleSelector(
        candidates, folds, metric=metric, strategy=strategy, tune_decisions=tune_decisions, max_size=len(candidates)
    )
