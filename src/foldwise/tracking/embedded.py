"""Direct access to the embedded store's SQLite file.

This module does not import MLflow, so its checks are fast enough for every start of the workflow.
"""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from foldwise import paths
from foldwise.errors import InputError
from foldwise.tracking.markdown import update_section
from foldwise.tracking.markers import (
    COMPONENTS_MARKER_FILE,
    STORE_MARKER_FILE,
    SUMMARY_MARKER_FILE,
    StoreMarker,
    SyncMarker,
    read_sync_markers,
)
from foldwise.tracking.tags import KIND_TAG, STATUS_TAG, RunStatus, get_retired_status
from foldwise.tracking.uris import SQLITE_PREFIX, format_uri_literal, make_uri_absolute

EMBEDDED_STORE_URI = f"{SQLITE_PREFIX}{paths.STORE_FILE.as_posix()}"
RUN_ARTIFACTS_DIRECTORY = paths.ARTIFACTS_DIRECTORY / "runs"
LOCK_TIMEOUT_SECONDS = 30
# By table, every column in which MLflow stores an absolute artifact URI.
ARTIFACT_URI_COLUMNS = {
    "experiments": ["artifact_location"],
    "runs": ["artifact_uri"],
    "logged_models": ["artifact_location"],
    "model_versions": ["source", "storage_location"],
}
# The tables whose descriptions have code with the store's absolute URI.
DESCRIBED_TABLES = ("registered_models", "model_versions")


def get_artifact_root_uri() -> str:
    """Return the absolute URI of the embedded store's artifacts."""
    return paths.ARTIFACTS_DIRECTORY.absolute().as_uri()


def is_created_by_foldwise() -> bool:
    """Return whether foldwise has logged to the embedded store, which must exist."""
    with _open_database() as database:
        return _read_artifact_root_uri(database) is not None


def is_store_writable() -> bool:
    """Return whether the store and its directory, which SQLite needs for its journal, can be written."""
    return all(os.access(path, os.W_OK) for path in (paths.STORE_FILE, paths.STORE_FILE.parent))


@contextmanager
def copy_store() -> Iterator[str]:
    """Yield the URI of a temporary copy of the store that points at the project's artifacts."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        for path in paths.STORE_FILE.parent.glob(f"{paths.STORE_FILE.name}*"):  # with its journal
            shutil.copyfile(path, Path(temporary_directory, path.name))
        copy_path = Path(temporary_directory, paths.STORE_FILE.name)
        relocate_artifacts(copy_path)
        yield f"sqlite:///{copy_path.as_posix()}"


def relocate_artifacts(store_path: Path = paths.STORE_FILE) -> None:
    """Point the store's artifact URIs and load snippets at this directory, in case the project was moved or copied."""
    if not store_path.exists():
        return
    with _open_database(store_path) as database:
        old_root = _read_artifact_root_uri(database)
        new_root = f"{get_artifact_root_uri()}/"
        if old_root is None or old_root == new_root:
            return
        _relocate_load_snippets(database, Path.from_uri(old_root).with_name(paths.STORE_FILE.name))
        for table, columns in ARTIFACT_URI_COLUMNS.items():
            for column in columns:
                database.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column}, 1, length(:old)) = :old",
                    {"old": old_root, "new": new_root},
                )


def mark_superseded(marker_paths: Iterable[Path], pipeline_names: Collection[str]) -> None:
    """Retire the runs in `marker_paths` if they belong to `pipeline_names` or aggregate pipelines."""
    if not paths.STORE_FILE.exists():
        return
    with _open_database() as database:
        run_names = dict(database.execute("SELECT run_uuid, name FROM runs").fetchall())
        run_kinds = dict(database.execute("SELECT run_uuid, value FROM tags WHERE key = ?", [KIND_TAG]).fetchall())
        for path in marker_paths:
            is_aggregate = path.name in (COMPONENTS_MARKER_FILE.name, SUMMARY_MARKER_FILE.name)
            for run_id in SyncMarker.read(path).run_ids:
                if is_aggregate or run_names.get(run_id) in pipeline_names:
                    database.execute(
                        "UPDATE tags SET value = ? WHERE key = ? AND run_uuid = ?",
                        [get_retired_status(run_kinds.get(run_id, "")).value, STATUS_TAG, run_id],
                    )


