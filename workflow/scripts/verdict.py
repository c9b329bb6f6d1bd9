"""Write the verdict: the model to use, its uncertainty, and the warnings."""

from foldwise.comparison.results import ComparisonResults
from foldwise.config.objective import Objective
from foldwise.data.dataset import Dataset
from foldwise.diagnostics.model_description import describe_stored_rows, describe_threshold
from foldwise.diagnostics.verdict_builder import build_verdict
from foldwise.ensemble.summary import ModelSummary
from foldwise.execution.jobs import Job
from foldwise.execution.messages import Message, create_messages
from foldwise.utils.serialization import load_pickle


def main(job: Job) -> list[Message]:
    comparison_results = ComparisonResults.from_paths(
        result_paths=job.input["results"],
        folds_path=job.input["folds"],
        comparison_path=job.input["comparison"],
        objective=Objective.from_dict(job.params["objective"]),
    )
    dataset: Dataset = load_pickle(job.input["dataset"])
    model_summary = ModelSummary.read(job.input["model_summary"])
    verdict = build_verdict(
        comparison_results,
        selection=load_pickle(job.input["selection"]),
        model_summary=model_summary,
        data_warnings=dataset.summary.validity_warnings,
        validation_plan=dataset.validation,
        leakage_free_estimate=load_pickle(job.input["leakage_free_estimate"]),
        alternative_estimates=load_pickle(job.input["alternative_estimates"]),
        imputation_scores={path.stem: load_pickle(path) for path in job.input["imputation_scores"]},
        missing_counts=dataset.labelled.features.isna().sum(),
    )
    verdict.write(job.output["verdict"])
    positive_class = comparison_results.folds.task.target.positive_class
    return create_messages([*describe_threshold(model_summary, positive_class), *describe_stored_rows(model_summary)])
