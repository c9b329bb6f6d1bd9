"""Measure how often `foldwise diff` reports an edit as better or worse, on tables whose useful columns are known.

Each run compares a linear model with a booster, and selects an ensemble of them. Its edits are another seed, one more
column of noise, and one useful column fewer. The last is also tested as a feature set within one run.
"""

import argparse
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from known_truth import SyntheticGrid, SyntheticPipeline
from lightgbm import LGBMClassifier, LGBMRegressor
from measure import print_table
from sklearn.linear_model import LinearRegression, LogisticRegression
from verdicts import cross_validate_pipeline, make_grid_folds

from foldwise.comparison.contributions import compute_contributions
from foldwise.comparison.grid import compare_pipelines
from foldwise.comparison.outcomes import RelativeOutcome
from foldwise.config.objective import Objective
from foldwise.data.scheme import Scheme
from foldwise.diff.pairing import PairedRuns, compare_snapshots
from foldwise.diff.snapshot import FINAL_MODEL, ScoredRows, Snapshot, SnapshotHeader, TargetInfo, ValidationInfo
from foldwise.ensemble.selector import EnsembleSelector
from foldwise.metrics.classification import MACRO_F1
from foldwise.metrics.regression import RMSE
from foldwise.model_selection.folds import Folds
from foldwise.model_selection.out_of_fold import OutOfFoldPredictions

TASK_NAMES = ("classification", "regression")
COLUMNS = [0, 1, 2, 3]
WITH_NOISE_COLUMN = [*COLUMNS, 4]
WITHOUT_USEFUL_COLUMN = COLUMNS[:-1]
USEFUL_WEIGHT_RANGE = (0.2, 1)
DECIDED_OUTCOMES = (RelativeOutcome.BETTER, RelativeOutcome.WORSE)
BOOSTER_PARAMS = {"n_estimators": 20, "learning_rate": 0.2, "num_leaves": 8, "subsample": 0.7, "subsample_freq": 1}


@dataclass
class SimulatedRun:
    """The folds of a run, and each pipeline's predictions by model name."""

    grid: SyntheticGrid
    folds: Folds
    out_of_fold: dict[str, OutOfFoldPredictions]


def generate_table(task_name: str, row_count: int, seed: int) -> SyntheticGrid:
    """Return a table with a nonlinear signal. The weight of the last of `COLUMNS` varies between tables."""
    rng = np.random.default_rng([seed, row_count])
    X = rng.normal(size=(row_count, len(WITH_NOISE_COLUMN)))
    signal = X[:, 0] + X[:, 1] + 0.7 * X[:, 1] * X[:, 2] + rng.uniform(*USEFUL_WEIGHT_RANGE) * X[:, 3]
    outcome = signal + rng.logistic(size=row_count)
    if task_name == "regression":
        return SyntheticGrid(X, outcome, {}, metric=RMSE)
    return SyntheticGrid(X, (outcome > 2).astype(int), {}, metric=MACRO_F1)


def simulate_run(grid: SyntheticGrid, columns: list[int], seed: int) -> SimulatedRun:
    """Cross-validate both models on `columns`. `seed` determines the folds and the booster's samples."""
    folds = make_grid_folds(grid, seed)
    is_regression = grid.metric is RMSE
    booster_class = LGBMRegressor if is_regression else LGBMClassifier
    models = {
        "linear": LinearRegression() if is_regression else LogisticRegression(solver="newton-cholesky"),
        "booster": booster_class(**BOOSTER_PARAMS, n_jobs=1, verbose=-1, random_state=seed),
    }
    out_of_fold = {
        name: cross_validate_pipeline(SyntheticPipeline(model, columns), grid, folds) for name, model in models.items()
    }
    return SimulatedRun(grid, folds, out_of_fold)


