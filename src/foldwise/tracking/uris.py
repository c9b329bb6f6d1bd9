"""Checking and resolving the URIs of tracking stores and model registries."""

import json
import os
from pathlib import Path
from urllib.parse import urlsplit

lazy from sqlalchemy.engine import make_url
lazy from sqlalchemy.exc import ArgumentError

from foldwise.errors import InputError
from foldwise.utils.redaction import DATABASE_DIALECTS, MASK, URI_ENVIRONMENT_VARIABLES, redact_uri

SQLITE_PREFIX = "sqlite:///"


def is_database_uri(uri: str) -> bool:
    """Return whether MLflow opens `uri` with SQLAlchemy, and not through a server."""
    scheme, _, _ = uri.partition(":")
    dialect, _, _ = scheme.partition("+")
    return dialect in DATABASE_DIALECTS


def get_registry_uri() -> str | None:
    """Return the URI of a separate model registry, if the environment has one."""
    return os.environ.get("MLFLOW_REGISTRY_URI") or None


def resolve_environment_uris() -> dict[str, str]:
    """Return MLflow's environment variables that name a SQLite file, with absolute paths.

    `mlflow.set_tracking_uri` sets one, and a subprocess in another directory would resolve its path differently.
    """
    uris = {name: os.environ.get(name, "") for name in URI_ENVIRONMENT_VARIABLES}
    return {name: make_uri_absolute(uri) for name, uri in uris.items() if uri.startswith(SQLITE_PREFIX)}


def make_uri_absolute(uri: str) -> str:
    """Return `uri` with an absolute path if it names a SQLite file, and otherwise unchanged."""
    if not uri.startswith(SQLITE_PREFIX):
        return uri
    return f"{SQLITE_PREFIX}{Path(uri.removeprefix(SQLITE_PREFIX)).absolute()}"


def remove_secrets(uri: str) -> str:
    """Return a URI that a client can connect to once it has the password from another source, such as PGPASSWORD.

    Unlike `redact_uri`, it keeps a database's user name, and omits secret query parameters instead of masking them.
    """
    redacted_uri = redact_uri(uri)
    if redacted_uri == uri or not is_database_uri(uri):
        return redacted_uri
    url = make_url(redacted_uri).set(username=make_url(uri).username)
    secret_keys = [key for key, value in url.query.items() if value == MASK]
    return url.difference_update_query(secret_keys).render_as_string()


def has_secrets(uri: str) -> bool:
    """Return whether `remove_secrets` removes anything from `uri`."""
    if is_database_uri(uri):
        return make_url(remove_secrets(uri)) != make_url(uri)
    return remove_secrets(uri) != uri


def format_uri_literal(uri: str) -> str:
    """Return `uri` as a Python string literal."""
    return json.dumps(uri, ensure_ascii=False)


def check_credentials_are_parsed(uri: str) -> None:
    """Raise InputError if the library would take part of the password for the host, and so send and print it."""
    redacted_uri = redact_uri(uri)
    if redacted_uri == uri:
        return
    host = _parse_host(uri)
    if host is None or host != _parse_host(redacted_uri):
        raise InputError(
            f"MLflow at {redacted_uri} cannot be used: the URI's credentials have a reserved character. Percent-encode "
            "it, as %40 for @, %2F for /, %3F for ? and %23 for #."
        )


def _parse_host(uri: str) -> tuple[str | None, int | None] | None:
    """Return the host and the port as the client library reads them, or None if it cannot parse `uri`."""
    try:
        if is_database_uri(uri):
            url = make_url(uri)
            return url.host, url.port
        parts = urlsplit(uri)
        return parts.hostname, parts.port
    except ArgumentError, ValueError:
        return None
