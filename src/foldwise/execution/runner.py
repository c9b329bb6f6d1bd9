"""One run of the workflow: the checks at its start, the execution of its jobs in workers, and its summary."""

import functools
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from filelock import AcquireReturnProxy

from foldwise import paths
from foldwise.config.axes import AXIS_CONFIG_KEYS, format_pipeline_name
from foldwise.config.wildcards import parse_wildcards
from foldwise.errors import Failure, InputError, JobFailedError
from foldwise.execution.budget.admission import UnlimitedBudget
from foldwise.execution.cache_store import CacheStore
from foldwise.execution.cluster import RUN_PLAN_FILE, RunPlan, check_planned_keys, receive_messages, send_message
from foldwise.execution.code_keys import compute_code_key
from foldwise.execution.durations import save_job_durations
from foldwise.execution.freshness import FreshnessCheck, format_result_key
from foldwise.execution.job_cache import CacheStatus, JobCache, count_cache_hits
from foldwise.execution.job_graph import JobGraph, JobId
from foldwise.execution.jobs import Job, execute_job, format_job_name
from foldwise.execution.lock import lock_project
from foldwise.execution.manifest import Manifest, record_directory_contents, record_outputs
from foldwise.execution.messages import Message, Severity
from foldwise.execution.model_card_copy import update_model_card_copy
from foldwise.execution.result_keys import compact_result_keys, invalidate_result_key, record_result_key
from foldwise.execution.result_sources import SourceState, record_result_sources
from foldwise.execution.retries import RetryCounter, describe_retry
from foldwise.execution.run_error import write_run_error
from foldwise.execution.run_summary import read_changes, summarize_run
from foldwise.execution.stale_results import archive_stale_results, describe_remaining_stale_results
from foldwise.execution.terminal import Terminal
from foldwise.execution.validation import validate_components
from foldwise.execution.workers import WorkerPool
from foldwise.pipeline.dependencies import find_method_dependencies
from foldwise.pipeline.grid import Grid
from foldwise.racing.state import NOT_FITTED
from foldwise.tracking.embedded import relocate_artifacts
from foldwise.utils.files import write_bytes
from foldwise.utils.formatting import format_count
from foldwise.utils.hashing import check_file_hashes, hash_file, hash_values
from foldwise.utils.redaction import redact_text
from foldwise.utils.serialization import save_pickle

# Holds the keys of the last configs and code that passed `validate_components`, one per line.
VALIDATION_KEY_FILE = paths.STATE_DIRECTORY / "checked"
MAX_VALIDATION_KEYS = 100
BYTES_PER_MEGABYTE = 1_000_000
# Validation spends its time on imports that every worker needs, so a second worker warms up by running it too.
MAX_VALIDATION_WORKERS = 2


