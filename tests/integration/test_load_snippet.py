"""The code in the embedded registry's descriptions runs as pasted. test_tracking.py has the same for a server."""

import shutil

import pytest
import yaml

from tests.support.projects import Project
from tests.support.snippets import extract_load_snippet, run_load_snippet


@pytest.fixture
def expected_uuid(finished_project):
    return yaml.safe_load((finished_project.results / "model/MLmodel").read_text())["model_uuid"]


def test_the_models_snippet_runs_before_promote(finished_project, expected_uuid, tmp_path):
    description = finished_project.create_mlflow_client().get_registered_model("foldwise").description
    assert run_load_snippet(description, tmp_path) == expected_uuid
    assert list(tmp_path.iterdir()) == []


def test_the_snippets_follow_a_move_and_promote(finished_project, expected_uuid, tmp_path):
    project = Project(shutil.copytree(finished_project.directory, tmp_path / 'a "new" näme'))
    project.run_command("foldwise", "promote")
    client = project.create_mlflow_client()
    model_description = client.get_registered_model("foldwise").description
    assert '"models:/foldwise@champion"' in extract_load_snippet(model_description)
    for description in (model_description, client.get_model_version("foldwise", "1").description):
        assert finished_project.directory.name not in description
        assert run_load_snippet(description, tmp_path) == expected_uuid
