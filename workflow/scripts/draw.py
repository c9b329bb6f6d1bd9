"""Write one pipeline's error plot and SHAP beeswarm plot, each with its table, and the table of its scores."""

from foldwise.execution.jobs import Job
from foldwise.model_selection.results import PipelineResult
from foldwise.report.pipeline_files import write_error_files, write_score_table, write_shap_files
from foldwise.utils.serialization import load_pickle


def main(job: Job) -> None:
    result = PipelineResult.read(job.input["result"])
    write_error_files(result, figure_path=job.output["error_figure"], table_path=job.output["error_table"])
    write_score_table(result, job.output["score_table"])
    explanation = load_pickle(job.input["explanation"])
    write_shap_files(result, explanation, figure_path=job.output["shap_figure"], table_path=job.output["shap_table"])
