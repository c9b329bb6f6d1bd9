"""A job reruns exactly when something that it depends on changes."""

import os
import shutil

import pytest

from tests.support.projects import REPOSITORY_ROOT, Project
from tests.support.tables import make_classification_table, make_regression_table

pytestmark = pytest.mark.slow

FOLD_COUNT = 3
# The jobs of the target `track` that depend on every pipeline.
AGGREGATING_JOBS = {"leaderboard", "log_scores", "log_cells", "log_levels"}


@pytest.fixture(scope="module")
def original_project(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("original"), resamplers=["none"], models=["logistic", "lightgbm"])
    project.run_snakemake("track")
    return project


@pytest.fixture
def tracked_project(original_project, tmp_path):
    """A copy of a project that has completed the target `track`."""
    return Project(shutil.copytree(original_project.directory, tmp_path / "copy"))


@pytest.fixture
def checkout_copy(tmp_path):
    """An editable copy of the package and the workflow."""
    for name in ("src", "workflow"):
        shutil.copytree(REPOSITORY_ROOT / name, tmp_path / "checkout" / name)
    return tmp_path / "checkout"


def list_fold_jobs(prefix):
    return {f"{prefix}+{fold}" for fold in range(FOLD_COUNT)}


def list_pipeline_jobs(pipeline):
    return list_fold_jobs(f"train+{pipeline}") | {f"{rule}+{pipeline}" for rule in ("score", "explain", "draw")}


def create_counting_project(directory, **config):
    """Create a project without missing values, whose only model counts its calls."""
    table = make_classification_table(missing_rate=0)
    project = Project.create(directory, table, models=["custom_methods.CountingClassifier"], **config)
    shutil.copy(REPOSITORY_ROOT / "tests/support/custom_methods.py", directory)
    return project


def pop_call_count(project, file_name):
    path = project.directory / file_name
    call_count = len(path.read_text())
    path.unlink()
    return call_count


def test_touched_files_and_an_equivalent_config_rerun_nothing(tracked_project):
    (tracked_project.directory / "train.csv").touch()
    (tracked_project.results / "work/dataset.pkl").touch()
    tracked_project.update_config(models=[{"name": "logistic"}, "lightgbm"])
    assert "Nothing to be done" in tracked_project.run_snakemake("track").stderr


