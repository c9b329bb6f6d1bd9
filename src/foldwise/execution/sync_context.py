"""The context of a job that writes to MLflow."""

from foldwise.data.summary import DataSummary
from foldwise.execution.jobs import Job
from foldwise.tracking.provenance import build_provenance
from foldwise.tracking.sync import SyncContext


def create_sync_context(job: Job) -> SyncContext:
    """Return the context of a job of the rule log_scores, log_cells, log_levels or publish."""
    return SyncContext(
        provenance=build_provenance(job.params["config"], job.params["file_hashes"], job.params["custom_code"]),
        data_summary=DataSummary.read(job.input["data_summary"]),
        is_generated=job.params["generated"],
        server_uri=job.params["server_uri"],
        previous_marker_path=job.input["marker"],
        marker_path=job.output["marker"],
    )
