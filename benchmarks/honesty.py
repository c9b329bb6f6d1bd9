"""Compare the estimated score with the final model's score on a large test set, on synthetic tables.

Each trial makes the calls of the workflow's scripts in one process and on a small grid, so that it takes seconds. The
validation scheme is the one that foldwise selects.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from measure import describe_hardware, print_table
from scenarios import SCENARIO_GENERATORS, Scenario

from foldwise.config.schema import Config, load_config
from foldwise.data.dataset import Dataset
from foldwise.ensemble.assembly import assemble_final_model
from foldwise.ensemble.model import FinalModel
from foldwise.ensemble.refit import refit_pipeline
from foldwise.ensemble.selector import EnsembleSelector
from foldwise.model_selection.folds import make_folds_from_grouping
from foldwise.model_selection.out_of_fold import OutOfFoldPredictions
from foldwise.model_selection.training import Trainer
from foldwise.model_selection.training_data import TrainingData
from foldwise.pipeline.grid import Grid, PipelineSpec
from foldwise.tasks.registry import get_task
from foldwise.validation.preparation import prepare_dataset

# There is only one imputer, so all pipelines share the preprocessor of the first. The forest can memorize rows.
BASE_CONFIG = {
    "train": "train.feather",
    "target": "y",
    "imputers": ["mean"],
    "resamplers": ["none"],
    "models": [
        "logistic",
        {"method": "lightgbm", "n_estimators": 40, "learning_rate": 0.15},
        {"method": "extra_trees", "n_estimators": 20},
    ],
}


def load_scenario(scenario: Scenario, config: Config) -> tuple[Dataset, pd.DataFrame]:
    """Write the tables of `scenario` to files, and read them as the training dataset and the test features."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        training_directory = Path(temporary_directory, "train")
        test_directory = Path(temporary_directory, "test")
        _write_tables(scenario.training_tables, training_directory)
        _write_tables(scenario.test_tables, test_directory)
        dataset = prepare_dataset(config, training_directory)
        test_rows = dataset.preprocessor.transform_directory(test_directory, config.train)
    return dataset, test_rows.features


def _write_tables(tables: dict[str, pd.DataFrame], directory: Path) -> None:
    directory.mkdir()
    for stem, table in tables.items():
        table.reset_index(drop=True).to_feather(directory / f"{stem}.feather")


def make_training_data(dataset: Dataset, config: Config) -> TrainingData:
    """Split `dataset` into the folds that `config` specifies."""
    folds = make_folds_from_grouping(
        get_task(config.task).fit(dataset),
        dataset.y,
        dataset.grouping,
        fold_count=config.fold_count,
        repeat_count=config.repeat_count,
        holdout_fraction=0,
        seed=config.seed,
    )
    return TrainingData(dataset, folds)


def predict_out_of_fold(pipelines: Sequence[PipelineSpec], data: TrainingData) -> dict[str, list[np.ndarray]]:
    """Return, by pipeline name, an array of shape (n_test_samples, n_outputs) for each fold."""
    fold_preprocessor = data.make_fold_preprocessor_for(pipelines[0])
    y_scores = {pipeline.name: [] for pipeline in pipelines}
    for split in data.folds.splits:
        _, fold = fold_preprocessor.preprocess(split)
        for pipeline in pipelines:
            model, _ = Trainer.from_spec(pipeline).fit(fold)
            y_scores[pipeline.name].append(fold.task.predictor.predict_scores(model, fold.X_test))
    return y_scores


def fit_final_model(data: TrainingData, config: Config) -> FinalModel:
    """Cross-validate the grid, select an ensemble with its estimate, and refit it."""
    pipelines = Grid(config).pipelines
    metric = data.folds.task.scorer.create_metric(config.objective)
    candidates = {
        name: OutOfFoldPredictions.from_scores(y_scores, data.folds, metric)
        for name, y_scores in predict_out_of_fold(list(pipelines.values()), data).items()
    }
    selector = EnsembleSelector(candidates, data.folds, metric=metric, max_size=config.ensemble_size)
    selection = selector.cross_validate(config.seed)
    return assemble_final_model(
        [refit_pipeline(pipelines[name], data) for name in selection.ensemble.weights],
        selection,
        data,
        metric=metric,
        subgroups=[],
        predict_file=None,
        coverage=config.coverage,
        is_generated=True,
        code_key="",
        random_state=config.seed,
    )


def run_trial(scenario_name: str, seed: int, metric_name: str | None) -> dict[str, object]:
    """Generate one scenario, and compare the final model's estimate and intervals with the test rows."""
    scenario = SCENARIO_GENERATORS[scenario_name](np.random.default_rng(seed))
    metric_config = {"metric": metric_name} if metric_name else {}
    config = load_config(BASE_CONFIG | {"seed": seed} | metric_config | scenario.config)
    dataset, test_features = load_scenario(scenario, config)
    model = fit_final_model(make_training_data(dataset, config), config)

    y_test, _ = model.task.target.encode(scenario.test_tables["train"]["y"])
    predictions = model.predict(test_features)
    true_score = model.metric.score(y_test, predictions)
    low, high = model.estimate.get_bounds()
    is_regression = config.task == "regression"
    scale = abs(true_score) if is_regression else 1
    result = {
        "scheme": str(dataset.grouping.scheme),
        "optimism": model.metric.sign * (model.estimate.score - true_score) / scale,
        "coverage": low <= true_score <= high,
        "width": (high - low) / scale,
    }
    if is_regression:
        _, lower_bounds, upper_bounds = predictions.y_score.T
        result["prediction coverage"] = np.mean((lower_bounds <= y_test) & (y_test <= upper_bounds))
    return result


def summarize_trials(scenario_name: str, trials: pd.DataFrame) -> dict[str, str]:
    """Return one row of the table. A regression's optimism and width are relative to its true score."""
    is_regression = "prediction coverage" in trials
    number_format = ".1%" if is_regression else ".3f"
    scheme_fractions = trials["scheme"].value_counts(normalize=True)
    return {
        "table": scenario_name,
        "scheme": f"{scheme_fractions.index[0]} {scheme_fractions.iloc[0]:.0%}",
        "optimism": f"{trials['optimism'].mean():+{number_format}}",
        "coverage": f"{trials['coverage'].mean():.0%}",
        "median width": f"{trials['width'].median():{number_format}}",
        "prediction intervals": f"{trials['prediction coverage'].mean():.0%}" if is_regression else "",
    }


def main() -> None:
    """Run the benchmark and print its table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", choices=list(SCENARIO_GENERATORS), help="default: all")
    parser.add_argument("--runs", type=int, default=100, help="the number of trials per table")
    parser.add_argument("--first-seed", type=int, default=1_000, help="the seed of the first trial")
    parser.add_argument("--metric", help="a metric of the tables' task; default: macro F1 or RMSE")
    parser.add_argument("--jobs", type=int, default=-1, help="the number of processes; default: one per core")
    arguments = parser.parse_args()

    seeds = range(arguments.first_seed, arguments.first_seed + arguments.runs)
    rows = []
    for name in arguments.tables or SCENARIO_GENERATORS:
        trials = Parallel(arguments.jobs)(delayed(run_trial)(name, seed, arguments.metric) for seed in seeds)
        rows.append(summarize_trials(name, pd.DataFrame(trials)))
    print(describe_hardware())
    print_table(pd.DataFrame(rows))


if __name__ == "__main__":
    main()
