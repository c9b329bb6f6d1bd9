"""The size of a study, and the durations that it implies for the jobs that have not run yet."""

import timeit
from typing import NamedTuple, Self

from foldwise import paths
from foldwise.execution.data_size import TYPICAL_COLUMN_COUNT
from foldwise.utils.records import Record

WORKLOAD_FILE = paths.WORK_DIRECTORY / "workload.json"
BENCHMARK_STATEMENT = "sorted(str(index) for index in range(20_000))"
BENCHMARK_REPEAT_COUNT = 100
# The benchmark's duration on the machine of `NOMINAL_DURATIONS`.
NOMINAL_BENCHMARK_SECONDS = 0.31
# Snakemake's own time for a job, even for one that is left out.
SCHEDULING_SECONDS = 0.025


class Workload(Record):
    """What the durations of a study's jobs depend on.

    Attributes
    ----------
    row_count : float
        The number of labelled rows.
    column_count : int
        The number of features.
    output_count : int
        The number of classes, or 1 for a numeric target.
    fit_count : int
        The number of fits of each pipeline.
    refit_ratio : float
        The time of a fit on all rows, and of one for the holdout set, relative to a fit on one fold.
    new_row_count : float
        The number of rows to predict, in rows of typical width.
    """

    row_count: float
    column_count: int
    output_count: int
    fit_count: int
    refit_ratio: float
    new_row_count: float = 0

    @classmethod
    def from_row_counts(cls, row_count: float, new_row_count: float, *, fit_count: int) -> Self:
        """Return a guess from the results of `estimate_row_count`, for a target of two classes."""
        return cls(
            row_count=row_count,
            column_count=TYPICAL_COLUMN_COUNT,
            output_count=2,
            fit_count=fit_count,
            refit_ratio=1,
            new_row_count=new_row_count,
        )


class Duration(NamedTuple):
    """A job's seconds: a constant, and amounts per million values, million scores, column and million new rows."""

    constant: float = 0
    per_value: float = 0
    per_score: float = 0
    per_column: float = 0
    per_new_row: float = 0

    def compute_seconds(self, workload: Workload) -> float:
        """Return the seconds on the machine where the amounts were measured."""
        million_rows = workload.row_count / 1e6
        return (
            self.constant
            + self.per_value * million_rows * workload.column_count
            + self.per_score * million_rows * workload.output_count
            + self.per_column * workload.column_count
            + self.per_new_row * workload.new_row_count / 1e6
        )


# The jobs that must run, and the checks of the estimate. They are rounded up from the `jobs.csv` of varied runs.
NOMINAL_DURATIONS = {
    "sample": Duration(1.5),
    "merge": Duration(2, per_value=1.5, per_column=0.004),
    "new_rows": Duration(0.05, per_new_row=30),
    "split": Duration(0.1),
    "open_store": Duration(4.5),
    "impute": Duration(0.2, per_value=0.5, per_column=0.0008),
    "train": Duration(0.05, per_value=0.2, per_score=0.3),
    "score": Duration(0.15, per_score=4.5),
    "explain": Duration(0.1, per_column=0.0001),
    "draw": Duration(0.2, per_score=0.5),
    "bag": Duration(0.1),
    "choose": Duration(0.15, per_score=3),
    "refit": Duration(0.05, per_value=0.05),
    "package": Duration(2, per_column=0.0035),
    "find_leakage": Duration(0.5, per_value=0.2),
    "predict_without": Duration(0.1, per_value=0.05),
    "score_without": Duration(0.3),
    "score_schemes": Duration(0.3, per_value=0.05),
    "verdict": Duration(0.1, per_score=0.2),
    "predict": Duration(0.1, per_column=0.0002, per_new_row=200),
    "snapshot": Duration(0.05, per_value=0.05, per_score=0.2),
    "draft_report": Duration(3.5, per_value=0.8, per_score=3, per_column=0.012),
    "write_report": Duration(1.5, per_score=0.7, per_column=0.0003),
    "log_scores": Duration(2.5),
    "log_cells": Duration(0.1),
    "log_levels": Duration(4, per_column=0.001),
    "publish": Duration(0.9, per_value=0.2, per_column=0.0006),
    "log_diff": Duration(0.3),
}
# What each scored pipeline adds to the jobs that read all of them.
DURATIONS_PER_PIPELINE = {
    "leaderboard": Duration(0.005, per_score=0.05),
    "choose": Duration(0.02, per_score=1.2),
    "snapshot": Duration(0.005, per_score=0.1),
    "draft_report": Duration(0.04),
    "log_scores": Duration(0.08, per_score=0.4),
    "log_cells": Duration(0.03),
    "log_levels": Duration(0.05),
}


def measure_slowdown() -> float:
    """Return how many times longer than `NOMINAL_DURATIONS` jobs take on this machine, at its current load."""
    return timeit.timeit(BENCHMARK_STATEMENT, number=BENCHMARK_REPEAT_COUNT) / NOMINAL_BENCHMARK_SECONDS
