"""The selection of the final model from the results of a grid."""

import pytest

from foldwise.ensemble.selection import select_ensemble
from foldwise.errors import InputError
from tests.support.studies import build_mixed_study

ROW_STORING_PIPELINE = "knn/none/logistic"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return build_mixed_study(tmp_path_factory.mktemp("study"))


def run_selection(study, *, strategy="ensemble", allow_training_rows=False, start=0):
    """Select among the study's pipelines from the index `start`."""
    return select_ensemble(
        study.results[start:],
        study.out_of_fold[start:],
        study.data.folds,
        metric=study.metric,
        strategy=strategy,
        max_size=6,
        tune_decisions=True,
        allow_training_rows=allow_training_rows,
        random_state=0,
    )


def test_pipeline_that_stores_rows_is_excluded_by_default(study):
    assert study.selection.excluded_pipelines == [ROW_STORING_PIPELINE]
    assert ROW_STORING_PIPELINE not in study.selection.ensemble.weights


def test_pipeline_that_stores_rows_can_be_allowed(study):
    assert run_selection(study, allow_training_rows=True).excluded_pipelines == []


def test_pipeline_that_stores_rows_is_selected_if_there_is_no_other(study):
    assert run_selection(study, start=-1).pipelines_with_training_rows == [ROW_STORING_PIPELINE]


def test_named_pipeline_has_its_leaderboard_score(study):
    selection = run_selection(study, strategy=ROW_STORING_PIPELINE)
    assert [pipeline.name for pipeline in selection.pipelines] == [ROW_STORING_PIPELINE]
    assert selection.estimate.score == pytest.approx(study.results[-1].overall_scores["roc_auc"])


def test_named_pipeline_without_a_score_raises_its_reason(study):
    with pytest.raises(InputError, match="median/none/logistic, has the status failed: out of memory"):
        run_selection(study, strategy="median/none/logistic")


def test_nested_predictions_cover_the_development_set(study):
    ids = study.data.dataset.labelled.ids
    table = study.selection.to_frame(ids, study.data.folds)
    assert list(table) == ["id", "fold", "label", "prediction", "p_no", "p_yes"]
    assert sorted(table["id"]) == sorted(ids.iloc[study.data.folds.development_indices])
