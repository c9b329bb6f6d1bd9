"""A whole run with `monotone`, swept through the saved model."""

import json

import mlflow
import numpy as np
import pandas as pd
import pytest

import foldwise
from tests.support.constraints import CREDIT_CONFIG, DIRECTIONS, compute_steps, make_credit_table, make_sweep
from tests.support.projects import Project

pytestmark = pytest.mark.filterwarnings("ignore::foldwise.errors.DriftWarning")

AGGREGATE_NAME = "amount.sum"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    directory = tmp_path_factory.mktemp("monotone") / "study"
    table = make_credit_table().assign(id=np.arange(300))
    loans = pd.DataFrame({"id": np.random.default_rng(0).integers(300, size=600), "amount": np.arange(600) % 17})
    foldwise.compare(
        table,
        "y",
        directory,
        id="id",
        positive="bad",
        tables=[{"file": loans, "aggregate": {"amount": ["sum"]}}],
        features=[{"name": "burden", "method": "ratio", "of": ["debt", "income"]}],
        monotone=DIRECTIONS | {AGGREGATE_NAME: "increasing"},
        imputers=["iterative"],
        resamplers=["none"],
        models=["logistic", "lightgbm", "svm"],
        folds=3,
        shap_rows=10,
        progress=False,
        **CREDIT_CONFIG,
    )
    return Project(directory)


def make_sweeps(project):
    """Return a sweep of each column, for new rows with missing values."""
    rows = make_credit_table(row_count=30, seed=99).drop(columns="y")
    aggregates = dict.fromkeys(project.read_json("final.json")["columns"].keys() - set(rows), 2.0)
    return {column: make_sweep(rows.assign(**aggregates), column) for column in DIRECTIONS}


def test_constraints_are_recorded(project):
    checks = project.read_json("final.json")["constraints"]
    assert [check["column"] for check in checks] == [*DIRECTIONS, AGGREGATE_NAME]
    assert {(check["toward"], check["checked_rows"], check["violations"]) for check in checks} == {("bad", 200, 0)}
    assert "The probability of 'bad' never rises as 'income' rises" in json.dumps(project.read_json("verdict.json"))


def test_model_without_constraints_is_skipped(project):
    skipped = pd.read_csv(project.results / "skipped.csv")
    assert skipped[["cell", "reason"]].to_numpy().tolist() == [["iterative/none/svm", "SVC cannot enforce `monotone`"]]
    assert sorted(project.read_leaderboard().index) == ["iterative/none/lightgbm", "iterative/none/logistic"]


def test_mlflow_model_is_monotone(project):
    model = mlflow.pyfunc.load_model(project.results / "model")
    for column, sweep in make_sweeps(project).items():
        predictions = model.predict(sweep)
        assert compute_steps(predictions["p_bad"], column).min() > -1e-9
        assert compute_steps(predictions["y"] == "bad", column).min() >= 0


def test_predict_command_is_monotone(project):
    make_sweeps(project)["debt"].to_csv(project.directory / "sweep.csv", index=False)
    project.run_command("foldwise", "predict", "sweep.csv", "-o", "sweep_predictions.csv")
    steps = compute_steps(pd.read_csv(project.directory / "sweep_predictions.csv")["p_bad"], "debt")
    assert steps.min() >= 0
    assert steps.sum(axis=0).mean() > 0.1
