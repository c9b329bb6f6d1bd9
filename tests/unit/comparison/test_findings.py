"""The sentences that state the outcome of the comparison."""

import pytest

from foldwise.comparison.differences import Criterion, PairedComparison, ScoreDifference
from foldwise.comparison.findings import (
    FINAL_MODEL,
    describe_components,
    describe_ensemble,
    describe_resampling,
    format_recommendation_reason,
)
from foldwise.comparison.recommendation import Recommendation, recommend_pipeline
from tests.support.studies import simulate_comparison

PIPELINE = "mean/none/logistic"
MACRO_F1 = Criterion("macro_f1", "macro F1", margin=0.01)
LOG_LOSS = Criterion("log_loss", "log loss", margin=0.01)


def make_pair(leader, trailer, value, half_width):
    return PairedComparison([ScoreDifference(leader, trailer, MACRO_F1, value, half_width)], axis="imputer")


def describe_imputers(*pairs):
    recommendation = Recommendation(PIPELINE, PIPELINE, PIPELINE, list(pairs), components_to_avoid={})
    return describe_components(recommendation, row_count=1000)


def test_each_alternative_is_described_by_its_outcome():
    paragraphs = describe_imputers(
        make_pair("mean", "mode", 0.02, 0.04),
        make_pair("mean", "median", 0.001, 0.002),
        make_pair("mean", "constant", 0.05, 0.01),
        make_pair("knn", "mean", 0.03, 0.01),
    )
    assert paragraphs == [
        "Imputers: constant is worse than mean, by 0.050 in macro F1. "
        "knn is on average better than mean, by 0.030 in macro F1. "
        "median is practically equivalent to mean. "
        "The comparison of mode with mean is inconclusive; about 4,000 rows would be needed to resolve it."
    ]


def test_inconclusive_comparison_of_a_raced_grid_asks_for_no_further_rows():
    pair = PairedComparison([ScoreDifference("mean", "knn", MACRO_F1, 0.01, 0.05)], axis="imputer")
    name = "mean/none/logistic"
    recommendation = Recommendation(name, name, name, pairs=[pair], components_to_avoid={})
    assert describe_components(recommendation, row_count=1000, is_raced=True) == [
        "Imputers: The comparison of knn with mean is inconclusive on the 1,000 shared rows."
    ]


def test_criterion_that_favors_the_other_side_is_named():
    differences = [
        ScoreDifference("mean", "knn", MACRO_F1, 0.05, 0.01),
        ScoreDifference("knn", "mean", LOG_LOSS, 0.05, 0.01),
    ]
    [paragraph] = describe_imputers(PairedComparison(differences, axis="imputer"))
    assert paragraph.endswith("by 0.050 in macro F1, though not in log loss.")


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        (make_pair(FINAL_MODEL, PIPELINE, 0.05, 0.01), f"is significantly better than the simplest, {PIPELINE}, by"),
        (make_pair(PIPELINE, FINAL_MODEL, 0.05, 0.01), f"worse than the simplest, {PIPELINE}, by 0.050 in macro F1."),
        (make_pair(FINAL_MODEL, PIPELINE, 0.001, 0.002), "is practically equivalent to the simplest"),
        (make_pair(FINAL_MODEL, PIPELINE, 0.02, 0.04), f"{PIPELINE}, is inconclusive; about 4,000 rows would be"),
    ],
    ids=["better", "worse", "equivalent", "inconclusive"],
)
def test_each_ensemble_outcome_is_described_once(pair, expected):
    [sentence] = describe_ensemble({"the simplest": pair, "the recommended": pair}, row_count=1000)
    assert expected in sentence


@pytest.mark.parametrize(
    ("pipeline_names", "expected"),
    [
        (["mean/none/m0"], "It is the only pipeline with a score"),
        (["mean/none/m0", "mean/none/m1"], "It is the only contender"),
    ],
)
def test_reason_states_that_there_is_no_alternative(pipeline_names, expected):
    comparison = simulate_comparison(pipeline_names=pipeline_names, get_noise=lambda name: 5 if "m1" in name else 0)
    recommendation = recommend_pipeline(comparison, dict.fromkeys(pipeline_names, 0))
    assert format_recommendation_reason(recommendation, comparison).startswith(expected)


def test_resampler_that_helps_only_before_tuning_is_named():
    comparison = simulate_comparison(
        row_count=4000,
        get_noise=lambda name: 0.3,
        get_bias=lambda name: 0 if "smote" in name else -2.5,
        calibrate=True,
    )
    [sentence] = describe_resampling(comparison)
    assert sentence.startswith("Resampling helps only before the decisions are tuned: smote wins by 0.")


@pytest.mark.parametrize(
    ("noises", "expected"),
    [
        ([0.1, 0.1], "Either of the two pipelines may be best. This one has the better log loss."),
        ([0.1, 0.1, 0.1], "Any of the 3 pipelines may be best. This one has the best log loss among them."),
        ([0.1, 0.1, 3], "2 of the 3 pipelines may be best. This one has the better log loss."),
        ([0.1, 3], "It is the only contender: the other pipeline is significantly worse."),
    ],
)
def test_reason_agrees_with_the_number_of_pipelines(noises, expected):
    noise_by_name = {f"mean/none/m{index}": noise for index, noise in enumerate(noises)}
    comparison = simulate_comparison(get_noise=noise_by_name.get, pipeline_names=list(noise_by_name))
    recommendation = recommend_pipeline(comparison, dict.fromkeys(noise_by_name, 0))
    assert format_recommendation_reason(recommendation, comparison).startswith(expected)
