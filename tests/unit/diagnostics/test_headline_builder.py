"""The effects of the axes and the simple alternative."""

import pytest

from foldwise.comparison.differences import Criterion, Outcome, PairedComparison, ScoreDifference
from foldwise.comparison.findings import FINAL_MODEL
from foldwise.comparison.grid import GridComparison
from foldwise.comparison.outcomes import RelativeOutcome
from foldwise.diagnostics.headline import NO_MISSING_VALUES_NOTE
from foldwise.diagnostics.headline_builder import find_simple_alternative, summarize_effects
from tests.support.studies import build_study, simulate_comparison
from tests.support.tables import make_classification_table

MACRO_F1 = Criterion("macro_f1", "macro F1", margin=0.01)
LOG_LOSS = Criterion("log_loss", "log loss", margin=0.01)


def make_pair(leader, trailer, *, macro_f1=(0, 0.05), log_loss=(0, 0.05)):
    """Each metric has its difference and the half-width of its interval."""
    differences = [ScoreDifference(leader, trailer, MACRO_F1, *macro_f1)]
    differences.append(ScoreDifference(leader, trailer, LOG_LOSS, *log_loss))
    return PairedComparison(differences, axis="imputer")


def summarize_imputers(*pairs):
    [effect] = summarize_effects(GridComparison({}, [MACRO_F1, LOG_LOSS], {}, list(pairs), []), ["imputer", "model"])
    return effect


def test_only_the_axis_with_a_true_effect_is_significant():
    comparison = simulate_comparison(row_count=4000, get_noise=lambda name: 2 if "m0" in name else 0.02)
    imputer, resampler, model = summarize_effects(comparison, ["feature_set", "imputer", "resampler", "model"])
    assert (model.best, model.worst, model.metric_title, model.outcome) == ("m1", "m0", "log loss", Outcome.BETTER)
    assert Outcome.BETTER not in (imputer.outcome, resampler.outcome)


def test_effect_is_the_largest_significant_difference():
    effect = summarize_imputers(
        make_pair("mean", "median", log_loss=(0.001, 0.002)),
        make_pair("mean", "knn", log_loss=(0.05, 0.01)),
        make_pair("median", "knn", log_loss=(0.04, 0.01)),
        make_pair("mean", "mode", log_loss=(0.09, 0.2)),
    )
    assert (effect.best, effect.worst, effect.difference, effect.tied) == ("mean", "knn", 0.05, ["median", "mode"])
    assert (effect.low, effect.high) == pytest.approx((0.04, 0.06))


def test_effect_is_in_the_metric_that_establishes_it():
    effect = summarize_imputers(make_pair("mean", "knn", macro_f1=(0.03, 0.01), log_loss=(0.002, 0.05)))
    assert (effect.difference, effect.metric_title) == (0.03, "macro F1")


def test_axis_is_negligible_only_if_all_components_are_equivalent():
    equivalent = make_pair("mean", "median", macro_f1=(0, 0.001), log_loss=(0.005, 0.001))
    inconclusive = make_pair("mean", "knn", log_loss=(0.001, 0.05))
    assert summarize_imputers(equivalent).outcome is Outcome.EQUIVALENT
    assert summarize_imputers(equivalent, inconclusive).outcome is Outcome.INCONCLUSIVE


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        (make_pair(FINAL_MODEL, "mean/none/logistic"), RelativeOutcome.INCONCLUSIVE),
        (make_pair("mean/none/logistic", FINAL_MODEL, log_loss=(0.05, 0.01)), RelativeOutcome.WORSE),
    ],
)
def test_alternative_has_the_measured_score_and_times(study, pair, expected):
    member_names = ["mean/none/logistic", "knn/none/logistic"]
    alternative = find_simple_alternative(pair, member_names, study.comparison_results)
    scores = [study.comparison_results.pipeline_results[name].overall_scores for name in member_names]
    seconds = [item["impute_seconds"] + item["fit_seconds"] for item in scores]
    assert alternative.ensemble_outcome is expected
    assert alternative.score == scores[0]["roc_auc"]
    assert (alternative.fit_seconds, alternative.ensemble_fit_seconds) == pytest.approx((seconds[0], sum(seconds)))


def test_significantly_better_ensemble_has_no_alternative(study):
    pair = make_pair(FINAL_MODEL, "mean/none/logistic", log_loss=(0.05, 0.01))
    assert find_simple_alternative(pair, ["knn/none/logistic"], study.comparison_results) is None


def test_no_imputer_is_recommended_without_missing_values(tmp_path):
    verdict = build_study(tmp_path, make_classification_table(missing_rate=0)).verdict
    assert verdict.answer.effects == []
    assert verdict.answer.describe_effects() == [NO_MISSING_VALUES_NOTE]
    assert verdict.recommendation.startswith("The simplest good pipeline has resampler none and model logistic.")
    assert not any(finding.startswith("Imputers:") for finding in verdict.findings)
