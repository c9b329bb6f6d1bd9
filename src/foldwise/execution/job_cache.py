"""Reuse of a job's outputs by its content key: from an earlier run, or from an equivalent job of this one."""

import functools
import shutil
import threading
import uuid
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from enum import StrEnum
from pathlib import Path

from foldwise import paths
from foldwise.execution.cache_store import CacheStore
from foldwise.execution.job_graph import JobGraph, JobId
from foldwise.execution.jobs import Job, record_job_time
from foldwise.execution.manifest import CACHE_SALTS_FILE
from foldwise.execution.messages import Message
from foldwise.utils.files import read_json, write_atomically, write_json
from foldwise.utils.hashing import hash_file, hash_values

# The name under which a job's log is stored with its outputs.
LOG_NAME = ".log"


class CacheStatus(StrEnum):
    """Whether a job will be restored. It is UNKNOWN if that depends on the output of a job that is executed."""

    HIT = "hit"
    MISS = "miss"
    UNKNOWN = "unknown"


class JobCache:
    """The cache of one run. Its methods are called from many threads.

    Parameters
    ----------
    job_graph : JobGraph
        The source of the content keys.
    store : CacheStore
        The results of earlier runs.
    """

    def __init__(self, job_graph: JobGraph, store: CacheStore) -> None:
        self._job_graph = job_graph
        self._store = store
        self._forced_rules: Collection[str] = ()
        self._file_hashes: dict[tuple[str, int, int], str] = {}  # by path, size and modification time
        # By content key:
        self._locks: dict[str, threading.Lock] = {}
        self._executed_jobs: dict[str, tuple[Job, list[Message]]] = {}

    def invalidate_rules(self, rules: Collection[str], *, is_dry_run: bool) -> None:
        """Make all entries of `rules` and of the rules downstream unreachable, in this run and in every later one.

        A user forces a rule when something has changed that no key covers, such as a file that a custom model reads.
        """
        self._forced_rules = rules
        if rules and not is_dry_run:
            self._salts |= dict.fromkeys(rules, uuid.uuid4().hex)
            write_json(CACHE_SALTS_FILE, self._salts)

    def restore_or_execute(self, job: Job, execute: Callable[[], list[Message]]) -> list[Message]:
        """Produce the outputs of `job`, with `execute` unless they can be reused, and return its messages.

        If `execute` raises an exception, nothing is stored.
        """
        job_id = JobId.from_wildcards(job.rule, job.wildcards)
        if not self._job_graph.is_cacheable(job.rule):
            return execute()
        key = self._compute_key(job_id, self._hash_input)
        with self._locks.setdefault(key, threading.Lock()):
            messages = (
                self._copy_equivalent_job(key, job) if key in self._executed_jobs else self._restore_entry(key, job)
            )
            if messages is None:
                messages = execute()
                self._store.save_entry(key, _get_stored_paths(job), messages)
                self._executed_jobs[key] = (job, messages)
            return messages

    def predict_statuses(self, jobs: Collection[JobId]) -> dict[JobId, CacheStatus]:
        """Return the status of each of `jobs`, which are all that a run executes. No file is changed."""
        graph = self._job_graph
        planned_jobs = set(jobs)
        restored_hashes: dict[str, str] = {}

        def is_known(path: str) -> bool:
            producer = graph.find_producer(path)
            if producer is None or producer not in planned_jobs:
                return True
            return predict_status(producer) is CacheStatus.HIT and path in restored_hashes

        @functools.cache
        def predict_status(job: JobId) -> CacheStatus:
            if not graph.is_cacheable(job.rule) or not graph.find_upstream_rules(job).isdisjoint(self._forced_rules):
                return CacheStatus.MISS
            if not all(is_known(path) for key_paths in graph.get_key_inputs(job).values() for path in key_paths):
                return CacheStatus.UNKNOWN
            key = self._compute_key(job, lambda path: restored_hashes.get(path) or self._hash_input(path))
            entry = self._store.read_entry(key)
            if entry is None:
                return CacheStatus.UNKNOWN if graph.find_gate_jobs(job) else CacheStatus.MISS
            for name, path in graph.get_outputs(job).items():
                if name in entry.file_hashes:
                    restored_hashes[path] = entry.file_hashes[name]
            return CacheStatus.HIT

        return {job: predict_status(job) for job in jobs}

    @functools.cached_property
    def _salts(self) -> dict[str, str]:
        """The content of `CACHE_SALTS_FILE`, which also tells a cluster job what the main process has forced."""
        with suppress(OSError, ValueError):
            return dict(read_json(CACHE_SALTS_FILE))
        return {}

    def _compute_key(self, job: JobId, hash_input: Callable[[str], str]) -> str:
        salts = {rule: self._salts.get(rule) for rule in self._job_graph.find_upstream_rules(job)}
        return hash_values(self._job_graph.compute_content_key(job, hash_input), salts)

    def _restore_entry(self, key: str, job: Job) -> list[Message] | None:
        entry = self._store.restore_entry(key, _get_stored_paths(job))
        if entry is None:
            return None
        with paths.CACHE_HITS_FILE.open("a", encoding="utf-8") as stream:
            stream.write(f"{job.name}\n")
        return entry.messages

    def _copy_equivalent_job(self, key: str, job: Job) -> list[Message] | None:
        """Copy the files of the job that this run has executed with `key`, which needs no store."""
        equivalent_job, messages = self._executed_jobs[key]
        source_paths = _get_stored_paths(equivalent_job)
        with suppress(OSError), record_job_time(job.name):
            for name, path in _get_stored_paths(job).items():
                with write_atomically(path) as temporary_path:
                    shutil.copyfile(source_paths[name], temporary_path)
            return messages
        return None

    def _hash_input(self, path: str) -> str:
        try:
            stat = Path(path).stat()
        except OSError:
            return hash_file(Path(path))
        state = (path, stat.st_size, stat.st_mtime_ns)
        if state not in self._file_hashes:
            self._file_hashes[state] = hash_file(Path(path))
        return self._file_hashes[state]


def count_cache_hits() -> int:
    """Return the number of jobs that the last run restored, in any process."""
    if not paths.CACHE_HITS_FILE.exists():
        return 0
    return len(paths.CACHE_HITS_FILE.read_bytes().splitlines())


def _get_stored_paths(job: Job) -> Mapping[str, Path]:
    return job.output | {LOG_NAME: job.log}
