import pytest


@pytest.fixture(autouse=True)
def project_directory(tmp_path, monkeypatch):
    """Tracking uses paths relative to the working directory."""
    directory = tmp_path / "project"
    (directory / "results").mkdir(parents=True)
    monkeypatch.chdir(directory)
    return directory
