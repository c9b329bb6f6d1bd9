"""The selected validation scheme in complete runs: its estimate, the other scheme's score, and reruns."""

import pandas as pd
import pytest
from sklearn.metrics import root_mean_squared_error

from tests.support.projects import Project, get_closing_text
from tests.support.structured_tables import make_clustered_table, make_dated_table, make_sales_table

pytestmark = pytest.mark.slow

REGRESSION = {"id": None, "task": "regression", "resamplers": ["none"], "models": ["linear", "lightgbm"]}


def write_new_rows(project, table):
    table.drop(columns="y").to_csv(project.directory / "new.csv", index=False)


def read_predictions(project):
    return pd.read_csv(project.results / "predictions.csv")


def test_near_duplicates_get_the_score_of_new_rows_and_the_other_beside_it(tmp_path):
    project = Project.create(tmp_path, make_clustered_table(), id=None, resamplers=["none"], models=["extra_trees"])

    output = project.run_snakemake().stderr

    verdict = project.read_json("verdict.json")
    scores = verdict["validation"]["scores"]
    assert verdict["validation"]["scheme"] == "grouped"
    assert scores["grouped"] == project.read_json("final.json")["estimate"]
    assert scores["grouped"]["score"] < 0.6
    assert scores["random"]["score"] > 0.9
    assert f"{scores['random']['score']:.3f}" in verdict["headline"]
    assert verdict["headline"] in get_closing_text(output)
    assert any("`group_by: false`" in note for note in verdict["remarks"])
    assert "near-duplicate in training" in (project.results / "report.html").read_text(encoding="utf-8")
    [summary_run] = project.search_runs("summary")
    assert summary_run.data.metrics["random_macro_f1"] == scores["random"]["score"]


@pytest.mark.parametrize("date_format", ["%Y-%m-%d", "%Y%m%d"])
def test_trend_is_validated_on_later_rows(tmp_path, date_format):
    table = make_dated_table(1500, yearly_increase=2)
    new_table = make_dated_table(1000, years=(4, 5), yearly_increase=2, seed=1)
    for frame in (table, new_table):
        frame["day"] = frame["day"].dt.strftime(date_format)
    project = Project.create(tmp_path, table, predict="new.csv", **REGRESSION)
    write_new_rows(project, new_table)

    project.run_snakemake("predict", "report")

    validation = project.read_json("verdict.json")["validation"]
    predictions = read_predictions(project)
    estimate = validation["scores"]["time"]
    assert validation["scheme"] == "time"
    assert "are later by" in (project.results / "report.html").read_text(encoding="utf-8")
    assert estimate["low"] < root_mean_squared_error(new_table["y"], predictions["y"]) < estimate["high"]
    assert new_table["y"].between(predictions["low"], predictions["high"]).mean() > 0.85


def test_new_rows_rerun_the_fits_only_if_they_change_the_scheme(tmp_path):
    project = Project.create(tmp_path, make_sales_table(), predict="new.csv", **REGRESSION)

    def run_with_shops(shop_numbers, seed):
        write_new_rows(project, make_sales_table(200, shop_numbers=shop_numbers, seed=seed))
        project.run_snakemake("predict")
        return project.read_json("verdict.json")["validation"]

    validation = run_with_shops(range(40), seed=1)
    assert validation["scheme"] == "random"
    assert validation["scores"]["random"]["score"] < 1.5
    assert validation["scores"]["grouped"]["score"] > 7

    assert run_with_shops(range(40), seed=2) == validation
    assert project.get_completed_rules().isdisjoint({"merge", "train"})

    validation = run_with_shops(range(40, 80), seed=3)
    assert validation["scheme"] == "grouped"
    assert validation["scores"]["random"]["score"] < 1.5
    assert "shop" in project.read_json("final.json")["columns"]

    assert run_with_shops(range(40), seed=1)["scheme"] == "random"
    assert "Nothing to be done" in project.run_snakemake("predict").stderr
