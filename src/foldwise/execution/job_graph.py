"""The dependencies between jobs, and the cache key of each job.

Snakemake's own rerun triggers miss imported source code, library versions and params whose values were swapped. A job's
cache key changes exactly when its params, its code or the key of an upstream job changes. The upstream jobs are derived
from the inputs and outputs of the rules, so a dependency is declared only there.

That key decides whether a job is scheduled. Its content key, which has the content of the inputs in place of the
upstream keys, then decides whether it is executed or restored from the cache.
"""

import functools
import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from snakemake.io import apply_wildcards, regex_from_filepattern, update_wildcard_constraints
from snakemake.iocontainers import Wildcards

from foldwise.config.wildcards import WILDCARD_PATTERNS
from foldwise.execution.cache_policy import CachePolicy
from foldwise.execution.code_keys import compute_source_key
from foldwise.execution.jobs import format_job_name, get_script_path
from foldwise.utils.hashing import hash_values


class JobId(NamedTuple):
    """A rule with values for its wildcards, which are sorted by name."""

    rule: str
    wildcard_items: tuple[tuple[str, str], ...]

    @classmethod
    def from_wildcards(cls, rule: str, wildcards: Mapping[str, str]) -> Self:
        """Create the identifier of the job of `rule` that has these wildcards."""
        return cls(rule, tuple(sorted(wildcards.items())))

    @property
    def wildcards(self) -> dict[str, str]:
        """The wildcards by name."""
        return dict(self.wildcard_items)

    @property
    def name(self) -> str:
        """The unique name of the job."""
        return format_job_name(self.rule, self.wildcards)


