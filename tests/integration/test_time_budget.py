"""`time_budget` in the real workflow. benchmarks/time_budget.py measures how closely a run keeps to it."""

import shutil

import pandas as pd
import pytest

from tests.support.projects import REPOSITORY_ROOT


def test_budget_below_the_minimum_is_refused_before_any_job(project):
    project.update_config(time_budget=1)
    assert "time_budget: 1 s is too short" in project.run_snakemake(expect_success=False).stderr
    assert not project.get_completed_jobs()


@pytest.mark.slow
def test_run_leaves_out_a_slow_model_and_continues_with_more_time(project):
    shutil.copy(REPOSITORY_ROOT / "tests/support/custom_methods.py", project.directory)
    fault_file = project.directory / "fault"
    fault_file.write_text("hang")
    models = ["custom_methods.FaultyClassifier", "logistic"]
    project.update_config(resamplers=["none"], models=models, folds=5, time_budget=200)
    assert "Failed" not in project.run_snakemake().stderr

    assert list(project.read_json("final.json")["members"]) == ["mean/none/logistic"]
    warning = "`time_budget` left out 1 of 2 pipelines, including all with FaultyClassifier."
    assert any(warning in text for text in project.read_json("verdict.json")["doubts"])
    assert "left out 1 of 2 pipelines" in (project.results / "report.html").read_text()
    assert list(pd.read_csv(project.results / "skipped.csv")["cell"]) == ["mean/none/FaultyClassifier"]
    assert "Nothing to be done" in project.run_snakemake().stderr

    fault_file.unlink()
    project.update_config(time_budget=1000)
    project.run_snakemake()
    assert list(project.read_leaderboard()["status"]) == ["ok", "ok"]
    assert not [job for job in project.get_completed_jobs() if job.startswith("train+mean+none+logistic")]
    assert not any("time_budget" in text for text in project.read_json("verdict.json")["doubts"])
