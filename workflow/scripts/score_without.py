"""Score an ensemble of the best pipelines without the columns that may leak the target."""

import itertools

from foldwise.config.objective import Objective
from foldwise.diagnostics.rescoring import merge_job_scores, score_without_leakage
from foldwise.execution.jobs import Job
from foldwise.model_selection.folds import Folds
from foldwise.utils.serialization import load_pickle, load_result, save_pickle


def main(job: Job) -> None:
    folds: Folds = load_pickle(job.input["folds"])
    scores_by_rank = itertools.batched(map(load_result, job.input["scores"]), job.params["shard_count"], strict=True)
    estimate = score_without_leakage(
        {**merge_job_scores(scores_by_job, folds) for scores_by_job in scores_by_rank},
        load_result(job.input["candidates"]),
        folds,
        metric=folds.task.scorer.create_metric(Objective.from_dict(job.params["objective"])),
        tune_decisions=job.params["tune_decisions"],
        random_state=job.params["seed"],
    )
    save_pickle(job.output["estimate"], estimate)
