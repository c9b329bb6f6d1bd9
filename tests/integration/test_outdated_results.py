"""A result is either up to date, or recomputed, or moved to results/outdated."""

import importlib.metadata
import shutil

import pytest

from tests.support.tables import make_classification_table, read_csv_as_text

pytestmark = pytest.mark.slow

CUSTOM_MODEL_SOURCE = """
import tabulate  # a library that foldwise itself does not pin
from sklearn.linear_model import LogisticRegression

from hyperparameters import C


class CustomModel(LogisticRegression):
    def fit(self, X, y, sample_weight=None):
        self.C = C
        return super().fit(X, y, sample_weight)
"""
# Python imports sitecustomize at startup. The workers start after the main process has hashed the data.
REPLACE_DATA_IN_WORKERS = """
import shutil
import sys

if "snakemake" not in " ".join(sys.orig_argv):
    shutil.copy("other.csv", "train.csv")
"""


def test_imports_of_a_custom_method_are_hashed_bundled_and_pinned(project, tmp_path):
    model_file = project.directory / "custom_model.py"
    helper_file = project.directory / "hyperparameters.py"
    model_file.write_text(CUSTOM_MODEL_SOURCE)
    helper_file.write_text("C = 1.0\n")
    project.update_config(models=["custom_model.CustomModel"], resamplers=["none"])
    project.run_snakemake("leaderboard")
    original_loss = project.read_leaderboard()["log_loss"].iloc[0]

    helper_file.write_text("C = 0.0001\n")
    project.run_snakemake("predict")
    assert project.read_leaderboard()["log_loss"].iloc[0] > original_loss + 0.1

    model_directory = shutil.copytree(project.results / "model", tmp_path / "model")
    assert f"tabulate=={importlib.metadata.version('tabulate')}" in (model_directory / "requirements.txt").read_text()
    model_file.unlink()
    helper_file.unlink()
    project.run_command("foldwise", "predict", "train.csv", "--model", model_directory, "-o", "out.csv")
    assert len(read_csv_as_text(project.directory / "out.csv")) == 200


def test_data_replaced_after_the_start_is_not_cached_under_the_original_hash(project, tmp_path):
    data_file = project.directory / "train.csv"
    original_content = data_file.read_text()
    make_classification_table(90, seed=1).to_csv(project.directory / "other.csv", index=False)
    (tmp_path / "sitecustomize.py").write_text(REPLACE_DATA_IN_WORKERS)
    process = project.run_snakemake("merge", env={"PYTHONPATH": str(tmp_path)}, expect_success=False)
    assert "train.csv has changed since the run started" in process.stderr

    data_file.write_text(original_content)
    project.run_snakemake("merge")
    assert sum(project.read_json("data.json")["classes"].values()) == 200


def test_partial_run_archives_the_results_that_it_makes_stale(project):
    archive_directory = project.results / "outdated"
    project.run_snakemake()
    project.run_snakemake("leaderboard")
    assert (project.results / "model").exists()
    assert not archive_directory.exists()

    make_classification_table(seed=1).to_csv(project.directory / "train.csv", index=False)
    project.update_config(resamplers=["none"])
    assert "Outdated results moved to results/outdated" in project.run_snakemake("leaderboard").stderr
    for name in ("model", "report.html", "model_card.html", "final.json", "verdict.json", "cells/mean/class_weight"):
        assert not (project.results / name).exists()
        assert (archive_directory / name).exists()
    assert not (project.results / "cells/mean/none/logistic/confusion.png").exists()
    assert [status for _, status in project.get_run_statuses()] == ["superseded", "superseded"]
    process = project.run_command("foldwise", "predict", "train.csv", "-o", "out.csv", expect_success=False)
    assert "results/outdated/model" in process.stderr

    project.run_snakemake()
    assert [name for name, status in project.get_run_statuses() if status == "current"] == ["mean/none/logistic"]
    assert [path.name for path in archive_directory.iterdir()] == ["cells"]


def test_failed_library_import_is_retried(project, tmp_path):
    site_directory = tmp_path / "site"
    site_directory.mkdir()
    (site_directory / "xgboost.py").write_text("raise OSError('libomp.dylib could not be loaded')")
    project.update_config(models=["logistic", "xgboost"], resamplers=["none"])
    assert "libomp" in project.run_snakemake("leaderboard", env={"PYTHONPATH": str(site_directory)}).stderr
    assert project.read_leaderboard()["status"].tolist() == ["ok", "failed"]
    project.run_snakemake("leaderboard")
    assert project.read_leaderboard()["status"].tolist() == ["ok", "ok"]
