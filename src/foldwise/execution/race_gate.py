"""Deciding, without a worker, which fits of a raced grid are needed."""

import functools
from collections import defaultdict
from collections.abc import Iterable

from foldwise.config.axes import format_pipeline_name, get_preprocessor_name
from foldwise.config.wildcards import parse_wildcards
from foldwise.execution.jobs import Job
from foldwise.racing.state import Race


class RaceGate:
    """The predicates for `Runner.run_gated_fit`. They read the state of the race from a job's input `race`.

    Parameters
    ----------
    pipeline_names : iterable of str
        The pipelines of the grid.
    """

    def __init__(self, pipeline_names: Iterable[str]) -> None:
        self._pipelines_by_prefix: dict[str, set[str]] = defaultdict(set)
        for name in pipeline_names:
            self._pipelines_by_prefix[name].add(name)
            self._pipelines_by_prefix[get_preprocessor_name(name)].add(name)
        # A state file is written at most once in a run, before any job reads it.
        self._read_race = functools.cache(Race.from_paths)

    def is_racing(self, job: Job) -> bool:
        """Return whether any pipeline that reads the output of `job` has not been stopped."""
        return not self._get_pipeline_names(job) <= self._get_race(job).stopped.keys()

    def is_resumed(self, job: Job) -> bool:
        """Return whether the pipeline of `job` was stopped for a reason that no longer holds."""
        return self._get_pipeline_names(job) <= self._get_race(job).resumed_names

    def _get_pipeline_names(self, job: Job) -> set[str]:
        return self._pipelines_by_prefix[format_pipeline_name(parse_wildcards(job.wildcards))]

    def _get_race(self, job: Job) -> Race:
        return self._read_race(tuple(job.input["race"]))
