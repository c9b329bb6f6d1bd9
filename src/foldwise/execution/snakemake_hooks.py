"""All code that depends on the internals of Snakemake's `Workflow`.

Each hook states its reason here. The tests are test_rules.py, test_recovery.py, test_snakemake_flags.py and
test_cluster.py in tests/integration, and scripts/check_slurm.sh.
"""

import atexit
import gc
import heapq
import logging
import os
import signal
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from pathlib import Path
from types import FrameType, SimpleNamespace
from typing import Any, NoReturn

from snakemake.io import is_flagged
from snakemake.logging import logger
from snakemake.scheduling.job_scheduler import JobScheduler
from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry
from snakemake_interface_logger_plugins.common import LogEvent

from foldwise import GC_THRESHOLD, paths
from foldwise.errors import InputError
from foldwise.execution.job_graph import JobId
from foldwise.execution.lock import lock_project
from foldwise.execution.manifest import Manifest, delete_cache
from foldwise.execution.preview import PLAN_VARIABLE
from foldwise.execution.result_sources import SourceState
from foldwise.execution.run_error import exit_with_error
from foldwise.execution.runner import Runner
from foldwise.execution.schedule import Schedule
from foldwise.utils.redaction import redact_text

# Snakemake gives these log records no event type, so only their text identifies them.
HIDDEN_STARTUP_PREFIXES = ("Assuming unrestricted",)
VISIBLE_INFO_PREFIXES = ("Nothing to be done", "Terminating")
CLUSTER_RESULT_EVENTS = (LogEvent.PROGRESS, LogEvent.JOB_ERROR, LogEvent.GROUP_ERROR)


