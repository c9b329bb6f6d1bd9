import pytest

from foldwise.errors import InputError
from foldwise.tracking.uris import check_credentials_are_parsed, resolve_environment_uris
from foldwise.utils import redaction


@pytest.fixture(autouse=True)
def isolate_registered_uris(monkeypatch):
    monkeypatch.setattr(redaction, "_registered_uris", set())


@pytest.mark.parametrize(
    "uri",
    [
        "postgresql://user:QQ@WW@127.0.0.1/db",
        "postgresql://127.0.0.1:5432/db?password=QQ@WW",
        "postgresql://user:12?key=QQ@127.0.0.1/db",
        "http://user:12?QQ=WW@127.0.0.1",
        "http://user:QQ/WW@127.0.0.1",
    ],
)
def test_password_that_the_library_would_misparse_is_refused_and_not_shown(uri):
    with pytest.raises(InputError, match="Percent-encode") as raised:
        check_credentials_are_parsed(uri)
    shown_text = str(raised.value) + redaction.redact_text(f"at {uri}")
    assert [part for part in ("QQ", "WW", ":12") if part in shown_text] == []


@pytest.mark.parametrize(
    "uri",
    [
        "postgresql://user:12?a=b c@127.0.0.1/db",
        "postgresql://user:a%40b@127.0.0.1:5432/db",
        "postgresql:///db?password=secret",
        "http://user:a@b@127.0.0.1:5000",
        "databricks://scope:prefix",
    ],
)
def test_password_that_the_library_parses_is_accepted(uri):
    check_credentials_are_parsed(uri)


def test_relative_sqlite_path_in_the_environment_is_resolved(project_directory, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///study/runs.db")
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", "http://127.0.0.1")
    assert resolve_environment_uris() == {"MLFLOW_TRACKING_URI": f"sqlite:///{project_directory}/study/runs.db"}
