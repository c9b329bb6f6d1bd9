"""Score the final model's leading pipelines under the validation schemes that were not selected."""

from foldwise.config.objective import Objective
from foldwise.diagnostics.rescoring import score_alternative_schemes
from foldwise.execution.jobs import Job
from foldwise.execution.selected_pipelines import read_distinct_specs
from foldwise.execution.training_data import load_training_data
from foldwise.utils.serialization import save_pickle


def main(job: Job) -> None:
    data = load_training_data(job.input["dataset"], job.input["folds"], job.input["new_rows"])
    estimates = score_alternative_schemes(
        read_distinct_specs(job.input["members"]),
        data,
        metric=data.folds.task.scorer.create_metric(Objective.from_dict(job.params["objective"])),
        tune_decisions=job.params["tune_decisions"],
        random_state=job.params["seed"],
    )
    save_pickle(job.output["estimates"], estimates)
