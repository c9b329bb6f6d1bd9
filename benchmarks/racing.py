"""Compare a raced run with an exhaustive one: on grids with a known ranking, and with the default grid on real tables.

Every pipeline is fitted on every fold, and the race is replayed on those predictions.
"""

import argparse
import itertools
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from automl import TABLE_NAMES, TableSplit, score_predictions, write_split
from honesty import make_training_data
from joblib import Parallel, delayed
from measure import print_table
from verdicts import (
    GRID_GENERATORS,
    collect_claims,
    cross_validate_pipeline,
    get_true_claims,
    make_grid_folds,
    score_claims,
)

from foldwise.comparison.contributions import compute_contributions
from foldwise.comparison.grid import SharedRows, SharedScores, compare_pipelines
from foldwise.config.schema import Config, load_config
from foldwise.ensemble.model import FittedPipeline
from foldwise.ensemble.refit import refit_pipeline
from foldwise.ensemble.selector import ENSEMBLE_STRATEGY, EnsembleSelector
from foldwise.errors import NotApplicableError
from foldwise.metrics.base import Metric
from foldwise.model_selection.folds import Folds
from foldwise.model_selection.out_of_fold import OutOfFoldPredictions
from foldwise.model_selection.preprocessing import preprocess_splits
from foldwise.model_selection.training import FoldResult, Trainer, train_folds
from foldwise.model_selection.training_data import TrainingData
from foldwise.pipeline.grid import Grid, PipelineSpec
from foldwise.project import create_project
from foldwise.racing.elimination import Eliminator, Entrant
from foldwise.racing.scoring import select_first_folds
from foldwise.racing.state import HALF_COUNT, HalfRace, Race, list_rounds
from foldwise.validation.preparation import prepare_dataset

ENSEMBLE_SIZE = Config.model_fields["ensemble_size"].default


def replay_race(
    out_of_fold: Mapping[str, OutOfFoldPredictions], folds: Folds, metric: Metric, storing_names: Sequence[str] = ()
) -> Race:
    """Run all rounds with the default config. `storing_names` are the pipelines that store training rows."""
    eliminator = Eliminator(
        folds,
        metric=metric,
        strategy=ENSEMBLE_STRATEGY,
        max_size=ENSEMBLE_SIZE,
        tune_decisions=True,
        allow_training_rows=False,
        margin=None,
        seed=0,
    )
    halves = [HalfRace() for _ in range(HALF_COUNT)]
    for fit_count, (half_index, half) in itertools.product(list_rounds(folds.fold_count), enumerate(halves)):
        split_count = fit_count * folds.splits_per_fit
        entrants = {
            name: Entrant(np.concatenate(predictions.y_scores[:split_count]), name in storing_names)
            for name, predictions in out_of_fold.items()
            if name not in half.eliminations
        }
        half.eliminations |= eliminator.find_eliminations(entrants, half_index=half_index, fit_count=fit_count)
    return Race(halves)


def get_fitted_fraction(race: Race, name: str, folds: Folds) -> float:
    """Return the fraction of its folds on which a pipeline is fitted."""
    return race.stopped[name].fit_count / folds.fits_per_repeat if name in race.stopped else 1


def score_shared_rows(
    out_of_fold: Mapping[str, OutOfFoldPredictions], race: Race, folds: Folds, metric: Metric
) -> SharedRows | None:
    """Return the contributions of all pipelines on the folds before the first was stopped, without their results."""
    if not race.shared_fit_count:
        return None
    first_folds = select_first_folds(folds, race.shared_fit_count, seed=0)
    row_indices = pd.Index(folds.get_test_indices(folds.repeats[0]))
    scores = {}
    for name, predictions in out_of_fold.items():
        y_score = np.concatenate(predictions.y_scores)
        y_scores = [y_score[row_indices.get_indexer(split.test_indices)] for split in first_folds.splits]
        first_predictions = OutOfFoldPredictions.from_scores(y_scores, first_folds, metric)
        scores[name] = SharedScores(None, compute_contributions(first_predictions, first_folds, metric))
    return SharedRows(first_folds, scores)


