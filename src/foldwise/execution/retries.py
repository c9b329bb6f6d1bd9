"""Retrying failed fits in a later run.

A failed fit writes its failure to its outputs, so Snakemake regards it as complete. The job's retry count is one of its
params, and incrementing that count makes Snakemake run it again.
"""

import math

from foldwise import paths
from foldwise.errors import Failure
from foldwise.utils.files import write_bytes


class RetryCounter:
    """The retry count of each job, stored in one file per job.

    A file holds the count and, if the job ran out of time, the time limit and the time budget that it needs more than.
    Such a job is retried only when one of those is exceeded.

    Parameters
    ----------
    time_limit : float
        The time limit of a fit in this run, in seconds.
    time_budget : float or None
        The time budget of this run, in seconds.
    """

    def __init__(self, time_limit: float, time_budget: float | None = None) -> None:
        self.time_limit = time_limit
        self.time_budget = time_budget or math.inf
        self._counts: dict[str, int] = {}
        self._jobs_with_raised_limit: list[str] = []
        for path in paths.ATTEMPTS_DIRECTORY.glob("[!.]*"):
            count, *exceeded_limits = path.read_text().split()
            limit_pairs = zip(exceeded_limits, (self.time_limit, self.time_budget), strict=False)
            self._counts[path.name] = int(count)
            if any(float(exceeded_limit) < limit for exceeded_limit, limit in limit_pairs):
                self._counts[path.name] += 1
                self._jobs_with_raised_limit.append(path.name)

    def get_count(self, job_name: str) -> int:
        """Return the job's retry count. It does not change during a run."""
        return self._counts.get(job_name, 0)

    def save_counts(self) -> None:
        """Store the counts that a raised time limit or budget has incremented."""
        for job_name in self._jobs_with_raised_limit:
            _write_count_file(job_name, str(self.get_count(job_name)))

    def record_failure(self, job_name: str, failure: Failure) -> None:
        """Store what the next run needs to decide whether to retry the job."""
        count = self.get_count(job_name)
        if failure.timed_out:
            _write_count_file(job_name, f"{count} {self.time_limit}")
        elif failure.over_budget:
            _write_count_file(job_name, f"{count} {math.inf} {self.time_budget}")
        elif failure.transient:
            _write_count_file(job_name, str(count + 1))


def _write_count_file(job_name: str, content: str) -> None:
    write_bytes(paths.ATTEMPTS_DIRECTORY / job_name, content.encode())


def describe_retry(failure: Failure) -> str:
    """Return a sentence that says when the failed job is retried, or "" if it is not."""
    if failure.timed_out:
        return "It is retried when `time_limit` is raised."
    if failure.transient:
        return "The next run retries it."
    return ""
