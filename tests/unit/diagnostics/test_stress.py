"""The stress tests."""

import pytest

from foldwise.diagnostics.stress import score_column_loss, score_with_masked_values, select_pipeline_per_imputer
from foldwise.model_selection.results import PipelineStatus
from tests.support.studies import build_study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    pipeline_names = ["mean/none/logistic", "mean/class_weight/logistic", "median/class_weight/logistic"]
    return build_study(tmp_path_factory.mktemp("study"), pipeline_names=pipeline_names, metric="roc_auc")


def test_imputers_are_represented_by_matched_pipelines(study):
    assert select_pipeline_per_imputer(study.results, study.metric) == {
        "mean": "mean/class_weight/logistic",
        "median": "median/class_weight/logistic",
    }


def test_stopped_pipeline_represents_its_imputer_if_it_is_the_matched_one(study):
    unmatched, matched, other = study.results
    results = [unmatched, matched.model_copy(update={"status": PipelineStatus.STOPPED}), other]
    assert select_pipeline_per_imputer(results, study.metric)["mean"] == "mean/class_weight/logistic"


def test_masking_lowers_the_score(study):
    result = study.results[0]
    estimate = score_with_masked_values(
        result.spec,
        study.data,
        mechanism="mcar",
        missing_rate=0.7,
        metric=study.metric,
        tune_decisions=True,
        random_state=0,
    )
    assert estimate.score < result.overall_scores["roc_auc"] - 0.05


def test_only_the_loss_of_an_informative_column_is_significant(study):
    table = score_column_loss(
        study.selection, ["a", "a / b", "member"], study.data, metric=study.metric, tune_decisions=True
    )
    assert list(table) == ["column", "roc_auc", "loss", "low", "high"]
    assert table["column"].tolist() == ["a", "member"]
    assert (table["low"] > 0).tolist() == [True, False]
