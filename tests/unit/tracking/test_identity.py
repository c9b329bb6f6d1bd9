import shutil

from foldwise import paths
from foldwise.tracking.identity import resolve_project_id
from foldwise.utils.files import write_json


def test_a_configured_name_is_the_id():
    assert resolve_project_id("churn") == "churn"


def test_a_moved_project_keeps_its_id(project_directory, monkeypatch):
    original_id = resolve_project_id(None)
    monkeypatch.chdir(project_directory.rename(project_directory.with_name("moved")))
    assert resolve_project_id(None) == original_id


def test_a_copy_gets_a_new_id(project_directory, monkeypatch):
    original_id = resolve_project_id(None)
    monkeypatch.chdir(shutil.copytree(project_directory, project_directory.with_name("copy")))
    assert resolve_project_id(None) != original_id


def test_a_project_of_format_2_keeps_its_id(project_directory):
    write_json(paths.PROJECT_ID_FILE, {"id": "abcd1234", "folder": str(project_directory)})
    assert resolve_project_id(None) == "abcd1234"
