"""No personal data reaches the saved model, its directory or the registry, unless the config asks for it."""

from pathlib import Path

import mlflow.artifacts
import pytest

from foldwise.serving.persistence import read_compressed_model
from tests.support.markers import (
    MARKED_TABLES_CONFIG,
    find_markers,
    find_markers_in_object,
    make_marked_tables,
    write_marked_tables,
)
from tests.support.projects import Project
from tests.support.tables import read_csv_as_text

pytestmark = pytest.mark.slow

CUSTOM_MODULE = """\
from sklearn.linear_model import LogisticRegression


def make_model():
    return LogisticRegression()
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    directory = tmp_path_factory.mktemp("privacy") / "project"
    models = [{"name": "custom", "method": "private_steps.models.make_model"}]
    table = make_marked_tables()["train.csv"]
    project = Project.create(
        directory, table, resamplers=["none"], models=models, predict="train.csv", **MARKED_TABLES_CONFIG
    )
    write_marked_tables(directory)
    package_directory = directory / "private_steps"
    package_directory.mkdir()
    (package_directory / "__init__.py").touch()
    (package_directory / "models.py").write_text(CUSTOM_MODULE)
    (package_directory / ".env").write_text("TOKEN=ZQ9XJtoken\n")
    (package_directory / "people.csv").write_text("name\nZQ9XJperson\n")
    project.run_snakemake()
    return project


def find_markers_in_model_directory(directory):
    markers = find_markers_in_object(read_compressed_model(directory).load_object())
    for path in directory.rglob("*"):
        if path.is_file():
            markers |= find_markers(path.name.encode() + path.read_bytes())
    return markers


def test_default_model_and_its_directory_have_no_marker(project):
    directory = project.results / "model"
    assert list(directory.rglob("private_steps/models.py"))
    assert find_markers_in_model_directory(directory) == set()


def test_registry_entry_has_no_marker(project, tmp_path):
    client = project.create_mlflow_client()
    [version] = client.search_model_versions()
    directory = mlflow.artifacts.download_artifacts(
        version.source, dst_path=str(tmp_path), tracking_uri=client.tracking_uri
    )
    assert find_markers_in_model_directory(Path(directory)) == set()
    records = [version, client.get_registered_model(version.name), client.get_run(version.run_id).to_dictionary()]
    assert find_markers(repr(records).encode()) == set()


def test_side_tables_are_passed_at_prediction(project, tmp_path):
    project.run_command("foldwise", "predict", project.directory, "-o", tmp_path / "predictions.csv")
    expected = read_csv_as_text(project.results / "predictions.csv")
    assert read_csv_as_text(tmp_path / "predictions.csv").equals(expected)


def test_report_lists_the_contents(project):
    assert "regions.csv (3 rows, 1 column)" in (project.results / "report.html").read_text()


def test_embed_stores_the_table(tmp_path):
    tables = [{"file": "customers.csv", "key": "holder", "embed": True}]
    project = Project.create(tmp_path / "project", resamplers=["none"], tables=tables)
    write_marked_tables(project.directory)
    output = project.run_snakemake("predict").stderr
    assert {"key", "surname"} <= find_markers_in_model_directory(project.results / "model")
    assert "The model stores training rows, for customers.csv" in output
    assert any("customers.csv (120 rows, 3 columns)" in note for note in project.read_json("verdict.json")["remarks"])
