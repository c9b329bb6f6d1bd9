"""The mean scores of components over matched pipelines."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.comparison.marginal_means import (
    Standing,
    build_marginal_means_table,
    compute_marginal_means,
    find_matched_pipelines,
)
from foldwise.comparison.recommendation import get_recommendation

GRIDS = st.sets(st.tuples(st.sampled_from("abc"), st.sampled_from("rs"), st.sampled_from("mno")), min_size=1)


def remove_imputer(pipeline_name):
    return pipeline_name.split("/", maxsplit=1)[1]


@given(GRIDS)
def test_matched_pipelines_differ_only_in_their_component(grid):
    pipeline_names = sorted("/".join(components) for components in grid)
    combinations = [remove_imputer(name) for name in pipeline_names]

    matched = find_matched_pipelines(pipeline_names, "imputer")

    assert len({tuple(map(remove_imputer, names)) for names in matched.values()}) == 1
    assert len(matched) == max(map(combinations.count, combinations))
    for imputer, names in matched.items():
        assert set(names) <= set(pipeline_names)
        assert all(name.startswith(f"{imputer}/") for name in names)


@pytest.fixture(scope="module")
def marginal_means(study):
    return compute_marginal_means(study.comparison_results)


def test_only_an_axis_with_alternatives_has_marginal_means(marginal_means):
    assert [mean.component for mean in marginal_means] == ["complete_case", "mean", "knn"]


def test_mean_over_one_pipeline_is_its_score_with_an_interval(study, marginal_means):
    scores = marginal_means[-1].scores
    assert scores["roc_auc"] == study.comparison_results.leaderboard.loc["knn/none/logistic", "roc_auc"]
    assert scores["roc_auc_low"] < scores["roc_auc"] < scores["roc_auc_high"] <= 1


def test_each_other_component_is_compared_with_the_recommended_one(study, marginal_means):
    [recommended] = [mean for mean in marginal_means if mean.standing is Standing.RECOMMENDED]
    assert recommended.pipeline_names == [get_recommendation(study.comparison_results).pipeline_name]
    for mean in marginal_means:
        if mean is not recommended:
            assert mean.pair.names == {mean.component, recommended.component}


def test_table_has_the_stored_columns(marginal_means):
    assert list(build_marginal_means_table(marginal_means)) == [
        "axis",
        "level",
        "roc_auc",
        "roc_auc_low",
        "roc_auc_high",
        "log_loss",
        "matched_cells",
        "standing",
    ]
