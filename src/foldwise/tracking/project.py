"""The store, experiment and model that the project's last run logged to, for the commands that follow a run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml
lazy from mlflow import MlflowClient

from foldwise import paths
from foldwise.errors import InputError
from foldwise.tracking.connection import create_client, translate_server_errors
from foldwise.tracking.embedded import copy_store, is_store_writable, relocate_artifacts
from foldwise.tracking.markers import SyncMarker
from foldwise.tracking.relocation import relocate_database_artifacts
from foldwise.utils.redaction import redact_uri

CONFIG_FILE = Path("config/config.yaml")


class ProjectStore:
    """An open store, and the experiment and the registered model in it that `marker` records.

    If `is_read_only`, `client` has a temporary copy of the store, in which changes would be lost.
    """

    def __init__(self, client: MlflowClient, marker: SyncMarker, *, is_read_only: bool = False) -> None:
        self.is_read_only = is_read_only
        self.client = client
        self.experiment_id = marker.experiment_id
        self.project_id = marker.project_id
        self.model_name = str(marker.model_name)


def has_published_model() -> bool:
    """Return whether a run in the current directory has registered a model."""
    return paths.PUBLISHED_FILE.exists()


@contextmanager
def open_project_store() -> Iterator[ProjectStore]:
    """Open the store in which the project in the current directory last registered a model."""
    if not has_published_model():
        raise InputError(
            "No model has been registered from this directory. Run `snakemake --cores 8` in the project first."
        )
    marker = SyncMarker.read(paths.PUBLISHED_FILE)
    server_uri = _restore_credentials(marker.server_uri) if marker.server_uri else None
    if server_uri is None and not paths.STORE_FILE.exists():
        raise InputError(f"There is no {paths.STORE_FILE}. `snakemake --cores 8` creates a new one.")
    if server_uri is None and not is_store_writable():
        with copy_store() as copy_uri:
            yield ProjectStore(create_client(copy_uri), marker, is_read_only=True)
        return
    if server_uri is None:
        relocate_artifacts()
    with translate_server_errors(server_uri):
        client = create_client(server_uri)
        relocate_database_artifacts(server_uri, marker.experiment_id)
        yield ProjectStore(client, marker)


def _restore_credentials(redacted_uri: str) -> str:
    """Return the URI in the config or the environment that matches `redacted_uri`. No marker stores credentials."""
    config: dict[str, str] = {}
    if CONFIG_FILE.exists():
        config = yaml.safe_load(CONFIG_FILE.read_text(encoding="utf-8")) or {}
    for uri in (config.get("tracking_uri"), os.environ.get("MLFLOW_TRACKING_URI")):
        if uri and redact_uri(uri) == redacted_uri:
            return uri
    return redacted_uri
