"""Failures and interruptions, with real processes."""

import os
import shutil
import signal
import time

import pytest

from foldwise.execution.run_error import read_run_error
from tests.support.processes import filter_running, wait_until
from tests.support.projects import REPOSITORY_ROOT

pytestmark = pytest.mark.slow


@pytest.fixture
def faulty_project(project):
    shutil.copy(REPOSITORY_ROOT / "tests/support/custom_methods.py", project.directory)
    project.update_config(resamplers=["none"], models=["logistic", "custom_methods.FaultyClassifier"], folds=2)
    return project


def inject_fault(project, fault):
    (project.directory / "fault").write_text(fault)


def remove_fault(project):
    (project.directory / "fault").unlink()


def start_hanging_run(project):
    inject_fault(project, "hang")
    process = project.start_snakemake("leaderboard")
    wait_until((project.directory / "hanging").exists)
    return process


def assert_only_the_faulty_model_failed(project, reason):
    leaderboard = project.read_leaderboard().set_index("model")
    assert leaderboard["status"].to_dict() == {"logistic": "ok", "FaultyClassifier": "failed"}
    assert reason in leaderboard.loc["FaultyClassifier", "reason"]


def assert_next_run_retries_only_the_faulty_model(project):
    project.run_snakemake("leaderboard")
    assert set(project.read_leaderboard()["status"]) == {"ok"}
    assert [job for job in project.get_completed_jobs() if "logistic" in job or "impute" in job] == []
    assert "Nothing to be done" in project.run_snakemake("leaderboard").stderr


def test_failed_pipeline_is_reported_with_its_reason_and_the_others_finish(faulty_project):
    inject_fault(faulty_project, "value_error")
    assert "Failed: train FaultyClassifier: ValueError: injected fault" in faulty_project.run_snakemake().stderr

    last_row = faulty_project.read_leaderboard().iloc[-1]
    assert last_row["model"] == "FaultyClassifier"
    assert last_row["status"] == "failed"
    assert last_row.isna()["macro_f1"]
    assert "injected fault" in last_row["reason"]
    assert "injected fault" in (faulty_project.results / "report.html").read_text()

    run_statuses = {run.data.params["model"]: run.info.status for run in faulty_project.search_runs()}
    assert run_statuses == {"FaultyClassifier": "FAILED", "logistic": "FINISHED"}
    assert list(faulty_project.read_json("final.json")["members"]) == ["mean/none/logistic"]
    assert "Nothing to be done" in faulty_project.run_snakemake().stderr


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("crash", "crashed or ran out of memory"), ("memory", "MemoryError"), ("disk", "No space left")],
)
def test_transient_failure_affects_only_its_job_and_is_retried(faulty_project, fault, reason):
    inject_fault(faulty_project, fault)
    faulty_project.run_snakemake("leaderboard")
    assert_only_the_faulty_model_failed(faulty_project, reason)
    remove_fault(faulty_project)
    assert_next_run_retries_only_the_faulty_model(faulty_project)


def test_timeout_is_retried_only_with_a_higher_time_limit(faulty_project):
    inject_fault(faulty_project, "hang")
    faulty_project.update_config(time_limit=12)
    faulty_project.run_snakemake("leaderboard")
    assert_only_the_faulty_model_failed(faulty_project, "time_limit")
    assert "Nothing to be done" in faulty_project.run_snakemake("leaderboard").stderr
    faulty_project.update_config(time_limit=600)
    remove_fault(faulty_project)
    assert_next_run_retries_only_the_faulty_model(faulty_project)


def test_every_run_fails_if_no_pipeline_succeeds(faulty_project):
    inject_fault(faulty_project, "value_error")
    faulty_project.update_config(models=["custom_methods.FaultyClassifier"])
    for _ in range(2):
        output = faulty_project.run_snakemake("leaderboard", expect_success=False).stderr
        assert "Error: No pipeline succeeded" in output
        assert read_run_error(faulty_project.directory).startswith("No pipeline succeeded")


@pytest.mark.parametrize(
    ("send_signal", "signal_number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.kill, signal.SIGKILL)],
    ids=["ctrl-c", "terminate", "kill"],
)
def test_stopped_run_leaves_no_worker_and_resumes(faulty_project, send_signal, signal_number):
    process = start_hanging_run(faulty_project)
    workers = process.children(recursive=True)
    assert workers
    time.sleep(1)
    send_signal(process.pid, signal_number)
    assert process.wait(timeout=20) != 0
    wait_until(lambda: not filter_running(workers), timeout=20)
    assert "Traceback" not in (faulty_project.directory / "snakemake.log").read_text()

    remove_fault(faulty_project)
    faulty_project.run_snakemake("leaderboard")
    assert set(faulty_project.read_leaderboard()["status"]) == {"ok"}
    assert {"merge", "split"} & faulty_project.get_completed_rules() == set()


def test_concurrent_run_is_refused_and_names_the_lock_holder(faulty_project):
    process = start_hanging_run(faulty_project)
    holder = f"process {process.pid} on"
    try:
        assert holder in faulty_project.run_snakemake("leaderboard", expect_success=False).stderr
        assert holder in faulty_project.run_command("foldwise", "clean", expect_success=False).stderr
        faulty_project.run_snakemake("leaderboard", "--dry-run")
    finally:
        process.kill()


def test_custom_methods_are_run_hashed_and_bundled_with_the_model(faulty_project, tmp_path):
    faulty_project.update_config(
        imputers=["custom_methods.ZeroImputer"],
        resamplers=["custom_methods.AlternateRowSampler"],
        models=["custom_methods.FaultyClassifier"],
    )
    faulty_project.run_snakemake("predict")
    assert faulty_project.read_leaderboard().loc["ZeroImputer/AlternateRowSampler/FaultyClassifier", "roc_auc"] > 0.6
    model_directory = shutil.copytree(faulty_project.results / "model", tmp_path / "model")

    module_file = faulty_project.directory / "custom_methods.py"
    with module_file.open("a") as stream:
        stream.write("CHANGED = True\n")
    faulty_project.run_snakemake("leaderboard")
    assert {"impute", "train"} <= faulty_project.get_completed_rules()

    module_file.unlink()
    process = faulty_project.run_command("foldwise", "predict", "train.csv", "--model", model_directory, "-o", "p.csv")
    assert "200 prediction" in process.stdout
