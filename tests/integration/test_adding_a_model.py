"""The regression-only model that docs/development.md adds to the registry, in a copy of the checkout."""

import re
import shutil

import pandas as pd
import pytest

from tests.support.projects import REPOSITORY_ROOT, Project
from tests.support.tables import make_regression_table

pytestmark = pytest.mark.slow

REGISTRY_PATH = "src/foldwise/pipeline/registry.py"
MODELS_START = "\nMODELS = {\n"


@pytest.fixture(scope="module")
def documented_entry():
    """The first fenced code block under "Adding a model"."""
    page = (REPOSITORY_ROOT / "docs/development.md").read_text(encoding="utf-8")
    _, section = page.split("## Adding a model\n")
    return re.search(r"```\w*\n(.*?)```", section, re.DOTALL).group(1)


@pytest.fixture(scope="module")
def environment(tmp_path_factory, documented_entry):
    """Environment variables with which foldwise is imported from a copy that has the entry."""
    checkout = tmp_path_factory.mktemp("checkout")
    for name in ("src", "workflow"):
        shutil.copytree(REPOSITORY_ROOT / name, checkout / name)
    registry = checkout / REGISTRY_PATH
    source = registry.read_text(encoding="utf-8")
    assert source.count(MODELS_START) == 1
    registry.write_text(source.replace(MODELS_START, MODELS_START + documented_entry), encoding="utf-8")
    return {"PYTHONPATH": str(checkout / "src")}


@pytest.fixture(scope="module")
def regression_project(tmp_path_factory, environment):
    project = Project.create(
        tmp_path_factory.mktemp("regression"),
        make_regression_table(),
        task="regression",
        resamplers=["none"],
        models=["linear", "huber"],
    )
    project.run_snakemake(env=environment)
    return project


def test_model_is_ranked(regression_project):
    leaderboard = regression_project.read_leaderboard()
    assert leaderboard.loc["mean/none/huber", "status"] == "ok"
    assert leaderboard.loc["mean/none/huber", "r2"] > 0.2
    assert leaderboard["rmse"].is_monotonic_increasing


def test_model_is_described_in_the_report(regression_project, documented_entry):
    description = re.search(r'description="(.+)"', documented_entry).group(1)
    assert description in (regression_project.results / "report.html").read_text(encoding="utf-8")


def test_model_is_skipped_for_the_other_task(tmp_path, environment):
    models = ["logistic", {"method": "huber", "epsilon": 2}]
    project = Project.create(tmp_path, resamplers=["none"], models=models)
    project.run_snakemake("leaderboard", env=environment)

    [skipped_pipeline] = pd.read_csv(project.results / "skipped.csv").to_dict("records")
    assert list(project.read_leaderboard().index) == ["mean/none/logistic"]
    assert skipped_pipeline["cell"] == "mean/none/huber"
    assert skipped_pipeline["reason"] == "huber supports only `task: regression`, but the task is classification"