def get_latest_experiment_id() -> str:
    """Return the id of the most recently created experiment."""
    with _open_database() as database:
        [experiment_id] = database.execute("SELECT max(experiment_id) FROM experiments").fetchone()
    return str(experiment_id)


def get_sync_token(*, is_remote: bool) -> str:
    """Return a value that changes whenever the store may lack what the markers record, so that the workflow logs again.

    A remote store is not queried here, so it is synchronized on every run.
    """
    if not is_remote and STORE_MARKER_FILE.exists() and _is_store_in_sync():
        return str(StoreMarker.read(STORE_MARKER_FILE).sync_token)
    return os.urandom(4).hex()


@contextmanager
def _open_database(store_path: Path = paths.STORE_FILE) -> Iterator[sqlite3.Connection]:
    """Open the store for one transaction."""
    try:
        with closing(sqlite3.connect(store_path, timeout=LOCK_TIMEOUT_SECONDS)) as database, database:
            yield database
    except sqlite3.OperationalError as error:  # for example, it is locked or read-only
        raise InputError(f"{paths.STORE_FILE} cannot be used: {error}.") from None
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"{paths.STORE_FILE} cannot be used: {error}. Move it away, and the next run creates a new one."
        ) from None


def _relocate_load_snippets(database: sqlite3.Connection, old_store_path: Path) -> None:
    old_literal = format_uri_literal(f"{SQLITE_PREFIX}{old_store_path}")
    new_literal = format_uri_literal(make_uri_absolute(EMBEDDED_STORE_URI))
    for table in DESCRIBED_TABLES:
        rows = database.execute(f"SELECT rowid, description FROM {table} WHERE description IS NOT NULL").fetchall()
        for row_id, description in rows:
            new_description = update_section(description, lambda text: text.replace(old_literal, new_literal))
            database.execute(f"UPDATE {table} SET description = ? WHERE rowid = ?", [new_description, row_id])


def _read_artifact_root_uri(database: sqlite3.Connection) -> str | None:
    """Return where the artifacts were when the store was last used, or None if foldwise did not create it."""
    suffix = f"/{paths.ARTIFACTS_DIRECTORY.as_posix()}/"
    for [location] in database.execute("SELECT artifact_location FROM experiments ORDER BY experiment_id"):
        project_uri, separator, _ = location.rpartition(suffix)
        if separator:
            return f"{project_uri}{suffix}"
    return None


def _is_store_in_sync() -> bool:
    """Return whether the store has every experiment, run, artifact directory and model version in the markers."""
    if not paths.STORE_FILE.exists():
        return False
    with _open_database() as database:
        experiment_ids = _read_active_experiment_ids(database)
        run_ids = _read_current_run_ids(database)
        model_versions = _read_current_model_versions(database)
    complete_run_ids = {run_id for run_id in run_ids if (RUN_ARTIFACTS_DIRECTORY / run_id).is_dir()}

    for marker in read_sync_markers():
        if marker.experiment_id not in experiment_ids or not complete_run_ids.issuperset(marker.run_ids):
            return False
        if marker.model_name and (marker.model_name, marker.run_ids[0]) not in model_versions:
            return False
    return True


def _read_active_experiment_ids(database: sqlite3.Connection) -> set[str]:
    rows = database.execute("SELECT experiment_id FROM experiments WHERE lifecycle_stage = 'active'")
    return {str(experiment_id) for [experiment_id] in rows}


def _read_current_run_ids(database: sqlite3.Connection) -> set[str]:
    rows = database.execute(
        "SELECT run_uuid FROM runs JOIN experiments USING (experiment_id) JOIN tags USING (run_uuid) "
        "WHERE runs.lifecycle_stage = 'active' AND experiments.lifecycle_stage = 'active' AND key = ? AND value = ?",
        [STATUS_TAG, RunStatus.CURRENT.value],
    )
    return {run_id for [run_id] in rows}


def _read_current_model_versions(database: sqlite3.Connection) -> set[tuple[str, str]]:
    """Return the model name and the run id of each version with the alias `current`."""
    return set(
        database.execute(
            "SELECT name, run_id FROM registered_model_aliases JOIN model_versions USING (name, version) "
            "WHERE alias = 'current'"
        )
    )
