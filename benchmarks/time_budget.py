"""Measure how closely the default run keeps to `time_budget`, and how many pipelines it fits."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import pandas as pd
from datasets import DATASETS, load_flat_table
from measure import FOLDWISE, REQUESTED_CORE_COUNT, SNAKEMAKE, describe_hardware, measure_command, print_table

from foldwise.execution.run_error import read_run_error


def measure_run(project_directory: Path, budget_seconds: int) -> dict[str, object]:
    """Run a project with a budget, and return its result row."""
    command = [str(SNAKEMAKE), "--cores", str(REQUESTED_CORE_COUNT), "--config", f"time_budget={budget_seconds}"]
    start_time = time.perf_counter()
    with (project_directory / "output.log").open("a") as stream:
        process = subprocess.run(command, cwd=project_directory, stdout=stream, stderr=stream, check=False)
    seconds = time.perf_counter() - start_time
    row = {"budget, s": budget_seconds, "run, s": round(seconds), "of the budget": f"{seconds / budget_seconds:.0%}"}
    if process.returncode:
        return row | {"outcome": read_run_error(project_directory)}
    scored_count = len(pd.read_csv(project_directory / "results/leaderboard.csv"))
    pipeline_count = len(list(project_directory.glob("results/cells/**/metrics.json")))
    return row | {"outcome": f"{scored_count} of {pipeline_count} pipelines"}


def main() -> None:
    """Run each case in a new project, and print one table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory of the public datasets")
    parser.add_argument("cases", nargs="+", help="such as hmeq:30, or hmeq:30:60 to continue with a second budget")
    parser.add_argument("--keep", action="store_true", help="keep the temporary directories of the runs")
    arguments = parser.parse_args()

    print(describe_hardware())
    rows = []
    for case in arguments.cases:
        dataset_name, *budgets = case.split(":")
        with tempfile.TemporaryDirectory(prefix=f"budget-{dataset_name}-", delete=not arguments.keep) as directory:
            table_path = Path(directory, "table.csv")
            load_flat_table(arguments.data, dataset_name).to_csv(table_path, index=False)
            target = DATASETS[dataset_name].target
            measure_command([FOLDWISE, "init", "project", "--data", table_path, "--target", target], Path(directory))
            for budget in budgets:
                rows.append({"table": dataset_name} | measure_run(Path(directory, "project"), int(budget)))
                print(rows[-1], flush=True)
    print_table(pd.DataFrame(rows))


if __name__ == "__main__":
    main()
