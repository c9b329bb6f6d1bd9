"""Compare foldwise's defaults with AutoGluon and with one early-stopped LightGBM, on three 70/30 splits of each table.

Each tool's predictions are cached in the work directory, so a tool is not run twice on a split.
AutoGluon needs a separate environment, with the CPU build of PyTorch and then
`autogluon.tabular[lightgbm,catboost,xgboost,fastai]==1.6.3`. It is run on the first split of all tables but ratios,
and on every split of thyroid.TSH, where a few rows dominate the score. On the large tables it uses no bagging.
"""

import argparse
import itertools
import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import CLASSIFICATION_DATASETS, REGRESSION_PROBLEMS, load_flat_table
from generators import generate_financial_ratios, generate_hospital_stays, generate_house_prices, generate_orders
from measure import (
    FOLDWISE,
    REQUESTED_CORE_COUNT,
    SNAKEMAKE,
    Measurement,
    describe_hardware,
    measure_command,
    print_table,
)
from sklearn.metrics import f1_score, r2_score, roc_auc_score, root_mean_squared_error
from sklearn.model_selection import train_test_split

TABLE_GENERATORS = {
    "ratios": generate_financial_ratios,
    "houses": generate_house_prices,
    "stays": generate_hospital_stays,
    "orders": generate_orders,
}
TABLE_NAMES = [*CLASSIFICATION_DATASETS, "ratios", *REGRESSION_PROBLEMS, "houses", "stays", "orders"]
LARGE_TABLE_NAMES = ("california.value", "diamonds.price", "adult", "orders")

# A tool's name is also the stem of its cached files.
FOLDWISE_TOOL = "foldwise"
AUTOGLUON_TOOL = "autogluon_all"
LIGHTGBM_TOOL = "lightgbm"
TOOLS = (FOLDWISE_TOOL, AUTOGLUON_TOOL, LIGHTGBM_TOOL)
LIGHTGBM_SCRIPT = Path(__file__).resolve().with_name("lightgbm_fit.py")
AUTOGLUON_SCRIPT = Path(__file__).resolve().with_name("autogluon_fit.py")
AUTOGLUON_EXCLUDED_TABLES = ("ratios",)
AUTOGLUON_BAG_COUNT = 5
AUTOGLUON_TIME_LIMITS = {"diamonds.price": 300, "orders": 300}
HIGH_VARIANCE_TABLES = ("thyroid.TSH",)

TEST_FRACTION = 0.3
MIN_PROBABILITY = 1e-6


@dataclass
class TableSplit:
    """One split of a table.

    Attributes
    ----------
    table_name : str
        One of `TABLE_NAMES`.
    directory : Path
        It has train.csv, test.csv without the target, and each tool's output.
    y_test : Series
        The target of the test rows, indexed by their ids.
    """

    table_name: str
    directory: Path
    y_test: pd.Series

    @property
    def target(self) -> str:
        """The name of the target column."""
        return self.y_test.name

    @property
    def is_regression(self) -> bool:
        """Whether the target is numeric."""
        return self.y_test.dtype == float

    @property
    def project_directory(self) -> Path:
        """The directory of the foldwise project."""
        return self.directory / FOLDWISE_TOOL


def load_table(data_directory: Path, table_name: str) -> tuple[pd.DataFrame, str]:
    """Return one of `TABLE_NAMES`, and its target column. Only a regression target has the dtype float."""
    if table_name in REGRESSION_PROBLEMS:
        dataset_name, target = REGRESSION_PROBLEMS[table_name]
        table = load_flat_table(data_directory, dataset_name).dropna(subset=target)
        return table.astype({target: float}), target
    if table_name in CLASSIFICATION_DATASETS:
        return load_flat_table(data_directory, table_name), CLASSIFICATION_DATASETS[table_name].target
    return TABLE_GENERATORS[table_name](np.random.default_rng(0)), "y"


def write_split(data_directory: Path, work_directory: Path, table_name: str, seed: int) -> TableSplit:
    """Split a table, stratified if it has classes, and write both parts to a subdirectory of `work_directory`."""
    table, target = load_table(data_directory, table_name)
    is_regression = table[target].dtype == float
    strata = None if is_regression else table[target]
    training_table, test_table = train_test_split(table, test_size=TEST_FRACTION, stratify=strata, random_state=seed)

    directory = work_directory / f"{table_name}-{seed}"
    directory.mkdir(parents=True, exist_ok=True)
    training_table.to_csv(directory / "train.csv")
    test_table.drop(columns=target).to_csv(directory / "test.csv")
    return TableSplit(table_name, directory, y_test=test_table[target])


def run_foldwise(split: TableSplit) -> list[Measurement]:
    """Create a project with the default config, predict the test rows, and return the measurement of each command."""
    project_directory = split.project_directory
    shutil.rmtree(project_directory, ignore_errors=True)
    file_options = ["--data", "train.csv", "--predict", "test.csv"]
    column_options = ["--target", split.target, "--id", split.y_test.index.name]
    measurements = [
        measure_command([FOLDWISE, "init", project_directory.name, *file_options, *column_options], split.directory),
        measure_command([SNAKEMAKE, "predict", "--cores", REQUESTED_CORE_COUNT], project_directory),
    ]
    shutil.copy(project_directory / "results/predictions.csv", split.directory / f"{FOLDWISE_TOOL}.csv")
    return measurements


