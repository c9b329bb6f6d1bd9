"""The choice of the recommended pipeline."""

import pytest

from foldwise.comparison.findings import format_recommendation, format_recommendation_reason
from foldwise.comparison.recommendation import recommend_pipeline
from tests.support.studies import SIMULATED_PIPELINES, simulate_comparison

COMPONENT_COMPLEXITIES = {"mean": 0, "knn": 1, "none": 0, "smote": 1, "m0": 0, "m1": 5}


def compute_complexity(pipeline_name):
    return sum(COMPONENT_COMPLEXITIES[component] for component in pipeline_name.split("/"))


@pytest.fixture(scope="module")
def comparison():
    """The simple model m0 is much worse than m1, and no other choice matters."""
    return simulate_comparison(row_count=4000, get_noise=lambda name: 2 if "m0" in name else 0.02)


@pytest.fixture(scope="module")
def recommendation(comparison):
    return recommend_pipeline(comparison, {name: compute_complexity(name) for name in SIMULATED_PIPELINES})


def test_simplest_pipeline_within_margin_is_recommended(recommendation):
    assert recommendation.pipeline_name == "mean/none/m1"


def test_worse_component_of_no_contender_is_to_be_avoided(recommendation):
    assert recommendation.components_to_avoid == {"model": ["m0"]}


def test_recommendation_text_names_the_components(recommendation, comparison):
    expected = "The simplest good pipeline has imputer mean, resampler none and model m1."
    assert format_recommendation(recommendation) == expected
    assert format_recommendation_reason(recommendation, comparison).endswith("part of no contender: the model m0.")
