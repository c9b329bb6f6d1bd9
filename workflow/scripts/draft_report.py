"""Build the sections of the report that need not wait for the final model."""

from foldwise.execution.draft_inputs import load_draft_inputs
from foldwise.execution.jobs import Job
from foldwise.report.main_report import draft_report
from foldwise.utils.serialization import save_pickle


def main(job: Job) -> None:
    save_pickle(job.output["draft"], draft_report(load_draft_inputs(job)))
