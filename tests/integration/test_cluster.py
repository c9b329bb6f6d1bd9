"""Cluster jobs, with an executor that needs no cluster. scripts/check_slurm.sh tests the real Slurm."""

import pytest

from foldwise.tracking.markers import STORE_MARKER_FILE
from tests.support.projects import REPOSITORY_ROOT
from tests.support.tables import make_classification_table

pytestmark = pytest.mark.slow


def run_on_cluster(project, *arguments, while_queued="true", expect_success=True):
    env = {"PYTHONPATH": str(REPOSITORY_ROOT / "tests/support/plugins"), "WHILE_QUEUED": while_queued}
    flags = ["--executor", "queue", "--jobs", 1, "--seconds-between-status-checks", 1]
    return project.run_snakemake(*arguments, *flags, env=env, expect_success=expect_success)


def test_main_process_shows_the_messages_of_cluster_jobs_whose_results_are_current(project):
    stderr = run_on_cluster(project, "split").stderr
    assert "Merged: 200" in stderr
    assert "Cross-validation:" in stderr
    assert "Nothing to be done" in project.run_snakemake("split", "--dry-run").stdout


@pytest.mark.parametrize("command", ["cp other.csv train.csv", "echo 'missing: [0]' >> config/config.yaml"])
def test_change_while_a_job_is_queued_stops_the_run(project, command):
    make_classification_table(90, seed=1).to_csv(project.directory / "other.csv", index=False)
    process = run_on_cluster(project, "merge", while_queued=command, expect_success=False)
    assert "has changed since the run started" in process.stderr
    assert not (project.results / "data.json").exists()


def test_tracking_job_in_a_spawned_process_has_the_planned_key(project):
    arguments = [str(STORE_MARKER_FILE), "--workflow-profile", "none"]
    project.run_snakemake(*arguments, cores=1)
    assert project.get_completed_jobs() == {"open_store"}
    assert "Nothing to be done" in project.run_snakemake(*arguments, cores=1).stderr
