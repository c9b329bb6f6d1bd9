"""The rules under Snakemake's own commands, and the effects of foldwise.execution.snakemake_hooks."""

import shutil

import pandas as pd
import pytest

from foldwise.execution.lock import lock_project
from tests.support.projects import Project, get_modification_times
from tests.support.tables import make_classification_table

pytestmark = pytest.mark.slow


def test_linter_reports_no_problem(project):
    assert "good condition" in project.run_command("snakemake", "--lint").stderr


def test_dry_run_shows_data_files_as_inputs_and_a_log_for_every_job(project):
    output = project.run_snakemake("--dry-run").stdout
    assert "input: train.csv" in output
    job_count = output.count("    output: ")
    assert job_count > 25
    assert output.count("    log: results/logs/") == job_count


def test_snakemake_report_includes_the_main_results(finished_project, tmp_path):
    output = finished_project.run_command("snakemake", "--report", tmp_path / "report.html").stderr
    for file_name in ("leaderboard.csv", "verdict.json", "final.json", "report.html"):
        assert f"Adding {file_name}" in output
    assert "on the same folds, best first" in (tmp_path / "report.html").read_text()


def test_inspecting_the_snakefile_needs_no_lock_and_changes_no_result(finished_project, tmp_path):
    project = Project(shutil.copytree(finished_project.directory, tmp_path / "copy"))
    modification_times = get_modification_times(project.results)
    with lock_project(project.directory):
        for option in ("--rulegraph", "--list-rules", "--summary", "--dry-run"):
            project.run_command("snakemake", option, env={"MLFLOW_TRACKING_URI": "sqlite:///other.db"})
    assert get_modification_times(project.results) == modification_times
    assert not (project.directory / "other.db").exists()


def test_swapped_params_rerun_jobs_whatever_the_timestamps_of_their_outputs(project):
    project.update_config(folds=3, seed=2)
    project.run_snakemake("leaderboard")
    project.update_config(folds=2, seed=3)
    project.run_snakemake("results/work/folds.pkl")
    assert project.get_completed_jobs() == {"split"}

    # Restore the stale results with new timestamps, as a copy that does not preserve them would.
    shutil.copytree(project.results / "outdated", project.results, dirs_exist_ok=True)
    for name in ("work/impute", "work/train", "work/score", "cells", "leaderboard.csv", "skipped.csv"):
        for path in [project.results / name, *(project.results / name).rglob("*")]:
            path.touch()
    project.run_snakemake("leaderboard")
    assert project.get_completed_rules() == {"impute", "train", "score", "leaderboard"}


def test_braces_in_paths_and_column_names_are_not_wildcards(project, tmp_path):
    data_directory = tmp_path / "{old}"
    data_directory.mkdir()
    table = make_classification_table().assign(**{"{group}": ["a", "b"] * 100})
    table.to_csv(data_directory / "train{1}.csv", index=False)
    table.head(7).to_csv(data_directory / "new{2024}.csv", index=False)
    project.update_config(data_dir=str(data_directory), train="train{1}.csv", predict="new{2024}.csv")
    project.update_config(experiment="{x}", subgroups=["{group}"], resamplers=["none"])
    assert "rule publish" in project.run_snakemake("--dry-run").stdout
    assert "Merged: 200" in project.run_snakemake("predict").stderr
    assert len(pd.read_csv(project.results / "predictions.csv")) == 7


def test_job_details_go_to_the_log_file_and_not_to_the_terminal(project):
    assert "rule merge" not in project.run_snakemake("merge").stderr
    [log_file] = project.directory.glob(".snakemake/log/*")
    assert "rule merge" in log_file.read_text()


def test_local_run_has_no_rate_limit(project):
    assert "Submitting maximum" not in project.run_snakemake("merge", "--verbose").stderr


def test_unquoted_config_values_reach_the_jobs_as_typed(project):
    with (project.directory / "config/config.yaml").open("a") as stream:
        stream.write("missing: [02134, 8:00, Off]\ncertain_fills: no\n")
    (project.directory / "other.yaml").write_text("subgroups: [1.10]")
    table = make_classification_table().assign(**{"1.10": "a", "zip": ["02134", "8:00", "Off", "x", "z"] * 40})
    table.rename(columns={"y": "010"}).to_csv(project.directory / "train.csv", index=False)
    project.run_snakemake("new_rows", "--configfile", "other.yaml", "--config", "target=010")
    assert pd.read_parquet(project.results / "merged.parquet")["zip"].isna().sum() == 120


def test_run_command_refuses_a_template_before_it_is_evaluated(project):
    (project.directory / "other.yaml").write_text("__use_yte__: true\nname: ?str(open('evaluated', 'w'))")
    process = project.run_command("foldwise", "run", "--configfile", "other.yaml", expect_success=False)
    assert "has the key __use_yte__" in process.stderr
    assert not (project.directory / "evaluated").exists()
