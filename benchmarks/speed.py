"""Time foldwise from a cold start against two hand-written baselines that do the same work, and time its reruns."""

import argparse
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from baselines.steps import MAX_CATEGORY_COUNT
from datasets import CLASSIFICATION_DATASETS, load_flat_table
from measure import (
    BYTES_PER_MB,
    FOLDWISE,
    REPOSITORY_DIRECTORY,
    REQUESTED_CORE_COUNT,
    SNAKEMAKE,
    Measurement,
    describe_hardware,
    measure_command,
    print_table,
)

BASELINES_DIRECTORY = REPOSITORY_DIRECTORY / "benchmarks" / "baselines"
BENCHMARK_CONFIG_PATH = REPOSITORY_DIRECTORY / "config" / "benchmark.yaml"
# `racing` is foldwise with `racing: true`, which does less work than the others.
BASELINE_NAMES = ("script", "workflow", "racing")
DEFAULT_RUN = "default"
# The baselines fail on thyroid: their SMOTE cannot resample its class of two rows.
DEFAULT_CASES = ("telco:script+workflow", DEFAULT_RUN, "adult:script", "hmeq:script", "bank:script", "titanic:script")


class BenchmarkCase(NamedTuple):
    """A dataset and the baselines to run on it, or `DEFAULT_RUN` without baselines."""

    name: str
    baseline_names: list[str]


def parse_case(text: str) -> BenchmarkCase:
    """Parse a command-line argument such as "telco:script+workflow" or "default"."""
    name, _, baselines = text.partition(":")
    baseline_names = baselines.split("+") if baselines else []
    for baseline_name in baseline_names:
        if baseline_name not in BASELINE_NAMES:
            raise argparse.ArgumentTypeError(f"unknown baseline {baseline_name!r}; expected one of {BASELINE_NAMES}")
    return BenchmarkCase(name, baseline_names)


def report_run(
    dataset_name: str, run_name: str, measurement: Measurement, scores_path: Path | None = None
) -> dict[str, object]:
    """Print and return the result row of a run. `scores_path` is a CSV file with the `macro_f1` of each pipeline."""
    row: dict[str, object] = {
        "table": dataset_name,
        "run": run_name,
        "seconds": round(measurement.seconds, 1),
        "steal seconds": round(measurement.steal_seconds, 1),
        "peak MB": round(measurement.peak_mb),
        "mean macro F1": "",
    }
    if scores_path is not None:
        scores = pd.read_csv(scores_path)["macro_f1"]
        row["mean macro F1"] = round(float(scores.mean()), 4)
    print(row, flush=True)
    return row


def compare_with_baselines(
    dataset_name: str, baseline_names: Sequence[str], data_directory: Path, work_directory: Path
) -> pd.DataFrame:
    """Run the benchmark grid with foldwise and with each baseline, all from the same flat file."""
    # If adult's `?` is a missing value, the baselines' IterativeImputer overflows. So it is left as a category.
    table = load_flat_table(data_directory, dataset_name, parse_missing_marker=False)
    # The baselines ignore a column with many categories, which foldwise may model as free text.
    category_counts = table.select_dtypes(exclude="number").nunique()
    table = table.drop(columns=category_counts.index[category_counts > MAX_CATEGORY_COUNT])
    table_path = work_directory / f"{dataset_name}.csv"
    table.to_csv(table_path)
    target = CLASSIFICATION_DATASETS[dataset_name].target

    def run_foldwise(run_name: str, *, is_raced: bool) -> dict[str, object]:
        project_directory = work_directory / run_name
        init_options = ["--data", table_path, "--target", target, "--id", table.index.name]
        measure_command([FOLDWISE, "init", project_directory, *init_options], work_directory)
        config_options = ["--configfile", BENCHMARK_CONFIG_PATH, "--config", f"racing={is_raced}"]
        command = [SNAKEMAKE, "track", "--cores", REQUESTED_CORE_COUNT, *config_options]
        measurement = measure_command(command, project_directory)
        return report_run(dataset_name, run_name, measurement, project_directory / "results/leaderboard.csv")

    rows = [run_foldwise("foldwise", is_raced=False)]
    if "racing" in baseline_names:
        rows.append(run_foldwise("racing", is_raced=True))
    core_count = os.process_cpu_count()
    if "script" in baseline_names:
        command = [sys.executable, BASELINES_DIRECTORY / "script.py", table_path, target, core_count]
        measurement = measure_command(command, work_directory / "script")
        rows.append(report_run(dataset_name, "script", measurement, work_directory / "script/scores.csv"))
    if "workflow" in baseline_names:
        overrides = [f"table={table_path}", f"target={target}"]
        command = [SNAKEMAKE, "-s", BASELINES_DIRECTORY / "Snakefile", "--cores", core_count, "--config", *overrides]
        measurement = measure_command(command, work_directory / "workflow")
        rows.append(report_run(dataset_name, "workflow", measurement))

    results = pd.DataFrame(rows)
    results["× foldwise"] = (results["seconds"] / results["seconds"].iloc[0]).round(2)
    return results


