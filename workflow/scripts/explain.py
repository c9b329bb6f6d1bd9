"""Compute one pipeline's SHAP values on test rows of the first fold."""

from foldwise.execution.jobs import Job
from foldwise.inspection.shap_values import explain_pipeline
from foldwise.utils.serialization import load_result, save_pickle


def main(job: Job) -> None:
    model = load_result(job.input["fold_results"])[0].model.load_object()
    first_fold = load_result(job.input["preprocessed"])[0]
    explanation = explain_pipeline(model, first_fold, max_rows=job.params["shap_rows"])
    save_pickle(job.output["explanation"], explanation)
