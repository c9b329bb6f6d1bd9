"""A raced run stops the pipelines that are clearly worse, and compares only shared rows."""

import shutil

import pandas as pd
import pytest

from tests.support.projects import REPOSITORY_ROOT, Project
from tests.support.tables import make_classification_table

pytestmark = pytest.mark.slow

STOPPED_NAMES = {"mean/none/dummy", "median/none/dummy"}


@pytest.fixture(scope="module")
def raced_project(tmp_path_factory):
    project = Project.create(
        tmp_path_factory.mktemp("raced"),
        make_classification_table(900),
        racing=True,
        imputers=["mean", "median"],
        resamplers=["none"],
        models=["logistic", {"name": "dummy", "method": "sklearn.dummy.DummyClassifier"}],
    )
    project.run_snakemake()
    return project


def test_stopped_pipelines_are_fitted_once_and_ranked_last(raced_project):
    leaderboard = raced_project.read_leaderboard()
    assert list(leaderboard["status"]) == ["ok", "ok", "stopped", "stopped"]
    assert leaderboard["fitted_folds"].dropna().to_dict() == dict.fromkeys(STOPPED_NAMES, 1)
    dummy_fits = {job for job in raced_project.get_completed_jobs() if job.startswith("train") and "dummy" in job}
    assert dummy_fits == {"train+mean+none+dummy+0", "train+median+none+dummy+0"}


def test_stopped_pipeline_has_a_run_with_its_figures(raced_project):
    [run] = [run for run in raced_project.search_runs() if run.info.run_name == "mean/none/dummy"]
    artifacts = {artifact.path for artifact in raced_project.create_mlflow_client().list_artifacts(run.info.run_id)}
    assert (run.info.status, run.data.params["fitted_folds"]) == ("FINISHED", "1")
    assert run.data.metrics["partial/roc_auc_plain"] == 0.5
    assert "macro_f1" not in run.data.metrics
    assert {"confusion.png", "shap_beeswarm.png"} <= artifacts


def test_components_are_compared_on_the_shared_rows(raced_project):
    verdict = raced_project.read_json("verdict.json")
    scores = {
        name: raced_project.read_json(f"cells/{name}/metrics.json")["folds"]["macro_f1_plain"][0]
        for name in raced_project.read_leaderboard().index
    }
    shared_scores = pd.read_pickle(raced_project.results / "work/comparison.pkl").shared_rows.scores
    assert {name: item.result.overall_scores["macro_f1_plain"] for name, item in shared_scores.items()} == scores
    assert verdict["avoid"] == {"model": ["dummy"]}
    assert any("stopped 2 of the 4 scored pipelines" in note and "the 300 rows" in note for note in verdict["remarks"])


def test_pipelines_are_resumed_if_their_leader_fails_on_a_later_fold(tmp_path):
    models = [
        {"name": "leader", "method": "custom_methods.LateFailingClassifier"},
        {"name": "dummy", "method": "sklearn.dummy.DummyClassifier"},
    ]
    # The training sets have 600, 601 and 601 rows.
    project = Project.create(tmp_path, make_classification_table(901), racing=True, resamplers=["none"], models=models)
    shutil.copy(REPOSITORY_ROOT / "tests/support/custom_methods.py", tmp_path)
    project.run_snakemake("leaderboard")
    assert project.read_leaderboard()["status"].to_dict() == {"mean/none/dummy": "ok", "mean/none/leader": "failed"}
    assert "resume+mean+none+dummy" in project.get_completed_jobs()
    assert len(pd.read_parquet(project.results / "cells/mean/none/dummy/held_out.parquet")) == 901


def test_slurm_groups_do_not_span_a_round(raced_project):
    profile = REPOSITORY_ROOT / "profiles/slurm"
    arguments = ["--dry-run", "--forceall", "--profile", profile, "--executor", "dryrun"]
    output = raced_project.run_command("snakemake", "leaderboard", *arguments).stdout
    assert output.count("Group job train") == 3


def test_exhaustive_run_fits_only_the_remaining_folds(raced_project, tmp_path):
    project = Project(shutil.copytree(raced_project.directory, tmp_path / "copy"))
    project.update_config(racing=False)
    project.run_snakemake("leaderboard")
    fits = {job for job in project.get_completed_jobs() if job.startswith(("train", "impute"))}
    assert fits == {f"train+{imputer}+none+dummy+{fold}" for imputer in ("mean", "median") for fold in (1, 2)}
    assert set(project.read_leaderboard()["status"]) == {"ok"}
