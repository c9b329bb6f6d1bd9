"""The imputers that predict and restore best, on simulated predictions and imputations."""

import numpy as np
import pandas as pd
import pytest

from foldwise.diagnostics.best_imputers import rank_by_restoration
from foldwise.diagnostics.imputer_findings import compare_imputers
from foldwise.errors import OVER_BUDGET, Failure
from foldwise.features.schema import FLAG_DTYPE, FeatureSpec
from foldwise.inspection.imputation_error import ImputationScores
from foldwise.inspection.masked_losses import MaskedLosses
from foldwise.model_selection.blocks import assign_blocks
from tests.support.studies import simulate_comparison

FEATURES = [FeatureSpec("a", "a"), FeatureSpec("b", "b"), FeatureSpec("flag", "flag", FLAG_DTYPE)]
COLUMN_SCALES = np.array([1, 1000])
FLAG_RATE = 0.4
MISSING_COUNTS = pd.Series({"a": 10, "b": 10, "flag": 10})


def simulate_losses(relative_errors, *, seed=0, row_count=2000, rows_per_group=1):
    """Return the losses of imputers with independent errors. `relative_errors` has three values for each imputer.

    Each of the `row_count` distinct rows occurs `rows_per_group` times, and its duplicates form a group.
    """
    rng = np.random.default_rng(seed)
    numbers = rng.normal(size=(row_count, 2)) * COLUMN_SCALES
    flags = rng.random(row_count) < FLAG_RATE
    is_masked = rng.random((row_count, 3)) < 0.5
    groups = np.arange(row_count).repeat(rows_per_group)
    losses_by_imputer = {}
    for imputer, (*number_errors, flag_error) in relative_errors.items():
        imputed_numbers = numbers + rng.normal(size=numbers.shape) * COLUMN_SCALES * number_errors
        imputed_flags = flags ^ (rng.random(row_count) < FLAG_RATE * flag_error)
        losses_by_imputer[imputer] = MaskedLosses.from_values(
            np.column_stack([numbers, flags])[groups],
            np.where(is_masked, np.column_stack([imputed_numbers, imputed_flags]), np.nan)[groups],
            FEATURES,
            baseline_values=np.zeros(3),
            block_assignments=assign_blocks(len(groups), groups=groups),
        )
    return losses_by_imputer


def simulate_scores(**relative_errors):
    """Return the ImputationScores of imputers that have the same relative error in every column."""
    losses_by_imputer = simulate_losses({imputer: [error] * 3 for imputer, error in relative_errors.items()})
    return {imputer: ImputationScores(pd.DataFrame(), np.nan, losses) for imputer, losses in losses_by_imputer.items()}


@pytest.fixture(scope="module")
def comparison():
    """A comparison in which `mean` predicts significantly better than `knn`."""
    return simulate_comparison(get_noise=lambda name: 3 if name.startswith("knn") else 0.3)


def test_different_imputers_predict_and_restore_best(comparison):
    findings = compare_imputers(comparison, simulate_scores(mean=1, knn=0.5) | {"native": None}, MISSING_COUNTS)
    knn_error = findings.comparison.relative_errors["knn"]
    assert (findings.best_predicting, findings.best_restoring) == ("mean", "knn")
    assert knn_error == pytest.approx(0.5, abs=0.03)
    assert findings.comparison.summary == (
        "For prediction, mean is the best imputer. "
        f"For restoring masked values, knn is the best, with {knn_error:.2f} times the mean's error. "
        "native restores nothing. For the imputed table itself, use `foldwise impute` or `study.impute`."
    )


def test_equal_predictions_are_tied():
    findings = compare_imputers(simulate_comparison(), {}, MISSING_COUNTS)
    [tied_imputer] = findings.comparison.tied_predicting
    assert {findings.best_predicting, tied_imputer} == {"mean", "knn"}
    assert f"{findings.best_predicting} leads, but is tied with {tied_imputer}." in findings.comparison.summary


def test_equal_errors_are_tied(comparison):
    findings = compare_imputers(comparison, simulate_scores(mean=1, knn=0.5, iterative=0.5), MISSING_COUNTS)
    [tied_imputer] = findings.comparison.tied_restoring
    assert {findings.best_restoring, tied_imputer} == {"knn", "iterative"}
    assert f"tied with {tied_imputer} within sampling error" in findings.comparison.summary


