"""The worker pool, with real processes."""

import importlib
import itertools
import os
import signal
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import pytest

from foldwise.errors import OVER_BUDGET, JobFailedError
from foldwise.execution.workers import WorkerPool
from foldwise.utils.heartbeat import restart_timeout
from tests.support.processes import wait_until


@dataclass
class BlockingCall:
    """A call that occupies a worker, or waits for one, until `release_file` exists."""

    future: Future
    release_file: Path

    def finish_call(self):
        """Let the call return, and return the id of the process that ran it."""
        self.release_file.touch()
        return self.future.result(timeout=60)


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT")
    pool = WorkerPool()
    yield pool
    pool.stop_workers()


@pytest.fixture
def start_call(tmp_path):
    """A function that starts a BlockingCall in a pool of two workers, and returns once the pool has received it."""
    pool = WorkerPool(worker_count=2)
    call_numbers = itertools.count()

    def wait_for_file(path):
        while not path.exists():
            time.sleep(0.01)
        return os.getpid()

    def count_active_calls():
        with pool._lock:
            return len(pool._pending_requests) + pool.worker_count - len(pool._idle_workers)

    def start_blocking_call(**options):
        release_file = tmp_path / str(next(call_numbers))
        previous_count = count_active_calls()
        future = threads.submit(pool.call_function, wait_for_file, release_file, **options)
        wait_until(lambda: count_active_calls() > previous_count)
        return BlockingCall(future, release_file)

    with ThreadPoolExecutor(8) as threads:
        yield start_blocking_call
        pool.stop_workers()


def get_worker_pid(pool, delay_seconds=0.0, **options):
    # A local function is pickled by value, so the worker does not import this module.
    def sleep_and_get_pid(seconds):
        time.sleep(seconds)
        return os.getpid()

    return pool.call_function(sleep_and_get_pid, delay_seconds, **options)


def test_worker_outlives_the_thread_that_first_called_it(pool):
    with ThreadPoolExecutor(1) as threads:
        first_pid = threads.submit(get_worker_pid, pool).result()
    assert get_worker_pid(pool, delay_seconds=0.2) == first_pid


def test_calls_use_at_most_one_process_per_core(pool):
    with ThreadPoolExecutor(8) as threads:
        pids = set(threads.map(lambda _: get_worker_pid(pool, delay_seconds=0.02), range(24)))
    assert min(pool.worker_count, 2) <= len(pids) <= pool.worker_count


def test_mlflow_call_lets_later_calls_go_first_until_its_worker_is_idle(start_call):
    first_mlflow_call = start_call(uses_mlflow=True)
    first_plain_call = start_call()
    second_mlflow_call = start_call(uses_mlflow=True)
    second_plain_call = start_call()
    third_plain_call = start_call()
    other_pid = first_plain_call.finish_call()
    mlflow_pid = first_mlflow_call.finish_call()
    assert mlflow_pid != other_pid
    assert second_mlflow_call.finish_call() == mlflow_pid
    assert third_plain_call.finish_call() == mlflow_pid
    assert second_plain_call.finish_call() == other_pid


def test_mlflow_call_leaves_no_worker_idle(start_call):
    first_call = start_call(uses_mlflow=True)
    second_call = start_call(uses_mlflow=True)
    assert second_call.finish_call() != first_call.finish_call()


def test_mlflow_call_prefers_the_idle_worker_that_imported_mlflow(start_call):
    mlflow_call = start_call(uses_mlflow=True)
    plain_call = start_call()
    mlflow_pid = mlflow_call.finish_call()
    plain_call.finish_call()
    assert start_call(uses_mlflow=True).finish_call() == mlflow_pid


def test_crashed_worker_is_replaced(pool):
    first_pid = get_worker_pid(pool, uses_mlflow=True)
    with pytest.raises(JobFailedError, match="crashed"):
        pool.call_function(os._exit, 1, uses_mlflow=True)
    assert get_worker_pid(pool, uses_mlflow=True) != first_pid


def test_call_over_its_timeout_fails(pool):
    with pytest.raises(JobFailedError, match=r"over the time_limit of 0\.1 s") as error_info:
        pool.call_function(time.sleep, 60, timeout=0.1)
    assert error_info.value.failure.timed_out


def test_timeout_applies_to_each_fit_of_a_call(pool):
    def run_fits(durations):
        for seconds in durations:
            restart_timeout()
            time.sleep(seconds)
        return len(durations)

    pool.call_function(run_fits, [])  # starts the worker
    assert pool.call_function(run_fits, [0.5] * 6, timeout=2) == 6
    with pytest.raises(JobFailedError, match="over the time_limit"):
        pool.call_function(run_fits, [0.1, 60], timeout=0.5)


def test_call_is_interrupted_after_its_allowance_and_keeps_its_worker(pool):
    pid = get_worker_pid(pool)
    with pytest.raises(JobFailedError) as error_info:
        get_worker_pid(pool, 600, timeout=600, allowance=nullcontext(0.1))
    assert error_info.value.failure == OVER_BUDGET
    assert get_worker_pid(pool, 0.3) == pid


def test_worker_that_ignores_its_interrupt_is_killed(pool):
    def sleep_without_signals(seconds):
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
        time.sleep(seconds)

    pid = get_worker_pid(pool)
    with pytest.raises(JobFailedError) as error_info:
        pool.call_function(sleep_without_signals, 600, timeout=600, allowance=nullcontext(0.1))
    assert error_info.value.failure == OVER_BUDGET
    assert get_worker_pid(pool) != pid


def test_interrupt_waits_for_the_end_of_an_import(pool, tmp_path):
    def import_and_sleep(directory):
        sys.path.append(str(directory))
        importlib.import_module("slow_module")
        time.sleep(600)

    marker_file = tmp_path / "imported"
    (tmp_path / "slow_module.py").write_text(f"import time\ntime.sleep(0.3)\nopen({str(marker_file)!r}, 'w').close()")
    get_worker_pid(pool)
    with pytest.raises(JobFailedError):
        pool.call_function(import_and_sleep, tmp_path, timeout=600, allowance=nullcontext(0.1))
    assert marker_file.exists()
