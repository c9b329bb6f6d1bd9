"""Measure the CPU time and memory of every method, on example data of 1, 10 and 100 times the competition's size."""

import argparse
import functools
import itertools
import tempfile
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from large import COMPETITION_ROW_COUNT
from measure import (
    FOLDWISE,
    REQUESTED_CORE_COUNT,
    SAMPLE_INTERVAL_SECONDS,
    SNAKEMAKE,
    describe_hardware,
    measure_command,
    print_table,
    read_job_times,
)

from foldwise.config.raw_columns import request_panel_columns
from foldwise.pipeline.registry import IMPUTERS, MODELS, RESAMPLERS

RESAMPLER_MODEL_PAIRS = [
    *(("none", model) for model in MODELS),
    *itertools.product(["class_weight", "smote"], ["random_forest", "xgboost", "lightgbm"]),
    *((resampler, "logistic") for resampler in RESAMPLERS if resampler not in ("none", "log_target")),
]


def make_snakemake_arguments(scale_factor: int) -> list[str]:
    """Return the targets and the config that fit and explain every method, on one fold only."""
    targets = [f"results/work/explain/mean/{resampler}/{model}.pkl" for resampler, model in RESAMPLER_MODEL_PAIRS]
    # The telco tables are no panel.
    imputers = [name for name, spec in IMPUTERS.items() if spec.request_raw_columns is not request_panel_columns]
    targets += [f"results/work/impute/{imputer}/0.pkl" for imputer in imputers]
    config = {
        "imputers": imputers,
        "resamplers": list(RESAMPLERS),
        "models": list(MODELS),
        "sample_rows": COMPETITION_ROW_COUNT * scale_factor,
    }
    overrides = [f"{key}={value}" for key, value in config.items()]
    return [*targets, "--config", *overrides]


def get_stage_name(job_name: str) -> str:
    """Return the rule of a job such as "train+mean+smote+xgboost+0", with the components that determine its cost."""
    match job_name.split("+"):
        case ["impute", imputer, *_]:
            return f"impute {imputer}"
        case ["train", _, resampler, model, *_]:
            return f"train {resampler} {model}"
        case ["explain", _, _, model, *_]:
            return f"explain {model}"
        case [rule, *_]:
            return rule


def get_job_peak_mb(job: pd.Series, memory_samples: pd.DataFrame) -> float:
    """Return the peak memory of the process that ran `job`, a row of `read_job_times`, while it ran."""
    start_time = job["start_time"] - SAMPLE_INTERVAL_SECONDS
    end_time = job["start_time"] + job["seconds"] + SAMPLE_INTERVAL_SECONDS
    is_same_process = memory_samples["pid"] == job["pid"]
    is_during_job = memory_samples["timestamp"].between(start_time, end_time)
    return memory_samples.loc[is_same_process & is_during_job, "resident_mb"].max()


def measure_stages(scale_factor: int, config_overrides: Sequence[str]) -> pd.DataFrame:
    """Return each stage's median CPU time and peak memory. `config_overrides` are KEY=VALUE arguments of Snakemake."""
    command = [SNAKEMAKE, "--cores", REQUESTED_CORE_COUNT, *make_snakemake_arguments(scale_factor), *config_overrides]
    with tempfile.TemporaryDirectory() as temporary_directory:
        project_directory = Path(temporary_directory)
        measure_command([FOLDWISE, "init", "."], project_directory)
        measurement = measure_command(command, project_directory)
        jobs = read_job_times(project_directory)
    print(
        f"At {scale_factor}×: {measurement.seconds:.0f} s, peak {measurement.peak_mb:.0f} MB in all processes",
        flush=True,
    )

    jobs["peak_mb"] = jobs.apply(get_job_peak_mb, axis=1, memory_samples=measurement.memory_samples)
    stages = jobs.groupby(jobs["job"].map(get_stage_name), sort=False)
    columns = {
        f"s at {scale_factor}×": stages["cpu_seconds"].median().round(3),
        f"MB at {scale_factor}×": stages["peak_mb"].max().round(),
    }
    return pd.DataFrame(columns)


def combine_tables(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Join the results of `measure_stages`, times before memory, and add the growth in time from 1× to 10×."""
    table = functools.reduce(pd.DataFrame.combine_first, tables)
    table = table.sort_index(axis=1, key=lambda names: names.str.startswith("MB"), kind="stable")
    if "s at 1×" in table and "s at 10×" in table:
        growth = table["s at 10×"] / table["s at 1×"]
        table.insert(2, "growth", growth.round(1))
    return table.rename_axis("stage").reset_index()


def main() -> None:
    """Run the benchmark and print its table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scale_factors", type=int, nargs="*", default=[1, 10, 100], help="multiples of the row count")
    parser.add_argument("--config", nargs="*", default=[], help="additional KEY=VALUE arguments for Snakemake")
    arguments = parser.parse_args()

    print(describe_hardware())
    tables = [measure_stages(scale_factor, arguments.config) for scale_factor in arguments.scale_factors]
    print_table(combine_tables(tables))


if __name__ == "__main__":
    main()