def measure_default_round(data_directory: Path, work_directory: Path) -> list[dict[str, object]]:
    """Measure the telco project's default run, its reruns, and the default run on two cores and on one."""
    main_project = work_directory / "all_cores"
    two_core_project = work_directory / "two_cores"
    one_core_project = work_directory / "one_core"
    for project_directory in (main_project, two_core_project, one_core_project):
        measure_command([FOLDWISE, "init", "."], project_directory)

    def run_snakemake(
        run_name: str, project_directory: Path, *arguments: str, core_count: int = REQUESTED_CORE_COUNT
    ) -> dict[str, object]:
        command = [SNAKEMAKE, *arguments, "--cores", core_count, "--config", f"data_dir={data_directory / 'telco'}"]
        return report_run("telco", run_name, measure_command(command, project_directory))

    rows = [run_snakemake("default run", main_project)]
    print(f"results/ holds {_get_directory_size_mb(main_project / 'results'):.0f} MB")
    rows.append(run_snakemake("nothing to do", main_project))
    rows.append(run_snakemake("dry run", main_project, "--dry-run"))
    _edit_logistic_config(main_project / "config/config.yaml")
    rows.append(run_snakemake("leaderboard after editing logistic", main_project, "leaderboard"))
    rows.append(run_snakemake("default run on two cores", two_core_project, core_count=2))
    rows.append(run_snakemake("default run on one core", one_core_project, core_count=1))
    return rows


def _get_directory_size_mb(directory: Path) -> float:
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file()) / BYTES_PER_MB


def _edit_logistic_config(config_path: Path) -> None:
    config_text = config_path.read_text()
    config_path.write_text(config_text.replace("models: [logistic,", "models: [{method: logistic, C: 0.05},"))


def measure_default_run(data_directory: Path, work_directory: Path, round_count: int) -> pd.DataFrame:
    """Return the medians of `round_count` rounds. On a shared machine, a run on all cores varies by about 10%."""
    rows = []
    for round_index in range(round_count):
        rows += measure_default_round(data_directory, work_directory / str(round_index))
    runs = pd.DataFrame(rows).groupby("run", sort=False)
    summary = runs["seconds"].agg(["median", "min", "max"])
    summary["steal seconds"] = runs["steal seconds"].median()
    summary["peak MB"] = runs["peak MB"].max()
    summary["× default run"] = (summary["median"] / summary["median"].iloc[0]).round(3)
    return summary.reset_index()


def main() -> None:
    """Run the benchmark, and print one table per case."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory of the public datasets")
    parser.add_argument(
        "cases",
        nargs="*",
        type=parse_case,
        default=[parse_case(text) for text in DEFAULT_CASES],
        help=f"default: {' '.join(DEFAULT_CASES)}",
    )
    parser.add_argument("--rounds", type=int, default=5, help=f"the number of rounds of the case `{DEFAULT_RUN}`")
    parser.add_argument("--keep", action="store_true", help="keep the temporary directories of the runs")
    arguments = parser.parse_args()

    print(describe_hardware())
    data_directory = arguments.data.resolve()
    for case in arguments.cases:
        with tempfile.TemporaryDirectory(prefix=f"speed-{case.name}-", delete=not arguments.keep) as directory:
            if case.name == DEFAULT_RUN:
                results = measure_default_run(data_directory, Path(directory), arguments.rounds)
            else:
                results = compare_with_baselines(case.name, case.baseline_names, data_directory, Path(directory))
        print_table(results)


if __name__ == "__main__":
    main()
