"""Job names, and the execution of a script."""

import os
from pathlib import Path

import pytest

from foldwise import paths
from foldwise.errors import Failure, InputError, JobFailedError, ModuleImportError, NotApplicableError
from foldwise.execution import jobs
from foldwise.execution.jobs import Job, execute_job, format_job_name
from foldwise.execution.messages import Message

LOG_PATH = "results/logs/merge.log"


@pytest.fixture
def execute_script(monkeypatch, capfd):
    """A function that executes `main` as a job's script. capfd restores the file descriptors afterwards."""

    def execute_main(main):
        monkeypatch.setattr(jobs, "_load_script", lambda rule: main)
        return execute_job(Job.from_rule("merge", {}, {}, {}, {}, [LOG_PATH]))

    return execute_main


@pytest.mark.parametrize(
    ("wildcards", "expected_name"),
    [
        ({}, "rule"),
        ({"fold": "0", "feature_set": "", "imputer": "knn"}, "rule+knn+0"),
        ({"feature_set": "pairs/", "imputer": "knn", "resampler": "none", "model": "svm"}, "rule+pairs+knn+none+svm"),
        ({"percent": "10", "mechanism": "mar", "imputer": "knn"}, "rule+knn+mar+10"),
    ],
)
def test_format_job_name(wildcards, expected_name):
    assert format_job_name("rule", wildcards) == expected_name


def test_from_rule_converts_paths_and_adds_untracked_params():
    job = Job.from_rule("merge", {"one": "a", "many": ["b"]}, {"table": "c"}, {"seed": 1}, {}, ["d"], directory="e")
    assert job.input == {"one": Path("a"), "many": [Path("b")]}
    assert job.output == {"table": Path("c")}
    assert job.params == {"seed": 1, "directory": "e"}


def test_successful_job_returns_messages_and_writes_its_log_and_timing(execute_script):
    def main(job):
        os.write(1, b"output of a library")
        return [Message("done")]

    assert execute_script(main) == [Message("done")]
    assert Path(LOG_PATH).read_text() == "output of a library"
    assert paths.JOB_TIMES_FILE.read_text().startswith(f"merge,{os.getpid()},")


@pytest.mark.parametrize(
    ("error", "expected_failure"),
    [
        (InputError("invalid"), Failure("invalid")),
        (ModuleImportError("absent"), Failure("absent", transient=True)),
        (NotApplicableError("too few"), Failure("too few", not_applicable=True)),
        (ValueError("two\n lines"), Failure("ValueError: two lines", log_path=LOG_PATH)),
        (SystemExit(2), Failure("SystemExit: 2", log_path=LOG_PATH)),
        (OSError("full"), Failure("OSError: full", transient=True, log_path=LOG_PATH)),
        (RuntimeError("std::bad_alloc"), Failure("RuntimeError: std::bad_alloc", transient=True, log_path=LOG_PATH)),
        (ValueError("http://user:secret@localhost/"), Failure("ValueError: http://localhost/", log_path=LOG_PATH)),
    ],
)
def test_exception_becomes_a_failure(execute_script, error, expected_failure):
    def main(job):
        raise error

    with pytest.raises(JobFailedError) as error_info:
        execute_script(main)
    assert error_info.value.failure == expected_failure
