"""Compare the pipelines, and write the leaderboard and the table of skipped pipelines."""

from foldwise.comparison.grid import SharedRows, compare_pipelines
from foldwise.comparison.leaderboard import (
    build_leaderboard,
    build_skipped_table,
    collect_skip_reasons,
    describe_dropped_rows,
    describe_skipped_pipelines,
    get_best_result_per_model,
    mark_contenders,
    select_scored_rows,
)
from foldwise.config.objective import Objective
from foldwise.execution.jobs import Job
from foldwise.execution.messages import Message, create_messages
from foldwise.execution.selected_pipelines import SelectedPipeline, write_selected_pipelines
from foldwise.io.writers import write_summary_csv
from foldwise.model_selection.folds import Folds
from foldwise.model_selection.results import PipelineResult
from foldwise.racing.scoring import select_first_folds
from foldwise.racing.state import Race
from foldwise.utils.serialization import load_pickle, save_pickle


def main(job: Job) -> list[Message]:
    folds: Folds = load_pickle(job.input["folds"])
    metric = folds.task.scorer.create_metric(Objective.from_dict(job.params["objective"]))
    results = [PipelineResult.read(path) for path in job.input["results"]]
    leaderboard = build_leaderboard(results, metric)

    contributions = {}
    shared_scores = {}
    for result, path in zip(results, job.input["contributions"], strict=True):
        pipeline_contributions, pipeline_shared_scores = load_pickle(path)
        if result.is_ok:
            contributions[result.pipeline_name] = pipeline_contributions
        if result.has_scores:
            shared_scores[result.pipeline_name] = pipeline_shared_scores
    shared_rows = None
    if fit_count := Race.from_paths(job.input["race"]).shared_fit_count:
        shared_rows = SharedRows(select_first_folds(folds, fit_count, results[0].spec.seed), shared_scores)
    comparison = compare_pipelines(
        contributions,
        folds,
        metric=metric,
        tune_decisions=job.params["tune_decisions"],
        margin=job.params["margin"],
        shared_rows=shared_rows,
    )
    save_pickle(job.output["comparison"], comparison)

    best_results = get_best_result_per_model(results, metric)
    leaders = [SelectedPipeline.from_result(result, job.params["code_keys"]) for result in best_results]
    write_selected_pipelines(leaders, job.output, "leader")

    is_generated = job.params["generated"]
    skip_reasons = collect_skip_reasons(job.params["skipped_pipelines"], results)
    write_summary_csv(job.output["table"], mark_contenders(leaderboard, comparison), is_generated=is_generated)
    write_summary_csv(job.output["skipped_table"], build_skipped_table(skip_reasons), is_generated=is_generated)
    return create_messages(
        [
            *describe_skipped_pipelines(skip_reasons),
            *describe_dropped_rows(select_scored_rows(leaderboard), folds.mean_training_row_count),
        ]
    )
