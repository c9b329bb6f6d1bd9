"""Create an MLflow run for each component, with its mean over matched pipelines and a page of their figures.

It also marks the runs of the recommended pipeline and of the contenders, and saves the UI's views.
"""

from foldwise.comparison.marginal_means import compute_marginal_means
from foldwise.comparison.recommendation import get_recommendation
from foldwise.comparison.results import ComparisonResults
from foldwise.config.axes import AXIS_NAMES
from foldwise.config.objective import Objective
from foldwise.execution.jobs import Job
from foldwise.execution.sync_context import create_sync_context
from foldwise.report.comparison_page import write_comparison_page
from foldwise.tracking.sync import log_comparison
from foldwise.utils.files import write_bytes


def main(job: Job) -> None:
    comparison_results = ComparisonResults.from_paths(
        result_paths=job.input["results"],
        folds_path=job.input["folds"],
        comparison_path=job.input["comparison"],
        objective=Objective.from_dict(job.params["objective"]),
    )
    marginal_means = compute_marginal_means(comparison_results)
    compared_axes = {marginal_mean.axis for marginal_mean in marginal_means}
    pipeline_names = list(comparison_results.pipeline_results)
    page_paths = {axis_name: job.output[axis_name] for axis_name in AXIS_NAMES}
    for axis_name, page_path in page_paths.items():
        if axis_name not in compared_axes:  # No run has this page, but it is an output of the rule.
            write_bytes(page_path, b"")
            continue
        write_comparison_page(
            comparison_results.shared_results,
            axis=axis_name,
            error_figure_paths=dict(zip(pipeline_names, job.input["error_figures"], strict=True)),
            explanation_paths=dict(zip(pipeline_names, job.input["explanations"], strict=True)),
            path=page_path,
        )

    log_comparison(
        create_sync_context(job),
        marginal_means,
        page_paths=page_paths,
        recommended=get_recommendation(comparison_results).pipeline_name,
        contenders=comparison_results.comparison.contenders,
    )