def run_known_truth_trial(grid_name: str, row_count: int, seed: int) -> dict[str, object]:
    """Race one generated grid, and judge the claims of its verdict."""
    grid = GRID_GENERATORS[grid_name](np.random.default_rng([seed, row_count]), row_count)
    folds = make_grid_folds(grid, seed)
    out_of_fold = {name: cross_validate_pipeline(pipeline, grid, folds) for name, pipeline in grid.pipelines.items()}
    race = replay_race(out_of_fold, folds, grid.metric)
    contributions = {
        name: compute_contributions(predictions, folds, grid.metric)
        for name, predictions in out_of_fold.items()
        if name not in race.stopped
    }
    shared_rows = score_shared_rows(out_of_fold, race, folds, grid.metric)
    comparison = compare_pipelines(
        contributions, folds, metric=grid.metric, tune_decisions=True, shared_rows=shared_rows
    )
    true_claims = get_true_claims(grid)
    scores = score_claims(collect_claims(comparison), true_claims)
    return {
        "grid": grid_name,
        "rows": row_count,
        "any false claim": scores["any false claim"],
        "every best pipeline survives": race.stopped.keys() <= true_claims.worse_pipelines,
        "components found": scores["components found"],
        "fits": np.mean([get_fitted_fraction(race, name, folds) for name in out_of_fold]),
    }


@dataclass
class FittedGrid:
    """The default grid on one split of a real table. Each dict is by pipeline name."""

    split: TableSplit
    config: Config
    data: TrainingData
    specs: dict[str, PipelineSpec] = field(default_factory=dict)
    fits: dict[str, list[FoldResult]] = field(default_factory=dict)
    out_of_fold: dict[str, OutOfFoldPredictions] = field(default_factory=dict)
    refitted: dict[str, FittedPipeline] = field(default_factory=dict)

    @property
    def metric(self) -> Metric:
        """The primary metric."""
        return self.data.folds.task.scorer.create_metric(self.config.objective)

    @property
    def storing_names(self) -> list[str]:
        """The pipelines that store training rows."""
        return [name for name, fits in self.fits.items() if fits[0].stores_rows]

    def cross_validate(self, specs: Mapping[str, PipelineSpec]) -> None:
        """Fit `specs` on all folds. A pipeline that does not apply to the table is omitted."""
        folds = self.data.folds
        preprocessed = {}
        for name, spec in specs.items():
            key = (spec.feature_set.name, spec.imputer.name)
            try:
                if key not in preprocessed:
                    preprocessor = self.data.make_fold_preprocessor_for(spec)
                    preprocessed[key] = preprocess_splits(preprocessor, folds.fit_splits, inner_fold_count=0)
                self.fits[name] = train_folds(Trainer.from_spec(spec), preprocessed[key], keep_first_model=False)
            except NotApplicableError:
                continue
            y_scores = folds.partition_by_split([fit.y_score for fit in self.fits[name]])
            self.out_of_fold[name] = OutOfFoldPredictions.from_scores(y_scores, folds, self.metric)
            self.specs[name] = spec

    def compute_test_loss(self, excluded_names: Sequence[str] = ()) -> float:
        """Return the RMSE or the log loss on the test rows of an ensemble that is selected without `excluded_names`."""
        excluded_names = [*excluded_names, *self.storing_names]
        candidates = {name: item for name, item in self.out_of_fold.items() if name not in excluded_names}
        selector = EnsembleSelector(candidates, self.data.folds, metric=self.metric, max_size=ENSEMBLE_SIZE)
        ensemble = selector.fit_ensemble()
        rows = self.data.dataset.load_prediction_rows(self.config.data_directory, self.config.predict, [])
        task = self.data.folds.task
        y_scores = {}
        for name in ensemble.weights:
            if name not in self.refitted:
                self.refitted[name] = refit_pipeline(self.specs[name], self.data)
            X = self.refitted[name].preprocessor.transform(rows.to_pipeline_input())
            y_scores[name] = task.predictor.predict_scores(self.refitted[name].estimator, X)
        predictions = ensemble.predict(y_scores)
        columns = {self.split.target: task.target.decode(predictions.y_pred)}
        table = pd.DataFrame(columns | task.formatter.get_output_columns(predictions), index=self.split.y_test.index)
        table.to_csv(self.split.directory / "ensemble.csv")
        scores = score_predictions(self.split, "ensemble")
        return scores["RMSE" if self.split.is_regression else "log loss"]


