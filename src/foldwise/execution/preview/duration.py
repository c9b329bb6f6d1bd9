"""Estimating a run's duration from the recorded durations of its jobs."""

import functools
import statistics
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from foldwise.execution.job_graph import JobId

# The recorded durations exclude the start of Snakemake and of the workers, and the scheduling of each job.
STARTUP_SECONDS = 5
SECONDS_PER_SCHEDULED_JOB = 0.02
SEARCH_RULE = "train"
MAX_DISPLAYED_SECONDS = 90
MAX_DISPLAYED_MINUTES = 90


def estimate_job_durations(jobs: Iterable[JobId], recorded_durations: Mapping[str, float]) -> dict[JobId, float]:
    """Return the expected seconds of each job whose rule has run before.

    A job that never ran gets the mean of its rule for the same model or, without such jobs, for all models.
    """
    durations_by_rule = defaultdict(list)
    for job_name, seconds in recorded_durations.items():
        rule, *wildcard_values = job_name.split("+")
        durations_by_rule[rule].append((wildcard_values, seconds))

    @functools.cache
    def compute_mean(rule: str, model_name: str | None) -> float:
        model_durations = [seconds for values, seconds in durations_by_rule[rule] if model_name in values]
        return statistics.fmean(model_durations or [seconds for _, seconds in durations_by_rule[rule]])

    return {
        job: recorded_durations.get(job.name, compute_mean(job.rule, job.wildcards.get("model")))
        for job in jobs
        if job.rule in durations_by_rule
    }


def count_search_fits(config: Mapping[str, Any], job: JobId) -> int:
    """Return by what factor the `tune` key of a serialized config multiplies the fits of `job`."""
    tuning = config.get("tune")
    model_name = job.wildcards.get("model")
    if job.rule != SEARCH_RULE or not tuning or model_name not in (tuning.get("models") or [model_name]):
        return 1
    return int(1 + (1 + tuning["trials"]) * tuning["folds"])


def estimate_run_duration(
    jobs: Collection[JobId],
    durations: Mapping[JobId, float],
    find_upstream_jobs: Callable[[JobId], Iterable[JobId]],
    core_count: int,
) -> float:
    """Return the seconds of a run: its work divided among the cores or, if that is longer, its critical path.

    Parameters
    ----------
    jobs : collection of JobId
        The scheduled jobs.
    durations : mapping of JobId to float
        The seconds of those that are computed.
    find_upstream_jobs : callable
        Returns the jobs that produce a job's inputs.
    core_count : int
        The number of jobs that run at once.
    """

    @functools.cache
    def compute_end_time(job: JobId) -> float:
        end_times = [compute_end_time(upstream) for upstream in find_upstream_jobs(job) if upstream in jobs]
        return max(end_times, default=0) + durations.get(job, 0)

    critical_path_seconds = max(map(compute_end_time, jobs), default=0)
    work_seconds = max(sum(durations.values()) / core_count, critical_path_seconds)
    return STARTUP_SECONDS + SECONDS_PER_SCHEDULED_JOB * len(jobs) + work_seconds


def format_duration(seconds: float) -> str:
    """Format an estimate in seconds, minutes or hours."""
    if seconds < MAX_DISPLAYED_SECONDS:
        return f"{5 * round(seconds / 5)} s"
    minutes = seconds / 60
    if minutes < MAX_DISPLAYED_MINUTES:
        return f"{minutes:.0f} min"
    return f"{minutes / 60:.1f} h"
