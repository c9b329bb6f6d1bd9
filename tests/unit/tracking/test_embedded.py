"""The direct SQL access, on the subset of MLflow's schema that it uses. The integration tests use the real schema."""

import sqlite3
from contextlib import closing

import pytest

from foldwise import paths
from foldwise.errors import InputError
from foldwise.tracking import embedded
from foldwise.tracking.markers import (
    PIPELINES_MARKER_FILE,
    STORE_MARKER_FILE,
    SUMMARY_MARKER_FILE,
    StoreMarker,
    SyncMarker,
)

DATABASE_SCRIPT = """
CREATE TABLE experiments (experiment_id, artifact_location, lifecycle_stage);
CREATE TABLE runs (run_uuid, name, experiment_id, artifact_uri, lifecycle_stage);
CREATE TABLE tags (run_uuid, key, value);
CREATE TABLE logged_models (artifact_location);
CREATE TABLE model_versions (name, version, run_id, source, storage_location, description);
CREATE TABLE registered_models (name, description);
CREATE TABLE registered_model_aliases (name, version, alias);
INSERT INTO experiments VALUES (1, 'file:///old/results/mlartifacts/runs', 'active');
INSERT INTO runs VALUES
    ('a', 'mean/none/svm', 1, 'file:///old/results/mlartifacts/runs/a', 'active'),
    ('b', 'mean/none/mlp', 1, 'file:///elsewhere/b', 'active'),
    ('c', 'final model', 1, 'file:///old/results/mlartifacts/runs/c', 'active');
INSERT INTO tags SELECT run_uuid, 'foldwise.status', 'current' FROM runs;
INSERT INTO tags VALUES ('c', 'foldwise.kind', 'model');
INSERT INTO model_versions VALUES ('churn', 1, 'c', NULL, NULL, NULL);
INSERT INTO registered_model_aliases VALUES ('churn', 1, 'current');
"""


@pytest.fixture
def database():
    StoreMarker(experiment_id="1", sync_token="token").write(STORE_MARKER_FILE)
    SyncMarker(experiment_id="1", run_ids=["a", "b"]).write(PIPELINES_MARKER_FILE)
    SyncMarker(experiment_id="1", run_ids=["c"], model_name="churn").write(SUMMARY_MARKER_FILE)
    for run_id in "abc":
        (embedded.RUN_ARTIFACTS_DIRECTORY / run_id).mkdir(parents=True)
    with closing(sqlite3.connect(paths.STORE_FILE, autocommit=True)) as connection:
        connection.executescript(f"BEGIN; {DATABASE_SCRIPT} COMMIT;")
        yield connection


def test_the_token_is_stable_only_for_the_embedded_store(database):
    assert embedded.get_sync_token(is_remote=False) == "token"
    assert embedded.get_sync_token(is_remote=True) != "token"


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE experiments SET lifecycle_stage = 'deleted'",
        "UPDATE runs SET lifecycle_stage = 'deleted' WHERE run_uuid = 'a'",
        "UPDATE tags SET value = 'superseded' WHERE run_uuid = 'b'",
        "DELETE FROM registered_model_aliases",
    ],
)
def test_the_token_changes_if_the_store_lacks_a_record(database, statement):
    database.execute(statement)
    assert embedded.get_sync_token(is_remote=False) != "token"


def test_the_token_changes_if_artifacts_are_missing(database):
    (embedded.RUN_ARTIFACTS_DIRECTORY / "a").rmdir()
    assert embedded.get_sync_token(is_remote=False) != "token"


def test_relocation_rewrites_only_uris_under_the_old_root(database, project_directory):
    embedded.relocate_artifacts()
    uris = dict(database.execute("SELECT run_uuid, artifact_uri FROM runs"))
    assert uris["a"] == (project_directory / "results/mlartifacts/runs/a").as_uri()
    assert uris["b"] == "file:///elsewhere/b"


def test_the_named_pipelines_are_superseded_but_the_model_is_not(database):
    embedded.mark_superseded([PIPELINES_MARKER_FILE, SUMMARY_MARKER_FILE], {"mean/none/svm"})
    statuses = dict(database.execute("SELECT run_uuid, value FROM tags WHERE key = 'foldwise.status'"))
    assert statuses == {"a": "superseded", "b": "current", "c": "registered"}


def test_a_corrupt_store_is_an_input_error():
    paths.STORE_FILE.write_text("This is not a database.")
    with pytest.raises(InputError, match=r"mlflow\.db cannot be used"):
        embedded.relocate_artifacts()
