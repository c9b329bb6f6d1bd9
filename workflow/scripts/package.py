"""Score the selected ensemble on the holdout set, assemble the final model, and save it in MLflow's format."""

import copy

from foldwise.config.objective import Objective
from foldwise.config.tables import FileConfig
from foldwise.ensemble.assembly import assemble_final_model, summarize_final_model
from foldwise.ensemble.constraints import verify_constraints
from foldwise.ensemble.holdout import merge_holdout, score_holdout
from foldwise.ensemble.selector import EnsembleSelection
from foldwise.execution.jobs import Job
from foldwise.execution.selected_pipelines import SelectedPipeline
from foldwise.execution.training_data import load_training_data
from foldwise.serving.packaging import package_model
from foldwise.utils.files import write_bytes
from foldwise.utils.hashing import hash_values
from foldwise.utils.serialization import load_pickle


def main(job: Job) -> None:
    data = load_training_data(job.input["dataset"], job.input["folds"])
    selection: EnsembleSelection = load_pickle(job.input["selection"])
    member_count = len(selection.pipelines)
    # A refit is shared by pipelines that differ only in their names, so it has none.
    fitted_pipelines = [
        copy.replace(load_pickle(path).load_object(), spec=spec)
        for path, spec in zip(job.input["fitted_pipelines"][:member_count], selection.pipelines, strict=True)
    ]
    member_code_keys = [SelectedPipeline.read(path).code_key for path in job.input["members"][:member_count]]
    predict_file = None
    if job.params["predict_file"]:
        predict_file = FileConfig.model_validate(job.params["predict_file"])

    metric = data.folds.task.scorer.create_metric(Objective.from_dict(job.params["objective"]))
    holdout_scores = [load_pickle(path) for path in job.input["holdout_scores"][:member_count]]
    holdout = score_holdout(selection, holdout_scores, data.folds, metric=metric, random_state=job.params["seed"])
    data = merge_holdout(data)
    model = assemble_final_model(
        fitted_pipelines,
        selection,
        data,
        metric=metric,
        subgroups=job.params["subgroups"],
        predict_file=predict_file,
        coverage=job.params["coverage"],
        is_generated=job.params["generated"],
        code_key=hash_values(job.params["installation_key"], member_code_keys),
        random_state=job.params["seed"],
    )
    constraints = verify_constraints(model, data.dataset, job.params["seed"])
    code_paths = [*pipeline.code_paths for pipeline in selection.pipelines]
    package_model(model, job.output["model"], code_paths)
    write_bytes(job.output["fingerprint"], model.model_id.encode())
    summary = summarize_final_model(model, fitted_pipelines, selection, data, holdout=holdout, constraints=constraints)
    summary.write(job.output["summary"])
