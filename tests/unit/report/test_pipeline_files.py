import pandas as pd
import pytest

from foldwise.errors import Failure
from foldwise.report.pipeline_files import write_error_files, write_score_table, write_shap_files


@pytest.fixture
def output_paths(tmp_path):
    return {"figure_path": tmp_path / "figure.svg", "table_path": tmp_path / "table.csv"}


def test_classifier_gets_its_confusion_matrix(classification_study, output_paths):
    result = classification_study.results[0]
    write_error_files(result, **output_paths)
    table = pd.read_csv(output_paths["table_path"], index_col="true class")
    assert table.to_numpy().tolist() == result.confusion
    assert "predicted class" in output_paths["figure_path"].read_text(encoding="utf-8")


def test_regressor_gets_its_residuals(regression_study, output_paths):
    write_error_files(regression_study.results[0], **output_paths)
    assert list(pd.read_csv(output_paths["table_path"])) == ["actual", "predicted"]
    assert "residual" in output_paths["figure_path"].read_text(encoding="utf-8")


def test_failed_pipeline_gets_its_reason(classification_study, output_paths):
    write_error_files(classification_study.results[-1], **output_paths)
    assert output_paths["table_path"].read_text() == "failed\nout of memory\n"


def test_failed_explanation_gets_its_reason(classification_study, output_paths):
    write_shap_files(classification_study.results[0], Failure("timed out"), **output_paths)
    assert output_paths["table_path"].read_text() == "failed\ntimed out\n"


def test_score_table_has_the_overall_and_fold_scores(classification_study, tmp_path):
    result = classification_study.results[0]
    write_score_table(result, tmp_path / "scores.csv")
    scores = pd.read_csv(tmp_path / "scores.csv", index_col="metric").loc["roc_auc"]
    expected = [result.overall_scores["roc_auc"], *result.fold_scores["roc_auc"]]
    assert list(scores.index) == ["overall", "fold_0", "fold_1", "fold_2"]
    assert scores.tolist() == pytest.approx(expected, rel=1e-5)


def test_score_table_of_a_failed_pipeline_is_empty(classification_study, tmp_path):
    write_score_table(classification_study.results[-1], tmp_path / "scores.csv")
    assert (tmp_path / "scores.csv").read_text() == "metric,overall\n"
