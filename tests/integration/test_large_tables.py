"""Early stopping and bagging, through the workflow."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import cross_val_predict

import foldwise
from tests.support.projects import Project

pytestmark = pytest.mark.slow

ROW_COUNT = 6_000
BOOSTER = "native/none/lightgbm"


def generate_table(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(ROW_COUNT, 4))).add_prefix("x").round(3)
    return table.assign(y=np.sin(2 * table["x0"]) + table["x1"] * table["x2"] + 0.5 * rng.normal(size=ROW_COUNT))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.create(
        tmp_path_factory.mktemp("large") / "project",
        generate_table(0).rename_axis("id").reset_index(),
        task="regression",
        predict="new.csv",
        imputers=["native"],
        resamplers=["none"],
        models=["lightgbm"],
        folds=2,
        bags=2,
    )
    generate_table(1).drop(columns="y").to_csv(project.directory / "new.csv", index_label="id")
    project.run_snakemake("predict")
    return project


def test_final_model_is_bagged_and_scores_better_than_its_compared_form(project):
    summary = project.read_json("final.json")
    assert summary["bags"] == {BOOSTER: 2}
    assert summary["estimate"]["score"] < 0.99 * project.read_leaderboard().loc[BOOSTER, "rmse"]


def test_estimate_of_the_bagged_model_is_not_optimistic(project):
    y_pred = pd.read_csv(project.results / "predictions.csv")["y"]
    assert (
        root_mean_squared_error(generate_table(1)["y"], y_pred) < project.read_json("final.json")["estimate"]["score"]
    )


def test_recorded_parameters_are_those_of_the_early_stopped_booster(project):
    params = project.read_json(f"cells/{BOOSTER}/metrics.json")["settings"]
    assert params["model.early_stopping"] is True
    assert params["model.n_estimators"] == 1_000


def test_pipeline_of_the_study_reproduces_the_early_stopped_predictions(project):
    study = foldwise.Study(project.directory)
    y_pred = cross_val_predict(study.pipeline(BOOSTER), study.X, study.y, cv=study.splits)
    expected = study.leaderboard.loc[BOOSTER, "rmse_plain"]
    assert root_mean_squared_error(study.y, y_pred) == pytest.approx(expected, rel=1e-5)


def test_disabling_the_bags_refits_no_compared_pipeline(project):
    project.update_config(bags=0)
    project.run_snakemake("results/final.json")
    assert "bags" not in project.read_json("final.json")
    assert project.get_completed_rules().isdisjoint({"train", "bag"})