class Runner:
    """Executes the jobs of one run. Snakemake calls the `run_*` methods from many threads.

    Construction changes no file and starts no process, since a Snakefile is also evaluated just to be inspected.

    Parameters
    ----------
    grid : Grid
        The pipelines of the run, and its config.
    job_graph : JobGraph
        The dependencies between the jobs.
    budget : UnlimitedBudget, optional
        Decides which of the jobs of `run_fit` there is time for. By default, all of them.
    sync_token : str
        The `sync_token` param of `open_store`, which spawned processes read from the run's plan.
    is_cluster_job : bool
        Whether this process is a cluster job, which sends its messages to the main process.

    Attributes
    ----------
    job_graph : JobGraph
        The dependencies between the jobs.
    terminal : Terminal
        The output of the run.
    is_failure_reported : bool
        Whether the user knows why the run stops, which makes Snakemake's own error output redundant.
    """

    def __init__(
        self,
        grid: Grid,
        job_graph: JobGraph,
        *,
        budget: UnlimitedBudget | None = None,
        sync_token: str = "",
        is_cluster_job: bool = False,
    ) -> None:
        self.job_graph = job_graph
        self.terminal = Terminal()
        self.is_failure_reported = False
        self._grid = grid
        self._config = grid.config
        self._sync_token = sync_token
        self._is_cluster_job = is_cluster_job
        self._retry_counter = RetryCounter(grid.config.time_limit, grid.config.time_budget)
        self._budget = budget or UnlimitedBudget()
        self._code_paths = sorted({*pipeline.code_paths for pipeline in grid.pipelines.values()})
        custom_code_files = find_method_dependencies(self._code_paths).files
        self._custom_code_hashes = {file: hash_file(file) for file in custom_code_files}
        self._project_lock: AcquireReturnProxy | None = None
        self._worker_pool: WorkerPool | None = None
        self._worker_pool_lock = threading.Lock()
        self._cache_store = CacheStore(paths.CACHE_DIRECTORY, int(grid.config.cache_size_mb * BYTES_PER_MEGABYTE))
        self._cache = JobCache(job_graph, self._cache_store)
        self._planned_jobs: list[JobId] = []
        self._core_count = 1

    @property
    def is_aborted(self) -> bool:
        """Whether no further job should start, even with `--keep-going`."""
        return self._budget.error is not None

    def start_run(self, *, is_dry_run: bool, is_local: bool, core_count: int) -> None:
        """Lock the project, and check its files and its config. Raise InputError if the run must not proceed."""
        if self._config.time_budget and not is_local:
            raise InputError(
                "config: time_budget cannot bound the wait for a cluster's queue. Remove it, or run locally."
            )
        self._core_count = core_count
        if not is_dry_run:
            self._project_lock = lock_project()
        manifest = Manifest()
        manifest.check_outputs_are_replaceable(self._list_data_files())
        if not is_dry_run:
            manifest.delete_partial_results()
            manifest.compact_file()
            compact_result_keys()
            receive_messages()  # Discards those of an earlier run's cluster jobs.
            self._retry_counter.save_counts()
            self._cache_store.delete_partial_entries()
            self._cache_store.evict_entries()
            relocate_artifacts()
        for note in self._grid.notes:
            self.terminal.show_message(Message(note))
        self._validate_config(worker_count=1 if is_dry_run else min(core_count, MAX_VALIDATION_WORKERS))

    def create_freshness_check(self) -> FreshnessCheck:
        """Read the keys with which the results were produced."""
        return FreshnessCheck(self.job_graph, self._retry_counter)

    def plan_jobs(self, jobs: Collection[JobId], *, forced_jobs: Collection[JobId], is_dry_run: bool) -> None:
        """Accept the jobs that the main process will execute. Raise InputError if they must not run.

        `forced_jobs` are those that the user's flags force. No earlier result of their rules is restored again.
        """
        self.create_freshness_check().check_inputs_are_current(jobs)
        if jobs and not is_dry_run:
            self._budget.plan_jobs(jobs, core_count=self._core_count)
        self._planned_jobs = list(jobs)
        self._cache.invalidate_rules({job.rule for job in forced_jobs}, is_dry_run=is_dry_run)
        # A spawned job of a project's own rule reads the plan too, but any earlier one serves it.
        if not is_dry_run and (jobs or not RUN_PLAN_FILE.exists()):
            RunPlan(keys_by_job_name=self._compute_keys(jobs), sync_token=self._sync_token).write(RUN_PLAN_FILE)

    def predict_cache_statuses(self) -> dict[JobId, CacheStatus]:
        """Return whether each job of `plan_jobs` will be restored from the cache, as far as that is known before."""
        return self._cache.predict_statuses(self._planned_jobs)

    def check_jobs_are_planned(self, jobs: Iterable[JobId]) -> None:
        """In a spawned process, raise InputError unless `jobs` have the keys that the main process has planned."""
        with self._report_fatal_errors():
            check_planned_keys(self._compute_keys(jobs))

    def show_cluster_messages(self) -> None:
        """Print the messages that cluster jobs have sent since the last call."""
        for message in receive_messages():
            self.terminal.show_message(message)

    def create_retry_param(self, rule: str) -> Callable[[Mapping[str, str]], str]:
        """Return a params function for a rule that calls `run_fit`. Its value changes when a retry is due."""

        def format_retry_count(wildcards: Mapping[str, str]) -> str:
            job_name = format_job_name(rule, dict(wildcards.items()))
            return f"after {self._retry_counter.get_count(job_name)} failures"

        return format_retry_count

    def run_job(self, job: Job, *, uses_mlflow: bool = False) -> None:
        """Execute a job whose failure fails the run. `uses_mlflow` says whether its script imports MLflow."""
        try:
            messages = self._produce_outputs(job, uses_mlflow=uses_mlflow)
        except JobFailedError as error:
            self._report_error(error.failure.format_reason())
            raise
        self._record_result(job)
        for message in messages:
            self._show_message(message)

    def run_fit(self, job: Job) -> bool:
        """Execute a job under the config's time limit and time budget, and return whether it succeeded.

        A failure does not stop the run. It is pickled to each output of the job, in place of the result.
        """
        try:
            self._produce_outputs(job, timeout=self._config.time_limit)
        except JobFailedError as error:
            self._handle_fit_failure(job, error)
            return False
        self._record_result(job)
        return True

    def run_gated_fit(self, job: Job, is_needed: Callable[[Job], bool]) -> None:
        """Call `run_fit` if `is_needed(job)`, and otherwise write `NOT_FITTED` to each output."""
        with self._report_fatal_errors():
            if not is_needed(job):
                _claim_outputs(job)
                self._save_failure(job, NOT_FITTED)
                return
        self.run_fit(job)

    def finish_run(self, *, current_outputs: set[str], updated_outputs: set[str], has_failed: bool) -> None:
        """Archive the results that the run has made stale, and print its summary.

        Parameters
        ----------
        current_outputs : set of str
            The outputs of the run's jobs that are up to date.
        updated_outputs : set of str
            Those of them that this run has produced.
        has_failed : bool
            Whether any job that the run needed did not finish.
        """
        self.show_cluster_messages()
        save_job_durations()
        freshness = self.create_freshness_check()
        notices = archive_stale_results(
            self.job_graph.create_staleness_check(updated_outputs),
            updated_outputs=updated_outputs,
            pipeline_names=self._grid.pipelines,
            uses_server=bool(self._config.server_uri),
        )
        update_model_card_copy()
        notices += describe_remaining_stale_results(freshness.is_output_stale)
        if hit_count := count_cache_hits():
            notices.append(f"Restored {format_count(hit_count, 'job')} from the cache.")
        notices += self._budget.describe_outcome()
        if has_failed and not self.is_aborted:
            notices.append("The run is not complete. The same command resumes it.")
        lines = summarize_run(
            current_outputs,
            metric_name=self._config.metric,
            uses_sample_data=self._config.uses_sample_data,
            changes=read_changes(updated_outputs),
            notices=notices,
            alerts=self.terminal.list_scrolled_alerts(),
        )
        self.terminal.show_summary(lines)

    def record_sources(self, sources: SourceState) -> None:
        """At the end of a run, record `sources`, the state at its start, for the results that are current."""
        record_result_sources(sources, self.create_freshness_check().is_output_stale)

    def report_stale_results(self) -> None:
        """Name the stale results at the end of a run that has executed no job."""
        for line in describe_remaining_stale_results(self.create_freshness_check().is_output_stale):
            self.terminal.show_message(Message(line, Severity.WARNING))

    def stop_run(self) -> None:
        """Kill the workers, and suppress the errors of the jobs that this interrupts."""
        self.is_failure_reported = True
        if self._worker_pool is not None:
            self._worker_pool.stop_workers()

    def _compute_keys(self, jobs: Iterable[JobId]) -> dict[str, str]:
        return {job.name: self.job_graph.compute_key(job) for job in jobs}

    def _record_result(self, job: Job, failure: Failure | None = None) -> None:
        with self._report_fatal_errors():
            self._budget.finish_job(JobId.from_wildcards(job.rule, job.wildcards), failure)
            record_result_key(job.name, format_result_key(job.params["key"], self._retry_counter.get_count(job.name)))

    def _show_message(self, message: Message) -> None:
        self.terminal.show_message(message)
        if self._is_cluster_job:
            send_message(message)

    def _get_worker_pool(self) -> WorkerPool:
        with self._worker_pool_lock:
            if self._worker_pool is None:
                self._worker_pool = WorkerPool()
            return self._worker_pool

    def _list_data_files(self) -> list[Path]:
        config = self._config
        if config.uses_sample_data:
            return []
        file_configs = [config.train, *config.tables, config.predict]
        return [config.data_directory / file_config.file for file_config in file_configs if file_config]

    def _validate_config(self, *, worker_count: int) -> None:
        """Run `validate_components` in workers, unless the same components and code have passed it before."""
        key = hash_values(
            self._config.dump_keys(*AXIS_CONFIG_KEYS, "tune", "metric", "task", "monotone"),
            compute_code_key([validate_components.__module__, *self._code_paths]),
        )
        passed_keys = VALIDATION_KEY_FILE.read_text().split() if VALIDATION_KEY_FILE.exists() else []
        if key in passed_keys:
            return
        validate_in_worker = functools.partial(
            self._get_worker_pool().call_function, validate_components, self._config, timeout=self._config.time_limit
        )
        # No `with` block: on an error or an interrupt, it would wait for the other worker.
        threads = ThreadPoolExecutor(worker_count)
        futures = [threads.submit(validate_in_worker) for _ in range(worker_count)]
        try:
            for future in futures:
                future.result()
        except JobFailedError as error:
            raise InputError(f"config: importing the methods failed: {error.failure.reason}.") from None
        write_bytes(VALIDATION_KEY_FILE, "\n".join([*passed_keys, key][-MAX_VALIDATION_KEYS:]).encode())

    def _produce_outputs(self, job: Job, *, timeout: float | None = None, uses_mlflow: bool = False) -> list[Message]:
        execute = functools.partial(self._execute_in_worker, job, timeout=timeout, uses_mlflow=uses_mlflow)
        with self._report_fatal_errors():
            _claim_outputs(job)
            try:
                return self._cache.restore_or_execute(job, execute)
            finally:
                record_directory_contents(job.output.values())

    def _execute_in_worker(self, job: Job, *, timeout: float | None, uses_mlflow: bool) -> list[Message]:
        execute = functools.partial(execute_job, server_uri=self._config.server_uri)
        job_id = JobId.from_wildcards(job.rule, job.wildcards)
        allowance = self._budget.grant_time(job_id, is_optional=timeout is not None)
        try:
            return self._get_worker_pool().call_function(
                execute, job, timeout=timeout, uses_mlflow=uses_mlflow, allowance=allowance
            )
        finally:
            # The cache keys cover the custom code as it was at the start, so a result of edited code is invalid.
            check_file_hashes(self._custom_code_hashes)

    def _handle_fit_failure(self, job: Job, error: JobFailedError) -> None:
        failure = error.failure
        if not error.inherited:
            with self._report_fatal_errors():
                self._retry_counter.record_failure(job.name, failure)
        self._save_failure(job, failure)
        if not error.inherited and not failure.not_applicable:
            self._show_message(Message(_describe_fit_failure(job, failure), Severity.WARNING))

    def _save_failure(self, job: Job, failure: Failure) -> None:
        with self._report_fatal_errors():
            for output_path in job.output.values():
                save_pickle(output_path, failure)
        self._record_result(job, failure)

    @contextmanager
    def _report_fatal_errors(self) -> Iterator[None]:
        """Report an error outside a job's script, such as a full disk, in place of Snakemake's traceback."""
        try:
            yield
        except (InputError, OSError) as error:
            self._report_error(str(error))
            raise

    def _report_error(self, text: str) -> None:
        redacted_text = redact_text(text)
        is_first_error = not self.is_failure_reported
        self.is_failure_reported = True
        if is_first_error:
            write_run_error(redacted_text)
        self._show_message(Message(f"Error: {redacted_text}", Severity.ERROR))


def _claim_outputs(job: Job) -> None:
    """Record that the files of `job` are foldwise's, and that they are not current until it has finished."""
    invalidate_result_key(job.name)
    record_outputs([*job.output.values(), job.log])


def _describe_fit_failure(job: Job, failure: Failure) -> str:
    """Name the model or the preprocessor but not the fold, so that equal failures give one message."""
    components = parse_wildcards(job.wildcards)
    component_name = components.get("model") or format_pipeline_name(components)
    subject = f"{job.rule} {component_name}".rstrip()
    return f"Failed: {subject}: {failure.reason.rstrip('.')}. {describe_retry(failure)}".rstrip()
