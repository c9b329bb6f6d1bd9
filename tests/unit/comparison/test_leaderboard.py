"""The leaderboard and its notes."""

import pandas as pd
import pytest

from foldwise.comparison.leaderboard import (
    build_leaderboard,
    build_skipped_table,
    collect_skip_reasons,
    describe_dropped_rows,
    describe_skipped_pipelines,
    get_best_result_per_model,
    mark_contenders,
)
from foldwise.errors import InputError
from foldwise.metrics.classification import LOG_LOSS
from tests.support.studies import build_study
from tests.support.tables import make_classification_table


@pytest.fixture(scope="module")
def leaderboard(study):
    return build_leaderboard(study.results, study.metric)


def test_best_score_comes_first(leaderboard):
    assert leaderboard["roc_auc"].dropna().is_monotonic_decreasing


def test_lowest_loss_comes_first(study):
    assert build_leaderboard(study.results, LOG_LOSS)["log_loss"].dropna().is_monotonic_increasing


def test_failed_pipeline_comes_last_with_its_reason(leaderboard):
    assert leaderboard["status"].tolist() == ["ok", "ok", "ok", "failed"]
    assert leaderboard["reason"].tolist() == ["", "", "", "out of memory"]


def test_columns_start_with_components_and_exclude_per_class_scores(leaderboard):
    assert list(leaderboard.columns[:6]) == ["imputer", "resampler", "model", "feature_set", "status", "macro_f1"]
    assert leaderboard.columns[-1] == "reason"
    assert not any("/" in name for name in leaderboard.columns)


def test_grid_without_a_score_raises_the_first_reason(study):
    results = [result for result in study.results if not result.is_ok]
    with pytest.raises(InputError, match=r"No pipeline succeeded.*median/none/logistic.*out of memory"):
        build_leaderboard(results, study.metric)


def test_contenders_are_marked_after_the_status(study, leaderboard):
    comparison = study.comparison_results.comparison
    marked = mark_contenders(leaderboard, comparison)
    assert list(marked.columns[4:6]) == ["status", "contender"]
    assert set(marked.index[marked["contender"]]) == set(comparison.contenders)
    assert set(marked.index[marked["beaten_by"] != ""]) == set(comparison.defeats)


def test_each_model_is_represented_by_its_best_pipeline(study, leaderboard):
    [result] = get_best_result_per_model(study.results, study.metric)
    assert result.pipeline_name == leaderboard.index[0]


def test_skip_reasons_include_those_of_config_and_data(study):
    reasons = collect_skip_reasons({"a/none/m0": "invalid", "a/none/m1": "invalid"}, study.results)
    assert build_skipped_table(reasons)["cell"].tolist() == ["a/none/m0", "a/none/m1", "median/class_weight/logistic"]
    assert describe_skipped_pipelines(reasons) == [
        "Skipped 2 pipelines: invalid.",
        "Skipped 1 pipeline: too few rows.",
    ]


def test_only_the_imputer_that_drops_rows_has_a_note(study, leaderboard):
    [note] = describe_dropped_rows(leaderboard, study.data.folds.mean_training_row_count)
    assert note.startswith("complete_case kept ")
    assert "of the 120 training rows of a fold" in note


def test_time_ordered_folds_report_no_dropped_rows(tmp_path):
    table = make_classification_table().assign(day=pd.date_range("2024-01-01", periods=200))
    results = build_study(tmp_path, table, time_by="day").comparison_results
    assert describe_dropped_rows(results.leaderboard, results.folds.mean_training_row_count) == []