def run_autogluon(split: TableSplit, python_path: Path) -> list[Measurement]:
    """Fit AutoGluon with the interpreter `python_path`, predict the test rows, and return the measurement."""
    metric = "root_mean_squared_error" if split.is_regression else "log_loss"
    bag_count = 0 if split.table_name in LARGE_TABLE_NAMES else AUTOGLUON_BAG_COUNT
    time_limit = AUTOGLUON_TIME_LIMITS.get(split.table_name, 0)
    command = [python_path, AUTOGLUON_SCRIPT, AUTOGLUON_TOOL, split.target, metric, bag_count, time_limit]
    return [measure_command(command, split.directory)]


def run_lightgbm(split: TableSplit) -> list[Measurement]:
    """Fit one LightGBM, predict the test rows, and return the measurement."""
    return [measure_command([sys.executable, LIGHTGBM_SCRIPT, LIGHTGBM_TOOL, split.target], split.directory)]


def run_unless_cached(split: TableSplit, tool: str, autogluon_python: Path | None) -> dict[str, float] | None:
    """Return the wall time and CPU time of `tool` on `split`, or None if it has no cached result and cannot be run."""
    timing_path = split.directory / f"{tool}.json"
    if timing_path.exists():
        return json.loads(timing_path.read_text())

    if tool == FOLDWISE_TOOL:
        measurements = run_foldwise(split)
    elif tool == LIGHTGBM_TOOL:
        measurements = run_lightgbm(split)
    elif autogluon_python is not None:
        measurements = run_autogluon(split, autogluon_python)
    else:
        return None
    timing = {
        "seconds": sum(measurement.seconds for measurement in measurements),
        "cpu_seconds": sum(measurement.cpu_seconds for measurement in measurements),
    }
    timing_path.write_text(json.dumps(timing))
    return timing


def score_predictions(split: TableSplit, tool: str) -> dict[str, float]:
    """Return the scores of the cached predictions of `tool`, by metric."""
    path = split.directory / f"{tool}.csv"
    predictions = pd.read_csv(path, dtype={split.target: split.y_test.dtype}, keep_default_na=False)
    predicted_ids = predictions.iloc[:, 0].astype(str).tolist()
    if predicted_ids != split.y_test.index.astype(str).tolist():
        raise ValueError(f"The row ids in {path} differ from those in test.csv.")
    if split.is_regression:
        return _score_regression(split.y_test, predictions)
    return _score_classification(split.y_test, predictions)


def _score_regression(y_test: pd.Series, predictions: pd.DataFrame) -> dict[str, float]:
    y_pred = predictions[y_test.name]
    scores = {"R²": r2_score(y_test, y_pred), "RMSE": root_mean_squared_error(y_test, y_pred)}
    if "low" in predictions:
        is_covered = y_test.reset_index(drop=True).between(predictions["low"], predictions["high"])
        scores["coverage"] = is_covered.mean()
    return scores


def _score_classification(y_test: pd.Series, predictions: pd.DataFrame) -> dict[str, float]:
    probabilities = predictions.filter(regex="^p_").rename(columns=lambda name: name.removeprefix("p_"))
    y_one_hot = y_test.to_numpy()[:, np.newaxis] == probabilities.columns.to_numpy()
    true_class_probabilities = (probabilities * y_one_hot).sum(axis=1)
    class_aucs = [
        roc_auc_score(is_class, probabilities[label])
        for label, is_class in zip(probabilities.columns, y_one_hot.T, strict=True)
        if is_class.any()
    ]
    return {
        "macro F1": f1_score(y_test, predictions[y_test.name], average="macro"),
        "log loss": -np.log(true_class_probabilities.clip(MIN_PROBABILITY)).mean(),
        "AUC": np.mean(class_aucs),
    }


def should_run(tool: str, table_name: str, seed: int) -> bool:
    """Return whether the benchmark includes `tool` on this split."""
    if tool == FOLDWISE_TOOL:
        return True
    if tool == LIGHTGBM_TOOL:
        return table_name in LARGE_TABLE_NAMES
    if table_name in AUTOGLUON_EXCLUDED_TABLES:
        return False
    return seed == 0 or table_name in HIGH_VARIANCE_TABLES


def print_means(title: str, results: pd.DataFrame) -> None:
    """Print the mean of `results` over the seeds, by table and tool."""
    means = results.drop(columns="seed").groupby(["table", "tool"], sort=False).mean()
    print(f"\n{title}:")
    print_table(means.round(4).reset_index())


def main() -> None:
    """Run the benchmark and print its tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory of the public datasets")
    parser.add_argument("work", type=Path, help="a directory for the splits and the predictions")
    parser.add_argument("--tables", nargs="+", choices=TABLE_NAMES, default=TABLE_NAMES)
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=TOOLS)
    parser.add_argument("--splits", type=int, default=3, help="the number of splits per table")
    parser.add_argument("--autogluon", type=Path, help="the Python interpreter of AutoGluon's environment")
    arguments = parser.parse_args()

    rows = []
    for table_name, seed in itertools.product(arguments.tables, range(arguments.splits)):
        split = write_split(arguments.data, arguments.work.resolve(), table_name, seed)
        for tool in arguments.tools:
            if not should_run(tool, table_name, seed):
                continue
            timing = run_unless_cached(split, tool, arguments.autogluon)
            if timing is not None:
                rows.append(
                    {"table": table_name, "seed": seed, "tool": tool, **score_predictions(split, tool), **timing}
                )

    results = pd.DataFrame(rows)
    print(describe_hardware())
    print_means("The mean of the splits", results)
    print_means("The first split", results[results["seed"] == 0])


if __name__ == "__main__":
    main()