class JobGraph:
    """The jobs that follow from a Snakefile's rules, whether or not this run needs them.

    Parameters
    ----------
    rules : snakemake.common.Rules
        The Snakefile's global `rules`. It is not read until a key is computed, so it may still be empty.
    excluded_params : collection of str
        The names of the params that are not part of a key. They must include the param that holds the key itself.
    """

    def __init__(self, rules: Any, *, excluded_params: Collection[str]) -> None:
        self._rules = rules
        self._excluded_params = excluded_params
        self._registered_rules: dict[str, CachePolicy | None] = {}
        self._upstream_rules: dict[JobId, frozenset[str]] = {}
        self._keys: dict[JobId, str] = {}
        self._upstream_jobs: dict[JobId, list[JobId]] = {}

    def register_rule(self, rule: str, cache_policy: CachePolicy | None = None) -> Callable[[Mapping[str, str]], str]:
        """Add a rule to the graph, and return a params function that computes the cache keys of its jobs.

        Without a `cache_policy`, its jobs are never restored from the cache.
        """
        self._registered_rules[rule] = cache_policy
        return lambda wildcards: self.compute_key(JobId.from_wildcards(rule, wildcards))

    def has_rule(self, rule: str) -> bool:
        """Return whether `rule` is registered. The rules that a project adds to its Snakefile are not."""
        return rule in self._registered_rules

    def is_cacheable(self, rule: str) -> bool:
        """Return whether `rule` has a cache policy."""
        return self._registered_rules.get(rule) is not None

    def compute_output_key(self, path: str | Path) -> str:
        """Return the cache key of the job that produces `path`."""
        producer = self.find_producer(path)
        if producer is None:
            raise ValueError(f"No registered rule produces {path}.")
        return self.compute_key(producer)

    def create_staleness_check(self, updated_outputs: Iterable[str]) -> Callable[[Path], bool]:
        """Return a predicate for the files that a run has made stale.

        A file is stale if its job did not run, but depends, directly or not, on a job that produced one of
        `updated_outputs`.
        """
        executed_jobs = {self.find_producer(path) for path in updated_outputs}

        @functools.cache
        def depends_on_executed_job(job: JobId) -> bool:
            upstream_jobs = self.find_upstream_jobs(job)
            return any(upstream in executed_jobs or depends_on_executed_job(upstream) for upstream in upstream_jobs)

        def is_stale(path: Path) -> bool:
            producer = self.find_producer(path)
            return producer is not None and producer not in executed_jobs and depends_on_executed_job(producer)

        return is_stale

    def compute_key(self, job: JobId) -> str:
        """Return the cache key of `job`."""
        if job not in self._keys:
            source_key = compute_source_key(get_script_path(job.rule))
            upstream_keys = [self.compute_key(upstream) for upstream in self.find_upstream_jobs(job)]
            self._keys[job] = hash_values(source_key, job, self._evaluate_params(job), upstream_keys)
        return self._keys[job]

    def compute_content_key(self, job: JobId, hash_input: Callable[[str], str]) -> str:
        """Return the content key of a cacheable job. `hash_input` returns the hash of an input, given its path."""
        policy = self._get_cache_policy(job)
        inputs = self.get_key_inputs(job)
        identity: object = [job, inputs]
        if policy.wildcards is not None:
            identity = [job.rule, [job.wildcards[name] for name in policy.wildcards]]
        # An input may be a pickle of objects whose code only an upstream script imports.
        source_keys = [compute_source_key(get_script_path(rule)) for rule in sorted(self.find_upstream_rules(job))]
        input_hashes = {name: [hash_input(path) for path in input_paths] for name, input_paths in inputs.items()}
        # The order of a dict in the params may matter, as that of `columns` or of a search space does.
        params = json.dumps([self._evaluate_params(job), policy.get_untracked_params()])
        return hash_values(identity, source_keys, params, input_hashes)

    def get_key_inputs(self, job: JobId) -> dict[str, list[str]]:
        """Return the paths of the inputs whose content is part of a cacheable job's content key, by input name."""
        policy = self._get_cache_policy(job)
        return {
            name: _resolve_input(rule_input, job)
            for name, rule_input in getattr(self._rules, job.rule).input.items()
            if name not in policy.ignored_inputs and name not in policy.gate_inputs
        }

    def find_gate_jobs(self, job: JobId) -> set[JobId | None]:
        """Return the upstream jobs that only decide whether `job` is executed."""
        policy = self._registered_rules[job.rule] or CachePolicy()
        rule_inputs = getattr(self._rules, job.rule).input
        gate_paths = [*_resolve_input(getattr(rule_inputs, name), job) for name in policy.gate_inputs]
        return set(map(self.find_producer, gate_paths))

    def get_outputs(self, job: JobId) -> dict[str, str]:
        """Return the paths of the outputs of `job`, by output name."""
        outputs = getattr(self._rules, job.rule).output
        return {name: apply_wildcards(str(pattern), job.wildcards) for name, pattern in outputs.items()}

    def _get_cache_policy(self, job: JobId) -> CachePolicy:
        policy = self._registered_rules[job.rule]
        assert policy is not None, f"The rule {job.rule} has no cache policy."
        return policy

    def find_upstream_rules(self, job: JobId) -> frozenset[str]:
        """Return the rule of `job`, and those of the jobs that its result depends on, directly or not."""
        if job not in self._upstream_rules:
            upstream_rules = map(self.find_upstream_rules, set(self.find_upstream_jobs(job)) - self.find_gate_jobs(job))
            self._upstream_rules[job] = frozenset([job.rule]).union(*upstream_rules)
        return self._upstream_rules[job]

    def _evaluate_params(self, job: JobId) -> dict[str, Any]:
        wildcards = Wildcards(fromdict=job.wildcards)
        params = {}
        for name, value in getattr(self._rules, job.rule).params.items():
            if name not in self._excluded_params:
                params[name] = value(wildcards) if callable(value) else value
        return params

    def find_upstream_jobs(self, job: JobId) -> list[JobId]:
        """Return the jobs that produce the inputs of `job`, in the order of the inputs and without duplicates."""
        if job not in self._upstream_jobs:
            producers = dict.fromkeys(self.find_producer(path) for path in self._list_inputs(job))
            self._upstream_jobs[job] = [producer for producer in producers if producer is not None]
        return self._upstream_jobs[job]

    def _list_inputs(self, job: JobId) -> list[str]:
        return [*_resolve_input(rule_input, job) for rule_input in getattr(self._rules, job.rule).input]

    def find_producer(self, path: str | Path) -> JobId | None:
        """Return the job that has `path` as an output, or None if no registered rule has."""
        for rule, pattern in self._output_patterns:
            match = pattern.match(str(path))
            if match:
                return JobId.from_wildcards(rule, match.groupdict())
        return None

    @functools.cached_property
    def _output_patterns(self) -> list[tuple[str, re.Pattern[str]]]:
        """The rule and the regular expression of every output."""
        patterns = []
        for rule in self._registered_rules:
            for output in getattr(self._rules, rule).output:
                constrained_output = update_wildcard_constraints(str(output), WILDCARD_PATTERNS, {})
                patterns.append((rule, re.compile(regex_from_filepattern(constrained_output))))
        return patterns


def _resolve_input(rule_input: Any, job: JobId) -> list[str]:
    """Return the paths that an input of a rule has in `job`. It is a pattern, an input function, or a list of those."""
    if callable(rule_input):
        return _flatten_paths(rule_input(Wildcards(fromdict=job.wildcards)))
    if isinstance(rule_input, list):
        return [*_resolve_input(item, job) for item in rule_input]
    return [apply_wildcards(str(rule_input), job.wildcards)]


def _flatten_paths(value: str | Path | Iterable[Any]) -> list[str]:
    """Flatten the result of an input function, which is a path or a nested list of paths."""
    if isinstance(value, str | Path):
        return [str(value)]
    return [*_flatten_paths(item) for item in value]