def test_run_without_jobs_imports_no_library_that_only_jobs_need(tracked_project):
    lines = tracked_project.run_snakemake("track", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.splitlines()
    imported_modules = {line.rpartition("|")[2].strip() for line in lines}
    assert "foldwise.pipeline.grid" in imported_modules
    assert {"scipy", "sklearn", "mlflow"} & imported_modules == set()


def test_changed_hyperparameter_reruns_one_model_and_supersedes_its_run(tracked_project):
    tracked_project.update_config(models=[{"method": "logistic", "C": 5}, "lightgbm"])
    tracked_project.run_snakemake("track")
    assert tracked_project.get_completed_jobs() == list_pipeline_jobs("mean+none+logistic") | AGGREGATING_JOBS
    expected_statuses = [*tracked_project.get_expected_statuses(), ("mean/none/logistic", "superseded")]
    assert tracked_project.get_run_statuses() == expected_statuses

    tracked_project.update_config(models=["logistic", "lightgbm"])
    tracked_project.run_snakemake("track")
    runs = tracked_project.search_runs()
    statuses_by_penalty = {run.data.params.get("model.C"): run.data.tags["foldwise.status"] for run in runs}
    assert statuses_by_penalty == {"0.1": "current", "5": "superseded", None: "current"}
    assert len(runs) == 3


def test_config_change_that_affects_no_pipeline_logs_none_again(tracked_project):
    tracked_project.update_config(final="best", ensemble_size=2, time_limit=100)
    assert "Nothing to be done" in tracked_project.run_snakemake("track").stderr


def test_new_imputer_runs_only_its_jobs(tracked_project):
    tracked_project.update_config(imputers=["knn", "mean"])
    tracked_project.run_snakemake("track")
    assert tracked_project.get_completed_jobs() == {
        *list_fold_jobs("impute+knn"),
        *list_pipeline_jobs("knn+none+logistic"),
        *list_pipeline_jobs("knn+none+lightgbm"),
        *AGGREGATING_JOBS,
    }
    assert tracked_project.get_run_statuses() == tracked_project.get_expected_statuses()


def test_new_content_with_an_old_timestamp_reruns_everything(original_project, tracked_project):
    data_file = tracked_project.directory / "train.csv"
    make_classification_table(seed=1).to_csv(data_file, index=False)
    os.utime(data_file, (1, 1))
    tracked_project.run_snakemake("track")
    assert tracked_project.get_completed_jobs() == original_project.get_completed_jobs() - {"open_store"}


def test_new_rows_to_predict_retrain_nothing(tracked_project):
    make_classification_table(seed=1).to_csv(tracked_project.directory / "new.csv", index=False)
    tracked_project.update_config(predict="new.csv")
    assert "Nothing to be done" in tracked_project.run_snakemake("leaderboard").stderr


@pytest.mark.parametrize(
    ("source_file", "expected_rules"),
    [
        ("src/foldwise/model_selection/training.py", {"train", "score", "leaderboard"}),
        ("src/foldwise/model_selection/scoring.py", {"score", "leaderboard"}),
    ],
)
def test_changed_source_reruns_the_jobs_that_use_it(tracked_project, checkout_copy, source_file, expected_rules):
    with (checkout_copy / source_file).open("a") as stream:
        stream.write("CHANGED = True\n")
    tracked_project.run_snakemake("leaderboard", env={"PYTHONPATH": str(checkout_copy / "src")})
    assert tracked_project.get_completed_rules() == expected_rules


def test_changed_library_version_reruns_the_jobs_that_import_it(tracked_project, tmp_path):
    metadata_directory = tmp_path / "site/matplotlib-99.0.dist-info"
    metadata_directory.mkdir(parents=True)
    (metadata_directory / "METADATA").write_text("Name: matplotlib\nVersion: 99.0\n")
    figure = "results/cells/mean/none/logistic/confusion.png"
    tracked_project.run_snakemake(figure, env={"PYTHONPATH": str(metadata_directory.parent)})
    assert tracked_project.get_completed_jobs() == {"draw+mean+none+logistic"}


def test_forcerun_duplicates_no_mlflow_run(tracked_project):
    tracked_project.run_snakemake("track", "--forcerun", "score")
    assert tracked_project.get_completed_rules() == {"score", "draw"} | AGGREGATING_JOBS
    assert tracked_project.get_run_statuses() == tracked_project.get_expected_statuses()


def test_results_without_snakemake_metadata_are_recomputed(tracked_project):
    shutil.rmtree(tracked_project.directory / ".snakemake")
    tracked_project.update_config(seed=1)
    tracked_project.run_snakemake("leaderboard")
    assert {"split", "train"} <= tracked_project.get_completed_rules()


def test_single_file_target_runs_only_its_upstream_jobs(project):
    project.run_snakemake("results/cells/mean/none/logistic/metrics.json")
    assert project.get_completed_jobs() == {
        "merge",
        "split",
        *list_fold_jobs("impute+mean"),
        *list_fold_jobs("train+mean+none+logistic"),
        "score+mean+none+logistic",
    }


def test_regression_reruns_only_the_affected_jobs(tmp_path):
    project = Project.create(
        tmp_path, make_regression_table(), task="regression", resamplers=["none"], models=["linear", "lightgbm"]
    )
    project.run_snakemake("track")
    assert "Nothing to be done" in project.run_snakemake("track").stderr

    project.update_config(models=[{"method": "linear", "alpha": 5}, "lightgbm"])
    project.run_snakemake("track")
    assert project.get_completed_jobs() == list_pipeline_jobs("mean+none+linear") | AGGREGATING_JOBS

    project.update_config(metric="mae")
    project.run_snakemake("leaderboard")
    assert project.get_completed_rules() == {"score", "leaderboard"}


def test_equivalent_pipelines_are_fitted_once(tmp_path):
    imputers = ["mean", "knn", "iterative", "distribution", "label_conditional"]
    resamplers = ["none", "class_weight"]
    project = create_counting_project(tmp_path, imputers=imputers, resamplers=resamplers)
    project.run_snakemake("leaderboard")
    assert pop_call_count(project, "fit_calls") == len(resamplers) * FOLD_COUNT
    assert project.read_leaderboard().groupby("resampler")["log_loss"].nunique().tolist() == [1, 1]
    assert project.read_json("cells/mean/none/CountingClassifier/metrics.json")["holds_rows"] is False
    assert project.read_json("cells/knn/none/CountingClassifier/metrics.json")["holds_rows"] is True

    make_classification_table(missing_rate=0.1).to_csv(tmp_path / "train.csv", index=False)
    project.run_snakemake("leaderboard")
    assert pop_call_count(project, "fit_calls") == len(imputers) * len(resamplers) * FOLD_COUNT


def test_equivalent_pipelines_are_explained_once(tmp_path):
    imputers = ["mean", "median", "knn", "iterative"]
    project = create_counting_project(tmp_path, imputers=imputers, resamplers=["none"], cache_size_mb=0)
    project.run_snakemake("leaderboard")
    pop_call_count(project, "predict_calls")
    tables = [f"results/cells/{imputer}/none/CountingClassifier/shap_importance.csv" for imputer in imputers]

    project.run_snakemake(tables[0])
    call_count_for_one = pop_call_count(project, "predict_calls")
    project.run_snakemake(*tables[1:])
    assert pop_call_count(project, "predict_calls") == call_count_for_one
    assert len({(tmp_path / table).read_text() for table in tables}) == 1
