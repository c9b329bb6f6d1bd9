import pytest


@pytest.fixture(autouse=True)
def project_directory(tmp_path, monkeypatch):
    """An empty project as the working directory, since foldwise.execution uses relative paths."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "results").mkdir()
    return tmp_path