class SnakemakeHooks:
    """Connects a Runner to a Snakemake workflow.

    Parameters
    ----------
    workflow : snakemake.workflow.Workflow
        The Snakefile's global `workflow`.
    runner : Runner
        The runner of its jobs.
    sources : SourceState
        The state of the data and config files from which the cache keys are computed.

    Attributes
    ----------
    schedule_handlers : list of callable
        They receive the `Schedule` of a run or a dry run, before any job starts.
    group_wildcards : dict of str to str
        By rule, a wildcard whose values must be in different cluster groups.
    """

    def __init__(self, workflow: Any, runner: Runner, sources: SourceState) -> None:
        self.schedule_handlers: list[Callable[[Schedule], None]] = []
        self.group_wildcards: dict[str, str] = {}
        self._workflow = workflow
        self._runner = runner
        self._sources = sources
        self._original_execute = workflow.execute
        self._original_build_dag = workflow._build_dag
        self._is_executing = False
        self._is_planned = False

    def install_hooks(self) -> None:
        """Patch the workflow and its logging. Call this once, while the Snakefile is evaluated."""
        gc.set_threshold(GC_THRESHOLD)
        atexit.register(self._runner.stop_run)
        atexit.register(gc.freeze)  # Otherwise the final collection traverses every library and job.
        self._install_log_filters()
        self._workflow.execute = self._execute_workflow
        self._workflow._build_dag = self._build_dag
        self._workflow.delete_output = self._delete_outputs

    def handle_start(self) -> None:
        """Reset the job logs and install the signal handlers. Call this from `onstart`."""
        paths.JOB_TIMES_FILE.unlink(missing_ok=True)
        paths.CACHE_HITS_FILE.unlink(missing_ok=True)
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(signal_number, self._handle_signal)

    def _finish_run(self) -> None:
        """Tell the runner which outputs are up to date."""
        dag = self._workflow.dag
        if self._workflow.touch or not len(dag):
            self._runner.report_stale_results()
            return
        current_outputs: set[str] = set()
        updated_outputs: set[str] = set()
        has_failed = False
        for job in dag.jobs:
            was_executed = dag.finished(job)
            if dag.needrun(job) and not was_executed:
                has_failed = True
                continue
            outputs = {str(path) for path in job.output if Path(path).exists()}
            current_outputs |= outputs
            if was_executed:
                updated_outputs |= outputs
        self._runner.finish_run(current_outputs=current_outputs, updated_outputs=updated_outputs, has_failed=has_failed)

    def _execute_workflow(self, **arguments: Any) -> Any:
        """Replace `Workflow.execute`, which is called to run jobs but not to inspect the Snakefile, as by `--lint`.

        `onstart` is too late for the runner: by then Snakemake has examined files that another run may be changing.
        """
        workflow = self._workflow
        if workflow.is_main_process:
            self._start_runner(is_local=arguments["executor_plugin"].common_settings.local_exec)
            _split_groups(workflow.group_settings, self.group_wildcards)
        else:
            _configure_cluster_job(workflow, arguments)
        if arguments["executor_plugin"].common_settings.local_exec:
            # With any rate limit, each finished job adds a timer that wakes the scheduler every second from then on.
            workflow.scheduling_settings.max_jobs_per_timespan = None
            JobScheduler.open_jobs = property(self._list_next_jobs)
        try:
            return self._execute_and_finish(arguments)
        except OSError as error:  # For example, the disk is too full for Snakemake's metadata.
            self._runner.stop_run()
            exit_with_error(f"{error}. The same command resumes the run.")

    def _execute_and_finish(self, arguments: dict[str, Any]) -> Any:
        """`onsuccess` and `onerror` would not do: they are skipped with `--no-hooks`, and if there is no job."""
        try:
            return self._original_execute(**arguments)
        finally:
            if self._is_planned and not self._workflow.dryrun:
                self._finish_run()
                self._runner.record_sources(self._sources)

    def _list_next_jobs(self, scheduler: Any) -> list[Any]:
        """Replace `JobScheduler.open_jobs`: return the ready jobs of the highest priority, one for each idle core.

        Whenever a job finishes, the scheduler evaluates the params and checks the files of every job that this returns.
        Its own way to limit that is a random sample, which ignores the priorities.
        """
        ready_jobs = [] if self._runner.is_aborted else list(self._workflow.dag.ready_jobs)
        core_count = self._workflow.resource_settings.cores
        if scheduler.dryrun or not core_count:
            return ready_jobs
        return heapq.nlargest(max(core_count - len(scheduler.running), 1), ready_jobs, key=lambda job: job.priority)

    def _build_dag(self) -> None:
        """Replace `Workflow._build_dag`, so that foldwise's keys decide what is current, whatever the flags are."""
        workflow = self._workflow
        # So far these are the user's. Snakemake adds the incomplete files, and `_force_stale_jobs` the stale ones.
        forced_files = set(workflow.dag.forcefiles)
        self._original_build_dag()
        _disable_model_backup(workflow.persistence)
        try:
            if not workflow.is_main_process:
                self._runner.check_jobs_are_planned(self._identify_jobs(workflow.dag.needrun_jobs()))
                return
            self._force_stale_jobs()
            if self._is_executing:
                jobs = self._identify_jobs(workflow.dag.needrun_jobs())
                forced_jobs = {
                    job_id
                    for job_id, job in jobs.items()
                    if job.rule in workflow.dag.forcerules or not forced_files.isdisjoint(job.output)
                }
                self._runner.plan_jobs(jobs, forced_jobs=forced_jobs, is_dry_run=workflow.dryrun)
                self._is_planned = True
                schedule = self._create_schedule(jobs, forced_jobs)
                for handle_schedule in self.schedule_handlers:
                    handle_schedule(schedule)
        except InputError as error:
            exit_with_error(str(error))

    def _create_schedule(self, jobs: dict[JobId, Any], forced_jobs: set[JobId]) -> Schedule:
        """List the jobs in the order of their rules. A rule that only names targets has no job to execute."""
        workflow = self._workflow
        rule_indices = {rule.name: index for index, rule in enumerate(workflow.rules)}
        ordered_ids = sorted(jobs, key=lambda job_id: rule_indices[job_id.rule])
        scheduled_rules = [job.rule.name for job in workflow.dag.needrun_jobs() if not job.is_norun]
        return Schedule(
            outputs_by_job={job_id: list(map(str, jobs[job_id].output)) for job_id in ordered_ids},
            forced_jobs=forced_jobs,
            custom_rules=[rule for rule in scheduled_rules if not self._runner.job_graph.has_rule(rule)],
            core_count=workflow.resource_settings.cores or 1,
            is_dry_run=workflow.dryrun,
        )

    def _identify_jobs(self, jobs: Iterable[Any]) -> dict[JobId, Any]:
        """Return those of Snakemake's jobs that belong to foldwise's rules, by their identifiers."""
        has_rule = self._runner.job_graph.has_rule
        return {JobId.from_wildcards(job.rule.name, job.wildcards_dict): job for job in jobs if has_rule(job.rule.name)}

    def _force_stale_jobs(self) -> None:
        """Force the stale jobs that Snakemake's triggers have missed. The others keep their more specific reasons."""
        dag = self._workflow.dag
        freshness = self._runner.create_freshness_check()
        skipped_jobs = self._identify_jobs(job for job in dag.jobs if not dag.needrun(job))
        stale_outputs = [*job.output for job_id, job in skipped_jobs.items() if freshness.is_job_stale(job_id)]
        if stale_outputs:
            dag.forcefiles.update(stale_outputs)
            self._workflow.async_run(dag.update_needrun())

    def _delete_outputs(self, only_temp: bool = False, dryrun: bool = False) -> None:
        """Replace `Workflow.delete_output`, which takes no lock and deletes output directories with users' files."""
        workflow = self._workflow
        try:
            with nullcontext() if dryrun else lock_project():
                workflow._prepare_dag(forceall=False, ignore_incomplete=True, lock_warn_only=True)
                self._original_build_dag()
                dag = workflow.dag
                own_jobs = set(self._identify_jobs(dag.jobs).values())
                outputs = [*job.output for job in own_jobs]
                selected_outputs = [Path(path) for path in outputs if not only_temp or is_flagged(path, "temp")]
                _delete_owned_files(sorted(selected_outputs), is_dry_run=dryrun)
                if not dryrun and not only_temp:
                    delete_cache()
                custom_dag = SimpleNamespace(jobs=[job for job in dag.jobs if job not in own_jobs])
                workflow.async_run(type(dag).clean(custom_dag, only_temp=only_temp, dryrun=dryrun))
        except (InputError, OSError) as error:
            exit_with_error(str(error))

    def _start_runner(self, *, is_local: bool) -> None:
        self._is_executing = True
        try:
            self._runner.start_run(
                is_dry_run=self._workflow.output_settings.dryrun,
                is_local=is_local,
                core_count=self._workflow.resource_settings.cores or 1,
            )
        except (InputError, OSError) as error:
            exit_with_error(str(error))

    def _handle_signal(self, signal_number: int, frame: FrameType | None) -> NoReturn:
        self._runner.stop_run()
        raise KeyboardInterrupt

    def _install_log_filters(self) -> None:
        logger.addFilter(_redact_record)
        logging.raiseExceptions = False  # A full disk is reported once, and not for each line of the log file.
        output_settings = self._workflow.output_settings
        lists_jobs = output_settings.dryrun and PLAN_VARIABLE not in os.environ
        if not self._workflow.is_main_process or lists_jobs or output_settings.verbose:
            return
        for handler in logger.handlers:
            if handler.name == "DefaultStreamHandler":
                handler.addFilter(self._filter_terminal_record)

    def _filter_terminal_record(self, record: logging.LogRecord) -> bool:
        """Replace Snakemake's output for each job by a progress bar. Its log file still receives every record."""
        if not self._is_executing:  # `--lint` and `--report` need their output.
            return not str(record.msg).startswith(HIDDEN_STARTUP_PREFIXES)
        fields = vars(record)
        if not self._workflow.local_exec and fields.get("event") in CLUSTER_RESULT_EVENTS:
            self._runner.show_cluster_messages()
        if fields.get("event") == LogEvent.PROGRESS:
            self._runner.terminal.show_progress(fields["done"], fields["total"])
        if record.levelno < logging.WARNING:
            return str(record.msg).startswith(VISIBLE_INFO_PREFIXES)
        return not self._runner.is_failure_reported


