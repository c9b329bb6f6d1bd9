"""The telco workflow on its generated data, from the tables to the submission, run as its tutorial says."""

import pandas as pd
import pytest
from sklearn.metrics import f1_score

from foldwise.execution.run_error import read_run_error
from foldwise.project import create_example_project
from tests.support.manual import PageRun
from tests.support.projects import Project, get_closing_text
from tests.support.tables import read_csv_as_text

pytestmark = pytest.mark.slow

COMPETITION_CODES = {
    "No Churn": "0",
    "Competitor": "1",
    "Dissatisfaction": "2",
    "Attitude": "3",
    "Price": "4",
    "Other": "5",
}


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    env = {"LOKY_MAX_CPU_COUNT": "8"}  # as many workers as outside the tests
    return PageRun("docs/tutorials/telco-churn.md", tmp_path_factory.mktemp("example"), env=env).run_blocks()


@pytest.fixture(scope="module")
def example(tutorial):
    project = Project(tutorial.directory)
    project.output = tutorial.get_output("snakemake")
    return project


def test_tutorial_shows_the_printed_output(tutorial):
    tutorial.assert_excerpts_match()


def test_leaderboard_ranks_every_valid_pipeline(example):
    leaderboard = example.read_leaderboard()
    assert list(leaderboard)[:7] == ["imputer", "resampler", "model", "feature_set", "status", "contender", "macro_f1"]
    assert len(leaderboard) == 10
    assert set(leaderboard["status"]) == {"ok"}
    assert leaderboard["macro_f1"].is_monotonic_decreasing


def test_leaderboard_scores_match_the_out_of_fold_predictions(example):
    best_row = example.read_leaderboard().iloc[0]
    predictions = pd.read_parquet(example.results / "cells" / best_row.name / "held_out.parquet")
    assert len(predictions) == 420
    assert predictions["id"].is_unique
    y_true = predictions["label"]
    assert f1_score(y_true, predictions["predicted"], average="macro") == pytest.approx(best_row["macro_f1"], abs=1e-5)
    most_probable_classes = predictions.filter(like="p_").idxmax(axis=1).str.removeprefix("p_")
    uncalibrated_score = f1_score(y_true, most_probable_classes, average="macro")
    assert uncalibrated_score == pytest.approx(best_row["macro_f1_plain"], abs=1e-5)


def test_submission_has_the_competition_format(example):
    predictions = read_csv_as_text(example.results / "predictions.csv")
    submission = read_csv_as_text(example.results / "submission.csv")
    sample_submission = read_csv_as_text(example.results / "sample/sample_submission.csv")
    assert list(submission) == list(sample_submission)
    assert submission["Customer ID"].equals(sample_submission["Customer ID"])
    assert predictions["Churn Category"].map(COMPETITION_CODES).equals(submission["Churn Category"])


def test_predicted_probabilities_sum_to_one(example):
    probabilities = read_csv_as_text(example.results / "predictions.csv").iloc[:, 2:].astype(float)
    assert probabilities.sum(axis=1).between(0.9999, 1.0001).all()


def test_every_pipeline_has_an_mlflow_run_with_its_folds_and_figures(example):
    assert example.get_run_statuses() == example.get_expected_statuses()
    client = example.create_mlflow_client()
    leaderboard = example.read_leaderboard()
    for run in example.search_runs():
        pipeline_name = run.info.run_name
        params = run.data.params
        assert f"{params['imputer']}/{params['resampler']}/{params['model']}" == pipeline_name
        assert "model.n_estimators" in params
        assert run.data.metrics["macro_f1"] == pytest.approx(leaderboard.loc[pipeline_name, "macro_f1"], abs=1e-5)
        assert {"specificity/Price", "macro_f1_train", "fit_seconds", "rows_after/Other"} <= set(run.data.metrics)
        assert [point.step for point in client.get_metric_history(run.info.run_id, "fold_macro_f1")] == [0, 1]
        artifact_paths = {artifact.path for artifact in client.list_artifacts(run.info.run_id)}
        assert {"confusion.png", "shap_beeswarm.png", "shap_importance.csv", "provenance.yaml"} <= artifact_paths


def test_shap_importance_finds_the_strongest_feature(example):
    importance = read_csv_as_text(example.results / "cells/native/none/xgboost/shap_importance.csv")
    assert "Satisfaction Score" in set(importance["column"].head(3))


def test_summary_run_has_every_report_asset(example):
    [summary_run] = example.search_runs("summary")
    artifacts = example.create_mlflow_client().list_artifacts(summary_run.info.run_id, "report")
    expected_paths = {f"report/{path.name}" for path in (example.results / "report").iterdir()}
    assert {artifact.path for artifact in artifacts} == expected_paths


def test_no_default_mlflow_store_is_created(example):
    assert not (example.directory / "mlruns").exists()


def test_every_output_is_marked_as_generated(example):
    files = [
        *(path for path in example.results.glob("*.*") if path.suffix in (".csv", ".json", ".html")),
        *example.results.glob("report/[!.]*"),
        *example.results.glob("cells/*/*/*/*.csv"),
        example.results / "model/MLmodel",
    ]
    assert [path.name for path in files if "generated" not in path.read_text().lower()] == []
    assert {run.data.tags["foldwise.data"] for run in example.search_runs()} == {"generated"}
    assert "generated data" in example.output


def test_terminal_output_is_short_and_ends_with_the_summary(example):
    assert len(example.output.splitlines()) < 45
    lines = example.output.rpartition("\n\n")[2].splitlines()
    assert len(lines) <= 15
    assert max(map(len, lines)) <= 100
    summary = get_closing_text(example.output)
    assert summary.startswith(example.read_json("verdict.json")["headline"])
    assert "results/report.html" in summary
    assert "foldwise ui" in summary


def test_run_on_one_core_gives_identical_results(example, tmp_path):
    create_example_project(tmp_path)
    serial_run = Project(tmp_path)
    config_path = example.directory / "config/small.yaml"
    serial_run.run_snakemake("predict", "--configfile", config_path, cores=1, env={"LOKY_MAX_CPU_COUNT": "1"})
    pd.testing.assert_frame_equal(serial_run.read_leaderboard(), example.read_leaderboard(), check_exact=True)
    assert (serial_run.results / "predictions.csv").read_bytes() == (example.results / "predictions.csv").read_bytes()


def test_predict_command_on_the_raw_tables_matches_the_workflow(example):
    assert (example.directory / "predictions.csv").read_bytes() == (example.results / "predictions.csv").read_bytes()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"fold": 3}, "Error: config: unknown key 'fold'. Did you mean 'folds'?"),
        ({"models": [{"method": "logistic", "c": 1}]}, "Error: config: models: logistic: unknown parameter 'c'"),
        ({"train": "absent.csv"}, "Error: absent.csv: no such file."),
        ({"classes": ["no", "yeah"]}, "'yes' in 'y' is not among `classes`"),
    ],
)
def test_invalid_input_stops_the_run_with_only_a_message(project, config, message):
    project.update_config(**config)
    output = project.run_snakemake("leaderboard", expect_success=False).stderr
    assert message in output
    assert message in f"Error: {read_run_error(project.directory)}"
    assert len(output.splitlines()) < 8
    assert project.get_completed_jobs() == set()


def test_next_run_clears_the_recorded_error(project):
    project.update_config(train="absent.csv")
    project.run_snakemake("merge", expect_success=False)
    project.update_config(train="train.csv")
    project.run_snakemake("merge")
    assert read_run_error(project.directory) is None
