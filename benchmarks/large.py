"""Measure the default run on 10 and 100 times the competition's rows, and score it on 100,000 new customers."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import BIN_DIRECTORY, REQUESTED_CORE_COUNT, describe_hardware, measure_command, print_table
from sklearn.metrics import f1_score

from foldwise.example import ID_COLUMN, TARGET_COLUMN, generate_example_tables, write_example_data

COMPETITION_ROW_COUNT = 7_043
NEW_CUSTOMER_COUNT = 500_000  # a fifth of them are in the file to predict
MIN_PROBABILITY = 1e-6


def score_on_new_customers(project_directory: Path) -> dict[str, float]:
    """Predict newly generated customers with a project's final model, and return its macro F1 and log loss."""
    data_directory = project_directory / "new_customers"
    output_path = project_directory / "new_customers.csv"
    write_example_data(data_directory, NEW_CUSTOMER_COUNT)
    measure_command([BIN_DIRECTORY / "foldwise", "predict", data_directory, "-o", output_path], project_directory)
    predictions = pd.read_csv(output_path, index_col=ID_COLUMN)

    _, labels = generate_example_tables(NEW_CUSTOMER_COUNT)
    y_true = labels[predictions.index]
    row_indices = np.arange(len(y_true))
    column_indices = predictions.columns.get_indexer("p_" + y_true)
    true_class_probabilities = predictions.to_numpy()[row_indices, column_indices].astype(float)
    macro_f1 = f1_score(y_true, predictions[TARGET_COLUMN], average="macro")
    log_loss = -np.log(true_class_probabilities.clip(MIN_PROBABILITY)).mean()
    return {"macro F1": round(macro_f1, 4), "log loss": round(log_loss, 4)}


def measure_default_run(scale_factor: int, project_directory: Path) -> dict[str, float]:
    """Run the example project on `scale_factor` times the competition's rows, and return its time and memory."""
    measure_command([BIN_DIRECTORY / "foldwise", "init", "."], project_directory)
    row_count = COMPETITION_ROW_COUNT * scale_factor
    command = [BIN_DIRECTORY / "snakemake", "--cores", REQUESTED_CORE_COUNT, "--config", f"sample_rows={row_count}"]
    measurement = measure_command(command, project_directory)
    return {"seconds": round(measurement.seconds), "peak MB": round(measurement.peak_mb)}


def main() -> None:
    """Run the benchmark and print its table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scale_factors", type=int, nargs="*", default=[10, 100], help="multiples of the row count")
    parser.add_argument("--keep", action="store_true", help="keep the temporary directories of the runs")
    arguments = parser.parse_args()

    rows = []
    for scale_factor in arguments.scale_factors:
        with tempfile.TemporaryDirectory(prefix=f"large-{scale_factor}-", delete=not arguments.keep) as directory:
            resources = measure_default_run(scale_factor, Path(directory))
            scores = score_on_new_customers(Path(directory))
        rows.append({"scale factor": scale_factor, **resources, **scores})
    print(describe_hardware())
    print_table(pd.DataFrame(rows))


if __name__ == "__main__":
    main()
