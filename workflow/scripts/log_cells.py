"""Add the artifacts to each pipeline's MLflow run, and mark those runs as current."""

from foldwise.execution.jobs import Job
from foldwise.execution.sync_context import create_sync_context
from foldwise.tracking.sync import log_pipeline_artifacts


def main(job: Job) -> None:
    context = create_sync_context(job)
    log_pipeline_artifacts(context, job.input["results"], artifact_paths=job.input["artifacts"])
