"""The time that a run still needs, from its pending jobs and the durations of their like."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple, Self

from foldwise.config.axes import format_pipeline_name, get_preprocessor_name, parse_pipeline_name
from foldwise.config.schema import Config
from foldwise.config.wildcards import parse_wildcards
from foldwise.execution.budget.workload import (
    DURATIONS_PER_PIPELINE,
    NOMINAL_DURATIONS,
    SCHEDULING_SECONDS,
    Duration,
    Workload,
)
from foldwise.execution.job_graph import JobId

PIPELINE_RULES = ("train", "score", "explain", "draw")
FIT_RULES = ("impute", "train")
# The rules that run once per fold. The final model repeats such a job on all rows.
FOLD_RULES = (*FIT_RULES, "bag")
# Each of these waits for the one before, so more workers do not shorten them.
SEQUENTIAL_RULES = (
    *("sample", "merge", "split", "leaderboard", "shortlist", "choose"),
    *("package", "verdict", "write_report", "publish", "log_diff"),
)
EXPLANATION_SECONDS = 5


class JobGroup(NamedTuple):
    """Jobs that take about equally long: those of one rule and, if it has these, one pipeline, preprocessor or rank."""

    rule: str
    name: str = ""

    @classmethod
    def from_job(cls, job: JobId) -> Self:
        """Return the group of `job`."""
        return cls(job.rule, format_pipeline_name(parse_wildcards(job.wildcards)) or job.wildcards.get("rank", ""))

    @property
    def first_job_name(self) -> str:
        """The name of the group's job on the first fold."""
        return "+".join([self.rule, *self.name.split("/"), "0"])

    def get_model_group(self) -> JobGroup:
        """Return the group that stands for all pipelines with this one's model. Any other group stands for itself."""
        if self.rule in PIPELINE_RULES:
            return JobGroup(self.rule, parse_pipeline_name(self.name)["model"])
        return self


def get_fit_groups(pipeline_name: str) -> list[JobGroup]:
    """Return the groups of the jobs that fit a pipeline."""
    return [JobGroup("impute", get_preprocessor_name(pipeline_name)), JobGroup("train", pipeline_name)]


class Forecast:
    """The pending jobs of a run, and their expected durations.

    Parameters
    ----------
    jobs : iterable of JobId
        The jobs of the run.
    config : Config
        Its config.
    workload : Workload
        The size of the study.
    worker_count : int
        The number of jobs that run at once.
    slowdown : float
        The result of `measure_slowdown`.
    """

    def __init__(
        self, jobs: Iterable[JobId], config: Config, workload: Workload, *, worker_count: int, slowdown: float
    ) -> None:
        self.worker_count = worker_count
        self.slowdown = slowdown
        self._config = config
        self._pending_jobs = set(jobs)
        self._measured_seconds: dict[JobGroup, list[float]] = defaultdict(list)
        self.set_workload(workload)

    def set_workload(self, workload: Workload) -> None:
        """Replace the size of the study, which is only a guess until the data has been read."""
        self._workload = workload
        self._pending_counts = Counter(JobGroup.from_job(job) for job in self._pending_jobs if self.has_work(job))
        self._study_groups = [group for group in self._pending_counts if group.rule not in FIT_RULES + PIPELINE_RULES]

    @property
    def refit_factor(self) -> float:
        """The duration of a refit for the final model, relative to that of a job on one fold."""
        return self._workload.refit_ratio * min(1, self._config.fold_job_count / self._workload.fit_count)

    def has_work(self, job: JobId) -> bool:
        """Return whether `job` does anything. A large table has fewer fits than there are jobs for."""
        return job.rule not in FOLD_RULES or int(job.wildcards["fold"]) < self._workload.fit_count

    def count_pending(self, group: JobGroup) -> int:
        """Return the number of the group's jobs that have not finished."""
        return max(self._pending_counts[group], 0)

    def remove_job(self, job: JobId) -> None:
        """Record that `job` has finished."""
        self._pending_jobs.discard(job)
        self._pending_counts[JobGroup.from_job(job)] -= self.has_work(job)

    def remove_group(self, group: JobGroup) -> None:
        """Record that the pending jobs of `group` will have nothing to do."""
        self._pending_counts[group] = 0

    def add_measurement(self, group: JobGroup, seconds: float) -> None:
        """Record the duration of one job."""
        for key in {group, group.get_model_group()}:
            self._measured_seconds[key].append(seconds)

    def estimate_job(self, group: JobGroup) -> float:
        """Return the seconds of a job: as measured in its group, else for its model, else the nominal ones."""
        measurements = self._measured_seconds.get(group) or self._measured_seconds.get(group.get_model_group())
        if measurements:
            return statistics.median_low(measurements)  # A worker's first job also imports libraries.
        return self.estimate_nominal(group.rule)

    def estimate_nominal(self, rule: str, pipeline_count: int = 0) -> float:
        """Return the seconds of a job of `rule` that follow from the size of the study alone."""
        seconds = NOMINAL_DURATIONS.get(rule, Duration()).compute_seconds(self._workload)
        seconds += pipeline_count * DURATIONS_PER_PIPELINE.get(rule, Duration()).compute_seconds(self._workload)
        return self.slowdown * seconds

    def estimate_remaining(self, pipeline_names: Collection[str], excluded_group: JobGroup | None = None) -> float:
        """Return the seconds until the run ends if it keeps these pipelines, and starts no optional analysis.

        The jobs of `excluded_group` count as instantaneous, and so does their part of the refit.
        """
        groups = {JobGroup(rule, name) for name in pipeline_names for rule in PIPELINE_RULES}
        groups.update(*map(get_fit_groups, pipeline_names))
        work_seconds = sum(self.count_pending(group) * self.estimate_job(group) for group in groups - {excluded_group})
        sequential_seconds = self.slowdown * SCHEDULING_SECONDS * len(self._pending_jobs)
        for group in self._study_groups:
            seconds = self.count_pending(group) * self.estimate_nominal(group.rule, len(pipeline_names))
            if group.rule in SEQUENTIAL_RULES:
                sequential_seconds += seconds
            else:
                work_seconds += seconds
        refit_seconds = self._estimate_refit(pipeline_names, excluded_group)
        return sequential_seconds + work_seconds / self.worker_count + refit_seconds

    def estimate_checks(self, pipeline_names: Iterable[str]) -> float:
        """Return a generous bound on the checks, which cross-validate some pipelines again and explain the model."""
        return self.slowdown * EXPLANATION_SECONDS + self._workload.fit_count * self._estimate_refit(pipeline_names)

    def _estimate_refit(self, pipeline_names: Iterable[str], excluded_group: JobGroup | None = None) -> float:
        """Return the seconds of the final model's fits, should it consist of the slowest candidates."""
        member_count = sum(self.count_pending(group) for group in self._study_groups if group.rule == "refit")
        candidates = [*map(get_fit_groups, pipeline_names)]
        candidates += [[group] for group in self._study_groups if group.rule == "bag"]
        fold_seconds = [sum(map(self.estimate_job, set(groups) - {excluded_group})) for groups in candidates]
        slowest_seconds = sorted(fold_seconds, reverse=True)[:member_count]
        return self.refit_factor * max([sum(slowest_seconds) / self.worker_count, *slowest_seconds])
