"""A result is current or is reported as outdated, whichever of Snakemake's flags is given."""

import shutil

import pytest

from foldwise import Study
from foldwise.errors import OutdatedResultWarning
from foldwise.execution.lock import lock_project
from foldwise.execution.manifest import record_outputs
from tests.support.projects import Project
from tests.support.tables import make_classification_table

pytestmark = pytest.mark.slow

OUTDATED_WARNING = "Warning: outdated results in results/"


@pytest.fixture(scope="module")
def original_project(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("flags") / "project", resamplers=["none"], folds=2)
    project.run_snakemake("leaderboard")
    return project


@pytest.fixture
def copied_project(original_project, tmp_path):
    return Project(shutil.copytree(original_project.directory, tmp_path / "project"))


def replace_data(project):
    make_classification_table(90, seed=1).to_csv(project.directory / "train.csv", index=False)


def test_new_data_reruns_with_the_mtime_trigger_only(copied_project):
    replace_data(copied_project)
    process = copied_project.run_snakemake("--until", "merge", "--rerun-triggers", "mtime", "--no-hooks")
    assert copied_project.get_completed_jobs() == {"merge"}
    assert sum(copied_project.read_json("data.json")["classes"].values()) == 90
    assert "Outdated results moved to results/outdated: leaderboard.csv" in process.stderr


def test_only_the_changed_jobs_rerun_without_metadata(copied_project):
    shutil.rmtree(copied_project.directory / ".snakemake/metadata")
    copied_project.update_config(seed=1)
    output = copied_project.run_snakemake("leaderboard", "--dry-run").stdout
    assert "rule split:" in output
    assert "rule merge:" not in output


def test_touch_does_not_make_an_outdated_result_current(copied_project):
    replace_data(copied_project)
    assert OUTDATED_WARNING in copied_project.run_snakemake("leaderboard", "--touch").stderr
    assert "rule merge:" in copied_project.run_snakemake("leaderboard", "--dry-run").stdout


def test_study_warns_after_a_run_that_leaves_a_result_outdated(copied_project):
    replace_data(copied_project)
    copied_project.run_snakemake("leaderboard", "--touch")
    with pytest.warns(OutdatedResultWarning, match=r"outdated: train\.csv changed"):
        assert len(Study(copied_project.directory).leaderboard) == 1


@pytest.mark.filterwarnings("error::foldwise.errors.OutdatedResultWarning")
def test_run_without_jobs_clears_the_warning_of_study(copied_project):
    copied_project.update_config(seed=0)  # the default value
    with pytest.warns(OutdatedResultWarning, match=r"outdated: config/config\.yaml changed"):
        assert len(Study(copied_project.directory).leaderboard) == 1
    assert "Nothing to be done" in copied_project.run_snakemake("leaderboard").stderr
    assert len(Study(copied_project.directory).leaderboard) == 1


def test_run_without_jobs_names_the_outdated_results(copied_project):
    copied_project.update_config(seed=1)
    stderr = copied_project.run_snakemake("leaderboard", "--omit-from", "split").stderr
    assert f"{OUTDATED_WARNING}, from other data, config or code: leaderboard.csv and skipped.csv." in stderr


def test_allowed_rules_cannot_read_outdated_results(copied_project):
    replace_data(copied_project)
    process = copied_project.run_snakemake("leaderboard", "--allowed-rules", "leaderboard", expect_success=False)
    assert "would read outdated results of score, which" in process.stderr


@pytest.mark.parametrize("flag", ["--delete-all-output", "--delete-temp-output"])
def test_deleting_outputs_needs_the_lock(copied_project, flag):
    with lock_project(copied_project.directory):
        assert "Another run is using" in copied_project.run_snakemake(flag, expect_success=False).stderr
    assert (copied_project.results / "leaderboard.csv").exists()


def test_deleting_all_outputs_keeps_the_files_of_the_user(copied_project, monkeypatch):
    monkeypatch.chdir(copied_project.directory)
    report_directory = copied_project.results.relative_to(copied_project.directory) / "report"
    report_directory.mkdir()
    record_outputs([report_directory / "figure.svg"])
    (report_directory / "figure.svg").touch()
    (report_directory / "notes.txt").touch()
    assert "Kept results/report/notes.txt" in copied_project.run_snakemake("--delete-all-output").stderr
    assert [path.name for path in report_directory.iterdir()] == ["notes.txt"]
    assert not (copied_project.results / "leaderboard.csv").exists()
    assert not (copied_project.results / ".cache").exists()
