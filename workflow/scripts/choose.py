"""Select the pipelines of the final model, and estimate its score."""

from collections.abc import Iterator
from typing import Any

from foldwise.config.objective import Objective
from foldwise.ensemble.finalists import calibrate_finalist
from foldwise.ensemble.selection import select_ensemble
from foldwise.errors import Failure
from foldwise.execution.jobs import Job
from foldwise.execution.selected_pipelines import SelectedPipeline, write_selected_pipelines
from foldwise.io.readers import read_id_column
from foldwise.io.writers import write_predictions
from foldwise.model_selection.folds import Folds
from foldwise.model_selection.results import PipelineResult
from foldwise.pipeline.grid import PipelineSpec
from foldwise.racing.halves import list_candidate_exclusions
from foldwise.racing.state import Race
from foldwise.utils.serialization import load_pickle, save_pickle


def load_finalists(job: Job) -> Iterator[tuple[PipelineSpec, list[Any]]]:
    """Yield each finalist with the outputs of its jobs. If one of those has failed, the compared form remains."""
    for path in job.input["finalists"]:
        for rank, spec in enumerate(load_pickle(path)):
            outputs = [load_pickle(scores_path) for scores_path in job.input[f"finalist_scores_{rank}"]]
            if not any(isinstance(output, Failure) for output in outputs):
                yield spec, outputs


def main(job: Job) -> None:
    folds: Folds = load_pickle(job.input["folds"])
    metric = folds.task.scorer.create_metric(Objective.from_dict(job.params["objective"]))
    results = [PipelineResult.read(path) for path in job.input["results"]]
    out_of_fold = [load_pickle(path) for path in job.input["out_of_fold"]]

    names = [result.pipeline_name for result in results]
    for spec, y_scores_by_job in load_finalists(job):
        index = names.index(spec.name)
        results[index].spec = spec
        out_of_fold[index] = calibrate_finalist(
            y_scores_by_job, folds, metric if job.params["tune_decisions"] else None
        )

    selection = select_ensemble(
        results,
        out_of_fold,
        folds,
        metric=metric,
        strategy=job.params["strategy"],
        max_size=job.params["ensemble_size"],
        tune_decisions=job.params["tune_decisions"],
        allow_training_rows=job.params["allow_training_rows"],
        random_state=job.params["seed"],
        exclusions=list_candidate_exclusions(Race.from_paths(job.input["race"]), folds, job.params["seed"]),
    )
    save_pickle(job.output["selection"], selection)
    members = [SelectedPipeline.from_spec(spec, job.params["code_keys"]) for spec in selection.pipelines]
    write_selected_pipelines(members, job.output, "member")
    ids = read_id_column(job.input["table"])
    write_predictions(job.output["predictions"], selection.to_frame(ids, folds))
