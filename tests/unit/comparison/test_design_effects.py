import numpy as np
import pytest

from benchmarks import weighted_coverage
from foldwise.comparison.contributions import ScoreContributions
from foldwise.comparison.paired_tests import ALPHA, compute_half_width
from foldwise.metrics.classification import ACCURACY
from foldwise.metrics.regression import MAE, RMSE
from foldwise.model_selection.blocks import assign_blocks
from foldwise.postprocessing.predictions import Predictions

ROW_COUNT = 200
LOG_WEIGHTS = np.random.default_rng(1).normal(size=ROW_COUNT)


def compute_weighted_half_width(sample_weight):
    y, y_pred = np.random.default_rng(0).normal(size=(2, ROW_COUNT))
    contributions = ScoreContributions.from_rows(
        MAE,
        y,
        [Predictions(y_pred[:, None], y_pred)],
        block_assignments=assign_blocks(ROW_COUNT, groups=np.sqrt(np.arange(ROW_COUNT)).astype(int)),
        fold_assignments=[np.arange(ROW_COUNT) % 5],
        sample_weight=sample_weight,
    )
    return compute_half_width(contributions, ALPHA)


def test_equal_weights_give_exactly_the_unweighted_interval():
    assert compute_weighted_half_width(np.full(ROW_COUNT, 0.7)) == compute_weighted_half_width(None)


def test_nearly_equal_weights_give_nearly_the_unweighted_interval():
    assert compute_weighted_half_width(np.exp(1e-8 * LOG_WEIGHTS)) == pytest.approx(compute_weighted_half_width(None))


def test_the_interval_is_independent_of_the_unit_of_the_weights():
    weights = np.exp(LOG_WEIGHTS)
    assert compute_weighted_half_width(1e6 * weights) == pytest.approx(compute_weighted_half_width(weights))


@pytest.mark.parametrize("is_grouped", [False, True], ids=["rows", "groups"])
@pytest.mark.parametrize(
    ("task", "metric"), [("classification", ACCURACY), ("regression", RMSE)], ids=["accuracy", "rmse"]
)
def test_intervals_cover_with_weights_that_correlate_with_the_loss(task, metric, is_grouped):
    rng = np.random.default_rng(0)
    population = weighted_coverage.simulate_population(rng, task, sigma=1.5, is_correlated=True, is_grouped=is_grouped)
    rates = weighted_coverage.measure_coverage(population, [metric], 100, rng).loc[metric.name]
    assert rates["score"] >= 0.95
    assert rates["difference"] >= 0.95
    assert rates["false_claim"] <= 0.05