def test_no_imputer_restores_best_if_none_beats_the_mean(comparison):
    findings = compare_imputers(comparison, simulate_scores(knn=1, distribution=1.4), MISSING_COUNTS)
    assert findings.best_restoring is None
    assert "No measured imputer restores masked values significantly better" in findings.comparison.summary


def test_table_without_missing_values_has_only_a_best_restoring_imputer(comparison):
    findings = compare_imputers(comparison, simulate_scores(mean=1, knn=0.5), MISSING_COUNTS * 0)
    assert (findings.best_predicting, findings.best_restoring) == (None, "knn")
    assert findings.comparison.summary.startswith("The labelled rows have no missing values")


def test_failed_measurement_is_reported(comparison):
    findings = compare_imputers(comparison, {"knn": Failure("timeout"), "native": None}, MISSING_COUNTS)
    assert (findings.best_restoring, findings.comparison.relative_errors) == (None, {})
    assert "The imputation error of knn could not be measured." in findings.comparison.summary


def test_skipped_imputer_is_not_reported_as_failed(comparison):
    findings = compare_imputers(comparison, {"locf": Failure("no time column", not_applicable=True)}, MISSING_COUNTS)
    assert "failed" not in findings.comparison.summary


def test_single_imputer_is_compared_with_the_mean():
    comparison = simulate_comparison(pipeline_names=["knn/none/m0"])
    findings = compare_imputers(comparison, simulate_scores(knn=0.5), MISSING_COUNTS)
    assert (findings.best_predicting, findings.best_restoring) == ("knn", "knn")
    assert "knn is the only imputer with a score. knn restores masked values with 0." in findings.comparison.summary


def test_imputer_that_the_time_budget_left_out_is_named_as_unmeasured(comparison):
    findings = compare_imputers(comparison, simulate_scores(mean=1) | {"knn": OVER_BUDGET}, MISSING_COUNTS)
    assert "The imputation error of knn could not be measured." in findings.comparison.summary


def test_other_columns_do_not_stand_in_for_an_unmeasured_column(comparison):
    missing_counts = pd.Series({"a": 0, "b": 0, "flag": 0, "city": 50})
    findings = compare_imputers(comparison, simulate_scores(knn=0.5), missing_counts)
    assert findings.best_restoring is None
    assert "could not be measured in 'city'." in findings.comparison.summary


@pytest.mark.parametrize(
    ("missing_counts", "expected_best", "expected_error"),
    [([90, 10, 0], "first", 0.28), ([10, 90, 0], "second", 0.28), ([0, 0, 10], "second", 0.5)],
)
def test_columns_are_weighted_by_their_missing_values(missing_counts, expected_best, expected_error):
    losses_by_imputer = simulate_losses({"first": [0.2, 1, 1], "second": [1, 0.2, 0.5]})
    ranking = rank_by_restoration(losses_by_imputer, pd.Series(missing_counts, index=MISSING_COUNTS.index))
    assert (ranking.best, ranking.tied) == (expected_best, [])
    assert ranking.relative_errors[expected_best] == pytest.approx(expected_error, abs=0.05)


@pytest.mark.parametrize("rows_per_group", [1, 10])
def test_equal_imputers_rarely_have_a_single_winner(rows_per_group):
    relative_errors = {"first": [0.5] * 3, "second": [0.5] * 3}
    winner_count = 0
    for seed in range(60):
        losses_by_imputer = simulate_losses(relative_errors, seed=seed, row_count=100, rows_per_group=rows_per_group)
        ranking = rank_by_restoration(losses_by_imputer, MISSING_COUNTS)
        winner_count += ranking.best is not None and not ranking.tied
    assert winner_count <= 3


def test_single_group_supports_no_winner():
    [losses] = simulate_losses({"knn": [0.5] * 3}).values()
    losses.block_assignments = [np.zeros(len(losses.losses), dtype=int)]
    assert rank_by_restoration({"knn": losses}, MISSING_COUNTS).best is None
