"""The finalists: the boosters that reach the ensemble of a large table, and that it then uses in a bagged form."""

from collections.abc import Sequence

import numpy as np

from foldwise.ensemble.selection import create_selector
from foldwise.ensemble.selector import ENSEMBLE_STRATEGY
from foldwise.metrics.base import Metric
from foldwise.model_selection.folds import Folds
from foldwise.model_selection.out_of_fold import OutOfFoldPredictions
from foldwise.model_selection.results import PipelineResult
from foldwise.model_selection.stopping_split import describe_large_table
from foldwise.pipeline.capacity import limit_bag_count
from foldwise.pipeline.context import StepContext
from foldwise.pipeline.grid import PipelineSpec
from foldwise.pipeline.model_factory import uses_early_stopping


def select_finalists(
    results: Sequence[PipelineResult],
    out_of_fold: Sequence[OutOfFoldPredictions | None],
    folds: Folds,
    *,
    metric: Metric,
    max_size: int,
    tune_decisions: bool,
    allow_training_rows: bool,
    bag_count: int,
) -> list[PipelineSpec]:
    """Return the bagged form of each early-stopped booster in an ensemble of the compared forms, by descending weight.

    `bag_count` is the number of boosters that each averages, which many classes reduce. `select_ensemble` documents the
    other parameters.
    """
    bag_count = limit_bag_count(bag_count, folds.task.target.n_outputs)
    context = StepContext(task=folds.task.name, large_table=describe_large_table(folds.splitter))
    boosters = {
        result.pipeline_name: result.spec
        for result in results
        if result.is_ok and uses_early_stopping(result.spec.model, context)
    }
    if not boosters or not bag_count:
        return []
    selector = create_selector(
        results,
        out_of_fold,
        folds,
        metric=metric,
        strategy=ENSEMBLE_STRATEGY,
        max_size=max_size,
        tune_decisions=tune_decisions,
        allow_training_rows=allow_training_rows,
    )
    names = [name for name in selector.fit_ensemble().weights if name in boosters]
    return [boosters[name].model_copy(update={"bag_count": bag_count}) for name in names]


def calibrate_finalist(
    y_scores_by_job: Sequence[list[np.ndarray]], folds: Folds, decision_metric: Metric | None
) -> OutOfFoldPredictions:
    """Combine a finalist's output for the test rows of each job's splits, and fit its decision rules."""
    y_scores = [
        y_score.astype(folds.task.predictor.score_dtype) for y_score in folds.merge_job_results(y_scores_by_job)
    ]
    return OutOfFoldPredictions.from_scores(folds.partition_by_split(y_scores), folds, decision_metric)
