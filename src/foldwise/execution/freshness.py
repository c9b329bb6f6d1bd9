"""Comparing the keys with which the results were produced to those of the current data, config and code."""

from collections.abc import Collection
from pathlib import Path

from foldwise.errors import InputError
from foldwise.execution.job_graph import JobGraph, JobId
from foldwise.execution.result_keys import read_result_keys
from foldwise.execution.retries import RetryCounter
from foldwise.utils.formatting import join_words


def format_result_key(cache_key: str, retry_count: int) -> str:
    """Return the key that is recorded for a job's outputs. It changes with the cache key, and when a retry is due."""
    return f"{cache_key}-{retry_count}"


class FreshnessCheck:
    """Which jobs have current outputs, as of construction.

    Parameters
    ----------
    job_graph : JobGraph
        The source of the current cache keys.
    retry_counter : RetryCounter
        The source of the current retry counts.
    """

    def __init__(self, job_graph: JobGraph, retry_counter: RetryCounter) -> None:
        self._job_graph = job_graph
        self._retry_counter = retry_counter
        self._result_keys = read_result_keys()

    def is_job_stale(self, job: JobId) -> bool:
        """Return whether `job` has not finished with its current key."""
        current_key = format_result_key(self._job_graph.compute_key(job), self._retry_counter.get_count(job.name))
        return self._result_keys.get(job.name) != current_key

    def has_results(self) -> bool:
        """Return whether any job has finished, since the project was created or cleaned."""
        return bool(self._result_keys)

    def is_retry_due(self, job: JobId) -> bool:
        """Return whether `job` has failed with its current cache key, and its retry count has increased since."""
        cache_key = self._job_graph.compute_key(job)
        earlier_counts = range(self._retry_counter.get_count(job.name))
        return any(self._result_keys.get(job.name) == format_result_key(cache_key, count) for count in earlier_counts)

    def is_output_stale(self, path: str | Path) -> bool:
        """Return whether `path` is an output of a stale job."""
        producer = self._job_graph.find_producer(path)
        return producer is not None and self.is_job_stale(producer)

    def check_inputs_are_current(self, planned_jobs: Collection[JobId]) -> None:
        """Raise InputError if one of `planned_jobs` would read the output of a stale job that is not among them."""
        upstream_jobs = {*self._job_graph.find_upstream_jobs(job) for job in planned_jobs}
        stale_rules = {job.rule for job in upstream_jobs.difference(planned_jobs) if self.is_job_stale(job)}
        if stale_rules:
            raise InputError(
                f"The run would read outdated results of {join_words(sorted(stale_rules))}, which its flags exclude. "
                "Run it without --allowed-rules or --batch."
            )
