"""Measure how each rule's time and the run's memory grow with ten times the rows, the columns or the classes."""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from measure import (
    FOLDWISE,
    REQUESTED_CORE_COUNT,
    SNAKEMAKE,
    describe_hardware,
    measure_command,
    print_table,
    read_job_times,
)

TARGET = "y"
INFORMATIVE_COLUMN_COUNT = 8
CATEGORICAL_COLUMN_STEP = 4
CATEGORY_THRESHOLDS = [-1, -0.3, 0.3, 1]
MISSING_FRACTION = 0.1


class TableShape(NamedTuple):
    """The size of a generated table."""

    row_count: int
    column_count: int
    class_count: int


SHAPES_BY_DIMENSION = {
    "columns": (TableShape(300, 200, 2), TableShape(300, 1_999, 2)),
    "classes": (TableShape(10_000, 12, 10), TableShape(10_000, 12, 100)),
    "rows": (TableShape(1_500, 12, 2), TableShape(15_000, 12, 2)),
}


def generate_table(shape: TableShape, seed: int) -> pd.DataFrame:
    """Return numeric and categorical columns with missing values, and a target that depends on the first few."""
    generator = np.random.default_rng(seed)
    y = generator.integers(shape.class_count, size=shape.row_count)
    values = generator.normal(size=(shape.row_count, shape.column_count))
    values[:, :INFORMATIVE_COLUMN_COUNT] += generator.normal(size=(shape.class_count, INFORMATIVE_COLUMN_COUNT))[y]
    columns = {f"x{index}": column.round(3) for index, column in enumerate(values.T)}
    for name in list(columns)[::CATEGORICAL_COLUMN_STEP]:
        columns[name] = np.array(list("abcde"))[np.digitize(columns[name], CATEGORY_THRESHOLDS)]
    table = pd.DataFrame(columns).mask(generator.random(values.shape) < MISSING_FRACTION)
    return pd.concat([table, pd.Series(y, name=TARGET).map("class {}".format)], axis=1)


def measure_default_run(shape: TableShape, work_directory: Path, seed: int) -> pd.Series:
    """Run the config that `foldwise init` writes. Return the run's totals, and the CPU seconds of each rule."""
    work_directory.mkdir()
    table_path = work_directory / "table.csv"
    generate_table(shape, seed).to_csv(table_path, index=False)
    project_directory = work_directory / "project"
    measure_command([FOLDWISE, "init", project_directory, "--data", table_path, "--target", TARGET], work_directory)
    measurement = measure_command([SNAKEMAKE, "--cores", REQUESTED_CORE_COUNT], project_directory)
    job_times = read_job_times(project_directory)
    seconds_by_rule = job_times["cpu_seconds"].groupby(job_times["job"].str.partition("+")[0]).sum()
    totals = {"run, s": measurement.seconds, "run, CPU s": measurement.cpu_seconds, "peak MB": measurement.peak_mb}
    return pd.concat([pd.Series(totals), seconds_by_rule])


def main() -> None:
    """Run the benchmark, and print one table per dimension."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dimensions", nargs="*", choices=SHAPES_BY_DIMENSION, help="default: all")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the tables")
    parser.add_argument("--keep", action="store_true", help="keep the temporary directories of the runs")
    arguments = parser.parse_args()

    print(describe_hardware())
    for dimension in arguments.dimensions or SHAPES_BY_DIMENSION:
        small_shape, large_shape = SHAPES_BY_DIMENSION[dimension]
        with tempfile.TemporaryDirectory(prefix=f"growth-{dimension}-", delete=not arguments.keep) as directory:
            small = measure_default_run(small_shape, Path(directory, "small"), arguments.seed)
            large = measure_default_run(large_shape, Path(directory, "large"), arguments.seed)
        table = pd.DataFrame({"small": small, "large": large, "ratio": large / small})
        print(f"{small_shape} and {large_shape}")
        print_table(table.round(1).reset_index(names=dimension))


if __name__ == "__main__":
    main()
