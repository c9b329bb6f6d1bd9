"""The error rates of the comparison in large simulations, and the verdict of complete runs."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_predict

import foldwise
from foldwise import Study
from foldwise.diagnostics.verdict import Verdict
from foldwise.metrics.classification import MACRO_F1
from foldwise.postprocessing.predictions import Predictions
from tests.support.projects import Project, get_closing_text
from tests.support.studies import SIMULATED_PIPELINES, make_selector, simulate_comparison
from tests.support.tables import make_classification_table, read_csv_as_text

pytestmark = pytest.mark.slow


def claims_a_difference(comparison):
    return bool(comparison.defeats) or any(pair.winner for pair in comparison.component_pairs)


@pytest.mark.parametrize("options", [{}, {"rows_per_group": 6, "row_count": 150}, {"repeat_count": 3}], ids=str)
def test_false_positive_rate_is_controlled(options):
    comparisons = [simulate_comparison(seed, **options) for seed in range(40)]
    assert np.mean([claims_a_difference(comparison) for comparison in comparisons]) <= 0.07


def test_difference_within_seed_tolerance_defeats_no_pipeline_of_a_single_fit():
    def get_noise(pipeline_name):
        if "knn" in pipeline_name:
            return 1
        return 0.35 if "m1" in pipeline_name else 0.01

    single_fit = simulate_comparison(row_count=200_000, get_noise=get_noise, fold_count=5, repeat_count=None)
    five_fits = simulate_comparison(row_count=200_000, get_noise=get_noise, fold_count=5, repeat_count=1)

    assert set(single_fit.contenders) == {name for name in SIMULATED_PIPELINES if "mean" in name}
    assert not any("m1" in name for name in five_fits.contenders)
    assert all(pair.sample_size_factor >= 5 for pair in single_fit.component_pairs)


@pytest.mark.parametrize("strategy", ["ensemble", "best"])
def test_nested_estimate_has_no_selection_bias(strategy):
    best_scores = []
    nested_scores = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        y = rng.permutation(np.arange(200) % 2)
        random_scores = {str(index): rng.dirichlet([2, 2], 200) for index in range(25)}
        selector = make_selector(y, random_scores, strategy=strategy)
        y_true = np.concatenate([selector.folds.get_y_test(fold_index) for fold_index in range(5)])
        scores = [
            MACRO_F1.score(y_true, Predictions.concatenate(candidate.predict_folds()))
            for candidate in selector.candidates.values()
        ]
        best_scores.append(max(scores))
        nested_scores.append(selector.cross_validate(random_state=0).estimate.score)

    assert np.mean(best_scores) > 0.54
    assert np.mean(nested_scores) == pytest.approx(0.5, abs=0.025)


def test_automatic_repeats_equal_configured_repeats(tmp_path):
    project = Project.create(tmp_path, folds=None, resamplers=["none"])
    assert "5 stratified folds × 3 repeats" in project.run_snakemake("leaderboard").stderr
    expected = project.read_leaderboard()

    project.update_config(repeats=3)
    project.run_snakemake("leaderboard")

    assert "train+mean+none+logistic+14" in project.get_completed_jobs()
    assert project.read_leaderboard().equals(expected)


@pytest.mark.parametrize(("row_count", "fit_count", "split_count"), [(45_000, 1, 5), (22_500, 2, 6)])
def test_large_table_is_fitted_on_a_subset_of_folds(tmp_path, row_count, fit_count, split_count):
    table = make_classification_table(row_count, missing_rate=0.01)[["a", "b", "y"]]
    project = Project.create(tmp_path, table, id=None, folds=None, resamplers=["none"], models=["logistic", "lightgbm"])

    output = project.run_snakemake("all", "stress").stderr

    assert f"{fit_count} of 5 stratified folds" in output
    assert "Failed" not in output
    assert any(f"9,000 of the {row_count:,} rows" in note for note in project.read_json("verdict.json")["remarks"])
    split_sizes = read_csv_as_text(project.results / "held_out.csv")["fold"].value_counts().to_dict()
    assert split_sizes == {str(index): 9_000 // split_count for index in range(split_count)}

    study = foldwise.Study(tmp_path)
    pipeline = study.pipeline("mean/none/logistic")
    expected = cross_val_predict(pipeline, study.X, study.y, cv=study.splits, method="predict_proba")
    actual = pd.read_parquet(project.results / "cells/mean/none/logistic/held_out.parquet")
    indices = study.X.index.astype(str).get_indexer(actual["id"].astype(str))
    assert np.allclose(actual.filter(like="p_"), expected[indices], atol=1e-5)

    curves = pd.read_csv(project.results / "report/learning_curves.csv")
    assert curves.notna().all(axis=None)
    assert curves["rows"].max() == row_count * 4 // 5


def test_verdict_and_leaderboard_have_the_same_contenders(finished_project):
    verdict = finished_project.read_json("verdict.json")
    leaderboard = finished_project.read_leaderboard()
    assert verdict["recommended"] in verdict["contenders"]
    assert set(leaderboard.index[leaderboard["contender"]]) == set(verdict["contenders"])


def test_terminal_report_notebook_and_mlflow_have_the_same_verdict(finished_project):
    verdict = finished_project.read_json("verdict.json")
    report = (finished_project.results / "report.html").read_text()
    [summary_run] = finished_project.search_runs("summary")
    experiment = finished_project.create_mlflow_client().get_experiment(summary_run.info.experiment_id)
    descriptions = [item.tags["mlflow.note.content"] for item in (summary_run.data, experiment)]
    study = Study(finished_project.directory)
    statement = Verdict.from_dict(verdict).answer.describe_score()
    for text in (get_closing_text(finished_project.output), report, *descriptions, repr(study), repr(study.verdict)):
        assert text.count(statement) == 1
    for text in (verdict["recommendation"], verdict["findings"][0]):
        assert text in summary_run.data.params.values()


def test_report_and_mlflow_name_the_best_imputers(finished_project):
    verdict = finished_project.read_json("verdict.json")
    best_imputer = verdict["best_predicting_imputer"]
    [summary_run] = finished_project.search_runs("summary")
    [imputer_run] = [run for run in finished_project.search_runs("level") if run.data.params["level"] == best_imputer]
    assert list(verdict["imputers"]["relative_errors"]) == ["knn", "distribution"]
    assert f"For prediction, {best_imputer}" in (finished_project.results / "report.html").read_text()
    assert summary_run.data.tags["foldwise.best_predicting_imputer"] == best_imputer
    assert summary_run.data.tags.get("foldwise.best_restoring_imputer") == verdict["best_restoring_imputer"]
    assert imputer_run.data.tags["foldwise.predicts"] in ("best", "tied for best")


def test_random_target_yields_no_significant_finding(tmp_path):
    table = make_classification_table(300)
    project = Project.create(tmp_path, table.assign(y=np.random.default_rng(0).permutation(table["y"])))

    project.run_snakemake("report")

    verdict = project.read_json("verdict.json")
    report = (project.results / "report.html").read_text()
    assert verdict["headline"].startswith("No model is significantly better than the baseline")
    assert verdict["differences"] == []
    assert "No single feature is significantly associated with the target" in report
    assert "More data would help" not in report


def test_imputation_rule_does_not_associate_missingness_with_the_target(tmp_path):
    table = make_classification_table(900, missing_rate=0)
    flag = pd.Series(np.where(table["a"] > 1, "high", "low"))
    table["flag"] = flag.mask(np.random.default_rng(1).random(900) < 0.4)
    project = Project.create(tmp_path, table, fills=[{"if": {"a": {"above": 1}}, "then": {"flag": "high"}}])

    project.run_snakemake("report")

    report = (project.results / "report.html").read_text()
    assert "In no column is missingness significantly associated with the target" in report