def _delete_owned_files(outputs: Iterable[Path], *, is_dry_run: bool) -> None:
    manifest = Manifest()
    for path in filter(Path.exists, outputs):
        if is_dry_run:
            logger.info(f"Would delete {path}")
            continue
        logger.info(f"Deleting {path}")
        for unowned_file in manifest.delete_files(path):
            logger.warning(f"Kept {unowned_file}, which foldwise did not write.")


def _disable_model_backup(persistence: Any) -> None:
    """Make Snakemake leave the model, an `update` output, as it is if its job fails. It is replaced atomically.

    Snakemake would delete it and copy a backup in its place, and would fail on the backup that a killed run has left.
    """
    backup_output = persistence.backup_output
    restore_output = persistence.restore_output
    persistence.backup_output = lambda path: path == paths.MODEL_DIRECTORY or backup_output(path)
    persistence.restore_output = lambda path: path.exists() if path == paths.MODEL_DIRECTORY else restore_output(path)


def _split_groups(settings: Any, wildcards_by_rule: Mapping[str, str]) -> None:
    """Replace a rule's cluster group with one of the same size per value of a wildcard.

    Snakemake refuses a group that has jobs both before and after a job outside it, and users keep their profiles.
    """
    groups = dict(settings.overwrite_groups)
    sizes = dict(settings.group_components)
    for rule in wildcards_by_rule.keys() & groups.keys():
        size = sizes.get(groups[rule], 1)
        groups[rule] += f"_{{{wildcards_by_rule[rule]}}}"
        sizes[groups[rule]] = size
    settings.overwrite_groups = groups
    settings.group_components = sizes


def _configure_cluster_job(workflow: Any, execute_arguments: dict[str, Any]) -> None:
    """Make the jobs of a group share the workers of their cluster job. scripts/check_slurm.sh tests this.

    By default, Snakemake in a cluster job follows `rules.NAME.output` upstream, and starts another Snakemake for each
    job of the group, which would import the libraries once per fit.
    """
    for rule in workflow.rules:
        rule.dependencies.clear()
    workflow.execution_settings.use_threads = True
    workflow.global_resources["_nodes"] = None
    execute_arguments["executor_plugin"] = ExecutorPluginRegistry().get_plugin("local")
    execute_arguments["executor_settings"] = None


def _redact_record(record: logging.LogRecord) -> bool:
    """Remove credentials from a log record. Snakemake logs its command line, which may contain a tracking URI."""
    for name, value in vars(record).items():
        if isinstance(value, str) and "://" in value:
            setattr(record, name, redact_text(value))
    return True
