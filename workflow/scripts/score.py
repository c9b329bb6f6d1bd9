"""Score one pipeline over its folds and, if racing has stopped any pipeline, over the folds that all of them share."""

import functools
from pathlib import Path

from foldwise.comparison.contributions import compute_contributions
from foldwise.comparison.grid import SharedScores
from foldwise.config.objective import Objective
from foldwise.errors import Failure
from foldwise.execution.jobs import Job
from foldwise.io.readers import read_id_column
from foldwise.io.writers import write_parquet
from foldwise.model_selection.folds import Folds
from foldwise.model_selection.out_of_fold import OutOfFoldPredictions, make_out_of_fold_table
from foldwise.model_selection.results import PipelineResult
from foldwise.model_selection.scoring import score_pipeline
from foldwise.model_selection.training import FoldResult
from foldwise.pipeline.grid import PipelineSpec
from foldwise.racing.scoring import align_fit_results, make_stopped_table, mark_stopped, select_first_folds
from foldwise.racing.state import Race
from foldwise.utils.serialization import load_pickle, save_pickle


def load_fold_results(results_path: Path, summaries_path: Path) -> list[FoldResult] | Failure:
    """Read an output of `train`, which pipelines with other preprocessors may share, and add this one's properties."""
    results = load_pickle(results_path)
    if isinstance(results, Failure):
        return results
    summaries = load_pickle(summaries_path)
    return [result.with_preprocessing(summary) for result, summary in zip(results, summaries, strict=True)]


def load_job_results(job: Job, *, is_resumed: bool) -> list[list[FoldResult] | Failure]:
    """Read the outputs of `train` or, in their place, that of `resume`, which is one job."""
    if is_resumed:
        return list(map(load_pickle, job.input["resumed"]))
    return list(map(load_fold_results, job.input["fold_results"], job.input["summaries"], strict=True))


def main(job: Job) -> None:
    folds: Folds = load_pickle(job.input["folds"])
    metric = folds.task.scorer.create_metric(Objective.from_dict(job.params["objective"]))
    spec = PipelineSpec.from_dict(job.params["pipeline"])
    race = Race.from_paths(job.input["race"])
    ids = read_id_column(job.input["table"])
    results_by_job = load_job_results(job, is_resumed=spec.name in race.resumed_names)
    score_fits = functools.partial(
        score_pipeline,
        spec,
        metric=metric,
        tune_decisions=job.params["tune_decisions"],
        is_generated=job.params["generated"],
    )

    @functools.cache
    def score_first_folds(fit_count: int) -> tuple[PipelineResult, OutOfFoldPredictions | None, Folds]:
        first_folds = select_first_folds(folds, fit_count, spec.seed)
        fits_by_job = [results for results in results_by_job if not isinstance(results, Failure)]
        aligned_fits = align_fit_results(folds.merge_job_results(fits_by_job, fit_count), folds, first_folds)
        return *score_fits([aligned_fits], first_folds, pool_splits_by_fit=True), first_folds

    if elimination := race.stopped.get(spec.name):
        result, partial_out_of_fold, first_folds = score_first_folds(elimination.fit_count)
        result = mark_stopped(result, elimination, folds.fits_per_repeat)
        table = make_stopped_table(partial_out_of_fold, first_folds, folds, ids)
        out_of_fold = None
    else:
        result, out_of_fold = score_fits(results_by_job, folds)
        table = make_out_of_fold_table(out_of_fold, folds, ids)
    result.write(job.output["result"])
    write_parquet(job.output["table"], table)
    save_pickle(job.output["out_of_fold"], out_of_fold)

    contributions = None
    if out_of_fold is not None:
        contributions = compute_contributions(out_of_fold, folds, metric)
    shared_scores = None
    if race.shared_fit_count and result.has_scores:
        shared_result, shared_out_of_fold, shared_folds = score_first_folds(race.shared_fit_count)
        assert shared_out_of_fold is not None
        shared_scores = SharedScores(shared_result, compute_contributions(shared_out_of_fold, shared_folds, metric))
    save_pickle(job.output["contributions"], (contributions, shared_scores))
