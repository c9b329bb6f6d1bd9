"""The comparison of a grid, on simulated predictions whose true differences are known."""

import numpy as np
import pytest

from foldwise.comparison.contributions import ScoreContributions
from foldwise.comparison.differences import Criterion, Outcome
from foldwise.comparison.grid import find_defeats
from foldwise.comparison.paired_tests import ALPHA, compute_pairwise_differences
from tests.support.studies import SIMULATED_PIPELINES, simulate_comparison


def test_large_difference_is_significant_and_small_one_is_inconclusive():
    def get_noise(pipeline_name):
        if "knn" in pipeline_name:
            return 1.5
        return 0.3 if "m1" in pipeline_name else 0.01

    comparison = simulate_comparison(row_count=8000, get_noise=get_noise, margin=0.004)

    pairs = {pair.axis: pair for pair in comparison.component_pairs}
    assert pairs["imputer"].winner == "mean"
    assert not any("knn" in name for name in comparison.contenders)
    assert pairs["model"].outcome is Outcome.INCONCLUSIVE
    assert pairs["model"].sample_size_factor > 1


def test_almost_identical_pipelines_are_equivalent():
    comparison = simulate_comparison(row_count=8000, get_noise=lambda name: 0.02)
    assert {pair.outcome for pair in comparison.component_pairs} == {Outcome.EQUIVALENT}
    assert len(comparison.contenders) >= 7


def test_components_are_compared_only_on_matched_pipelines():
    comparison = simulate_comparison(
        row_count=3000,
        get_noise=lambda name: 2 if "m1" in name else 0.5,
        pipeline_names=[*SIMULATED_PIPELINES, "native/none/m0"],
    )
    native_pairs = [pair for pair in comparison.component_pairs if "native" in pair.names]
    assert [pair.matched_count for pair in native_pairs] == [1, 1]
    assert [pair.winner for pair in native_pairs] == [None, None]


def test_secondary_metric_never_outweighs_primary_metric():
    def make_contributions(score):
        by_block = np.random.default_rng(int(score * 100)).normal(0, 1e-4, 100)
        return ScoreContributions(score, [by_block], np.zeros(5))

    contributions = {
        "a": {"primary": make_contributions(0.9), "secondary": make_contributions(0.1)},
        "b": {"primary": make_contributions(0.5), "secondary": make_contributions(0.7)},
    }
    criteria = [Criterion(name, name, margin=0.01) for name in ("primary", "secondary")]
    assert list(find_defeats(contributions, criteria)) == ["b"]


def test_primary_metric_is_the_only_criterion_without_decision_tuning():
    comparison = simulate_comparison(
        row_count=3000, get_bias=lambda name: 1.0 if "smote" in name else 0.0, tune_decisions=False
    )
    assert [criterion.name for criterion in comparison.criteria] == ["macro_f1"]
    assert comparison.uncalibrated_pairs == []


@pytest.mark.parametrize(("is_duplicate", "pair_count"), [(False, 15), (True, 1)])
def test_tied_pipelines_count_once_only_if_their_predictions_agree(is_duplicate, pair_count):
    block_sums = np.random.default_rng(0).normal(0, 1e-4, (6, 100))
    contributions = {"best": {"accuracy": ScoreContributions(0.9, [block_sums[0]], np.zeros(5))}}
    for index in range(1, 6):
        by_block = [block_sums[1 if is_duplicate else index]]
        contributions[f"tied{index}"] = {"accuracy": ScoreContributions(0.5, by_block, np.zeros(5))}
    pair = [contributions[name]["accuracy"] for name in ("best", "tied1")]
    _, half_widths = compute_pairwise_differences(pair, alpha=ALPHA / 2 / pair_count)

    defeats = find_defeats(contributions, [Criterion("accuracy", "accuracy", margin=0.01)])

    assert defeats["tied1"].half_width == pytest.approx(half_widths[0, 1])
