"""Create or connect to the MLflow store at the start of a run, so that a problem with it is reported early."""

from foldwise.execution.jobs import Job
from foldwise.execution.messages import Message
from foldwise.tracking.sync import open_store


def main(job: Job) -> list[Message]:
    requested_name = job.params["experiment"]
    actual_name = open_store(
        server_uri=job.params["server_uri"],
        experiment_name=requested_name,
        project_name=job.params["project"],
        file_hashes=job.params["file_hashes"],
        sync_token=job.params["sync_token"],
        marker_path=job.output["marker"],
    )
    if actual_name == requested_name:
        return []
    return [
        Message(
            f"The experiment {requested_name!r} belongs to another project, so this project logs to {actual_name!r}. "
            "See `project`."
        )
    ]
