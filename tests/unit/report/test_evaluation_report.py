import json
from pathlib import Path

import pandas as pd
import pytest

from foldwise.errors import InputError
from foldwise.report.evaluation_report import check_output_directory, choose_output_directory, write_evaluation
from foldwise.serving.batch import BatchSource
from foldwise.serving.evaluation import evaluate_model
from tests.support.tables import make_regression_table


def test_directory_with_unrelated_files_is_accepted(tmp_path):
    (tmp_path / "notes.txt").touch()
    check_output_directory(tmp_path)


def test_default_directory_is_a_new_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert choose_output_directory(Path("data/march.csv")) == Path("evaluations/march")
    Path("evaluations/march").mkdir(parents=True)
    Path("evaluations/march-2").touch()
    assert choose_output_directory(Path("data/march.csv")) == Path("evaluations/march-3")


def test_earlier_evaluation_is_accepted(tmp_path):
    (tmp_path / "metrics.json").write_text(json.dumps({"model_id": "1", "weighted_drift": 0}))
    check_output_directory(tmp_path)


@pytest.mark.parametrize("file_name", ["metrics.json", "drift.csv", "report.html"])
def test_file_that_would_be_overwritten_is_rejected(tmp_path, file_name):
    (tmp_path / file_name).write_text("user content")
    with pytest.raises(InputError, match="not from an earlier evaluation"):
        check_output_directory(tmp_path)


def test_evaluation_writes_its_scores_and_report(regression_study, tmp_path, tmp_path_factory):
    model = regression_study.model
    data_path = tmp_path_factory.mktemp("data") / "new.csv"
    make_regression_table(60, seed=1).to_csv(data_path, index=False)
    rows = BatchSource(data_path).read(model.data_preprocessor, labelled=True)
    evaluation = evaluate_model(model, rows, model.predict(rows.to_pipeline_input()), source_name="new.csv")
    write_evaluation(evaluation, tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"metrics.json", "drift.csv", "report.html", "report"}
    scores = pd.read_csv(tmp_path / "report/metrics.csv", index_col="metric")
    assert scores.loc["rmse", "score"] == pytest.approx(evaluation.result.metrics["rmse"].score, rel=1e-5)
    assert "The prediction intervals cover" in (tmp_path / "report.html").read_text(encoding="utf-8")
