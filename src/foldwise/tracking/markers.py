"""Sync markers: small files that record what has been copied to MLflow.

They are the outputs of the tracking rules. The store itself cannot be one, since Snakemake deletes a job's outputs
before it runs the job, and the store holds the user's history.
"""

import operator
from pathlib import Path

from pydantic import Field

from foldwise import paths
from foldwise.utils.records import Record

# In the order in which the workflow writes them.
STORE_MARKER_FILE = paths.SYNC_MARKERS_DIRECTORY / "store.json"
SCORES_MARKER_FILE = paths.SYNC_MARKERS_DIRECTORY / "scores.json"
PIPELINES_MARKER_FILE = paths.SYNC_MARKERS_DIRECTORY / "cells.json"
COMPONENTS_MARKER_FILE = paths.SYNC_MARKERS_DIRECTORY / "levels.json"
SUMMARY_MARKER_FILE = paths.SYNC_MARKERS_DIRECTORY / "summary.json"


class StoreMarker(Record):
    """The first marker of a sync, which is written once the experiment is open.

    It can also be read as a `SyncMarker`, which describes the shared fields.

    Attributes
    ----------
    sync_token : str or None
        The value of `get_sync_token` that started this sync.
    """

    experiment_id: str
    run_ids: list[str] = Field([], alias="runs")
    server_uri: str | None = Field(None, alias="server")
    experiment_name: str = Field("", alias="experiment")
    project_id: str = Field("", alias="project")
    sync_token: str | None = Field(None, alias="round")


class SyncMarker(Record):
    """Where a job logged, and what. The fields with defaults are absent from some markers of format 1.

    Attributes
    ----------
    experiment_id, experiment_name : str
        The experiment.
    project_id : str
        The project that owns the experiment.
    server_uri : str or None
        The tracking URI without credentials. It is empty or None for the embedded store.
    model_name : str or None
        The registered model, if the job registered a version. Its run is the first of `run_ids`.
    run_ids : list of str
        The runs that the job made current.
    report_run_id : str or None
        The run that holds the report.
    view_keys : list of str
        The saved views that the experiment had after the job.
    """

    experiment_id: str
    experiment_name: str = Field("", alias="experiment")
    project_id: str = Field("", alias="project")
    server_uri: str | None = Field(None, alias="server")
    model_name: str | None = Field(None, alias="model")
    run_ids: list[str] = Field([], alias="runs")
    report_run_id: str | None = Field(None, alias="report", exclude_if=lambda run_id: run_id is None)
    view_keys: list[str] = Field([], alias="views", exclude_if=operator.not_)


class RunChanges(Record):
    """The content of `paths.CHANGES_FILE`.

    Attributes
    ----------
    run_id : str
        The summary run.
    paragraphs : list of str
        Its comparison with the previous run. The project's first run has none.
    is_repeated : bool
        Whether `run_id` was already the latest run. The comparison is then the one from when it became that.
    """

    run_id: str
    paragraphs: list[str]
    is_repeated: bool


def read_current_changes(project_directory: Path) -> list[str]:
    """Return the comparison of a project's results with its previous run, or none if a partial run has followed."""
    marker_path = project_directory / SUMMARY_MARKER_FILE
    changes_path = project_directory / paths.CHANGES_FILE
    if not marker_path.exists() or not changes_path.exists():
        return []
    changes = RunChanges.read(changes_path)
    return changes.paragraphs if changes.run_id == SyncMarker.read(marker_path).report_run_id else []


def read_sync_markers() -> list[SyncMarker]:
    """Read all of the project's markers, ignoring partially written files."""
    return [SyncMarker.read(path) for path in paths.SYNC_MARKERS_DIRECTORY.glob("[!.]*.json")]


def read_published_run_id(project_directory: Path) -> str | None:
    """Return the id of the summary run that a project has logged last, if it is recorded."""
    path = project_directory / paths.PUBLISHED_FILE
    return SyncMarker.read(path).report_run_id if path.exists() else None


def start_sync(marker: StoreMarker, path: Path) -> None:
    """Write the first marker of a sync to `path`, and delete the markers beside it, which are now stale."""
    for stale_file in (SCORES_MARKER_FILE, PIPELINES_MARKER_FILE, COMPONENTS_MARKER_FILE, SUMMARY_MARKER_FILE):
        path.with_name(stale_file.name).unlink(missing_ok=True)
    marker.write(path)
