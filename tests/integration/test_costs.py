"""Costs and operating points, from the config to every interface that predicts."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import requests
from sklearn.metrics import recall_score

import foldwise
from tests.support.projects import Project, get_closing_text
from tests.support.servers import run_model_server
from tests.support.tables import make_classification_table, read_csv_as_text

pytestmark = pytest.mark.slow

TABLE = make_classification_table(900, ["Good", "Bad"]).assign(sex=np.tile(["f", "m", "f"], 300))


def read_predictions(project):
    return read_csv_as_text(project.results / "predictions.csv")


@pytest.fixture(scope="module")
def cost_run(tmp_path_factory):
    """A run with `metric: cost`, and the results that `rerun_project` overwrites."""
    project = Project.create(
        tmp_path_factory.mktemp("costs"),
        TABLE.head(600),
        metric="cost",
        costs={"Bad": {"Good": 5}, "Good": {"Bad": 1}},
        predict="new.csv",
        drop=["sex"],
        subgroups=["sex", "b"],
    )
    TABLE.tail(300).drop(columns="y").to_csv(project.directory / "new.csv", index=False)
    output = project.run_snakemake("predict").stderr
    return SimpleNamespace(
        project=project,
        output=output,
        leaderboard=project.read_leaderboard(),
        verdict=project.read_json("verdict.json"),
        predictions=read_predictions(project),
    )


@pytest.fixture(scope="module")
def rerun_project(cost_run):
    """The same project after a run with other costs and an operating point."""
    project = cost_run.project
    project.update_config(costs={"Bad": {"Good": 2}}, min_recall=0.97, subgroups=["sex"])
    project.output = project.run_snakemake().stderr
    return project


def test_pipelines_are_ranked_by_increasing_cost(cost_run):
    assert cost_run.leaderboard["cost"].is_monotonic_increasing


def test_the_baseline_and_the_headline_refer_to_the_cost(cost_run):
    assert "The baseline, predicting 'Bad' for every row, scores" in get_closing_text(cost_run.output)
    assert "expect cost per row 0." in cost_run.verdict["headline"]


def test_predictions_follow_the_threshold_that_the_costs_imply(cost_run):
    predictions = cost_run.predictions
    np.testing.assert_array_equal(predictions["y"] == "Bad", predictions["p_Bad"].astype(float) > 1 / 6)


def test_a_new_objective_retrains_no_pipeline(rerun_project):
    assert rerun_project.get_completed_rules().isdisjoint({"merge", "impute", "train"})


def test_predictions_follow_the_threshold_of_the_operating_point(rerun_project):
    predictions = read_predictions(rerun_project)
    threshold = rerun_project.read_json("final.json")["thresholds"]["Bad"]
    assert "with recall 0.9" in rerun_project.output
    assert threshold < 0.15
    np.testing.assert_array_equal(predictions["y"] == "Bad", predictions["p_Bad"].astype(float) >= threshold)


def test_the_command_predicts_like_the_workflow(rerun_project, tmp_path):
    rerun_project.run_command("foldwise", "predict", "new.csv", "-o", tmp_path / "output.csv")
    assert read_csv_as_text(tmp_path / "output.csv").equals(read_predictions(rerun_project))


def test_the_python_model_predicts_like_the_workflow(rerun_project):
    rows = read_csv_as_text(rerun_project.directory / "new.csv")
    y_pred = foldwise.Study(rerun_project.directory).model.predict(rows)
    assert y_pred.tolist() == read_predictions(rerun_project)["y"].tolist()


def test_the_served_model_predicts_like_the_workflow(rerun_project, tmp_path):
    records = read_csv_as_text(rerun_project.directory / "new.csv").to_dict("records")
    with run_model_server(rerun_project.results / "model", tmp_path) as url:
        response = requests.post(url, json={"dataframe_records": records}, timeout=60).json()
    assert [row["y"] for row in response["predictions"]] == read_predictions(rerun_project)["y"].tolist()


def test_subgroup_scores_match_the_out_of_fold_predictions(rerun_project):
    out_of_fold = read_csv_as_text(rerun_project.results / "held_out.csv").merge(TABLE, on="id").query("sex == 'm'")
    expected_recall = recall_score(out_of_fold["label"], out_of_fold["prediction"], pos_label="Bad")
    subgroup = pd.read_csv(rerun_project.results / "report/subgroups.csv").set_index("level").loc["m"]
    assert subgroup["recall"] == pytest.approx(expected_recall)
    assert subgroup["rows"] == 200
    assert subgroup["low"] < subgroup["cost"] < subgroup["high"]
