from types import SimpleNamespace

import pytest

from foldwise.tracking.registry import derive_model_name, format_run_estimate


@pytest.mark.parametrize(
    ("experiment_name", "expected"),
    [("churn", "churn"), ("team/churn:2", "team-churn-2"), ("/Users/someone/lapse/", "lapse")],
)
def test_the_default_model_name_has_no_path(experiment_name, expected):
    assert derive_model_name(experiment_name) == expected


@pytest.mark.parametrize(
    ("metrics", "expected"),
    [
        (
            {"estimate_r2_low": 0.7, "estimate_r2": 0.8, "estimate_r2_high": 0.9},
            "r2 0.800 (95% interval 0.700 to 0.900)",
        ),
        ({"estimate_r2": 0.8}, "r2 0.800 (no interval)"),
        ({"holdout_r2": 0.8}, "no estimate"),
    ],
)
def test_the_estimate_is_read_from_the_metrics(metrics, expected):
    assert format_run_estimate(SimpleNamespace(data=SimpleNamespace(metrics=metrics))) == expected
