"""Reuse of results by content, across runs of the whole workflow."""

import shutil

import pandas as pd
import pytest

from foldwise.report.changes import insert_changes
from tests.support.projects import REPOSITORY_ROOT, Project
from tests.support.tables import make_classification_table

pytestmark = pytest.mark.slow

COUNTING_MODEL = {"name": "counting", "method": "custom_methods.CountingClassifier"}
MODELS = [COUNTING_MODEL, "logistic"]
FINAL_PIPELINE = "mean/none/counting"
TRACKING_RULES = {"log_scores", "log_cells", "log_levels", "publish", "log_diff"}
FITTING_RULES = {
    "impute",
    "train",
    "explain",
    "audit",
    "curve",
    "refit",
    "find_leakage",
    "predict_without",
    "score_schemes",
}


@pytest.fixture(scope="module")
def original_project(tmp_path_factory):
    table = make_classification_table().assign(constant=1)
    project = Project.create(
        tmp_path_factory.mktemp("original"), table, resamplers=["none"], models=MODELS, final=FINAL_PIPELINE, folds=2
    )
    shutil.copy(REPOSITORY_ROOT / "tests/support/custom_methods.py", project.directory)
    project.output = project.run_snakemake().stderr
    (project.directory / "fit_calls").unlink()
    return project


@pytest.fixture
def cached_project(original_project, tmp_path):
    return Project(shutil.copytree(original_project.directory, tmp_path / "copy"))


def has_fitted(project):
    """Return whether the counting model has been fitted since the first run."""
    return (project.directory / "fit_calls").exists()


def count_versions(project):
    return len(project.create_mlflow_client().search_model_versions())


def test_edit_of_an_unselected_model_keeps_the_version_and_its_undo_restores_every_result(
    original_project, cached_project
):
    cached_project.update_config(models=[COUNTING_MODEL, {"method": "logistic", "C": 1e-4}])
    cached_project.run_snakemake()
    assert "train+mean+none+logistic+0" in cached_project.get_completed_jobs()
    assert "refit+0" in cached_project.get_restored_jobs()
    assert count_versions(cached_project) == 1

    cached_project.update_config(models=MODELS)
    assert "from the cache" in cached_project.run_snakemake().stderr
    assert cached_project.get_completed_rules() <= TRACKING_RULES
    for name in ("leaderboard.csv", "model/MLmodel", "cells/mean/none/logistic/confusion.png"):
        assert (cached_project.results / name).read_bytes() == (original_project.results / name).read_bytes()
    report = (cached_project.results / "report.html").read_text()
    assert "Since the previous run" in report
    assert insert_changes(report, []) == (original_project.results / "report.html").read_text()
    assert "Nothing to be done" in cached_project.run_snakemake().stderr
    assert count_versions(cached_project) == 1


def test_equivalent_data_file_fits_nothing_and_duplicates_nothing_in_mlflow(cached_project):
    data_file = cached_project.directory / "train.csv"
    table = pd.read_csv(data_file, dtype=str, keep_default_na=False)
    table.iloc[::-1].to_csv(data_file, index=False, sep=";")
    cached_project.run_snakemake()
    assert "merge" in cached_project.get_completed_rules()
    assert cached_project.get_completed_rules().isdisjoint({*FITTING_RULES, "score", "draw"})
    assert cached_project.get_run_statuses() == cached_project.get_expected_statuses()
    assert count_versions(cached_project) == 1


def test_config_edits_that_leave_the_rows_and_steps_equal_fit_nothing(cached_project):
    cached_project.update_config(
        missing=["absent"],
        drop=["constant"],
        imputers=[{"name": "average", "method": "mean"}],
        models=[COUNTING_MODEL | {"name": "renamed"}, "logistic"],
        final="average/none/renamed",
    )
    cached_project.run_snakemake("report")
    assert cached_project.get_completed_rules().isdisjoint(FITTING_RULES)
    assert not has_fitted(cached_project)
    assert list(cached_project.read_json("final.json")["members"]) == ["average/none/renamed"]
    assert set(pd.read_csv(cached_project.results / "report/learning_curves.csv")["cell"]) == {
        "average/none/renamed",
        "average/none/logistic",
    }


def test_edited_custom_code_is_fitted_again_although_its_predictions_are_equal(original_project, cached_project):
    with (cached_project.directory / "custom_methods.py").open("a") as stream:
        stream.write("CHANGED = True\n")
    cached_project.run_snakemake("package")
    assert {"train+mean+none+counting+0", "refit+0"} <= cached_project.get_completed_jobs()
    assert cached_project.read_json("final.json")["model_id"] != original_project.read_json("final.json")["model_id"]


def test_forcerun_fits_again_downstream_too(cached_project):
    cached_project.run_snakemake("results/work/refit/0.pkl", "--forcerun", "impute")
    assert {"impute", "train", "refit"} <= cached_project.get_completed_rules()
    assert cached_project.get_restored_jobs() == set()
    assert has_fitted(cached_project)


def test_deleted_results_are_restored_with_their_messages_and_without_heavy_imports(cached_project):
    shutil.rmtree(cached_project.results / "work")
    output = cached_project.run_snakemake("report", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert cached_project.get_completed_jobs() == set()
    assert "Merged: 200 labelled rows" in output
    imported_modules = {line.rpartition("|")[2].strip() for line in output.splitlines()}
    assert imported_modules.isdisjoint({"scipy", "sklearn", "mlflow", "loky"})


def test_cache_size_invalidates_nothing_and_zero_empties_the_cache(cached_project):
    assert list((cached_project.results / ".cache").iterdir())
    cached_project.update_config(cache_size_mb=0)
    cached_project.run_snakemake()
    assert cached_project.get_restored_jobs() == set()
    assert cached_project.get_completed_rules() <= {"open_store", *TRACKING_RULES}  # The copy has another path.
    assert list((cached_project.results / ".cache").iterdir()) == []


def test_clean_deletes_the_cache_and_an_equal_refit_is_the_same_version(cached_project):
    cached_project.run_command("foldwise", "clean")
    assert not (cached_project.results / ".cache").exists()
    cached_project.run_snakemake()
    assert has_fitted(cached_project)
    assert count_versions(cached_project) == 1
