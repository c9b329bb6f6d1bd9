"""The verdict on small studies."""

import numpy as np
import pytest

from foldwise.data.grouping import AlternativeGrouping, Grouping, ValidationPlan
from foldwise.diagnostics.estimates import LeakageFreeEstimate
from foldwise.diagnostics.verdict import Verdict
from foldwise.diagnostics.verdict_builder import build_verdict
from foldwise.errors import Failure
from foldwise.metrics.estimate import Estimate
from tests.support.studies import build_study
from tests.support.tables import make_classification_table


def test_verdict_has_the_stored_keys(study):
    stored = study.verdict.to_dict()
    assert list(stored) == [
        "answer",
        "recommended",
        "contenders",
        "avoid",
        "best_predicting_imputer",
        "best_restoring_imputer",
        "imputers",
        "differences",
        "pairs",
        "ensemble",
        "margins",
        "doubts",
        "remarks",
        "validation",
        "other_scores",
        "headline",
        "recommendation",
        "findings",
        "details",
        "generated",
    ]
    assert list(stored["pairs"][0]) == ["axis", "between", "outcome", "better", "rows_needed"]
    assert stored["other_scores"] == {}


def test_verdict_is_unchanged_by_a_json_round_trip(study, tmp_path):
    study.verdict.write(tmp_path / "verdict.json")
    assert Verdict.read(tmp_path / "verdict.json") == study.verdict


def test_headline_states_the_estimate_and_the_baseline(study):
    assert study.verdict.headline == (
        f"Use the final model, an ensemble of 2 pipelines, and expect ROC AUC {study.selection.estimate.format()} on "
        "new rows. The baseline, predicting the same probabilities for every row, scores 0.500. Validation: 3 "
        f"stratified folds. On the holdout set the model scores {study.model_summary.holdout.format()}."
    )


@pytest.mark.parametrize(
    "expected",
    [
        "It excludes 1 pipeline that would store training rows",
        "On the holdout set of 20 rows it scored",
        "complete_case kept",
        "1 of 4 pipelines failed",
    ],
)
def test_details_describe_the_final_model(study, expected):
    assert any(expected in paragraph for paragraph in study.verdict.details)


def test_verdict_names_the_best_imputers(tmp_path):
    table = make_classification_table(900, missing_rate=0)
    table["twice_a"] = (2 * table["a"] + np.random.default_rng(0).normal(0, 0.5, len(table))).round(2)
    table["twice_a"] = table["twice_a"].mask(table.index % 4 == 0)
    study = build_study(tmp_path, table, pipeline_names=["mean/none/logistic", "iterative/none/logistic"])
    stored = study.verdict.to_dict()
    assert stored["best_restoring_imputer"] == "iterative"
    assert {stored["best_predicting_imputer"], *stored["imputers"]["tied_predicting"]} == {"mean", "iterative"}
    # The noise of `twice_a` has a standard deviation of 0.5, and the column one of 2.8.
    assert stored["imputers"]["relative_errors"] == {"iterative": pytest.approx(0.18, abs=0.05), "mean": 1}
    assert stored["imputers"]["summary"] in stored["findings"]
    assert stored["imputers"]["summary"] in stored["details"]


def test_checks_add_their_warnings_and_scores(study):
    later_rows = AlternativeGrouping(Grouping(time_codes=np.arange(3)), "later rows", "`time_by: day`")
    time_estimate = Estimate(score=0.5, low=0.45, high=0.55, row_count=40)
    verdict = build_verdict(
        study.comparison_results,
        study.selection,
        study.model_summary,
        data_warnings=["A data warning."],
        leakage_free_estimate=Failure("timeout"),
        validation_plan=ValidationPlan(scope="these rows", alternatives=[later_rows]),
        alternative_estimates={"time": time_estimate},
        imputation_scores={},
        missing_counts=study.data.dataset.labelled.features.isna().sum(),
    )
    data_warning, leakage_warning = verdict.warnings
    assert data_warning == "A data warning."
    assert leakage_warning == "The score could not be checked for target leakage: timeout."
    assert verdict.headline.endswith("A model for later rows scores 0.500.")
    assert verdict.validation.scores == {"random": study.model_summary.estimate, "time": time_estimate}
    assert verdict.get_further_estimates() == {"time": time_estimate}


def test_headline_has_the_column_on_which_the_score_depends(study):
    estimate = LeakageFreeEstimate(columns=["a"], determines_target=False, score=0.1, low=0.05, high=0.15, row_count=40)
    verdict = build_verdict(
        study.comparison_results,
        study.selection,
        study.model_summary,
        data_warnings=[],
        leakage_free_estimate=estimate,
        validation_plan=ValidationPlan(),
        alternative_estimates={},
        imputation_scores={},
        missing_counts=study.data.dataset.labelled.features.isna().sum(),
    )
    [caveat] = verdict.answer.caveats
    assert caveat.startswith("Much of the score depends on 'a'")


def test_model_of_noise_is_not_better_than_the_baseline(tmp_path):
    table = make_classification_table()
    table["y"] = np.random.default_rng(0).permutation(table["y"])
    study = build_study(tmp_path, table, pipeline_names=["mean/none/logistic"])
    assert study.verdict.headline.startswith("No model is significantly better than the baseline.")
