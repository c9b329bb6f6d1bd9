"""Score decisions on five 70/30 splits: with 5:1 costs, against the best threshold in hindsight, and with `min_recall`.

The projects that automl.py left in the same work directory are reused, since neither objective refits a pipeline.
"""

import argparse
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from automl import TableSplit, run_foldwise, write_split
from measure import REQUESTED_CORE_COUNT, SNAKEMAKE, measure_command, print_table

SPLIT_COUNT = 5
FALSE_NEGATIVE_COST = 5
FALSE_POSITIVE_COST = 1
MIN_RECALL = 0.9


class BinaryClasses(NamedTuple):
    """The labels of a binary target. The positive class is the minority."""

    positive: str
    negative: str


CLASSES_BY_TABLE = {
    "hmeq": BinaryClasses(positive="1", negative="0"),
    "bank": BinaryClasses(positive="yes", negative="no"),
}


def predict_with_objective(split: TableSplit, objective: dict[str, object]) -> pd.DataFrame:
    """Return the predictions for the test rows, with the config keys in `objective` overridden."""
    if not split.project_directory.exists():
        run_foldwise(split)
    config_path = split.directory / "objective.json"
    config_path.write_text(json.dumps(objective))
    command = [SNAKEMAKE, "predict", "--cores", REQUESTED_CORE_COUNT, "--configfile", config_path]
    measure_command(command, split.project_directory)
    return pd.read_csv(split.project_directory / "results/predictions.csv", dtype={split.target: str})


def compute_row_costs(is_positive: np.ndarray, is_flagged: np.ndarray) -> np.ndarray:
    """Return the cost of each decision. Both arguments are boolean arrays of shape (n_samples,)."""
    error_costs = np.where(is_positive, FALSE_NEGATIVE_COST, FALSE_POSITIVE_COST)
    return np.where(is_flagged == is_positive, 0, error_costs)


def score_cost_objective(split: TableSplit, classes: BinaryClasses) -> dict[str, float]:
    """Return the mean cost with `metric: cost`, and the lowest that any threshold reaches on the test rows."""
    cost_matrix = {
        classes.positive: {classes.negative: FALSE_NEGATIVE_COST},
        classes.negative: {classes.positive: FALSE_POSITIVE_COST},
    }
    predictions = predict_with_objective(split, {"metric": "cost", "costs": cost_matrix})
    is_positive = split.y_test.eq(classes.positive).to_numpy()
    is_flagged = predictions[split.target].eq(classes.positive).to_numpy()
    row_costs = compute_row_costs(is_positive, is_flagged)

    probabilities = predictions[f"p_{classes.positive}"].to_numpy()
    threshold_costs = [
        compute_row_costs(is_positive, probabilities >= threshold).mean() for threshold in np.unique(probabilities)
    ]
    return {
        "cost per row": row_costs.mean(),
        "its standard error": row_costs.std() / np.sqrt(len(row_costs)),
        "best in hindsight": min(threshold_costs),
    }


def score_recall_objective(split: TableSplit, classes: BinaryClasses) -> dict[str, float]:
    """Return the recall on the test rows with `min_recall` set to `MIN_RECALL`."""
    predictions = predict_with_objective(split, {"min_recall": MIN_RECALL})
    is_positive = split.y_test.eq(classes.positive).to_numpy()
    is_flagged = predictions[split.target].eq(classes.positive).to_numpy()
    return {f"recall at min_recall {MIN_RECALL}": is_flagged[is_positive].mean()}


def main() -> None:
    """Run the benchmark, and print the results by split and their means."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory of the public datasets")
    parser.add_argument("work", type=Path, help="a directory for the splits and the projects")
    arguments = parser.parse_args()

    rows = []
    for table_name, classes in CLASSES_BY_TABLE.items():
        for seed in range(SPLIT_COUNT):
            split = write_split(arguments.data, arguments.work.resolve(), table_name, seed)
            cost_scores = score_cost_objective(split, classes)
            recall_scores = score_recall_objective(split, classes)
            rows.append({"table": table_name, "seed": seed, **cost_scores, **recall_scores})

    results = pd.DataFrame(rows)
    means = results.drop(columns="seed").groupby("table").mean()
    print_table(results.round(4))
    print_table(means.round(4).reset_index())


if __name__ == "__main__":
    main()
