"""The model card in the workflow, in the saved model and in MLflow."""

import shutil

import pytest

from foldwise import Study
from tests.support.projects import Project, get_closing_text, get_modification_times

PURPOSE = "Ranks {customers} for the retention team"


def read_registered_card(project, directory):
    """Download the registered model in another process, since MLflow's URIs are global."""
    code = (
        f"import mlflow; mlflow.artifacts.download_artifacts('models:/foldwise@current', dst_path={str(directory)!r})"
    )
    project.run_command("python", "-c", code, env={"MLFLOW_TRACKING_URI": "sqlite:///results/mlflow.db"})
    return (directory / "model_card.html").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def edited_project(finished_project, tmp_path_factory):
    """A copy of the finished project, which has run again with a `purpose`."""
    project = Project(shutil.copytree(finished_project.directory, tmp_path_factory.mktemp("card") / "project"))
    project.update_config(purpose=PURPOSE)
    project.run_snakemake()
    project.executed_rules = project.get_completed_rules()
    return project


def test_closing_lines_and_study_name_the_card(finished_project):
    assert "model_card.html" in get_closing_text(finished_project.output)
    assert Study(finished_project.directory).model_card == finished_project.results.resolve() / "model_card.html"


def test_new_purpose_refits_nothing_and_keeps_the_version(edited_project):
    assert edited_project.executed_rules.isdisjoint({"merge", "impute", "train", "refit", "package"})
    version = edited_project.create_mlflow_client().get_model_version_by_alias("foldwise", "current")
    assert str(version.version) == "1"


def test_new_purpose_reaches_every_copy_of_the_card(edited_project, tmp_path):
    card = (edited_project.results / "model_card.html").read_text(encoding="utf-8")
    assert PURPOSE in card
    assert (edited_project.results / "model/model_card.html").read_text(encoding="utf-8") == card
    assert read_registered_card(edited_project, tmp_path) == card


def test_copy_in_the_model_causes_no_rerun(edited_project):
    modification_times = get_modification_times(edited_project.results / "model")
    edited_project.run_snakemake()
    assert edited_project.get_completed_jobs() == set()
    assert get_modification_times(edited_project.results / "model") == modification_times
