import numpy as np
import pytest
from sklearn.metrics import f1_score

from foldwise.errors import Failure
from foldwise.metrics.classification import MACRO_F1
from foldwise.model_selection.results import PipelineResult
from foldwise.model_selection.scoring import score_pipeline

COMMON_KEYS = ["cell", "settings", "definition", "format", "classes", "positive", "status"]


@pytest.fixture(scope="module")
def result(spec, fold_results, training_data):
    results_by_job = [fold_results[0::2], fold_results[1::2]]
    result, _ = score_pipeline(
        spec, results_by_job, training_data.folds, MACRO_F1, tune_decisions=True, is_generated=False
    )
    return result


def test_uncalibrated_score_pools_the_folds(result, fold_results, training_data):
    y = np.concatenate([training_data.folds.get_y_test(index) for index in range(3)])
    y_pred = np.concatenate([fit.y_score.argmax(axis=1) for fit in fold_results])
    assert result.overall_scores["macro_f1_plain"] == pytest.approx(f1_score(y, y_pred, average="macro"))


def test_fold_score_is_that_of_its_test_rows(result, fold_results, training_data):
    expected = f1_score(training_data.folds.get_y_test(1), fold_results[1].y_score.argmax(axis=1), average="macro")
    assert result.fold_scores["macro_f1_plain"][1] == pytest.approx(expected)


def test_stored_keys_of_a_scored_pipeline(result):
    score_keys = ["overall", "folds", "confusion", "holds_rows", "chosen", "columns", "odds_ratios"]
    assert list(result.to_dict()) == [*COMMON_KEYS, *score_keys, "generated"]


def test_result_is_unchanged_by_writing_and_reading(result, tmp_path):
    result.write(tmp_path / "metrics.json")
    assert PipelineResult.read(tmp_path / "metrics.json").to_dict() == result.to_dict()


@pytest.mark.parametrize(("not_applicable", "expected_status"), [(False, "failed"), (True, "skipped")])
def test_failure_of_one_job_is_that_of_the_pipeline(spec, fold_results, training_data, not_applicable, expected_status):
    results_by_job = [fold_results[0::2], Failure("too few rows", not_applicable=not_applicable)]
    result, out_of_fold = score_pipeline(
        spec, results_by_job, training_data.folds, MACRO_F1, tune_decisions=True, is_generated=False
    )
    assert out_of_fold is None
    assert result.status == expected_status
    assert result.reason == "too few rows"
    assert list(result.to_dict()) == [*COMMON_KEYS, "reason", "over_budget", "generated"]
