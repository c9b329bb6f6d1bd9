"""Selection of the final model from the results of a grid."""

from collections.abc import Sequence
from dataclasses import replace

from foldwise.comparison.leaderboard import build_leaderboard, select_scored_rows
from foldwise.ensemble.selector import ENSEMBLE_STRATEGY, CandidateExclusion, EnsembleSelection, EnsembleSelector
from foldwise.errors import InputError
from foldwise.metrics.base import Metric
from foldwise.model_selection.folds import Folds
from foldwise.model_selection.out_of_fold import OutOfFoldPredictions
from foldwise.model_selection.results import PipelineResult


def select_ensemble(
    results: Sequence[PipelineResult],
    out_of_fold: Sequence[OutOfFoldPredictions | None],
    folds: Folds,
    *,
    metric: Metric,
    strategy: str,
    max_size: int,
    tune_decisions: bool,
    allow_training_rows: bool,
    random_state: int,
    exclusions: Sequence[CandidateExclusion] = (),
) -> EnsembleSelection:
    """Select the pipelines of the final model, and estimate its score on rows that took no part in the selection.

    Parameters
    ----------
    results : sequence of PipelineResult
        The result of each pipeline, in grid order.
    out_of_fold : sequence of OutOfFoldPredictions or None
        The predictions of each pipeline, in the same order; None for a pipeline without a score.
    folds : Folds
        The splits that the pipelines were scored on.
    metric : Metric
        The primary metric.
    strategy : str
        "ensemble" for a weighted average, "best" for the best single pipeline, or the name of a pipeline.
    max_size : int
        The maximum number of pipelines in the ensemble.
    tune_decisions : bool
        Whether to calibrate the outputs and tune the decision rule for `metric`.
    allow_training_rows : bool
        Whether a weighted average may include pipelines that store training rows. If all of them do, they are
        candidates regardless.
    random_state : int
        The seed of the bootstrap.
    exclusions : sequence of CandidateExclusion
        See `EnsembleSelector`.

    Raises
    ------
    InputError
        If no pipeline has a score, or if `strategy` names a pipeline that has none.
    """
    selector = create_selector(
        results,
        out_of_fold,
        folds,
        metric=metric,
        strategy=strategy,
        max_size=max_size,
        tune_decisions=tune_decisions,
        allow_training_rows=allow_training_rows,
    )
    selection = replace(selector, exclusions=exclusions).cross_validate(random_state)
    results_by_name = {result.pipeline_name: result for result in results}
    selected_names = list(selection.ensemble.weights)
    return replace(
        selection,
        pipelines=[results_by_name[name].spec for name in selected_names],
        pipelines_with_training_rows=[name for name in selected_names if results_by_name[name].stores_rows],
        excluded_pipelines=[name for name in _rank_pipelines(results, metric) if name not in selector.candidates],
    )


def create_selector(
    results: Sequence[PipelineResult],
    out_of_fold: Sequence[OutOfFoldPredictions | None],
    folds: Folds,
    *,
    metric: Metric,
    strategy: str,
    max_size: int,
    tune_decisions: bool,
    allow_training_rows: bool,
) -> EnsembleSelector:
    """Return the selector whose candidates are the eligible pipelines. `select_ensemble` documents the parameters."""
    ranked_names = _rank_pipelines(results, metric)
    results_by_name = {result.pipeline_name: result for result in results}
    named_result = results_by_name.get(strategy)
    if named_result is not None and not named_result.is_ok:
        raise InputError(
            f"The pipeline named in `final`, {strategy}, has the status {named_result.status}: {named_result.reason}"
        )

    if strategy == ENSEMBLE_STRATEGY and not allow_training_rows:
        ranked_names = [name for name in ranked_names if not results_by_name[name].stores_rows] or ranked_names
    predictions_by_name = {
        result.pipeline_name: predictions
        for result, predictions in zip(results, out_of_fold, strict=True)
        if predictions is not None
    }
    candidates = {name: predictions_by_name[name] for name in ranked_names}
    return EnsembleSelector(
        candidates, folds, metric=metric, strategy=strategy, tune_decisions=tune_decisions, max_size=max_size
    )


def _rank_pipelines(results: Sequence[PipelineResult], metric: Metric) -> list[str]:
    """Return the names of the pipelines that have a score, best first."""
    return list(select_scored_rows(build_leaderboard(results, metric)).index)
