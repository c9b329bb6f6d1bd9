"""Finding or creating the project's experiment."""

lazy from mlflow import MlflowClient
lazy from mlflow.entities import Experiment

from foldwise.tracking.embedded import RUN_ARTIFACTS_DIRECTORY
from foldwise.tracking.markers import read_sync_markers
from foldwise.tracking.tags import DATA_HASH_TAG, PROJECT_TAG, STATUS_TAG, RunStatus, format_tag_filter
from foldwise.tracking.uris import is_database_uri


def open_experiment(
    client: MlflowClient, name: str, *, project_id: str, data_hash: str, server_uri: str | None
) -> Experiment:
    """Return the project's experiment, which is created or restored if necessary.

    Parameters
    ----------
    client : MlflowClient
        The store.
    name : str
        The experiment's name. If another project owns it on a remote store, `project_id` is appended.
    project_id : str
        The project that will own the experiment.
    data_hash : str
        The hash of the data files, which identifies the project in runs of format 1.
    server_uri : str or None
        The tracking URI, or None for the embedded store. Only a server stores artifacts; with a database they are in
        the project.
    """
    experiment = client.get_experiment_by_name(name)
    if server_uri and experiment and not _is_available(client, experiment, project_id, data_hash):
        name = f"{name}-{project_id}"
        experiment = client.get_experiment_by_name(name)

    if experiment is None:
        has_artifact_store = server_uri and not is_database_uri(server_uri)
        artifact_location = None if has_artifact_store else RUN_ARTIFACTS_DIRECTORY.absolute().as_uri()
        experiment_id = client.create_experiment(name, artifact_location, tags={PROJECT_TAG: project_id})
        return client.get_experiment(experiment_id)
    if experiment.lifecycle_stage == "deleted":
        client.restore_experiment(experiment.experiment_id)
    client.set_experiment_tag(experiment.experiment_id, PROJECT_TAG, project_id)
    return experiment


def _is_available(client: MlflowClient, experiment: Experiment, project_id: str, data_hash: str) -> bool:
    """Return whether `experiment` belongs to this project or to none."""
    if PROJECT_TAG in experiment.tags:
        return bool(experiment.tags[PROJECT_TAG] == project_id)
    if experiment.lifecycle_stage == "deleted":
        return False
    runs = client.search_runs([experiment.experiment_id], format_tag_filter(STATUS_TAG, RunStatus.CURRENT))
    if not runs:
        return True
    # Runs of format 1 have no project tag. They belong to this project if it has their markers or their data.
    logged_run_ids = {*marker.run_ids for marker in read_sync_markers()}
    return any(run.info.run_id in logged_run_ids or run.data.tags.get(DATA_HASH_TAG) == data_hash for run in runs)
