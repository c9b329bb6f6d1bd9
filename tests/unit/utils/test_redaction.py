import re
from unittest import mock
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from foldwise.utils import redaction
from foldwise.utils.redaction import redact_text, redact_uri, register_uri

SCHEMES = st.sampled_from(["http", "https", "postgresql", "postgresql+psycopg2", "mysql+pymysql"])
PASSWORDS = st.text("?#/@ :&=%+'\"[]é1XYZ", max_size=10).map(lambda middle: f"QQ{middle}WW")
LOCATIONS = st.sampled_from(["127.0.0.1", "127.0.0.1:5000/mlflow", "[::1]:5432/db?sslmode=require"])


def isolate_registered_uris():
    return mock.patch.object(redaction, "_registered_uris", set())


@pytest.fixture(autouse=True)
def isolate_test():
    with isolate_registered_uris():
        yield


@given(SCHEMES, PASSWORDS, LOCATIONS, st.booleans())
def test_any_password_is_redacted(scheme, password, location, is_encoded):
    assume(not re.search(r"@.*\?\w+=", password))  # That is a complete URI with a query.
    assume(is_encoded or not re.search("%1", password))  # That is percent-encoded already.
    uri = f"{scheme}://user:{quote(password, safe='') if is_encoded else password}@{location}"
    with isolate_registered_uris():
        register_uri(uri)
        assert redact_text(f"at {uri} now") == f"at {scheme}://{location} now"
        for variant in (password, quote(password, safe=""), quote_plus(password)):
            assert redact_text(f"rejected ({variant})") == "rejected (***)"
        assert redact_uri(uri) == f"{scheme}://{location}"


@pytest.mark.parametrize(
    ("uri", "expected"),
    [
        ("", ""),
        ("databricks://scope:prefix", "databricks://scope:prefix"),
        ("http://127.0.0.1:5000", "http://127.0.0.1:5000"),
        ("sqlite:///other.db", "sqlite:///other.db"),
        ("https://token@host/mlflow", "https://host/mlflow"),
        ("http://user:p%40ss@host:5000/", "http://host:5000/"),
        ("http://host:5000/?owner=me@example.org", "http://host:5000/?owner=me@example.org"),
        ("postgresql://me@server:secret@host/db", "postgresql://host/db"),
        ("postgresql://user:secret@host/db?user=me@server", "postgresql://host/db?user=me@server"),
        (
            "postgresql://host:5432/db?password=a@b&sslmode=require",
            "postgresql://host:5432/db?password=***&sslmode=require",
        ),
        ("mssql+pyodbc:///?odbc_connect=PWD%3Dsecret", "mssql+pyodbc:///?odbc_connect=***"),
    ],
)
def test_redacted_form_of_earlier_releases_is_unchanged(uri, expected):
    assert redact_text(uri) == expected
    assert redact_uri(uri) == expected


def test_uri_truncated_by_a_yaml_comment_is_redacted():
    assert redact_uri("postgresql://user:hunter2?swordfish") == "postgresql://user:***"
    assert redact_text("invalid port 'hunter2'") == "invalid port '***'"


def test_unregistered_uris_in_text_are_redacted():
    text = "tried 'http://a?x=1','http://user:pa?ss@b/?token=abc' twice"
    assert redact_text(text) == "tried 'http://a?x=1','http://b/?token=***' twice"


def test_uri_in_the_environment_is_redacted(monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "http://user:open sesame@127.0.0.1")
    assert redact_text("at http://user:open sesame@127.0.0.1/api") == "at http://127.0.0.1/api"


def test_uri_on_the_command_line_is_redacted(monkeypatch):
    argument = "tracking_uri=postgresql://127.0.0.1/db?password=open sesame"
    monkeypatch.setattr("sys.argv", ["snakemake", "--config", argument])
    assert redact_text(argument) == "tracking_uri=postgresql://127.0.0.1/db?password=***"


def test_password_part_that_a_library_reads_as_the_host_is_masked():
    register_uri("postgresql://user:open@sesame@127.0.0.1/db")
    assert redact_text('unknown host "sesame@127.0.0.1"') == 'unknown host "***@127.0.0.1"'


def test_password_inside_a_longer_word_is_not_masked():
    register_uri("postgresql://user:postgres@127.0.0.1/db")
    assert redact_text("postgresql://127.0.0.1/db") == "postgresql://127.0.0.1/db"
