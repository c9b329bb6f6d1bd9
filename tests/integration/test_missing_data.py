"""The imputers `mice`, `missforest` and `complete_case` in the workflow, and the target `stress`."""

import numpy as np
import pandas as pd
import pytest

import foldwise
from tests.support.projects import Project
from tests.support.tables import make_classification_table, read_csv_as_text

pytestmark = pytest.mark.slow


def test_complete_case_reports_kept_rows_and_is_skipped_when_too_few_remain(tmp_path):
    project = Project.create(tmp_path, imputers=["mean", "complete_case"], resamplers=["none"])
    assert "complete_case kept 5" in project.run_snakemake("leaderboard").stderr

    make_classification_table(missing_rate=0.45).to_csv(tmp_path / "train.csv", index=False)
    stderr = project.run_snakemake().stderr
    assert "Skipped 1 pipeline: only " in stderr
    assert "failed" not in stderr.lower()
    skip_reason = read_csv_as_text(project.results / "skipped.csv")["reason"][0]
    assert skip_reason.endswith("training rows of a fold are complete")
    assert project.get_run_statuses() == [("mean/none/logistic", "current")]
    assert project.get_expected_statuses() == [("mean/none/logistic", "current")]


@pytest.mark.parametrize("imputer", ["mice", "missforest", "complete_case"])
def test_model_with_imputer_can_be_deployed(tmp_path, imputer):
    project = Project.create(tmp_path, make_classification_table(300), imputers=[imputer], resamplers=["smote"])
    project.run_snakemake("report", "predict")
    model = foldwise.Study(tmp_path).model
    rows = make_classification_table(200, seed=1)
    assert (model.predict(rows) == rows["y"]).mean() > 0.75
    np.testing.assert_allclose(model.predict_proba(rows)[7:9], model.predict_proba(rows[7:9]), atol=2e-6)


@pytest.fixture(scope="module")
def stress_project(tmp_path_factory):
    """A project after `stress`, whose class depends strongly on `a`, weakly on `b` and not on `c` or `d`."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(3000, 4)).round(3), columns=[*"abcd"])
    table["y"] = np.where(2.5 * table["a"] + table["b"] + rng.logistic(size=3000) > 1, "yes", "no")
    project = Project.create(
        tmp_path_factory.mktemp("stress"),
        table,
        id=None,
        imputers=["mean", {"name": "indicators", "method": "mean", "indicators": True}],
        resamplers=["none"],
        metric="roc_auc",
    )
    project.output = project.run_snakemake("stress").stderr
    return project


@pytest.fixture(scope="module")
def stress_scores(stress_project):
    """ROC AUC with a row per mechanism and missing rate, and a column per imputer."""
    scores = pd.read_csv(stress_project.results / "stress.csv")
    return scores.pivot_table("roc_auc", index=["mechanism", "share"], columns="imputer")


def test_stress_prints_path_of_its_report(stress_project):
    assert "results/stress.html" in stress_project.output


def test_stress_scores_every_mechanism_rate_and_imputer(stress_project):
    scores = pd.read_csv(stress_project.results / "stress.csv")
    assert list(scores)[:6] == ["mechanism", "share", "imputer", "roc_auc", "low", "high"]
    assert len(scores) == 18


def test_indicators_help_only_when_missingness_depends_on_value(stress_scores):
    score_differences = stress_scores["indicators"] - stress_scores["mean"]
    assert score_differences["mnar"].min() > 0.02
    assert score_differences["mcar"].abs().max() < 0.005


def test_stress_score_decreases_with_missing_rate(stress_scores):
    assert stress_scores["mean"]["mcar"].is_monotonic_decreasing


def test_loss_from_masking_column_follows_its_effect(stress_project):
    losses = pd.read_csv(stress_project.results / "stress_columns.csv", index_col="column")
    assert losses.loc["a", "low"] > 0.15
    assert 0.01 < losses.loc["b", "loss"] < 0.15
    assert abs(losses.loc["c", "loss"]) < 0.01
