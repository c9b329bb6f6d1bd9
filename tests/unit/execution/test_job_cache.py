"""Content keys, reuse and its prediction, on stand-ins for Snakemake's rules."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from foldwise import paths
from foldwise.errors import Failure, JobFailedError
from foldwise.execution import job_graph
from foldwise.execution.cache_policy import CachePolicy
from foldwise.execution.cache_store import CacheStore
from foldwise.execution.durations import read_job_durations, save_job_durations
from foldwise.execution.job_cache import CacheStatus, JobCache
from foldwise.execution.job_graph import JobGraph, JobId
from foldwise.execution.jobs import Job
from foldwise.execution.messages import Message

MERGE = JobId("merge", ())
TRAIN_A = JobId.from_wildcards("train", {"model": "a"})
TRAIN_B = JobId.from_wildcards("train", {"model": "b"})
JOBS = [MERGE, TRAIN_A, TRAIN_B]
EXECUTED_ON_A_MISS = ["merge", "train+a"]


class NamedInputs(dict):
    def __iter__(self):
        return iter(self.values())


@pytest.fixture(autouse=True)
def source_versions(monkeypatch):
    """The version of each rule's script, which stands for its source key."""
    versions = {"merge": 1, "train": 1}
    monkeypatch.setattr(job_graph, "compute_source_key", lambda path: versions[path.stem])
    paths.LOGS_DIRECTORY.mkdir()
    return versions


class Run:
    """One run of merge -> train (models a and b). `merge` writes `text` in lower case, and `train` repeats it."""

    def __init__(self, text="x", repeat_count=2, *, untracked=None, max_bytes=10**6):
        self.text = text
        self.repeat_count = repeat_count
        self.executed_jobs = []
        rules = SimpleNamespace(
            merge=SimpleNamespace(input=NamedInputs(), output=NamedInputs(result="rows.txt"), params={"text": text}),
            train=SimpleNamespace(
                input=NamedInputs(rows="rows.txt"),
                output=NamedInputs(result="{model}.fit"),
                params={"repeat_count": repeat_count},
            ),
        )
        self.graph = JobGraph(rules, excluded_params=[])
        self.graph.register_rule("merge", CachePolicy(get_untracked_params=lambda: untracked))
        self.graph.register_rule("train", CachePolicy(wildcards=[]))
        self.cache = JobCache(self.graph, CacheStore(paths.CACHE_DIRECTORY, max_bytes))

    def run_job(self, job_id, error=None):
        job = Job.from_rule(
            job_id.rule, {}, self.graph.get_outputs(job_id), {}, job_id.wildcards, [f"{job_id.name}.log"]
        )

        def execute():
            self.executed_jobs.append(job.name)
            job.log.write_text("A library's warning")
            content = self.text.lower() if job.rule == "merge" else Path("rows.txt").read_text() * self.repeat_count
            job.output["result"].write_text(content)
            if error:
                raise error
            return [Message(f"Wrote {content}")]

        return self.cache.restore_or_execute(job, execute)

    def run_jobs(self):
        for job_id in JOBS:
            self.run_job(job_id)
        return self.executed_jobs


@pytest.mark.parametrize("max_bytes", [0, 10**6])
def test_equivalent_jobs_of_a_run_are_executed_once(max_bytes):
    assert Run(max_bytes=max_bytes).run_jobs() == EXECUTED_ON_A_MISS
    assert Path("b.fit").read_text() == "xx"


def test_undo_executes_nothing():
    Run("x").run_jobs()
    assert Run("y").run_jobs() == EXECUTED_ON_A_MISS
    assert Run("x").run_jobs() == []
    assert Path("a.fit").read_text() == "xx"


def test_identical_input_is_a_hit_downstream():
    Run("x").run_jobs()
    assert Run("X").run_jobs() == ["merge"]


def test_hit_replays_the_messages_and_the_log():
    Run().run_jobs()
    Path("merge.log").unlink()
    assert Run().run_job(MERGE) == [Message("Wrote x")]
    assert Path("merge.log").read_text() == "A library's warning"


def test_key_covers_params_untracked_params_and_upstream_code(source_versions):
    Run().run_jobs()
    assert Run(repeat_count=3).run_jobs() == ["train+a"]
    assert Run(untracked=1).run_jobs() == ["merge"]
    source_versions["merge"] = 2
    assert Run().run_jobs() == EXECUTED_ON_A_MISS


def test_edited_input_is_a_miss():
    Run().run_jobs()
    Path("rows.txt").write_text("z")
    assert Run().run_job(TRAIN_A) == [Message("Wrote zz")]


def test_failure_is_not_reused():
    run = Run()
    run.run_job(MERGE)
    with pytest.raises(JobFailedError):
        run.run_job(TRAIN_A, error=JobFailedError(Failure("crashed")))
    assert run.cache.predict_statuses([TRAIN_A]) == {TRAIN_A: CacheStatus.MISS}
    run.run_job(TRAIN_B)
    assert run.executed_jobs == ["merge", "train+a", "train+b"]


def test_forced_jobs_are_executed():
    Run().run_jobs()
    run = Run()
    run.cache.invalidate_rules(["merge"], is_dry_run=False)
    assert set(run.cache.predict_statuses(JOBS).values()) == {CacheStatus.MISS}
    assert run.run_jobs() == EXECUTED_ON_A_MISS


def test_forcing_a_rule_invalidates_the_downstream_entries_in_later_runs_too():
    Run().run_jobs()
    run = Run()
    run.cache.invalidate_rules(["merge"], is_dry_run=False)
    run.run_job(MERGE)
    assert Run().run_jobs() == ["train+a"]


def test_forcing_a_rule_keeps_the_upstream_entries_and_a_dry_run_keeps_all():
    Run().run_jobs()
    Run().cache.invalidate_rules(["merge"], is_dry_run=True)
    Run().cache.invalidate_rules(["train"], is_dry_run=False)
    assert Run().run_jobs() == ["train+a"]


@pytest.mark.parametrize(
    ("text", "repeat_count", "expected_statuses"),
    [("x", 2, ["hit", "hit", "hit"]), ("x", 3, ["hit", "miss", "miss"]), ("z", 2, ["miss", "unknown", "unknown"])],
)
def test_prediction_follows_hits_through_their_outputs(text, repeat_count, expected_statuses):
    Run("x").run_jobs()
    Run("y", 3).run_jobs()
    assert list(Run(text, repeat_count).cache.predict_statuses(JOBS).values()) == expected_statuses
    assert Path("rows.txt").read_text() == "y"


def test_durations_keep_the_last_execution_of_each_job():
    for lines in ["merge,1,0,2.5,2\nsplit,1,0,1.0,1\n", "split,1,0,4.0,1\n"]:
        paths.JOB_TIMES_FILE.write_text(lines)
        save_job_durations()
    assert read_job_durations() == {"merge": 2.5, "split": 4.0}
