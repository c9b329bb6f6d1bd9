"""foldwise deletes and overwrites only the files that it wrote, and a saved model contains only what it needs."""

import io
import shutil

import cloudpickle
import mlflow
import numpy as np
import pandas as pd
import pytest

from foldwise.serving.persistence import load_model
from tests.support.projects import Project
from tests.support.tables import make_classification_table, read_csv_as_text

TRAINING_TABLE = make_classification_table(missing_rate=0.05)


class TrainingRowFinder(cloudpickle.Pickler):
    """Finds the training rows whose `a` and `b`, raw or standardized, start a row of any pickled table or array."""

    def __init__(self):
        super().__init__(io.BytesIO())
        measurements = TRAINING_TABLE[["a", "b"]]
        standardized = (measurements - measurements.mean()) / measurements.std(ddof=0)
        self.representations = [measurements.dropna().to_numpy(), standardized.dropna().to_numpy()]
        self.row_indices = set()

    def persistent_id(self, value):
        if not isinstance(value, np.ndarray | pd.DataFrame) or value.ndim != 2:
            return None
        numbers = pd.DataFrame(value).select_dtypes("number").to_numpy(float)
        if numbers.shape[1] >= 2:
            for training_rows in self.representations:
                is_match = np.isclose(numbers[:, np.newaxis, :2], training_rows, atol=1e-4).all(axis=2)
                self.row_indices.update(np.flatnonzero(is_match.any(axis=0)))
        return "searched"


def count_training_rows_in_model(project):
    finder = TrainingRowFinder()
    finder.dump(load_model(project.results / "model"))
    return len(finder.row_indices)


@pytest.fixture(scope="module")
def completed_project(tmp_path_factory):
    directory = tmp_path_factory.mktemp("completed")
    project = Project.create(directory, TRAINING_TABLE, imputers=["mean", "knn"], resamplers=["none"])
    (directory / "uv.lock").write_text("version = 1\n")
    (directory / "pyproject.toml").write_text("[project]\nname = 'user-project'\nversion = '1'\n")
    project.run_snakemake()
    return project


@pytest.fixture
def copied_project(completed_project, tmp_path):
    return Project(shutil.copytree(completed_project.directory, tmp_path / "copy"))


@pytest.mark.parametrize("output", ["train.csv", "results/mlflow.db", "results/leaderboard.csv", "config/config.yaml"])
def test_predict_overwrites_only_predictions(completed_project, tmp_path, output):
    source_file = shutil.copy(completed_project.directory / "train.csv", tmp_path)
    original_content = (completed_project.directory / output).read_bytes()
    process = completed_project.run_command("foldwise", "predict", source_file, "-o", output, expect_success=False)
    assert output in process.stderr
    assert (completed_project.directory / output).read_bytes() == original_content


def test_predict_writes_the_format_of_the_output_suffix(completed_project, tmp_path):
    # The second p.csv replaces the first.
    for file_name in ("p.csv", "p.csv", "p.xlsx", "p.parquet"):
        completed_project.run_command("foldwise", "predict", "train.csv", "-o", tmp_path / file_name)
    expected = read_csv_as_text(tmp_path / "p.csv").astype({"p_no": float, "p_yes": float})
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "p.parquet"), expected)
    pd.testing.assert_frame_equal(pd.read_excel(tmp_path / "p.xlsx", dtype={"id": str}, engine="openpyxl"), expected)


@pytest.mark.parametrize("data_path", ["results/held_out.csv", "results/user_data.csv"])
def test_data_in_the_results_directory_is_refused(project, data_path):
    project.results.mkdir()
    (project.directory / "train.csv").rename(project.directory / data_path)
    project.update_config(train=data_path)
    assert "The data is in results/" in project.run_snakemake(expect_success=False).stderr
    assert len(read_csv_as_text(project.directory / data_path)) == 200


def test_user_file_at_an_output_path_stops_the_run(project):
    project.results.mkdir()
    (project.results / "submission.csv").write_text("user content")
    output = project.run_snakemake(expect_success=False).stderr
    assert "results/submission.csv', which foldwise did not write" in output
    assert (project.results / "submission.csv").read_text() == "user content"


def test_user_files_among_the_results_survive_runs_and_clean(copied_project):
    results = copied_project.results
    user_files = {results / "notes.txt", results / "cells/mean/none/logistic/user.png", results / "model/card.md"}
    for path in user_files:
        path.write_text("user content")
    copied_project.update_config(seed=3)
    assert "results/model/card.md" in copied_project.run_snakemake(expect_success=False).stderr
    assert "card.md" in copied_project.run_command("foldwise", "clean").stdout
    kept_directories = {"mlartifacts", ".rows"}
    remaining_files = {
        path for path in results.rglob("*") if path.is_file() and kept_directories.isdisjoint(path.parts)
    }
    assert remaining_files == user_files | {
        results / name for name in ("mlflow.db", ".project", ".published", ".row_keys", ".sources")
    }


def test_default_model_contains_no_training_row(completed_project):
    assert list(completed_project.read_json("final.json")["members"]) == ["mean/none/logistic"]
    assert count_training_rows_in_model(completed_project) == 0


def test_model_that_contains_training_rows_is_reported(copied_project):
    copied_project.update_config(imputers=["knn"])
    assert "The model stores training rows" in copied_project.run_snakemake().stderr
    assert count_training_rows_in_model(copied_project) > 100


def test_project_lock_file_is_not_copied_into_the_model(completed_project):
    model_directory = completed_project.results / "model"
    assert list(model_directory.rglob("uv.lock")) == []
    assert list(model_directory.rglob("pyproject.toml")) == []
    assert f"mlflow-skinny=={mlflow.__version__}" in (model_directory / "requirements.txt").read_text()
