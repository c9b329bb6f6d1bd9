"""Create an MLflow run for each pipeline, with its params and metrics. This does not wait for the figures."""

from foldwise.execution.jobs import Job
from foldwise.execution.sync_context import create_sync_context
from foldwise.tracking.sync import log_pipeline_scores


def main(job: Job) -> None:
    context = create_sync_context(job)
    log_pipeline_scores(context, job.input["results"])
