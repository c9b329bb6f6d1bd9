"""Score the final model with each of its most important columns missing."""

from foldwise.config.objective import Objective
from foldwise.diagnostics.stress import score_column_loss
from foldwise.ensemble.explanation import merge_shards
from foldwise.execution.jobs import Job
from foldwise.execution.training_data import load_training_data
from foldwise.utils.serialization import load_pickle, load_result, save_pickle


def main(job: Job) -> None:
    data = load_training_data(job.input["dataset"], job.input["folds"], job.input["new_rows"])
    model_explanation = merge_shards(map(load_result, job.input["explanation"]), data.folds.task)
    ranked_columns = list(model_explanation.explanation.compute_importance().index)
    column_losses = score_column_loss(
        load_pickle(job.input["selection"]),
        ranked_columns,
        data,
        metric=data.folds.task.scorer.create_metric(Objective.from_dict(job.params["objective"])),
        tune_decisions=job.params["tune_decisions"],
    )
    save_pickle(job.output["column_losses"], column_losses)
