"""The runner, with a mock in place of the worker pool."""

from pathlib import Path
from unittest import mock

import pytest

from foldwise.config.schema import load_config
from foldwise.errors import Failure, JobFailedError
from foldwise.execution.job_graph import JobGraph
from foldwise.execution.jobs import Job
from foldwise.execution.run_error import read_run_error
from foldwise.execution.runner import Runner
from foldwise.pipeline.grid import Grid
from foldwise.utils.serialization import load_pickle


@pytest.fixture
def worker_pool():
    with mock.patch("foldwise.execution.runner.WorkerPool") as pool_class:
        pool_class.return_value.call_function.return_value = []
        yield pool_class.return_value


@pytest.fixture
def runner(worker_pool):
    grid = {"imputers": ["mean"], "resamplers": ["none"], "models": ["logistic"]}
    return Runner(Grid(load_config({"train": "train.csv", "target": "y"} | grid)), JobGraph(None, excluded_params=[]))


def create_job(imputer="mean"):
    wildcards = {"imputer": imputer, "resampler": "none", "model": "logistic", "fold": "0"}
    return Job.from_rule(
        "train", {}, {"result": f"results/{imputer}.pkl"}, {"key": "abc"}, wildcards, ["results/train.log"]
    )


def test_run_prints_every_error_and_records_the_first(runner, worker_pool, capsys):
    worker_pool.call_function.side_effect = [JobFailedError(Failure("first", log_path="a.log")), OSError("second")]
    with pytest.raises(JobFailedError):
        runner.run_job(create_job())
    with pytest.raises(OSError, match="second"):
        runner.run_job(create_job())
    assert capsys.readouterr().err == "Error: first (log: a.log)\nError: second\n"
    assert read_run_error() == "first (log: a.log)"


def test_failed_fit_writes_its_failure_and_does_not_stop_the_run(runner, worker_pool, capsys):
    failure = Failure("out of memory", transient=True, log_path="a.log")
    worker_pool.call_function.side_effect = JobFailedError(failure)
    assert not runner.run_fit(create_job())
    assert load_pickle(Path("results/mean.pkl")) == failure
    assert capsys.readouterr().err == "Failed: train logistic: out of memory. The next run retries it.\n"
    assert read_run_error() is None


@pytest.mark.parametrize(
    "error", [JobFailedError(Failure("upstream"), inherited=True), JobFailedError(Failure("few", not_applicable=True))]
)
def test_inherited_failure_and_inapplicable_method_print_nothing(runner, worker_pool, capsys, error):
    worker_pool.call_function.side_effect = error
    runner.run_fit(create_job())
    assert capsys.readouterr().err == ""
