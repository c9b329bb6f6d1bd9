"""Connecting to an MLflow server, or to the embedded store."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

lazy import mlflow
lazy import sqlalchemy
lazy from alembic.migration import MigrationContext
lazy from alembic.script import ScriptDirectory
lazy from mlflow import MlflowClient
lazy from mlflow.exceptions import MlflowException
lazy from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
lazy from sqlalchemy.exc import SQLAlchemyError

from foldwise import paths
from foldwise.errors import InputError
from foldwise.tracking.embedded import EMBEDDED_STORE_URI, get_artifact_root_uri, is_created_by_foldwise
from foldwise.tracking.uris import SQLITE_PREFIX, check_credentials_are_parsed, get_registry_uri, is_database_uri
from foldwise.utils.redaction import redact_text, redact_uri, register_uri

SQLITE_SIDECAR_SUFFIXES = ("wal", "shm", "journal")
MAX_ERROR_LENGTH = 200


def create_client(server_uri: str | None) -> MlflowClient:
    """Return a client for `server_uri`, or for the embedded store, which is created if it does not exist.

    The environment variable MLFLOW_REGISTRY_URI selects a separate model registry.
    """
    register_uri(server_uri)
    _configure_mlflow()
    if server_uri:
        check_credentials_are_parsed(server_uri)
        _check_schema_version(server_uri)
    else:
        if not paths.STORE_FILE.exists():
            _create_embedded_store()
        if not is_created_by_foldwise():
            _check_schema_version(EMBEDDED_STORE_URI)

    registry_uri = get_registry_uri()
    if registry_uri:
        check_credentials_are_parsed(registry_uri)
        _check_schema_version(registry_uri)
    if server_uri:
        return MlflowClient(server_uri, registry_uri)
    return MlflowClient(EMBEDDED_STORE_URI, registry_uri or EMBEDDED_STORE_URI)


@contextmanager
def translate_server_errors(server_uri: str | None) -> Iterator[None]:
    """Turn a failure of the server at `server_uri` into an InputError without credentials."""
    try:
        yield
    except (MlflowException, SQLAlchemyError) as error:
        if not server_uri:
            raise
        raise InputError(
            f"MLflow at {redact_uri(server_uri)} cannot be used: {redact_text(str(error))[:MAX_ERROR_LENGTH]}\n"
            "Training continues and its results are kept. Run the same command again to log them."
        ) from None


def _configure_mlflow() -> None:
    # Reading `mlflow.__name__` completes the lazy import, which would otherwise reset this level later.
    logging.getLogger(mlflow.__name__).setLevel(logging.WARNING)
    os.environ["MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT"] = "true"
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")  # MLflow's default retries take four minutes.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "60")


def _create_embedded_store() -> None:
    """Create the store under a temporary name, since an interrupted creation leaves a file that cannot be opened."""
    store_name = paths.STORE_FILE.name
    for partial_path in list(paths.RESULTS_DIRECTORY.glob(f".part.*{store_name}*")):
        partial_path.unlink()
    for suffix in SQLITE_SIDECAR_SUFFIXES:
        paths.STORE_FILE.with_name(f"{store_name}-{suffix}").unlink(missing_ok=True)

    temporary_path = paths.STORE_FILE.with_name(f".part.{os.getpid()}.{os.urandom(4).hex()}.{store_name}")
    SqlAlchemyStore(f"sqlite:///{temporary_path.as_posix()}", get_artifact_root_uri()).engine.dispose()
    temporary_path.rename(paths.STORE_FILE)


def _check_schema_version(uri: str) -> None:
    """Raise an InputError if `uri` is a database with the schema of another MLflow version.

    MLflow would migrate it in place, after which its owner's MLflow could not open it.
    """
    is_new_file = uri.startswith(SQLITE_PREFIX) and not Path(str(sqlalchemy.make_url(uri).database)).exists()
    if not is_database_uri(uri) or is_new_file:
        return
    with sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool).connect() as connection:
        is_initialized = sqlalchemy.inspect(connection).has_table("experiments")
        revision = MigrationContext.configure(connection).get_current_revision()
    migrations_directory = Path(mlflow.__file__).parent / "store/db_migrations"
    if is_initialized and revision not in ScriptDirectory(migrations_directory).get_heads():
        raise InputError(
            f"{redact_uri(uri)} was created by another version of MLflow than {mlflow.__version__}, and is left "
            "unchanged. If all its users can upgrade, back it up and run `mlflow db upgrade URI`; or point "
            "`tracking_uri` at their server."
        )
