"""The coverage of the 95% intervals of weighted scores, and of weighted differences between two fixed models.

Samples are drawn from a finite population, whose weighted scores are the true values. Nothing is fitted.

    python benchmarks/weighted_coverage.py [--samples 100] [--sigmas 0.5 1 1.5] [--seed 0]
"""

import argparse
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from unittest import mock

import numpy as np
import pandas as pd
from scipy.special import expit

from foldwise.comparison.contributions import ScoreContributions
from foldwise.comparison.paired_tests import ALPHA, compute_pairwise_differences
from foldwise.metrics.base import Metric
from foldwise.metrics.classification import LOG_LOSS, MACRO_F1, ROC_AUC
from foldwise.metrics.estimation import estimate_score
from foldwise.metrics.regression import MAE, R2, RMSE
from foldwise.model_selection.blocks import assign_blocks
from foldwise.postprocessing.predictions import Predictions
from foldwise.serving.model_comparison import NOMINAL_ALPHA

METRICS_BY_TASK = {"classification": (MACRO_F1, ROC_AUC, LOG_LOSS), "regression": (RMSE, MAE, R2)}
POPULATION_SIZE = 200_000
ROW_COUNT = 400
GROUP_SIZE = 10
GROUP_VARIANCE_FRACTION = 0.5  # of the errors and of the log weights
# With correlated weights, the change in the log scale of each model's errors per standard deviation of the log weight.
ERROR_SLOPES = np.array([0.3, -0.1])


@dataclass(frozen=True, kw_only=True)
class Population:
    """Rows with two models' predictions. Each `group_size` consecutive rows form a group."""

    y: np.ndarray
    predictions: list[Predictions]
    sample_weight: np.ndarray
    group_size: int

    def draw_sample(self, rng: np.random.Generator) -> Population:
        """Draw `ROW_COUNT` rows, a group at a time."""
        group_indices = rng.integers(len(self.y) // self.group_size, size=ROW_COUNT // self.group_size)
        indices = np.ravel(group_indices[:, None] * self.group_size + np.arange(self.group_size))
        return Population(
            y=self.y[indices],
            predictions=[item.take(indices) for item in self.predictions],
            sample_weight=self.sample_weight[indices],
            group_size=self.group_size,
        )

    @property
    def groups(self) -> np.ndarray | None:
        """The group of each row, or None if the rows are independent."""
        return np.arange(len(self.y)) // self.group_size if self.group_size > 1 else None


def simulate_population(
    rng: np.random.Generator, task: str, *, sigma: float, is_correlated: bool, is_grouped: bool
) -> Population:
    """Simulate log-normal weights. If `is_correlated`, one model errs more where they are large, and the other less."""
    group_size = GROUP_SIZE if is_grouped else 1
    group_effects = rng.normal(size=(3, POPULATION_SIZE // group_size)).repeat(group_size, axis=1)
    row_effects = rng.normal(size=(3, POPULATION_SIZE))
    effects = np.sqrt(GROUP_VARIANCE_FRACTION) * group_effects + np.sqrt(1 - GROUP_VARIANCE_FRACTION) * row_effects
    log_weights = effects[0]
    # The scales are equal at the weighted mean of `log_weights`, so the two models have similar weighted scores.
    error_scales = np.exp(is_correlated * ERROR_SLOPES[:, None] * (log_weights - sigma))
    signal = rng.normal(size=POPULATION_SIZE)
    estimates = signal + 0.5 * error_scales * effects[1:]

    if task == "classification":
        y = (rng.random(POPULATION_SIZE) < expit(2 * signal - 1.5)).astype(int)
        predictions = [
            Predictions(np.column_stack([1 - probability, probability]), (probability > 0.5).astype(int))
            for probability in expit(2 * estimates - 1.5)
        ]
    else:
        y = signal + 0.5 * rng.normal(size=POPULATION_SIZE)
        predictions = [Predictions(values[:, None], values) for values in estimates]
    return Population(y=y, predictions=predictions, sample_weight=np.exp(sigma * log_weights), group_size=group_size)


def covers_score(sample: Population, metric: Metric, true_score: float) -> bool:
    """Return whether the first model's interval contains `true_score`. Giving no interval makes no false claim."""

    def check_interval() -> bool:
        low, high = estimate_score(
            metric,
            sample.y,
            sample.predictions[:1],
            groups=sample.groups,
            sample_weight=sample.sample_weight,
            random_state=0,
        ).get_bounds()
        return not (true_score < low or true_score > high)

    # The interval is a union, so the slow bootstrap matters only if the other intervals miss.
    with mock.patch("foldwise.metrics.estimation.compute_bootstrap_interval", return_value=[]):
        is_covered = check_interval()
    return is_covered or check_interval()


def check_difference(sample: Population, metric: Metric, true_difference: float) -> dict[str, bool]:
    """Test the first score minus the second against `true_difference`.

    `difference` is whether the 95% interval contains it. `false_claim` is whether it is rejected at the level of
    `foldwise evaluate --against` with a single criterion, which is the least conservative test of two models.
    """
    blocks = assign_blocks(len(sample.y), groups=sample.groups)
    contributions = [
        ScoreContributions.from_rows(
            metric, sample.y, [predictions], block_assignments=blocks, sample_weight=sample.sample_weight
        )
        for predictions in sample.predictions
    ]

    def is_rejected(alpha: float) -> bool:
        differences, half_widths = compute_pairwise_differences(contributions, alpha)
        return bool(abs(metric.sign * differences[0, 1] - true_difference) > metric.width_factor * half_widths[0, 1])

    return {"difference": not is_rejected(ALPHA), "false_claim": is_rejected(NOMINAL_ALPHA)}


def measure_coverage(
    population: Population, metrics: Sequence[Metric], sample_count: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Return the coverage of the `score` and of the `difference`, and the `false_claim` rate, by metric."""
    rows = []
    for metric in metrics:
        first, second = [metric.score(population.y, item, population.sample_weight) for item in population.predictions]
        for _ in range(sample_count):
            sample = population.draw_sample(rng)
            rows.append(
                {
                    "metric": metric.name,
                    "score": covers_score(sample, metric, first),
                    **check_difference(sample, metric, first - second),
                }
            )
    return pd.DataFrame(rows).groupby("metric").mean()


def main() -> None:
    """Print the coverage by scenario, and by metric."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=100, help="per scenario and metric")
    parser.add_argument("--sigmas", type=float, nargs="+", default=[0.5, 1, 1.5])
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    tables = {}
    scenarios = itertools.product(arguments.sigmas, [False, True], [False, True], METRICS_BY_TASK)
    for sigma, is_correlated, is_grouped, task in scenarios:
        rng = np.random.default_rng([arguments.seed, round(100 * sigma), is_correlated, is_grouped])
        population = simulate_population(rng, task, sigma=sigma, is_correlated=is_correlated, is_grouped=is_grouped)
        coverage = measure_coverage(population, METRICS_BY_TASK[task], arguments.samples, rng)
        tables[sigma, is_correlated, is_grouped, task] = coverage
    table = pd.concat(tables, names=["sigma", "correlated", "grouped", "task"])
    for levels in (["sigma", "correlated", "grouped"], ["sigma", "metric"]):
        print(table.groupby(levels).mean().round(3).to_string())


if __name__ == "__main__":
    main()
