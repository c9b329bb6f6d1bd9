"""Fixtures for the tests of the ensemble package."""

import pytest

from tests.support.studies import build_study
from tests.support.tables import make_regression_table


@pytest.fixture(scope="package")
def classification_study(tmp_path_factory):
    """An ensemble of two pipelines with disjoint features, neither of which uses `count` or `member`."""
    return build_study(
        tmp_path_factory.mktemp("classification"),
        pipeline_names=["first/mean/none/logistic", "second/median/none/logistic"],
        feature_sets=[{"name": "first", "keep": ["a"]}, {"name": "second", "keep": ["b", "colour"]}],
        holdout=0.2,
        min_recall=0.8,
    )


@pytest.fixture(scope="package")
def regression_study(tmp_path_factory):
    """One pipeline, whose target has the name of an interval bound."""
    return build_study(
        tmp_path_factory.mktemp("regression"),
        make_regression_table().rename(columns={"y": "high"}),
        pipeline_names=["mean/none/linear"],
        task="regression",
        target="high",
    )
