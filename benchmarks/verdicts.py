"""Measure the verdict's error rate and power on grids with a known ranking, and those of a t-test on fold scores."""

import argparse
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from known_truth import CLASSIFICATION_GRIDS, SyntheticGrid, SyntheticPipeline
from known_truth_regression import REGRESSION_GRIDS
from measure import print_table
from scipy import stats
from sklearn.base import clone

from foldwise.comparison.contributions import compute_contributions
from foldwise.comparison.grid import GridComparison, compare_pipelines
from foldwise.comparison.paired_tests import ALPHA
from foldwise.inspection.associations import adjust_holm
from foldwise.metrics.base import Metric, skip_validation
from foldwise.metrics.regression import RegressionMetric
from foldwise.model_selection.folds import Folds, make_folds
from foldwise.model_selection.out_of_fold import OutOfFoldPredictions
from foldwise.model_selection.splits import Splitter
from foldwise.tasks.classification.task import ClassificationTask
from foldwise.tasks.regression.task import RegressionTask
from foldwise.tasks.task import Task

GRID_GENERATORS = CLASSIFICATION_GRIDS | REGRESSION_GRIDS
FOLD_COUNT = 5
MIN_STANDARD_ERROR = 1e-12
# Qualities that agree to this many decimals are equal.
QUALITY_DECIMALS = 9


@dataclass(kw_only=True)
class Claims:
    """The differences in a grid, either the true ones or those that a test reports as significant.

    Attributes
    ----------
    worse_pipelines : set of str
        The pipelines that are worse than another.
    component_pairs : set of tuple of str
        The components that differ, as (better, worse).
    """

    worse_pipelines: set[str]
    component_pairs: set[tuple[str, str]]


def _fit_task(grid: SyntheticGrid) -> Task:
    if isinstance(grid.metric, RegressionMetric):
        return RegressionTask.from_values("y", grid.y)
    return ClassificationTask.from_labels([str(label) for label in np.unique(grid.y)], grid.y)


def make_grid_folds(grid: SyntheticGrid, seed: int) -> Folds:
    """Split the rows of `grid` as the default config does."""
    splitter = Splitter(_fit_task(grid), grid.y, groups=grid.groups, times=grid.times)
    return make_folds(splitter, fold_count=FOLD_COUNT, repeat_count=None, holdout_fraction=0, seed=seed)


def cross_validate_pipeline(pipeline: SyntheticPipeline, grid: SyntheticGrid, folds: Folds) -> OutOfFoldPredictions:
    """Return the out-of-fold predictions of `pipeline`, with decision rules that are tuned for the grid's metric."""
    X = grid.X[:, pipeline.feature_indices]
    y_scores = []
    for train_indices, test_indices in folds.fit_splits:
        with skip_validation():
            model = clone(pipeline.model).fit(X[train_indices], grid.y[train_indices])
            y_scores.append(folds.task.predictor.predict_scores(model, X[test_indices]))
    return OutOfFoldPredictions.from_scores(folds.partition_by_split(y_scores), folds, grid.metric)


def run_paired_row_test(out_of_fold: dict[str, OutOfFoldPredictions], folds: Folds, metric: Metric) -> Claims:
    """Return the claims of foldwise's comparison. `out_of_fold` is by pipeline name."""
    contributions = {
        name: compute_contributions(predictions, folds, metric) for name, predictions in out_of_fold.items()
    }
    return collect_claims(compare_pipelines(contributions, folds, metric=metric, tune_decisions=True))


def collect_claims(comparison: GridComparison) -> Claims:
    """Return the differences that `comparison` reports as significant."""
    component_pairs = set()
    for pair in comparison.component_pairs + comparison.uncalibrated_pairs:
        for difference in pair.eligible_differences:
            if difference.is_significant:
                component_pairs.add((difference.leader, difference.trailer))
    return Claims(worse_pipelines=set(comparison.defeats), component_pairs=component_pairs)


def run_fold_t_test(out_of_fold: dict[str, OutOfFoldPredictions], folds: Folds, metric: Metric) -> Claims:
    """Return the claims of the baseline, a t-test on the fold scores. `out_of_fold` is by pipeline name."""
    scores = pd.DataFrame(
        {name: _score_first_repeat(predictions, folds, metric) for name, predictions in out_of_fold.items()}
    )
    best_name = scores.mean().idxmax()
    other_names = scores.columns.drop(best_name)
    pipeline_differences = [scores[best_name] - scores[name] for name in other_names]
    is_pipeline_worse = _is_significant_by_t_test(pipeline_differences, folds)

    component_scores = {
        component: scores.filter(like=component).mean(axis=1) for component in _list_components(out_of_fold)
    }
    pairs = _list_ordered_pairs({component: values.mean() for component, values in component_scores.items()})
    component_differences = [component_scores[leader] - component_scores[trailer] for leader, trailer in pairs]
    is_pair_significant = _is_significant_by_t_test(component_differences, folds)
    return Claims(
        worse_pipelines=set(other_names[is_pipeline_worse]),
        component_pairs=set(itertools.compress(pairs, is_pair_significant)),
    )


def _score_first_repeat(out_of_fold: OutOfFoldPredictions, folds: Folds, metric: Metric) -> list[float]:
    predictions = out_of_fold.predict_folds()
    return [
        metric.compute_signed_score(folds.get_y_test(index), predictions[index])
        for index in folds.scored_folds_by_repeat[0]
    ]


