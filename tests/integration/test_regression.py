"""A numeric target, from `compare` to every output."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import requests
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import cross_val_predict

import foldwise
from tests.support.projects import Project
from tests.support.servers import run_model_server
from tests.support.tables import make_regression_table

pytestmark = pytest.mark.slow

NEW_ROWS = make_regression_table(4000, seed=1)
SAMPLE_FEATURES = NEW_ROWS.head(40).drop(columns="y")
OUTPUT_COLUMNS = ["y", "low", "high"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return foldwise.compare(
        make_regression_table(1500),
        "y",
        tmp_path_factory.mktemp("prices"),
        id="id",
        predict=NEW_ROWS,
        subgroups=["member"],
        imputers=["mean", "native"],
        models=["linear", "lightgbm"],
        folds=4,
        shap_rows=20,
    )


@pytest.fixture(scope="module")
def project(study):
    return Project(study.folder)


@pytest.fixture(scope="module")
def predictions(project):
    return pd.read_csv(project.results / "predictions.csv")


def test_predictions_have_interval_bounds(predictions):
    assert list(predictions) == ["id", *OUTPUT_COLUMNS]


def test_the_default_resamplers_include_log_target(study):
    assert "mean/log_target/linear" in study.leaderboard.index


def test_the_estimate_holds_on_new_rows(project, predictions):
    estimate = project.read_json("final.json")["estimate"]
    assert estimate["low"] < root_mean_squared_error(NEW_ROWS["y"], predictions["y"]) < estimate["high"]


def test_the_estimate_is_the_score_of_the_out_of_fold_predictions(study, project):
    score = root_mean_squared_error(study.held_out["label"], study.held_out["prediction"])
    assert score == pytest.approx(project.read_json("final.json")["estimate"]["score"])


def test_the_intervals_have_their_coverage_on_new_rows(project, predictions):
    assert 0.87 < NEW_ROWS["y"].between(predictions["low"], predictions["high"]).mean() < 0.93
    assert 0.87 < project.read_json("evaluation/metrics.json")["calibration"]["coverage"] < 0.93


def test_the_intervals_are_wider_where_the_main_feature_is_missing(predictions):
    relative_widths = (predictions["high"] - predictions["low"]) / predictions["y"]
    is_missing = NEW_ROWS["a"].isna()
    assert relative_widths[is_missing].median() > 1.3 * relative_widths[~is_missing].median()


@pytest.mark.parametrize("page_name", ["report.html", "evaluation/report.html"])
def test_the_reports_do_not_mention_classes(project, page_name):
    html = (project.results / page_name).read_text()
    text = re.sub(r"<(style|script)[^>]*>.*?</\1>|<[^>]*>", " ", html, flags=re.DOTALL)
    assert "RMSE" in text
    assert re.findall(r"(?i).{20}(?:class|probabilit|confusion).{20}", text) == []


def test_a_pipeline_has_a_residual_plot(project):
    assert (project.results / "cells/mean/none/linear/residuals.png").exists()


def test_the_command_predicts_like_the_workflow(project, predictions, tmp_path):
    SAMPLE_FEATURES.to_csv(tmp_path / "new.csv", index=False)
    for _ in range(2):  # The second call overwrites the output of the first.
        project.run_command("foldwise", "predict", tmp_path / "new.csv", "-o", tmp_path / "output.csv", "--explain")
    output = pd.read_csv(tmp_path / "output.csv")
    assert output[OUTPUT_COLUMNS].equals(predictions[OUTPUT_COLUMNS].head(40))
    assert output["reason_1"].str.startswith("a = ").mean() > 0.5


def test_the_python_model_predicts_like_the_workflow(study, predictions):
    output = np.column_stack([study.model.predict(SAMPLE_FEATURES), study.model.predict_interval(SAMPLE_FEATURES)])
    np.testing.assert_allclose(output, predictions[OUTPUT_COLUMNS].head(40))


def test_the_served_model_predicts_like_the_workflow(project, predictions, tmp_path):
    records = json.loads(SAMPLE_FEATURES.head(1).to_json(orient="records"))
    with run_model_server(project.results / "model", tmp_path) as url:
        response = requests.post(url, json={"dataframe_records": records}, timeout=60).json()
    np.testing.assert_allclose(pd.DataFrame(response["predictions"]), predictions[OUTPUT_COLUMNS].head(1))


def test_scikit_learn_reproduces_the_score_of_a_pipeline(study):
    pipeline_name = "mean/log_target/lightgbm"
    y_pred = cross_val_predict(study.pipeline(pipeline_name), study.X, study.y, cv=study.splits)
    expected = study.leaderboard.loc[pipeline_name, "rmse_plain"]
    assert root_mean_squared_error(study.y, y_pred) == pytest.approx(expected, rel=1e-5)


def test_every_pipeline_has_a_run_with_the_regression_metrics(study, project):
    runs = project.search_runs(experiment=study.folder.name)
    assert len(runs) == len(study.leaderboard)
    assert all({"rmse", "mae", "r2"} <= set(run.data.metrics) for run in runs)


def test_the_error_grows_with_the_missing_rate(project):
    project.run_snakemake("stress")
    scores = pd.read_csv(project.results / "stress.csv").query("mechanism == 'mcar' and imputer == 'mean'")
    assert scores["rmse"].is_monotonic_increasing


@pytest.mark.parametrize(
    ("options", "expected_text"), [([], "Classes of y"), (["--task", "regression"], "so the task is regression")]
)
def test_init_treats_few_distinct_numbers_as_classes_unless_the_task_is_given(tmp_path, options, expected_text):
    table = make_regression_table()
    table["y"] = np.log(table["y"]).round()
    table.to_csv(tmp_path / "train.csv", index=False)
    arguments = ["init", "project", "--data", "train.csv", "--target", "y", "--force", *options]
    assert expected_text in Project(tmp_path).run_command("foldwise", *arguments).stdout
