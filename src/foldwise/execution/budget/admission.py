"""Deciding which optional jobs fit into a run's `time_budget`, and how long each may take."""

import math
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import NoReturn

from foldwise.config.axes import format_pipeline_name, get_preprocessor_name
from foldwise.config.wildcards import parse_wildcards
from foldwise.errors import OVER_BUDGET, Failure, InputError, JobFailedError
from foldwise.execution.budget.forecast import FIT_RULES, FOLD_RULES, PIPELINE_RULES, Forecast, JobGroup, get_fit_groups
from foldwise.execution.budget.order import order_pipelines
from foldwise.execution.budget.workload import WORKLOAD_FILE, Workload, measure_slowdown
from foldwise.execution.durations import read_job_durations
from foldwise.execution.job_graph import JobId
from foldwise.execution.workers import count_usable_cores
from foldwise.pipeline.grid import Grid
from foldwise.racing.state import NOT_FITTED

# A run is refused if its shortest form is expected to take this multiple of its budget.
TOLERANCE = 1.1
# The multiple at which a run that has started is aborted. The forecast errs on the long side.
ABORT_TOLERANCE = 1.3
# The rules that check the estimate or explain the final model, and the most spare time that is kept for them.
CHECK_RULES = ("predict_without", "score_without", "score_schemes", "explain_final")
MAX_CHECK_FRACTION = 0.3
# The rules that must not use that time.
DISPENSABLE_RULES = ("bag", "audit", "curve")
# The part of the remaining spare time that any other analysis may take, so that some is left for the next.
FRACTION_PER_ANALYSIS = 0.5
# What the imports of a model's library add to a worker's first fit.
IMPORT_SECONDS = 1.5
BUDGET_STEP_SECONDS = 5
# The grid's jobs rank below the quick jobs that prepare or use them, and above the analyses that only the report needs.
MAX_GRID_PRIORITY = 6
MAX_RULE_PRIORITY = 10
ANALYSIS_TITLES = {
    "find_leakage": "the leakage check",
    "predict_without": "the leakage check",
    "score_without": "the leakage check",
    "score_schemes": "other validation schemes",
    "bag": "bagging",
    "explain": "SHAP values",
    "explain_final": "SHAP values",
    "curve": "learning curves",
    "audit": "imputation errors",
}


class UnlimitedBudget:
    """The budget of a run without `time_budget`. It defines what the runner and the rules ask of a budget.

    Attributes
    ----------
    error : InputError or None
        Set once the run has turned out to have no time for any pipeline. No further job should start.
    """

    error: InputError | None = None

    def create_priority(self, rule_priority: int) -> int | Callable[[Mapping[str, str]], float]:
        """Return the `priority` of a rule whose jobs belong to a pipeline or a preprocessor."""
        return rule_priority

    def plan_jobs(self, jobs: Collection[JobId], *, core_count: int) -> None:
        """Accept the jobs of a run, or raise InputError if the budget is too small for them."""

    def grant_time(self, job: JobId, *, is_optional: bool) -> AbstractContextManager[float]:
        """Return the context in which `job` is executed. It yields the job's seconds, or raises JobFailedError."""
        return nullcontext(math.inf)

    def finish_job(self, job: JobId, failure: Failure | None) -> None:
        """Record that `job` has its outputs, which may be a `failure`."""

    def describe_outcome(self) -> list[str]:
        """Return the sentences that end the run."""
        return []


