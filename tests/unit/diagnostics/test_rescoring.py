"""The scores without the leakage candidates and under other validation schemes."""

from dataclasses import replace

import numpy as np

from foldwise.diagnostics.cross_validation import predict_first_repeat
from foldwise.diagnostics.estimates import LeakageCandidates
from foldwise.diagnostics.leakage import find_leakage_candidates
from foldwise.diagnostics.rescoring import (
    merge_job_scores,
    predict_without_leakage,
    score_alternative_schemes,
    score_without_leakage,
)
from tests.support.diagnostic_tables import make_drifting_table
from tests.support.structured_tables import make_clustered_table
from tests.support.studies import build_study
from tests.support.tables import make_classification_table


def build_single_study(directory, table):
    return build_study(directory, table, pipeline_names=["mean/none/logistic"], metric="roc_auc")


def score_alternatives(study):
    pipelines = [result.spec for result in study.results]
    return score_alternative_schemes(pipelines, study.data, metric=study.metric, tune_decisions=True, random_state=0)


def predict_in_jobs(study, candidates, job_count):
    scores_by_job = [
        predict_without_leakage(study.results[0].spec, candidates, study.data, job_index=index, job_count=job_count)
        for index in range(job_count)
    ]
    return merge_job_scores(scores_by_job, study.data.folds)


def test_scores_without_a_column_do_not_depend_on_the_number_of_jobs(tmp_path):
    study = build_single_study(tmp_path, make_classification_table(100))
    expected_scores = predict_first_repeat([study.results[0].spec], replace(study.data, masked_columns=["a"]))
    for job_count in (2, 7):
        np.testing.assert_equal(predict_in_jobs(study, LeakageCandidates(columns=["a"]), job_count), expected_scores)


def test_score_drops_without_the_dominant_column(tmp_path):
    study = build_single_study(tmp_path, make_classification_table(600, missing_rate=0).drop(columns="b"))
    candidates = find_leakage_candidates(study.data, random_state=0)
    y_scores = predict_in_jobs(study, candidates, job_count=1)
    estimate = score_without_leakage(
        y_scores, candidates, study.data.folds, metric=study.metric, tune_decisions=True, random_state=0
    )
    assert estimate.columns == ["a"]
    assert estimate.score < study.results[0].overall_scores["roc_auc"] - 0.1
    assert list(estimate.to_dict()) == ["columns", "give_target", "score", "low", "high", "rows"]


def test_random_folds_score_higher_than_the_selected_time_order_under_drift(tmp_path):
    study = build_single_study(tmp_path, make_drifting_table(rotation=3))
    assert study.data.dataset.grouping.time_column == "day"
    assert score_alternatives(study)["random"].score > study.results[0].overall_scores["roc_auc"] + 0.05


def test_table_without_structure_has_no_other_scheme(tmp_path):
    assert score_alternatives(build_single_study(tmp_path, make_drifting_table(rotation=0))) == {}


def test_score_for_seen_entities_uses_their_excluded_id(tmp_path):
    table = make_clustered_table(75, 12, spread=30).assign(patient_id=[f"P{index // 12}" for index in range(900)])
    study = build_single_study(tmp_path, table)
    assert "patient_id" not in study.data.dataset.labelled.features
    assert score_alternatives(study)["random"].score > 0.95
    assert "`keep: [patient_id]`" in study.data.dataset.validation.alternatives[0].config_text
