"""Select the boosters that the final ensemble uses in a bagged form. A small table has none."""

from foldwise.config.objective import Objective
from foldwise.ensemble.finalists import select_finalists
from foldwise.execution.jobs import Job
from foldwise.execution.selected_pipelines import SelectedPipeline, write_selected_pipelines
from foldwise.model_selection.folds import Folds
from foldwise.model_selection.results import PipelineResult
from foldwise.utils.serialization import load_pickle, save_pickle


def main(job: Job) -> None:
    folds: Folds = load_pickle(job.input["folds"])
    finalists = select_finalists(
        [PipelineResult.read(path) for path in job.input["results"]],
        [load_pickle(path) for path in job.input["out_of_fold"]],
        folds,
        metric=folds.task.scorer.create_metric(Objective.from_dict(job.params["objective"])),
        max_size=job.params["ensemble_size"],
        tune_decisions=job.params["tune_decisions"],
        allow_training_rows=job.params["allow_training_rows"],
        bag_count=job.params["bag_count"],
    )[: job.params["finalist_count"]]
    save_pickle(job.output["specs"], finalists)
    selected = [SelectedPipeline.from_spec(spec, job.params["code_keys"]) for spec in finalists]
    write_selected_pipelines(selected, job.output, "finalist")
