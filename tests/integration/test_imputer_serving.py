"""A saved model imputes new rows as its pipeline does, with the group and time columns if its imputer reads them."""

import json

import mlflow
import numpy as np
import pandas as pd
import pytest
import requests
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import cross_val_predict

from foldwise import Study
from foldwise.pipeline.registry import IMPUTERS
from foldwise.serving.packaging import package_model
from tests.support.panels import PANEL_IMPUTERS, make_patient_table
from tests.support.projects import Project
from tests.support.servers import run_model_server
from tests.support.studies import build_study

pytestmark = pytest.mark.slow

PANEL_KEYS = {"group_by": "patient", "time_by": "day"}
FINAL_PIPELINE = "locf/none/logistic"
# A training patient without a dose, and a new patient whose rows are not in time order.
NEW_ROWS = pd.DataFrame(
    {
        "id": ["n1", "n2", "n3"],
        "patient": ["Person 3", "Newcomer", "Newcomer"],
        "day": [8, 1, 0],
        "dose": [np.nan, np.nan, 75],
        "ward": "east",
        "noise": 0.0,
    }
)


@pytest.mark.parametrize("name", [name for name in IMPUTERS if name in (*PANEL_IMPUTERS, "auto", "boosted")])
def test_packaged_model_predicts_like_its_pipeline(tmp_path, name):
    table = make_patient_table()
    imputer = {"method": name} | (PANEL_KEYS if name in PANEL_IMPUTERS else {})
    study = build_study(
        tmp_path, table, pipeline_names=[f"{name}/none/logistic"], imputers=[imputer], group_by="patient"
    )
    package_model(study.model, tmp_path / "model", [])
    served = mlflow.pyfunc.load_model(str(tmp_path / "model")).predict(table.drop(columns="y").head(40))
    expected = study.model.predict(study.data.dataset.labelled.to_pipeline_input())
    assert table["dose"].head(40).isna().any()
    np.testing.assert_allclose(served.iloc[:, 1:], expected.y_score[:40], atol=1e-6)


@pytest.fixture(scope="module")
def table():
    table = make_patient_table()
    return table.assign(y=table.groupby("patient")["dose"].transform("mean") + table["noise"])


@pytest.fixture(scope="module")
def project(tmp_path_factory, table):
    project = Project.create(
        tmp_path_factory.mktemp("panel"),
        table,
        task="regression",
        predict="new.csv",
        group_by="patient",
        time_by=False,
        drop=["day"],
        imputers=["mean", {"method": "locf", "time_by": "day"}, "interpolate"],
        resamplers=["none"],
        final=FINAL_PIPELINE,
    )
    NEW_ROWS.to_csv(project.directory / "new.csv", index=False)
    project.run_snakemake()
    return project


@pytest.fixture(scope="module")
def expected_predictions(project, table):
    """The predictions for NEW_ROWS with their last doses written out."""
    last_dose = table.query("patient == 'Person 3'").sort_values("day")["dose"].dropna().iloc[-1]
    return Study(project.directory).model.predict(NEW_ROWS.assign(dose=[last_dose, 75, 75]))


def test_workflow_carries_values_forward(project, expected_predictions):
    predictions = pd.read_csv(project.results / "predictions.csv")
    np.testing.assert_allclose(predictions["y"], expected_predictions, rtol=1e-5)


def test_predict_command_carries_values_forward(project, expected_predictions, tmp_path):
    project.run_command("foldwise", "predict", "new.csv", "--explain", "-o", tmp_path / "output.csv")
    np.testing.assert_allclose(pd.read_csv(tmp_path / "output.csv")["y"], expected_predictions, rtol=1e-5)


def test_server_carries_values_forward_and_requires_the_time(project, expected_predictions, tmp_path):
    with run_model_server(project.results / "model", tmp_path) as url:
        response, refusal = [
            requests.post(url, json={"dataframe_records": json.loads(rows.to_json(orient="records"))}, timeout=60)
            for rows in (NEW_ROWS, NEW_ROWS.drop(columns="day"))
        ]
    np.testing.assert_allclose(pd.DataFrame(response.json()["predictions"])["y"], expected_predictions)
    assert refusal.status_code == 400
    assert "'day'" in refusal.text


def test_imputer_without_a_time_is_skipped(project):
    reasons = pd.read_csv(project.results / "skipped.csv", index_col="cell")["reason"]
    assert "needs a time column" in reasons["interpolate/none/logistic"]


def test_final_model_declares_its_training_rows(project):
    assert project.read_json("final.json")["holds_training_rows"] == [FINAL_PIPELINE]


def test_scikit_learn_reproduces_the_score(project):
    study = Study(project.directory)
    y_pred = cross_val_predict(study.pipeline(FINAL_PIPELINE), study.X, study.y, cv=study.splits)
    expected = study.leaderboard.loc[FINAL_PIPELINE, "rmse_plain"]
    assert root_mean_squared_error(study.y, y_pred) == pytest.approx(expected, rel=1e-5)
    assert expected < study.leaderboard.loc["mean/none/logistic", "rmse_plain"]
