"""The inputs that the two jobs of the report share."""

from foldwise.comparison.results import ComparisonResults
from foldwise.config.schema import load_config
from foldwise.data.summary import DataSummary
from foldwise.execution.jobs import Job
from foldwise.report.inputs import DraftInputs
from foldwise.utils.serialization import load_pickle


def load_draft_inputs(job: Job) -> DraftInputs:
    """Read those inputs of a job of the rule draft_report or write_report that do not depend on the final model."""
    config = load_config(job.params["config"])
    comparison_results = ComparisonResults.from_paths(
        result_paths=job.input["results"],
        folds_path=job.input["folds"],
        comparison_path=job.input["comparison"],
        objective=config.objective,
    )
    explanations = [load_pickle(path) for path in job.input["explanations"]]
    return DraftInputs(
        config=config,
        dataset=load_pickle(job.input["dataset"]),
        data_summary=DataSummary.read(job.input["data_summary"]),
        comparison_results=comparison_results,
        explanations=dict(zip(comparison_results.pipeline_results, explanations, strict=True)),
        imputation_scores={path.stem: load_pickle(path) for path in job.input["imputation_scores"]},
        first_fold=load_pickle(job.input["first_fold"]),
        selection=load_pickle(job.input["selection"]),
    )