def _is_significant_by_t_test(score_differences: Sequence[pd.Series], folds: Folds) -> np.ndarray:
    """Apply Nadeau and Bengio's corrected t-test, with Holm's correction, to each series of differences by fold."""
    differences = np.array(score_differences)
    _, fold_count = differences.shape
    test_train_ratio = np.mean([len(split.test_indices) / len(split.train_indices) for split in folds.splits])
    standard_errors = np.sqrt((1 / fold_count + test_train_ratio) * differences.var(axis=1, ddof=1))
    t_statistics = np.abs(differences.mean(axis=1)) / standard_errors.clip(MIN_STANDARD_ERROR)
    p_values = 2 * stats.t.sf(t_statistics, fold_count - 1)
    return adjust_holm(p_values) < ALPHA


def _list_components(pipeline_names: Iterable[str]) -> list[str]:
    return sorted({*name.split("/") for name in pipeline_names})


def _get_axis(component: str) -> str:
    return component[0]


def _list_ordered_pairs(score_by_component: dict[str, float]) -> list[tuple[str, str]]:
    """Return every two components of one axis, the one with the higher score first."""
    pairs = []
    for first, second in itertools.combinations(score_by_component, 2):
        if _get_axis(first) != _get_axis(second):
            continue
        if score_by_component[first] >= score_by_component[second]:
            pairs.append((first, second))
        else:
            pairs.append((second, first))
    return pairs


def get_true_claims(grid: SyntheticGrid) -> Claims:
    """Return all differences that `grid` has by construction."""
    qualities = pd.Series({name: pipeline.quality for name, pipeline in grid.pipelines.items()})
    is_worse = (qualities.max() - qualities).round(QUALITY_DECIMALS) > 0
    component_qualities = {
        component: qualities.filter(like=component).mean().round(QUALITY_DECIMALS)
        for component in _list_components(grid.pipelines)
    }
    component_pairs = {
        (better, worse)
        for better, worse in _list_ordered_pairs(component_qualities)
        if component_qualities[better] > component_qualities[worse]
    }
    return Claims(worse_pipelines=set(qualities.index[is_worse]), component_pairs=component_pairs)


def score_claims(claims: Claims, true_claims: Claims) -> dict[str, float]:
    """Return whether `claims` has errors, and the fractions of the true differences that it includes."""
    are_pipelines_correct = claims.worse_pipelines <= true_claims.worse_pipelines
    are_components_correct = claims.component_pairs <= true_claims.component_pairs
    return {
        "any false claim": not (are_pipelines_correct and are_components_correct),
        "best stays": are_pipelines_correct,
        "pipelines found": _compute_recall(claims.worse_pipelines, true_claims.worse_pipelines),
        "components found": _compute_recall(claims.component_pairs, true_claims.component_pairs),
    }


def _compute_recall[Claim](reported: set[Claim], expected: set[Claim]) -> float:
    if not expected:
        return np.nan
    return len(reported & expected) / len(expected)


def run_trial(grid_name: str, row_count: int, seed: int) -> list[dict[str, object]]:
    """Generate one table, and return one result row for each of the two tests."""
    rng = np.random.default_rng([seed, row_count])
    grid = GRID_GENERATORS[grid_name](rng, row_count)
    folds = make_grid_folds(grid, seed)
    out_of_fold = {name: cross_validate_pipeline(pipeline, grid, folds) for name, pipeline in grid.pipelines.items()}
    claims_by_test = {
        "fold t-test": run_fold_t_test(out_of_fold, folds, grid.metric),
        "paired rows": run_paired_row_test(out_of_fold, folds, grid.metric),
    }
    true_claims = get_true_claims(grid)
    return [
        {"grid": grid_name, "rows": row_count, "test": test_name, **score_claims(claims, true_claims)}
        for test_name, claims in claims_by_test.items()
    ]


def summarize_trials(results: pd.DataFrame) -> pd.DataFrame:
    """Return the mean rates by grid and row count, with those of the two tests joined by a semicolon."""
    rates = results.groupby(["grid", "rows", "test"], sort=False).mean()
    percentages = rates.map("{:.1%}".format, na_action="ignore")
    summary = percentages.groupby(["grid", "rows"], sort=False).agg(lambda values: "; ".join(values.dropna()))
    return summary.reset_index()


def main() -> None:
    """Run the benchmark and print its table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=200, help="the number of tables per grid and row count")
    parser.add_argument("--rows", type=int, nargs="+", default=[400, 4_000], help="the row counts")
    parser.add_argument("--grids", nargs="+", choices=list(GRID_GENERATORS), default=list(GRID_GENERATORS))
    parser.add_argument("--first-seed", type=int, default=0, help="the seed of the first table")
    parser.add_argument("--jobs", type=int, default=-1, help="the number of processes; by default one per core")
    arguments = parser.parse_args()

    print("Each value: the fold t-test; paired rows.")
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.tables)
    trials = itertools.product(arguments.grids, arguments.rows, seeds)
    rows_by_trial = Parallel(n_jobs=arguments.jobs)(
        delayed(run_trial)(grid_name, row_count, seed) for grid_name, row_count, seed in trials
    )
    results = pd.DataFrame([*rows for rows in rows_by_trial])
    print_table(summarize_trials(results))


if __name__ == "__main__":
    main()