def fit_default_grid(split: TableSplit) -> FittedGrid:
    """Cross-validate the pipelines of the config that `foldwise init` writes for `split`."""
    options = {"target": split.target, "id": split.y_test.index.name}
    train_path = split.directory / "train.csv"
    create_project(split.project_directory, train_path, options, predict_path=split.directory / "test.csv")
    config = load_config(yaml.safe_load((split.project_directory / "config/config.yaml").read_text()))
    dataset = prepare_dataset(config, config.data_directory, holdout_fraction=0, seed=config.seed)
    grid = FittedGrid(split, config, make_training_data(dataset, config))
    grid.cross_validate(Grid(config).pipelines)
    return grid


def compare_final_models(grid: FittedGrid) -> dict[str, object]:
    """Race a fitted grid, and return what that saves and what it costs."""
    folds = grid.data.folds
    race = replay_race(grid.out_of_fold, folds, grid.metric, grid.storing_names)
    seconds = {name: sum(fit.seconds["fit"] for fit in fits) for name, fits in grid.fits.items()}
    fractions = [get_fitted_fraction(race, name, folds) for name in seconds]
    contributions = {name: compute_contributions(item, folds, grid.metric) for name, item in grid.out_of_fold.items()}
    comparison = compare_pipelines(contributions, folds, metric=grid.metric, tune_decisions=True)
    leader = max(
        comparison.contenders, key=lambda name: comparison.get_signed_score(name, comparison.ranking_criterion)
    )
    return {
        "table": grid.split.table_name,
        "pipelines stopped": len(race.stopped) / len(seconds),
        "fitting time": np.average(fractions, weights=list(seconds.values())),
        "exhaustive leader survives": leader not in race.stopped,
        "test loss": grid.compute_test_loss(list(race.stopped)) / grid.compute_test_loss(),
    }


def run_real_trial(data_directory: Path, table_name: str, seed: int) -> dict[str, object]:
    """Apply `compare_final_models` to one 70/30 split of a table."""
    with tempfile.TemporaryDirectory() as directory:
        return compare_final_models(fit_default_grid(write_split(data_directory, Path(directory), table_name, seed)))


def main() -> None:
    """Run the benchmark and print its tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the directory of the data sets; without it, grids are generated")
    parser.add_argument("--names", nargs="+", choices=TABLE_NAMES, default=["hmeq", "bank", "thyroid", "ames", "telco"])
    parser.add_argument("--splits", type=int, default=3, help="the number of splits per data set")
    parser.add_argument("--tables", type=int, default=50, help="the number of generated tables per grid and row count")
    parser.add_argument("--rows", type=int, nargs="+", default=[4_000], help="their row counts")
    parser.add_argument("--grids", nargs="+", choices=list(GRID_GENERATORS), default=list(GRID_GENERATORS))
    parser.add_argument("--first-seed", type=int, default=0, help="the seed of the first generated table")
    parser.add_argument("--jobs", type=int, default=-1, help="the number of processes; by default one per core")
    arguments = parser.parse_args()

    if arguments.data:
        splits = itertools.product(arguments.names, range(arguments.splits))
        trials = [delayed(run_real_trial)(arguments.data, name, seed) for name, seed in splits]
        keys = ["table"]
    else:
        seeds = range(arguments.first_seed, arguments.first_seed + arguments.tables)
        tables = itertools.product(arguments.grids, arguments.rows, seeds)
        trials = [delayed(run_known_truth_trial)(*table) for table in tables]
        keys = ["grid", "rows"]
    results = pd.DataFrame(Parallel(n_jobs=arguments.jobs)(trials))
    print_table(results.groupby(keys, sort=False).mean().round(3).reset_index())


if __name__ == "__main__":
    main()
