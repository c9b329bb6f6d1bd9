"""Recording what each run is made from, and printing the plan of the next one."""

import os
import sys
from collections.abc import Callable, Mapping

lazy import loky

from foldwise import paths
from foldwise.execution.cluster import RUN_PLAN_FILE, RunPlan
from foldwise.execution.durations import read_job_durations
from foldwise.execution.job_cache import CacheStatus
from foldwise.execution.job_graph import JobId
from foldwise.execution.preview import PLAN_VARIABLE
from foldwise.execution.preview.duration import (
    count_search_fits,
    estimate_job_durations,
    estimate_run_duration,
    format_duration,
)
from foldwise.execution.preview.jobs import describe_fits, describe_jobs
from foldwise.execution.preview.reasons import describe_changes, describe_result_state
from foldwise.execution.runner import Runner
from foldwise.execution.schedule import Schedule
from foldwise.tracking.provenance import Provenance
from foldwise.utils.files import write_bytes
from foldwise.utils.formatting import format_count, join_words

LAST_PROVENANCE_FILE = paths.STATE_DIRECTORY / "provenance.yaml"
MERGE_JOB = JobId.from_wildcards("merge", {})
SAMPLE_JOB = JobId.from_wildcards("sample", {})
DEFAULT_REASON = "Snakemake finds these results older than their inputs, or incomplete."


class Planner:
    """Compares a run with the last one that executed jobs.

    Parameters
    ----------
    runner : Runner
        The runner of the workflow.
    build_provenance : callable
        Returns what this run is made from. A run without jobs does not call it.
    pipeline_count : int
        The size of the grid.
    check_columns : callable
        Raises InputError if the config names a column that the training files lack.
    """

    def __init__(
        self,
        runner: Runner,
        build_provenance: Callable[[], Provenance],
        pipeline_count: int,
        *,
        check_columns: Callable[[], None],
    ) -> None:
        self._check_columns = check_columns
        self._runner = runner
        self._build_provenance = build_provenance
        self._pipeline_count = pipeline_count

    def handle_schedule(self, schedule: Schedule) -> None:
        """For `foldwise plan`, print the plan and exit. For a run that executes jobs, record its provenance."""
        if schedule.is_dry_run and PLAN_VARIABLE in os.environ:
            print("\n".join(self._describe_plan(schedule)))
            sys.exit(0)
        if not schedule.is_dry_run and schedule.outputs_by_job:
            write_bytes(LAST_PROVENANCE_FILE, self._build_provenance().to_yaml().encode())

    def _describe_plan(self, schedule: Schedule) -> list[str]:
        if not schedule.outputs_by_job:
            return describe_jobs({}, schedule.custom_rules) or ["Nothing to run: the results are up to date."]
        provenance = self._build_provenance()
        last_provenance = _read_last_provenance()
        reasons = describe_changes(last_provenance, provenance)
        reasons += describe_result_state(
            schedule,
            self._runner.create_freshness_check(),
            keys={job: self._runner.job_graph.compute_key(job) for job in schedule.outputs_by_job},
            last_planned_keys=RunPlan.read(RUN_PLAN_FILE).keys_by_job_name if RUN_PLAN_FILE.exists() else {},
            has_changes=bool(reasons),
        )
        statuses = dict.fromkeys(schedule.outputs_by_job, CacheStatus.MISS)
        if any(paths.CACHE_DIRECTORY.glob("*")):  # with an empty cache, no status is unknown
            statuses |= self._runner.predict_cache_statuses()
        # The files cannot be read before they are generated, and an earlier `merge` has accepted a cached config.
        if statuses.get(MERGE_JOB) is CacheStatus.MISS and SAMPLE_JOB not in statuses:
            self._check_columns()
        return [
            " ".join(reasons) or DEFAULT_REASON,
            describe_fits(statuses, self._pipeline_count),
            *describe_jobs(statuses, schedule.custom_rules),
            self._describe_duration(schedule, statuses, last_provenance or provenance, provenance),
        ]

    def _describe_duration(
        self,
        schedule: Schedule,
        statuses: Mapping[JobId, CacheStatus],
        last_provenance: Provenance,
        provenance: Provenance,
    ) -> str:
        computed_jobs = [job for job, status in statuses.items() if status is not CacheStatus.HIT]
        durations = estimate_job_durations(computed_jobs, read_job_durations())
        if computed_jobs and not durations:
            return "Time: unknown, since no such job has been timed in this project."
        for job in durations:
            durations[job] *= count_search_fits(provenance.config, job) / count_search_fits(last_provenance.config, job)
        core_count = min(schedule.core_count, loky.cpu_count())
        seconds = estimate_run_duration(statuses, durations, self._runner.job_graph.find_upstream_jobs, core_count)
        text = f"Time: about {format_duration(seconds)} on {format_count(core_count, 'core')}"
        untimed_rules = {job.rule for job in computed_jobs if job not in durations}.union(schedule.custom_rules)
        if untimed_rules:
            text += f", without {join_words(sorted(untimed_rules))} (never timed)"
        return f"{text}."


def _read_last_provenance() -> Provenance | None:
    if not LAST_PROVENANCE_FILE.exists():
        return None
    return Provenance.from_yaml(LAST_PROVENANCE_FILE.read_text(encoding="utf-8"))
