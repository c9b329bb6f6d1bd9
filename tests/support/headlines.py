"""Headlines with given values, for the tests of the interfaces that show them."""

from foldwise.comparison.differences import Outcome
from foldwise.comparison.outcomes import RelativeOutcome
from foldwise.diagnostics.headline import AxisEffect, Headline, SimpleAlternative
from foldwise.ensemble.summary import Baseline
from foldwise.metrics.estimate import Estimate


def make_effect(**values):
    defaults = {
        "axis": "imputer",
        "best": "mean",
        "worst": "knn",
        "difference": 0.025,
        "low": 0.01,
        "high": 0.04,
        "metric_title": "log loss",
        "outcome": Outcome.BETTER,
        "tied": ["native"],
    }
    return AxisEffect(**defaults | values)


def make_alternative(**values):
    defaults = {
        "pipeline_name": "mean/none/logistic",
        "ensemble_outcome": RelativeOutcome.INCONCLUSIVE,
        "score": 0.79,
        "fit_seconds": 0.0412,
        "ensemble_fit_seconds": 12.3,
    }
    return SimpleAlternative(**defaults | values)


def make_headline(**values):
    defaults = {
        "pipeline_names": ["mean/none/xgboost", "mean/none/logistic"],
        "metric_title": "macro F1",
        "estimate": Estimate(score=0.8, low=0.75, high=0.85, row_count=500),
        "holdout": None,
        "baseline": Baseline(score=0.4, policy="always predicting 'no'"),
        "is_better_than_baseline": True,
        "folds": "5 stratified folds",
        "qualifications": [],
        "warnings": [],
        "caveats": [],
        "effects": [make_effect()],
        "has_missing_values": True,
        "alternative": make_alternative(),
    }
    return Headline(**defaults | values)
