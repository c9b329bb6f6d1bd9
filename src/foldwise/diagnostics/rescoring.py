"""The score without the columns that may leak the target, and under the validation schemes that were not selected."""

from collections.abc import Sequence
from dataclasses import replace

from foldwise.data.scheme import Scheme
from foldwise.diagnostics.cross_validation import (
    ScoresBySplit,
    cross_validate_pipelines,
    estimate_ensemble_score,
    partition_scores,
    predict_splits,
    select_first_repeat,
)
from foldwise.diagnostics.estimates import RESCORED_MODEL_COUNT, LeakageCandidates, LeakageFreeEstimate
from foldwise.metrics.base import Metric
from foldwise.metrics.estimate import Estimate
from foldwise.model_selection.folds import Folds, regroup_folds
from foldwise.model_selection.training_data import TrainingData
from foldwise.pipeline.grid import PipelineSpec


def predict_without_leakage(
    pipeline: PipelineSpec, candidates: LeakageCandidates, data: TrainingData, *, job_index: int, job_count: int
) -> ScoresBySplit:
    """Return a pipeline's out-of-fold output with the leakage candidates masked. It is empty if there are none.

    It covers the fits of the first repeat that `Folds.get_job_splits` assigns to `job_index` of `job_count` jobs.
    """
    if not candidates.columns:
        return {}
    splits = select_first_repeat(data.folds).get_job_splits(job_index, job_count)
    return predict_splits([pipeline], replace(data, masked_columns=candidates.columns), splits)


def merge_job_scores(scores_by_job: Sequence[ScoresBySplit], folds: Folds) -> ScoresBySplit:
    """Combine the results of `predict_without_leakage` for one pipeline, in the order of `job_index`."""
    folds = select_first_repeat(folds)
    y_scores = {name: folds.merge_job_results([scores[name] for scores in scores_by_job]) for name in scores_by_job[0]}
    return partition_scores(y_scores, folds)


def score_without_leakage(
    y_scores: ScoresBySplit,
    candidates: LeakageCandidates,
    folds: Folds,
    *,
    metric: Metric,
    tune_decisions: bool,
    random_state: int,
) -> LeakageFreeEstimate | None:
    """Estimate the score of an ensemble of the leading models with the leakage candidates masked.

    Parameters
    ----------
    y_scores : mapping of str to list of ndarray
        The results of `merge_job_scores` for the best pipeline of each leading model, best first.
    candidates : LeakageCandidates
        The masked columns.
    folds : Folds
        The folds of the study. Only the first repeat is used.
    metric : Metric
        The primary metric.
    tune_decisions : bool
        Whether to calibrate the outputs and tune the decision rule for `metric`.
    random_state : int
        The seed of the bootstrap.

    Returns
    -------
    LeakageFreeEstimate or None
        None if there is no leakage candidate.
    """
    if not candidates.columns:
        return None
    estimate = estimate_ensemble_score(
        y_scores, folds, metric=metric, tune_decisions=tune_decisions, random_state=random_state
    )
    return LeakageFreeEstimate.from_dict(candidates.to_dict() | estimate.to_dict())


def score_alternative_schemes(
    pipelines: Sequence[PipelineSpec], data: TrainingData, *, metric: Metric, tune_decisions: bool, random_state: int
) -> dict[Scheme, Estimate]:
    """Cross-validate the first few of `pipelines` on the development set, under each scheme that was not selected.

    Parameters
    ----------
    pipelines : sequence of PipelineSpec
        The pipelines of the final model, by descending weight.
    data : TrainingData
        The data of the study.
    metric : Metric
        The primary metric.
    tune_decisions : bool
        Whether to calibrate the outputs and tune the decision rule for `metric`.
    random_state : int
        The seed of the folds and of the bootstrap.
    """
    estimates = {}
    for alternative in data.dataset.validation.alternatives:
        dataset = data.dataset if alternative.grouping.groups is not None else data.dataset.with_group_feature()
        # A restored column is in `keep` for that run, so its values are not pooled as entities.
        grouping = alternative.grouping if dataset is data.dataset else replace(alternative.grouping, entities=None)
        estimates[grouping.scheme] = cross_validate_pipelines(
            pipelines[:RESCORED_MODEL_COUNT],
            replace(data, dataset=dataset, folds=regroup_folds(data.folds, grouping, random_state)),
            metric=metric,
            tune_decisions=tune_decisions,
            random_state=random_state,
        )
    return estimates