def create_snapshot(run: SimulatedRun) -> Snapshot:
    """Select the run's ensemble, and return what the workflow would store."""
    folds = run.folds
    selector = EnsembleSelector(run.out_of_fold, folds, metric=run.grid.metric, max_size=len(run.out_of_fold))
    predictions = {name: folds.sort_predictions(item.predict_repeats(folds)) for name, item in run.out_of_fold.items()}
    predictions[FINAL_MODEL] = folds.sort_predictions(list(map(selector.predict_nested, folds.scored_folds_by_repeat)))
    classes = [] if run.grid.metric is RMSE else folds.task.target.output_names
    header = SnapshotHeader(
        target=TargetInfo(task=folds.task.name, name="y", classes=classes),
        validation=ValidationInfo(scheme=Scheme.RANDOM, training_fraction=folds.mean_training_row_count / len(folds.y)),
        objective=Objective(metric=run.grid.metric.name),
        tune_decisions=True,
        labelled_count=len(folds.y),
        feature_hashes={},
        leakage_candidates=[],
    )
    indices = folds.scored_indices
    rows = ScoredRows(
        id_hashes=indices,
        column_names=np.array(["row"]),
        value_hashes=indices[None].astype(np.uint64),
        y=folds.y[indices],
        fold_assignments=folds.fold_assignments,
    )
    return Snapshot(header=header, rows=rows, predictions=predictions)


def is_feature_set_worse(full_run: SimulatedRun, reduced_run: SimulatedRun) -> bool:
    """Return whether the verdict of one run with both feature sets finds the reduced one worse."""
    folds = full_run.folds
    metric = full_run.grid.metric
    contributions = {
        f"{prefix}mean/none/{name}": compute_contributions(predictions, folds, metric)
        for prefix, run in (("", full_run), ("reduced/", reduced_run))
        for name, predictions in run.out_of_fold.items()
    }
    comparison = compare_pipelines(contributions, folds, metric=metric, tune_decisions=True)
    return any(pair.axis == "feature_set" and pair.winner == "all" for pair in comparison.component_pairs)


def _has_outcome(paired_runs: PairedRuns, outcomes: Sequence[RelativeOutcome] = DECIDED_OUTCOMES) -> bool:
    return any(result.outcome in outcomes for result in (paired_runs.final, *paired_runs.pipelines.values()))


def run_trial(task_name: str, row_count: int, seed: int) -> dict[str, object]:
    """Generate one table, and return what is reported about each edit."""
    grid = generate_table(task_name, row_count, seed)
    first_run = simulate_run(grid, COLUMNS, seed)
    reduced_run = simulate_run(grid, WITHOUT_USEFUL_COLUMN, seed)
    edited_runs = [simulate_run(grid, COLUMNS, seed + 1), simulate_run(grid, WITH_NOISE_COLUMN, seed), reduced_run]
    snapshot = create_snapshot(first_run)
    reseeded, with_noise, reduced = [compare_snapshots(snapshot, create_snapshot(run)) for run in edited_runs]
    return {
        "task": task_name,
        "rows": row_count,
        "seed: final": reseeded.final.outcome in DECIDED_OUTCOMES,
        "seed: any": _has_outcome(reseeded),
        "noise: final": with_noise.final.outcome in DECIDED_OUTCOMES,
        "noise: any": _has_outcome(with_noise),
        "drop: final": reduced.final.outcome is RelativeOutcome.WORSE,
        "drop: any": _has_outcome(reduced, [RelativeOutcome.WORSE]),
        "drop: feature set": is_feature_set_worse(first_run, reduced_run),
    }


def summarize_trials(trials: Sequence[dict[str, object]]) -> pd.DataFrame:
    """Return the rates by task and row count."""
    return pd.DataFrame(trials).groupby(["task", "rows"], sort=False).mean().map("{:.1%}".format).reset_index()


def main() -> None:
    """Run the benchmark and print its table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=200, help="the number of tables per task and row count")
    parser.add_argument("--rows", type=int, nargs="+", default=[400, 2_000], help="the row counts")
    parser.add_argument("--first-seed", type=int, default=0, help="the seed of the first table")
    parser.add_argument("--jobs", type=int, default=-1, help="the number of processes; by default one per core")
    arguments = parser.parse_args()

    seeds = range(arguments.first_seed, arguments.first_seed + arguments.tables)
    trials = itertools.product(TASK_NAMES, arguments.rows, seeds)
    print_table(summarize_trials(Parallel(n_jobs=arguments.jobs)(delayed(run_trial)(*trial) for trial in trials)))


if __name__ == "__main__":
    main()
