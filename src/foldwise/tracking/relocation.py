"""Following a move of the project in a database that is its `tracking_uri`, and that other projects may share."""

import re
from pathlib import Path

lazy import sqlalchemy
lazy from mlflow.utils.file_utils import local_file_uri_to_path

from foldwise import paths
from foldwise.tracking.embedded import RUN_ARTIFACTS_DIRECTORY
from foldwise.tracking.uris import get_registry_uri, is_database_uri

# A local URI, and its path within a project. `mlruns` is MLflow's default, which the experiments of format 2 have.
PROJECT_ARTIFACT_PATTERN = re.compile(rf"(?:file:)?/.*/((?:{paths.ARTIFACTS_DIRECTORY.as_posix()}|mlruns)/.+)")


def relocate_database_artifacts(tracking_uri: str | None, experiment_id: str) -> None:
    """Point the experiment, its runs and their model versions at the project in the working directory.

    A URI of existing artifacts changes only if they are here and no longer there. A server's URI is ignored.
    """
    if tracking_uri and is_database_uri(tracking_uri):
        parameters = {"experiment_id": int(experiment_id)}
        condition = "experiment_id = :experiment_id"
        _update_column(tracking_uri, "experiments", "artifact_location", condition, parameters)
        _update_column(tracking_uri, "runs", "artifact_uri", condition, parameters)
    registry_uri = get_registry_uri() or tracking_uri
    if registry_uri and is_database_uri(registry_uri):
        for column in ("source", "storage_location"):
            _update_column(registry_uri, "model_versions", column, f"{column} IS NOT NULL", {})


def _update_column(database_uri: str, table: str, column: str, condition: str, parameters: dict[str, int]) -> None:
    select = sqlalchemy.text(f"SELECT {column} FROM {table} WHERE {condition}")
    update = sqlalchemy.text(f"UPDATE {table} SET {column} = :new WHERE {column} = :old AND {condition}")
    with sqlalchemy.create_engine(database_uri, poolclass=sqlalchemy.NullPool).begin() as connection:
        for old_uri in connection.scalars(select, parameters).all():
            new_uri = _find_relocated_uri(old_uri)
            if new_uri != old_uri:
                connection.execute(update, {**parameters, "old": old_uri, "new": new_uri})


def _find_relocated_uri(uri: str) -> str:
    match = PROJECT_ARTIFACT_PATTERN.fullmatch(uri)
    if match is None:
        return uri
    path = Path(match.group(1))
    is_moved = path.exists() and not Path(local_file_uri_to_path(uri)).exists()
    is_location_of_new_runs = path == RUN_ARTIFACTS_DIRECTORY
    return path.absolute().as_uri() if is_moved or is_location_of_new_runs else uri
