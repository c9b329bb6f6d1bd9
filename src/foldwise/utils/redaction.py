"""Removal of credentials from URIs and from free text."""

import os
import re
import sys
from urllib.parse import quote, quote_plus, unquote, urlsplit

lazy from sqlalchemy.engine import make_url
lazy from sqlalchemy.exc import ArgumentError

MASK = "***"
DATABASE_DIALECTS = ("sqlite", "postgresql", "mysql", "mssql")
URI_ENVIRONMENT_VARIABLES = ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI")
# A shorter secret is masked only as part of its URI, because it would match ordinary words and numbers.
MIN_SECRET_LENGTH = 4

_SECRET_KEY = r"[?&;][\w-]*(?:pass|pwd|token|secret|key|signature|odbc_connect)[\w-]*="
_SECRET_PARAMETER_IN_URI = re.compile(rf"({_SECRET_KEY})([^&]*)", re.IGNORECASE)
_SECRET_PARAMETER_IN_TEXT = re.compile(rf"({_SECRET_KEY})[^&\s'\"]*", re.IGNORECASE)
_QUERY_START = re.compile(r"\?[\w.-]+=")
# YAML ends an unquoted value at " #", which leaves "scheme://user:pass" with the password in place of a port.
# "databricks://scope:prefix" has the same form, but is complete.
_TRUNCATED_URI = re.compile(r"^(?!databricks)([\w+]+://[^:/?@\[]*:)(?!\d*(?:[/?#]|$))([^@]*)$")
_SCHEME = r"\b[\w+]+://"
_URI_IN_TEXT = re.compile(rf"{_SCHEME}(?:(?!{_SCHEME})\S)*")

_registered_uris: set[str] = set()


def register_uri(uri: str | None) -> None:
    """Make `redact_text` mask the secrets of `uri` from now on, in this process."""
    if uri:
        _registered_uris.add(uri)


def redact_uri(uri: str) -> str:
    """Return `uri` without its user name and password, and with each secret query value masked.

    The result is stored in `results/.published` and compared with later, so its form must not change. `uri` is also
    passed to `register_uri`.
    """
    register_uri(uri)
    if _is_ambiguous(uri):
        scheme, _, _ = uri.partition("://")
        return f"{scheme}://{MASK}"
    uri = _TRUNCATED_URI.sub(rf"\1{MASK}", uri)
    return _SECRET_PARAMETER_IN_URI.sub(rf"\1{MASK}", _remove_userinfo(uri))


def redact_text(text: str) -> str:
    """Remove the credentials from a message, a traceback or a log line.

    The configured URIs (those registered, those in MLflow's environment variables and those on the command line) are
    redacted whatever characters they contain, and their secrets are masked wherever else they occur, raw or
    percent-encoded. Any other URI is taken to end at the first whitespace.

    Call this before `text` is truncated or reformatted.
    """
    uris = _get_configured_uris()
    for uri in uris:
        text = text.replace(uri, redact_uri(uri))
    text = _URI_IN_TEXT.sub(lambda match: _remove_userinfo(match.group()), text)
    secrets = set()
    for uri in uris:
        secrets.update(_extract_secrets(uri))
    for secret in sorted(secrets, key=len, reverse=True):
        text = _mask_secret(text, secret)
    return _SECRET_PARAMETER_IN_TEXT.sub(rf"\1{MASK}", text)


def _get_configured_uris() -> list[str]:
    """Return the URIs that this process was given, longest first, since one may contain another."""
    uris = set(_registered_uris)
    uris.update(os.environ[name] for name in URI_ENVIRONMENT_VARIABLES if os.environ.get(name))
    for argument in sys.argv:
        match = re.search(f"{_SCHEME}.*", argument)
        if match:
            uris.add(match.group())
    return sorted(uris, key=len, reverse=True)


def _is_ambiguous(uri: str) -> bool:
    """Return whether `uri` reads as both "user:12?a=b@host" and "host:12?a=b@c", so that any part may be secret."""
    if _find_standard_query(uri) is None or _extract_userinfo(uri) is not None:
        return False
    parts = urlsplit(uri)
    return parts.port is not None and not parts.path and "@" in parts.query


def _remove_userinfo(uri: str) -> str:
    userinfo = _extract_userinfo(uri)
    if userinfo is None:
        return uri
    return uri.replace(f"://{userinfo}@", "://", 1)


def _extract_userinfo(uri: str) -> str | None:
    """Return the `user:password` part of `uri` as it is written, or None if there is none.

    It extends to the last "@" before the query. That can be further than the library reads it, if the password has an
    unescaped delimiter: the connection then fails, and the error message must not show the rest of the password.
    """
    scheme, _, remainder = uri.partition("://")
    is_local_path = remainder.startswith("/")
    if "@" not in remainder or is_local_path:
        return None
    query_index = _find_standard_query(uri)
    is_database = scheme.partition("+")[0] in DATABASE_DIALECTS
    # SQLAlchemy would read "host:5432/db?password=a@b" as a user and a password, and leave "b" as the host.
    has_secret_query = query_index is not None and _SECRET_PARAMETER_IN_URI.search(uri, query_index)
    if is_database and not has_secret_query:
        query_index = _find_database_query(uri)
    userinfo, separator, _ = uri[:query_index].removeprefix(f"{scheme}://").rpartition("@")
    return userinfo if separator else None


def _find_standard_query(uri: str) -> int | None:
    """Return the index of the "?" that starts the query according to urllib; None without a valid URI and query."""
    try:
        parts = urlsplit(uri)
        _ = parts.port  # raises unless the port is a number
    except ValueError:
        return None
    if not _QUERY_START.match(f"?{parts.query}"):
        return None
    return uri.index("?")


def _find_database_query(uri: str) -> int | None:
    """Return the index of the "?" that starts the query according to SQLAlchemy; None without a valid URI and query."""
    try:
        url = make_url(uri)
    except ArgumentError, ValueError:
        return None
    host_index = uri.index("://") + len("://")
    if url.password is not None:
        host_index = uri.index("@", uri.index(":", host_index))
    query_index = uri.find("?", host_index)
    if not url.query or not _QUERY_START.match(uri, query_index):
        return None
    return query_index


def _extract_secrets(uri: str) -> set[str]:
    """Return the password and the secret query values of `uri`, in each form that a library may print."""
    _, _, password = (_extract_userinfo(uri) or "").partition(":")
    truncated_match = _TRUNCATED_URI.match(uri)
    if truncated_match:
        _, password = truncated_match.groups()
    # A library that splits the password at an unescaped delimiter prints the parts as a host, a port or a path.
    secrets = [password, *re.split(r"[@:/?#]", password)]
    secrets += [value for _, value in _SECRET_PARAMETER_IN_URI.findall(_remove_userinfo(uri))]
    variants = set()
    for secret in secrets:
        decoded = unquote(secret)
        if len(decoded) >= MIN_SECRET_LENGTH:
            variants.update([secret, decoded, quote(decoded), quote(decoded, safe=""), quote_plus(decoded)])
    return variants


def _mask_secret(text: str, secret: str) -> str:
    """Mask `secret` except inside a longer word, so that the password "postgres" leaves "postgresql" intact."""
    word_start = r"(?:(?<![A-Za-z0-9])|(?<=%[0-9A-Fa-f]{2}))"
    word_end = r"(?![A-Za-z0-9])"
    return re.sub(word_start + re.escape(secret) + word_end, MASK, text)
