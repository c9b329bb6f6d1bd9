"""Score one imputer with an additional percentage of the values masked."""

from foldwise.config.objective import Objective
from foldwise.diagnostics.masking import Mechanism
from foldwise.diagnostics.stress import score_with_masked_values, select_pipeline_per_imputer
from foldwise.errors import NotApplicableError
from foldwise.execution.jobs import Job
from foldwise.execution.training_data import load_training_data
from foldwise.model_selection.results import PipelineResult
from foldwise.utils.serialization import save_pickle


def main(job: Job) -> None:
    data = load_training_data(job.input["dataset"], job.input["folds"], job.input["new_rows"])
    metric = data.folds.task.scorer.create_metric(Objective.from_dict(job.params["objective"]))
    results = [PipelineResult.read(path) for path in job.input["results"]]
    pipeline_name = select_pipeline_per_imputer(results, metric).get(job.wildcards["imputer"])
    if pipeline_name is None:
        raise NotApplicableError("none of its pipelines has a score")
    specs_by_name = {result.pipeline_name: result.spec for result in results}
    estimate = score_with_masked_values(
        specs_by_name[pipeline_name],
        data,
        mechanism=Mechanism(job.wildcards["mechanism"]),
        missing_rate=int(job.wildcards["percent"]) / 100,
        metric=metric,
        tune_decisions=job.params["tune_decisions"],
        random_state=job.params["seed"],
    )
    save_pickle(job.output["estimate"], estimate)
