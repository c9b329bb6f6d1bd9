"""Compute a shard of the learning curve of the best pipeline of the model at `rank`, or None if that rank has none."""

from foldwise.config.objective import Objective
from foldwise.execution.jobs import Job
from foldwise.execution.selected_pipelines import read_selected_pipeline
from foldwise.execution.training_data import load_training_data
from foldwise.model_selection.learning_curves import compute_learning_curve
from foldwise.utils.serialization import save_pickle


def main(job: Job) -> None:
    leader = read_selected_pipeline(job.input["leader"])
    curve = None
    if leader is not None and leader.result is not None:
        data = load_training_data(job.input["dataset"], job.input["folds"], job.input["new_rows"])
        metric = data.folds.task.scorer.create_metric(Objective.from_dict(job.params["objective"]))
        curve = compute_learning_curve(
            leader.result, data, metric, shard_index=int(job.wildcards["shard"]), shard_count=job.params["shard_count"]
        )
    save_pickle(job.output["curve"], curve)
