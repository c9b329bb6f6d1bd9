"""Target leakage and drift over time, in complete runs."""

import pandas as pd
import pytest
from sklearn.metrics import f1_score

from foldwise.report.sections.verdict import NO_WARNINGS_MESSAGE
from tests.support.diagnostic_tables import make_clinical_table, make_drifting_table
from tests.support.projects import Project, get_closing_text

pytestmark = pytest.mark.slow

GRID = {"resamplers": ["none"], "models": ["logistic", "lightgbm"]}


@pytest.fixture(scope="module")
def leaking_project(tmp_path_factory):
    project = Project.create(
        tmp_path_factory.mktemp("leakage"), make_clinical_table(), id=None, metric="roc_auc", **GRID
    )
    project.output = project.run_snakemake().stderr
    return project


def read_estimate(project):
    return project.read_json("final.json")["estimate"]["score"]


def test_columns_that_jointly_determine_the_target_are_detected(leaking_project):
    leakage_free = leaking_project.read_json("verdict.json")["other_scores"]["without"]
    assert {"followed", "stay"} <= set(leakage_free["columns"]) <= {"died", "followed", "stay"}
    assert read_estimate(leaking_project) > 0.98
    assert leakage_free["score"] < 0.88


def test_leakage_warning_is_in_verdict_terminal_and_report(leaking_project):
    verdict = leaking_project.read_json("verdict.json")
    [warning] = verdict["doubts"]
    report = (leaking_project.results / "report.html").read_text()
    final_output = get_closing_text(leaking_project.output)
    for text in (verdict["headline"], warning, final_output, report):
        assert f"{read_estimate(leaking_project):.3f}" in text
        assert f"{verdict['other_scores']['without']['score']:.3f}" in text
        assert "Are they known before" in text
    assert NO_WARNINGS_MESSAGE not in report


@pytest.mark.parametrize("run_type", ["model", "summary"])
def test_leakage_warning_is_logged_to_mlflow(leaking_project, run_type):
    verdict = leaking_project.read_json("verdict.json")
    [warning] = verdict["doubts"]
    [run] = leaking_project.search_runs(run_type)
    assert run.data.metrics["without_roc_auc"] == verdict["other_scores"]["without"]["score"]
    assert run.data.params["doubt.1"] == warning


def test_time_splits_score_pipelines_and_final_model_on_the_same_rows(tmp_path):
    pipeline_name = "mean/none/logistic"
    table = make_drifting_table(rotation=1, row_count=600)
    project = Project.create(tmp_path, table, id=None, time_by="day", final=pipeline_name, **GRID)

    project.run_snakemake("results/final.json")

    pipeline_predictions = pd.read_parquet(project.results / f"cells/{pipeline_name}/held_out.parquet")
    final_predictions = pd.read_csv(project.results / "held_out.csv")
    expected = pytest.approx(project.read_leaderboard().loc[pipeline_name, "macro_f1"], abs=1e-5)
    assert pipeline_predictions["id"].astype(int).tolist() == final_predictions["id"].tolist()
    estimate = project.read_json("final.json")["estimate"]
    assert estimate.get("past_score", estimate["score"]) == expected
    assert f1_score(final_predictions["label"], final_predictions["prediction"], average="macro") == expected
