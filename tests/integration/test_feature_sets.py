"""Feature sets in the workflow: custom column lists, `select` and `pairs`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_predict

import foldwise
from tests.support.projects import Project
from tests.support.steps import make_loans_table
from tests.support.tables import read_csv_as_text

pytestmark = pytest.mark.slow

FEATURE_SETS = [
    "all",
    "pairs",
    {"name": "two", "method": "select", "k": 2},
    {"name": "cheap", "drop": ["debt", "a"]},
    {"name": "unfilled", "method": "pairs", "certain_fills": False},
]


@pytest.fixture(scope="module")
def loans_project(tmp_path_factory):
    """A finished project in which an imputation rule restores the third of `debt` that is missing."""
    table = make_loans_table()
    table["twice"] = 2 * table["debt"]
    table["id"] = range(len(table))
    table["two"] = 2
    table["debt"] = table["debt"].mask(table["id"] % 3 == 0)
    project = Project.create(
        tmp_path_factory.mktemp("feature_sets"),
        table,
        feature_sets=FEATURE_SETS,
        imputers=["mean"],
        resamplers=["none"],
        models=["logistic"],
        fills=[{"product": "twice", "of": ["debt", "two"]}],
        drop=["twice", "two"],
    )
    table.drop(columns="y").head(30).to_csv(project.directory / "new.csv", index=False)
    project.run_snakemake()
    return project


def test_feature_sets_are_ranked(loans_project):
    leaderboard = loans_project.read_leaderboard()
    assert leaderboard.index[0] == "pairs/mean/none/logistic"
    assert "mean/none/logistic" in leaderboard.index
    assert loans_project.read_json("verdict.json")["recommended"] == "pairs/mean/none/logistic"


def test_verdict_lists_significant_differences_between_feature_sets(loans_project):
    significant_pairs = {
        (difference["better"], difference["worse"])
        for difference in loans_project.read_json("verdict.json")["differences"]
        if difference["axis"] == "feature_set"
    }
    assert {("pairs", "all"), ("pairs", "unfilled"), ("pairs", "cheap")} <= significant_pairs


def test_feature_set_parameters_are_logged(loans_project):
    params_by_run = {run.info.run_name: run.data.params for run in loans_project.search_runs()}
    params = params_by_run["cheap/mean/none/logistic"]
    assert params["feature_set"] == "cheap"
    assert params["feature_set.drop"] == "['debt', 'a']"
    assert params["data.drop"] == "['twice', 'two']"


@pytest.mark.parametrize("path", ["cells/pairs/mean/none/logistic/shap_importance.csv", "report/importance.csv"])
def test_pair_feature_is_named_in_shap_importance(loans_project, path):
    assert read_csv_as_text(loans_project.results / path)["column"][0] == "debt / income"


def test_report_lists_selected_features(loans_project):
    selected_features = read_csv_as_text(loans_project.results / "report/chosen_columns.csv")
    assert selected_features.iloc[0].tolist() == ["pairs", "debt / income", "1"]
    assert "two" in set(selected_features["feature_set"])


def test_report_has_odds_ratios_of_feature_set(loans_project):
    assert len(read_csv_as_text(loans_project.results / "report/model_odds_ratios_two.csv")) >= 3


def test_prediction_reasons_state_value_of_pair_feature(loans_project):
    loans_project.run_command("foldwise", "predict", "new.csv", "-o", "out.csv", "--explain")
    rows = pd.read_csv(loans_project.directory / "new.csv")
    reasons = read_csv_as_text(loans_project.directory / "out.csv")["reason_1"]
    stated_ratios = reasons.str.extract(r"^debt / income = ([\d.]+)", expand=False).dropna().astype(float)
    expected_ratios = rows["twice"] / 2 / rows["income"]
    assert len(stated_ratios) > 15
    assert stated_ratios.tolist() == pytest.approx(expected_ratios[stated_ratios.index].tolist(), rel=1e-3)


@pytest.mark.parametrize("feature_set", ["pairs", "two", "cheap", "unfilled"])
def test_cross_val_predict_reproduces_out_of_fold_predictions(loans_project, feature_set):
    study = foldwise.Study(loans_project.directory)
    pipeline_name = f"{feature_set}/mean/none/logistic"
    pipeline = study.pipeline(pipeline_name)
    expected = cross_val_predict(pipeline, study.X, study.y, cv=study.splits, method="predict_proba")
    predictions = pd.read_parquet(loans_project.results / f"cells/{pipeline_name}/held_out.parquet").set_index("id")
    np.testing.assert_allclose(predictions.loc[study.X.index, "p_bad"], expected[:, 0], atol=1e-6)


def test_model_requires_only_columns_of_its_feature_set(tmp_path):
    project = Project.create(tmp_path, feature_sets=[{"name": "few", "keep": ["a", "colour"]}], resamplers=["none"])
    project.run_snakemake("predict")
    assert list(project.read_json("final.json")["columns"]) == ["a", "colour"]
    y_pred = foldwise.Study(tmp_path).model.predict(pd.DataFrame({"a": [-2, 5], "colour": ["red", "green"]}))
    assert y_pred.tolist() == ["no", "yes"]
