"""After the model is deployed: drift checks, `evaluate`, `promote` and `history`."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, f1_score

from foldwise.serving.batch import BatchSource, predict_batch
from foldwise.serving.evaluation import check_drift
from foldwise.serving.persistence import load_model
from tests.support.projects import Project
from tests.support.tables import make_classification_table

pytestmark = pytest.mark.slow


def make_customers(row_count, seed):
    table = make_classification_table(row_count, seed=seed)
    other = np.random.default_rng(seed).normal(1.1, 1.4, row_count).round(2)
    return table.assign(id=f"{seed}-" + table["id"], other=other)


def write_tables(directory, table):
    directory.mkdir(exist_ok=True)
    table.drop(columns=["count", "y"]).to_csv(directory / "train.csv", index=False)
    table[["id", "count"]].to_csv(directory / "counts.csv", index=False)
    table[["id", "y"]].to_csv(directory / "labels.csv", index=False)


@pytest.fixture(scope="module")
def deployed_project(tmp_path_factory):
    config = {"tables": ["counts.csv", "labels.csv"], "subgroups": ["member"], "name": "first", "note": "for the board"}
    project = Project.create(tmp_path_factory.mktemp("deployed"), resamplers=["none"], **config)
    write_tables(project.directory, make_customers(1500, 0))
    project.run_snakemake()
    return project


def get_drift_alerts(project, table, tmp_path):
    table.to_csv(tmp_path / "in.csv", index=False)
    return predict_batch(project.results / "model", BatchSource(tmp_path / "in.csv"), tmp_path / "out.csv").drift_alerts


@pytest.mark.parametrize(
    ("change_table", "row_count", "expected_fragments"),
    [
        (lambda table: table.assign(b=table["b"] / 1000), 15, ["'b'", "are below"]),
        (lambda table: table.assign(b=table["b"] * 1.2), 500, ["'b'", "are above"]),
        (lambda table: table.assign(a=table["b"], b=table["a"]), 30, ["'a', the values appear to be swapped with 'b'"]),
        (
            lambda table: table.assign(a=table["other"], other=table["a"]),
            3000,
            ["'a', the values appear to be swapped with 'other'"],
        ),
        (lambda table: table.assign(a=np.nan), 10, ["'a', 100% of the rows have a missing value"]),
        (
            lambda table: table.assign(colour=table["colour"].replace("red", "rouge")),
            60,
            ["'colour'", "unseen category"],
        ),
        (lambda table: table.assign(a=table["a"] + 3), 200, ["In the predictions"]),
    ],
)
def test_drift_alert_names_the_changed_column(deployed_project, tmp_path, change_table, row_count, expected_fragments):
    alerts = " ".join(get_drift_alerts(deployed_project, change_table(make_customers(row_count, 1)), tmp_path))
    for fragment in expected_fragments:
        assert fragment in alerts
    assert "'count'" not in alerts


@pytest.mark.parametrize("batch_size", [1, 10, 100, 10_000])
def test_batch_without_drift_rarely_raises_an_alert(deployed_project, tmp_path, batch_size):
    model = load_model(deployed_project.results / "model")
    make_customers(30_000, 2).to_csv(tmp_path / "in.csv", index=False)
    rows = BatchSource(tmp_path / "in.csv").read(model.data_preprocessor)
    features = rows.features
    y_pred = model.predict(features).y_pred
    has_alert = []
    for seed in range(40):
        indices = np.random.default_rng(seed).choice(30_000, batch_size, replace=False)
        rows.features = features.iloc[indices]
        has_alert.append(bool(check_drift(model, rows, y_pred[indices]).alerts))
    assert np.mean(has_alert) <= 0.05


def test_single_outlier_row_raises_no_alert(deployed_project, tmp_path):
    outlier = make_customers(1, 1).assign(a=1e9, b=np.nan, colour="new")
    assert get_drift_alerts(deployed_project, outlier, tmp_path) == []


def test_wrong_side_table_raises_an_alert_and_strict_sets_the_exit_status(deployed_project, tmp_path):
    write_tables(tmp_path / "in", make_customers(80, 1))
    command = ["foldwise", "predict", tmp_path / "in", "-o", tmp_path / "out.csv"]
    assert "Drift alert" not in deployed_project.run_command(*command, "--strict").stdout
    make_customers(80, 2)[["id", "count"]].to_csv(tmp_path / "in/counts.csv", index=False)
    process = deployed_project.run_command(*command, "--strict", expect_success=False)
    assert process.returncode == 3
    assert "Drift alert: In counts.csv, 0% of the rows have a matching key" in process.stdout
    assert "Drift alert" in deployed_project.run_command(*command).stdout


@pytest.fixture(scope="module")
def later_rows():
    table = make_customers(400, 3)
    return table.assign(b=table["b"] + 9)


@pytest.fixture(scope="module")
def evaluation(deployed_project, later_rows, tmp_path_factory):
    """A directory with the later rows in `march.csv`, and their evaluation in `results/`."""
    evaluation = Project(tmp_path_factory.mktemp("evaluation"))
    path = evaluation.directory / "march.csv"
    later_rows.to_csv(path, index=False)
    evaluation.output = deployed_project.run_command("foldwise", "evaluate", path, "-o", evaluation.results).stdout
    return evaluation


def test_evaluate_scores_a_directory_like_a_file(deployed_project, evaluation, later_rows, tmp_path):
    write_tables(tmp_path / "march", later_rows)
    options = ["-o", tmp_path / "output", "--no-log", "--model", "@1"]
    deployed_project.run_command("foldwise", "evaluate", tmp_path / "march", *options)
    result = json.loads((tmp_path / "output/metrics.json").read_text())
    assert result["metrics"] == evaluation.read_json("metrics.json")["metrics"]


def test_evaluate_agrees_with_predict_and_scikit_learn(deployed_project, evaluation, later_rows, tmp_path):
    command = ["foldwise", "predict", evaluation.directory / "march.csv", "-o", tmp_path / "out.csv"]
    predict_output = deployed_project.run_command(*command).stdout
    result = evaluation.read_json("metrics.json")
    assert result["summary"] in evaluation.output
    assert result["summary"] in predict_output
    predictions = pd.read_csv(tmp_path / "out.csv")
    expected_f1 = f1_score(later_rows["y"], predictions["y"], average="macro")
    expected_brier_score = brier_score_loss(later_rows["y"] == "yes", predictions["p_yes"])
    assert result["metrics"]["macro_f1"]["score"] == pytest.approx(expected_f1)
    assert result["calibration"]["brier_score"] == pytest.approx(expected_brier_score, abs=1e-5)


def test_evaluate_writes_subgroups_drift_and_a_report(evaluation):
    subgroups = evaluation.read_json("metrics.json")["subgroups"]
    assert [subgroup["level"] for subgroup in subgroups] == ["no", "yes", "(missing)"]
    drift = pd.read_csv(evaluation.results / "drift.csv", index_col="column")
    assert drift["drift"].idxmax() == "b"
    assert drift["importance"].idxmax() == "a"
    assert (evaluation.results / "report.html").exists()


def test_evaluate_logs_a_run_for_the_model_version(deployed_project, evaluation):
    [run] = deployed_project.search_runs("evaluation")
    assert run.data.tags["foldwise.model_version"] == "1"
    assert run.data.metrics["macro_f1"] == evaluation.read_json("metrics.json")["metrics"]["macro_f1"]["score"]


def test_evaluate_refuses_a_file_without_labels_and_a_directory_with_other_files(deployed_project, tmp_path):
    make_customers(50, 3).drop(columns="y").to_csv(tmp_path / "in.csv", index=False)
    command = ["foldwise", "evaluate", tmp_path / "in.csv", "-o", tmp_path]
    error = deployed_project.run_command(*command, expect_success=False).stderr
    assert "has no target column 'y'" in error
    (tmp_path / "report.html").write_text("another report")
    assert "not from an earlier evaluation" in deployed_project.run_command(*command, expect_success=False).stderr


def test_only_promote_moves_the_champion_and_history_finds_an_earlier_run(project, tmp_path):
    make_classification_table(120, seed=5).to_csv(project.directory / "valid.csv", index=False)
    project.update_config(predict="valid.csv", name="baseline", note="shown to the board")
    output = project.run_snakemake().stderr
    assert "valid.csv has labels. On 120 labelled row(s)" in output
    assert "@champion, which is not set yet" in output
    assert len(project.search_runs("evaluation")) == 1
    first_leaderboard = (project.results / "leaderboard.csv").read_text()
    assert "Was: no version\nNow: version 1 (baseline)" in project.run_command("foldwise", "promote").stdout

    output = project.run_snakemake("--config", "drop=[a,b]", "name=trial", "note=").stderr
    assert "@current has moved from version 1 (baseline)" in output
    assert "to version 2 (trial)" in output
    aliases = project.create_mlflow_client().get_registered_model("foldwise").aliases
    assert {name: int(version) for name, version in aliases.items()} == {"current": 2, "champion": 1}
    assert "no version '7'" in project.run_command("foldwise", "promote", "7", expect_success=False).stderr
    assert len(project.run_command("foldwise", "history").stdout.splitlines()) == 2

    project.run_command("foldwise", "clean")
    project.run_command("foldwise", "history", "board", "-o", tmp_path / "old")
    assert (tmp_path / "old/leaderboard.csv").read_text() == first_leaderboard
    assert (tmp_path / "old/report.html").exists()
    assert "name: baseline" in (tmp_path / "old/provenance.yaml").read_text()
    output = project.run_command("foldwise", "predict", "valid.csv", "-o", "out.csv", "--model", "@champion").stdout
    assert "consistent with the estimate" in output
