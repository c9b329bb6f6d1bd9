"""The sentences that describe the final model."""

from dataclasses import replace

import pytest

from foldwise.diagnostics.model_description import check_operating_point, describe_intervals, describe_threshold
from foldwise.ensemble.summary import OperatingPointScores
from foldwise.postprocessing.operating_point import OperatingPoint


@pytest.fixture
def thresholded_summary(study):
    rates = OperatingPointScores(recall=0.7, precision=0.6, flag_share=0.25)
    return study.model_summary.model_copy(update={"operating_point": rates, "thresholds": {"yes": 0.3}})


def test_threshold_is_described_with_its_rates(thresholded_summary):
    assert describe_threshold(thresholded_summary, "yes") == [
        "A row is predicted as 'yes' from a probability of 0.300. "
        "On held-out rows that flags 25.0%, with recall 0.700 and precision 0.600."
    ]


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("min_recall", 0.72, []),
        ("min_precision", 0.9, ["`min_precision: 0.9` is not attained: on held-out rows the precision is 0.600."]),
        ("flag_share", 0.5, ["`flag_share: 0.5` is not attained: on held-out rows the share is 0.250."]),
    ],
)
def test_missed_operating_point_causes_a_warning(study, thresholded_summary, key, value, expected):
    metric = replace(study.metric, operating_point=OperatingPoint(key, value, class_index=1))
    assert check_operating_point(thresholded_summary, metric) == expected


def test_intervals_are_described_with_coverage_and_width(study):
    summary = study.model_summary.model_copy(update={"coverage": 0.9, "median_width": 0.25})
    assert describe_intervals(summary) == [
        "The prediction intervals have a nominal coverage of 90% on new rows, and a median width of 0.250."
    ]