class TimeBudget(UnlimitedBudget):
    """Admits a pipeline's jobs while there is time for them, for the pipelines before it, and for the rest of the run.

    Parameters
    ----------
    grid : Grid
        The pipelines of the run, and its config.
    seconds : float
        The budget.
    guess_workload : callable
        Returns the size of the study as far as it is known without reading the data.
    """

    def __init__(self, grid: Grid, seconds: float, guess_workload: Callable[[], Workload]) -> None:
        self._config = grid.config
        self._seconds = seconds
        self._start_time = time.monotonic() - time.process_time()  # So far the process has only imported modules.
        self._guess_workload = guess_workload
        names = sorted(order_pipelines(grid.pipelines.values()), key=lambda name: name != grid.config.final)
        self._ranks = {name: rank for rank, name in enumerate(names)}
        # The pipelines that need the jobs of a group, by the group's name and in the order of their ranks.
        self._users: dict[str, list[str]] = {name: [name] for name in self._ranks}
        for name in self._ranks:
            self._users.setdefault(get_preprocessor_name(name), []).append(name)
        self._lock = threading.Lock()
        self._admitted_names: set[str] = set()
        self._left_out_names: set[str] = set()
        self._ineligible_names: set[str] = set()  # They have failed or been stopped, so they yield no model.
        self._left_out_rules: set[str] = set()
        self._executed_jobs: set[JobId] = set()

    def create_priority(self, rule_priority: int) -> Callable[[Mapping[str, str]], float]:
        """Order the jobs by pipeline, and only then by rule. The first pipeline precedes the leakage check too."""

        def get_priority(wildcards: Mapping[str, str]) -> float:
            rank = self._ranks[self._users[format_pipeline_name(parse_wildcards(wildcards))][0]]
            position = (rank + 1 - rule_priority / MAX_RULE_PRIORITY) / len(self._ranks)
            return MAX_GRID_PRIORITY - position + (rank == 0)

        return get_priority

    def plan_jobs(self, jobs: Collection[JobId], *, core_count: int) -> None:
        """Raise InputError unless there is time for the first pipeline and for the jobs that are not optional."""
        workload = self._guess_workload() if JobId("split", ()) in jobs else self._read_workload()
        worker_count = min(core_count, count_usable_cores())
        self._forecast = Forecast(jobs, self._config, workload, worker_count=worker_count, slowdown=measure_slowdown())
        self._recorded_durations = read_job_durations()
        for name in self._ranks:
            if self._is_fitted(name) and JobGroup("train", name).first_job_name in self._recorded_durations:
                self._admitted_names.add(name)
                self._recall_durations(name)
        minimal_names = self._admitted_names or [next(iter(self._ranks))]
        min_seconds = self._get_elapsed_seconds() + self._forecast.estimate_remaining(minimal_names)
        if min_seconds > TOLERANCE * self._seconds:
            self._abort_run(min_seconds)
        self._max_check_seconds = MAX_CHECK_FRACTION * max(self._seconds - min_seconds, 0)

    @contextmanager
    def grant_time(self, job: JobId, *, is_optional: bool) -> Iterator[float]:
        """Leave an optional job out or limit its time, and measure the job."""
        group = JobGroup.from_job(job)
        with self._lock:
            has_work = self._forecast.has_work(job)
            seconds = self._compute_allowance(group) if is_optional and has_work else math.inf
        if seconds <= 0:
            raise JobFailedError(OVER_BUDGET)
        start_time = time.monotonic()
        try:
            yield seconds
        except JobFailedError as error:
            if error.failure == OVER_BUDGET and not error.inherited and job.rule in FIT_RULES:
                self._record_interrupt(group, seconds)
            raise
        with self._lock:
            self._executed_jobs.add(job)
            if has_work and group.name not in self._left_out_names | self._ineligible_names:
                self._forecast.add_measurement(group, time.monotonic() - start_time)

    def finish_job(self, job: JobId, failure: Failure | None) -> None:
        """Update the forecast, and the state of the pipelines that need `job`."""
        group = JobGroup.from_job(job)
        with self._lock:
            self._forecast.remove_job(job)
            if job.rule == "split":
                self._forecast.set_workload(self._read_workload())
            if failure == OVER_BUDGET and (job.rule != "explain" or group.name not in self._left_out_names):
                self._left_out_rules.add(job.rule)
            if job.rule not in FIT_RULES:
                return
            users = self._users[group.name]
            if failure == OVER_BUDGET:
                self._leave_out(users)
            elif failure is not None:
                self._ineligible_names.update(users)
            elif job.rule == "train" and job not in self._executed_jobs and group.name not in self._left_out_names:
                self._admitted_names.add(group.name)
                self._recall_durations(group.name)
            if failure == NOT_FITTED:
                self._forecast.remove_group(group)

    def describe_outcome(self) -> list[str]:
        """State the time that the run took, and the analyses that it left out. The verdict counts the pipelines."""
        sentences = [f"The run took {self._get_elapsed_seconds():.0f} s of its `time_budget` of {self._seconds:g} s."]
        if titles := dict.fromkeys(title for rule, title in ANALYSIS_TITLES.items() if rule in self._left_out_rules):
            sentences.append(f"It left out all or part of: {', '.join(titles)}.")
        return [] if self.error else sentences

    def _record_interrupt(self, group: JobGroup, seconds: float) -> None:
        """Record that a fit takes over `seconds`, and abort the run if it cannot do without that fit."""
        with self._lock:
            self._forecast.add_measurement(group, seconds)
            for name in filter(self._is_indispensable, self._users[group.name]):
                other_seconds = self._forecast.estimate_remaining([name], group) + self._get_elapsed_seconds()
                self._abort_run(other_seconds + self._count_durations(group) * seconds)

    def _compute_allowance(self, group: JobGroup) -> float:
        """Return the seconds that a job of `group` may take. They are not positive if it is left out."""
        if group.rule in FIT_RULES:
            return self._admit_any(self._users[group.name], group)
        if group.rule in PIPELINE_RULES and group.name in self._left_out_names:
            return 0
        spare_seconds = self._seconds - self._get_elapsed_seconds()
        spare_seconds -= self._forecast.estimate_remaining(self._admitted_names, group)
        # The forecast has reserved the nominal time of a job. That suffices for one that finds nothing to do.
        reserved_seconds = self._forecast.estimate_nominal(group.rule)
        if group.rule in CHECK_RULES:
            return reserved_seconds + max(spare_seconds, 0)
        if group.rule in DISPENSABLE_RULES:
            spare_seconds -= self._get_check_seconds()
        fraction = 1 / self._count_durations(group) if group.rule in FOLD_RULES else FRACTION_PER_ANALYSIS
        return reserved_seconds + fraction * max(spare_seconds, 0)

    def _admit_any(self, pipeline_names: list[str], group: JobGroup) -> float:
        """Return the allowance of the first of these pipelines that fits, and leave out those before it."""
        for name in pipeline_names:
            if name not in self._left_out_names:
                if seconds := self._compute_fit_allowance(name, group):
                    self._admitted_names.add(name)
                    return seconds
                self._leave_out([name])
        return 0

    def _compute_fit_allowance(self, pipeline_name: str, group: JobGroup) -> float:
        """Return the longest duration of the jobs of `group` with which the pipeline fits, or 0 if it does not."""
        rank = self._ranks[pipeline_name]
        preceding_names = {name for name in self._admitted_names if self._ranks[name] < rank or self._is_fitted(name)}
        other_seconds = self._get_elapsed_seconds()
        other_seconds += self._forecast.estimate_remaining({*preceding_names, pipeline_name}, group)
        duration_count = self._count_durations(group)
        job_seconds = self._forecast.estimate_job(group)
        if not self._is_indispensable(pipeline_name):
            allowed_seconds = (self._seconds - self._get_check_seconds() - other_seconds) / duration_count
            return allowed_seconds if allowed_seconds > job_seconds else 0

        # The run has no result without this pipeline, so it may use all the time, unless that is clearly too short.
        import_seconds = IMPORT_SECONDS * self._forecast.slowdown
        if other_seconds + duration_count * max(job_seconds - import_seconds, 0) > ABORT_TOLERANCE * self._seconds:
            self._abort_run(other_seconds + duration_count * job_seconds)
        return max(TOLERANCE * self._seconds - other_seconds, 2 * job_seconds + import_seconds)

    def _get_check_seconds(self) -> float:
        return min(self._max_check_seconds, self._forecast.estimate_checks(self._admitted_names))

    def _is_fitted(self, pipeline_name: str) -> bool:
        return not self._forecast.count_pending(JobGroup("train", pipeline_name))

    def _is_indispensable(self, pipeline_name: str) -> bool:
        """Return whether `final` names the pipeline, or it is the first that can yield a model while none has."""
        if pipeline_name == self._config.final:
            return True
        excluded_names = self._left_out_names | self._ineligible_names
        first_name = next((name for name in self._ranks if name not in excluded_names), None)
        other_names = self._admitted_names - excluded_names - {pipeline_name}
        return pipeline_name == first_name and not any(map(self._is_fitted, other_names))

    def _abort_run(self, min_seconds: float) -> NoReturn:
        """Raise InputError with a budget that would be accepted, even if the machine's speed varies a little."""
        min_budget = BUDGET_STEP_SECONDS * math.ceil(TOLERANCE * min_seconds / BUDGET_STEP_SECONDS)
        self.error = self.error or InputError(
            f"config: time_budget: {self._seconds:g} s is too short for this data and grid on this machine. "
            f"It needs {min_budget} s or more."
        )
        raise self.error

    def _count_durations(self, group: JobGroup) -> float:
        """Return the time of the group's pending jobs and of their refit, in multiples of one job's."""
        round_count = math.ceil(self._forecast.count_pending(group) / self._forecast.worker_count)
        return round_count + self._forecast.refit_factor

    def _leave_out(self, pipeline_names: list[str]) -> None:
        self._left_out_names.update(pipeline_names)
        self._admitted_names.difference_update(pipeline_names)

    def _recall_durations(self, pipeline_name: str) -> None:
        """Take the durations of a pipeline that an earlier run has fitted from that run. They predict its refit."""
        for group in get_fit_groups(pipeline_name):
            if seconds := self._recorded_durations.get(group.first_job_name):
                self._forecast.add_measurement(group, seconds)

    def _read_workload(self) -> Workload:
        """Return the size that `split` has recorded. That job does not depend on the rows to predict."""
        guess = self._guess_workload()
        if not WORKLOAD_FILE.exists():
            return guess
        return Workload.read(WORKLOAD_FILE).model_copy(update={"new_row_count": guess.new_row_count})

    def _get_elapsed_seconds(self) -> float:
        return time.monotonic() - self._start_time


def create_budget(grid: Grid, guess_workload: Callable[[], Workload]) -> UnlimitedBudget:
    """Return the budget that the grid's config sets. The parameters are those of `TimeBudget`."""
    if grid.config.time_budget is None:
        return UnlimitedBudget()
    return TimeBudget(grid, grid.config.time_budget, guess_workload)
