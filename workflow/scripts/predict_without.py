"""Fit the best pipeline of the model at `rank` on a shard of the folds, without the leakage candidates."""

from foldwise.diagnostics.cross_validation import ScoresBySplit
from foldwise.diagnostics.rescoring import predict_without_leakage
from foldwise.execution.jobs import Job
from foldwise.execution.selected_pipelines import read_selected_pipeline
from foldwise.execution.training_data import load_training_data
from foldwise.utils.serialization import load_result, save_pickle


def main(job: Job) -> None:
    candidates = load_result(job.input["candidates"])
    leader = read_selected_pipeline(job.input["leader"])
    y_scores: ScoresBySplit = {}
    if leader is not None:
        data = load_training_data(job.input["dataset"], job.input["folds"], job.input["new_rows"])
        y_scores = predict_without_leakage(
            leader.spec, candidates, data, job_index=int(job.wildcards["shard"]), job_count=job.params["shard_count"]
        )
    save_pickle(job.output["scores"], y_scores)
