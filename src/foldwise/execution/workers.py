"""A pool of long-lived worker processes, so that the libraries are imported once per core and not once per job."""

import atexit
import functools
import gc
import math
import os
import queue
import signal
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
lazy import ctypes

lazy import loky

from foldwise import GC_THRESHOLD
from foldwise.errors import OVER_BUDGET, Failure, JobFailedError
from foldwise.execution.interrupts import call_with_interrupt
from foldwise.utils.heartbeat import call_with_heartbeat

MEBIBYTE = 1 << 20
WORKER_ENVIRONMENT = {
    # One thread per worker: the jobs provide the parallelism, and results do not depend on the number of cores.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    # By default glibc returns every large array to the system, and the next one causes page faults again.
    "MALLOC_MMAP_THRESHOLD_": str(32 * MEBIBYTE),
    "MALLOC_TRIM_THRESHOLD_": str(128 * MEBIBYTE),
    # By default loky mistakes the imports of the libraries for a memory leak, and restarts the worker.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "2e9",
}
PR_SET_PDEATHSIG = 1  # from <linux/prctl.h>
PARENT_POLL_SECONDS = 0.5
# A worker that has not reacted to its interrupt after this time is killed.
INTERRUPT_GRACE_SECONDS = 2


@dataclass(eq=False)
class _WorkerRequest:
    """A call that is waiting for a worker. The worker's index is put into `reply`."""

    uses_mlflow: bool
    reply: queue.SimpleQueue[int] = field(default_factory=queue.SimpleQueue)


def count_usable_cores() -> int:
    """Return the number of cores that this process may use, within any limit of its container."""
    return int(loky.cpu_count())


class WorkerPool:
    """Worker processes that are started on demand and called from many threads.

    Each worker has its own executor, so that a crash fails only the call that caused it.

    Parameters
    ----------
    worker_count : int, optional
        The maximum number of processes. The default is the number of usable cores; more would only compete for them.
    """

    def __init__(self, worker_count: int | None = None) -> None:
        warnings.filterwarnings("ignore", "A worker was restarted")
        self.worker_count: int = worker_count or count_usable_cores()
        self._executors: dict[int, loky.ProcessPoolExecutor] = {}
        # On Linux a worker is killed when the thread that started it ends, so one permanent thread starts them all.
        self._launcher = ThreadPoolExecutor(1)
        self._lock = threading.Lock()
        self._idle_workers = list(range(self.worker_count))  # The most recently used is last.
        self._pending_requests: list[_WorkerRequest] = []
        self._mlflow_worker: int | None = None  # The first worker that imported MLflow.
        self._is_stopped = False

    def call_function[Argument, Result](
        self,
        function: Callable[[Argument], Result],
        argument: Argument,
        *,
        timeout: float | None = None,
        uses_mlflow: bool = False,
        allowance: AbstractContextManager[float] | None = None,
    ) -> Result:
        """Run `function(argument)` in the next idle worker, and block until it returns.

        Parameters
        ----------
        function : callable
            A picklable function. An exception that it raises is raised here.
        argument : object
            Its picklable argument.
        timeout : float, optional
            The seconds after which the worker is killed, not counting the wait for an idle worker. They start again
            whenever `function` calls `restart_timeout`.
        uses_mlflow : bool
            Whether `function` imports MLflow, which is slow. Such calls prefer the worker that has imported it.
        allowance : context manager, optional
            It is entered once a worker is idle, and yields the seconds after which the call is interrupted.

        Raises
        ------
        JobFailedError
            If the call was interrupted, or if the worker crashed or timed out. A later call starts a new one.
        KeyboardInterrupt
            If the pool was stopped.
        """
        with (
            self._reserve_worker(uses_mlflow=uses_mlflow) as worker_index,
            allowance or nullcontext(math.inf) as seconds,
        ):
            if self._is_stopped:
                raise KeyboardInterrupt
            if worker_index not in self._executors:
                self._executors[worker_index] = self._launcher.submit(_start_executor).result()
            if math.isfinite(seconds):
                function = functools.partial(call_with_interrupt, function, seconds)
            deadline = time.time() + seconds + INTERRUPT_GRACE_SECONDS
            try:
                return _call_in_executor(self._executors[worker_index], function, argument, timeout, deadline)
            except loky.BrokenProcessPool:
                failure = Failure("the worker crashed or ran out of memory", transient=True)
            except TimeoutError:
                failure = OVER_BUDGET
                if time.time() < deadline:
                    failure = Failure(f"over the time_limit of {timeout:g} s", timed_out=True)
            _kill_executor(self._executors.pop(worker_index))
            if self._is_stopped:
                raise KeyboardInterrupt
            raise JobFailedError(failure)

    def stop_workers(self) -> None:
        """Kill every worker. Running and waiting calls raise KeyboardInterrupt."""
        self._is_stopped = True
        for executor in list(self._executors.values()):
            _kill_executor(executor)

    @contextmanager
    def _reserve_worker(self, *, uses_mlflow: bool) -> Iterator[int]:
        request = _WorkerRequest(uses_mlflow=uses_mlflow)
        with self._lock:
            self._pending_requests.append(request)
            self._assign_workers()
        worker_index = request.reply.get()
        try:
            yield worker_index
        finally:
            with self._lock:
                self._idle_workers.append(worker_index)
                self._assign_workers()

    def _assign_workers(self) -> None:
        """Give idle workers to pending requests until either runs out. The caller holds the lock."""
        while self._pending_requests and self._idle_workers:
            request, worker_index = self._select_assignment()
            self._pending_requests.remove(request)
            self._idle_workers.remove(worker_index)
            if request.uses_mlflow and self._mlflow_worker is None:
                self._mlflow_worker = worker_index
            request.reply.put(worker_index)

    def _select_assignment(self) -> tuple[_WorkerRequest, int]:
        """Pair the oldest request with the most recently used idle worker.

        While the MLflow worker is busy, a request that uses MLflow lets later requests go first. It takes another
        worker only if that would otherwise stay idle.
        """
        for request in self._pending_requests:
            if not request.uses_mlflow or self._mlflow_worker is None:
                return request, self._idle_workers[-1]
            if self._mlflow_worker in self._idle_workers:
                return request, self._mlflow_worker
        return self._pending_requests[0], self._idle_workers[-1]


def _call_in_executor[Argument, Result](
    executor: loky.ProcessPoolExecutor,
    function: Callable[[Argument], Result],
    argument: Argument,
    timeout: float | None,
    deadline: float,
) -> Result:
    """Return `function(argument)`, or raise TimeoutError `timeout` seconds after its start or its last heartbeat.

    A call with a `timeout` also ends at the time `deadline`.
    """
    future: Future[Result]
    if timeout is None:
        future = executor.submit(function, argument)
        return future.result()
    with tempfile.NamedTemporaryFile(prefix="foldwise-heartbeat-") as stream:
        heartbeat_file = Path(stream.name)
        future = executor.submit(call_with_heartbeat, function, argument, heartbeat_file)
        remaining_seconds = min(timeout, deadline - time.time())
        while remaining_seconds > 0 and not wait([future], remaining_seconds).done:
            remaining_seconds = min(os.fstat(stream.fileno()).st_mtime + timeout, deadline) - time.time()
        return future.result(timeout=0)


def _start_executor() -> loky.ProcessPoolExecutor:
    executor = loky.ProcessPoolExecutor(
        max_workers=1, initializer=_initialize_worker, initargs=(os.getpid(),), env=WORKER_ENVIRONMENT
    )
    executor.submit(int)  # loky starts the process at the first call, which must come from this thread.
    return executor


def _kill_executor(executor: loky.ProcessPoolExecutor) -> None:
    kill_signal = getattr(signal, "SIGKILL", signal.SIGTERM)  # Windows has no SIGKILL.
    for process in list((executor._processes or {}).values()):
        with suppress(ProcessLookupError):
            os.kill(process.pid, kill_signal)


def _initialize_worker(parent_pid: int) -> None:
    gc.set_threshold(GC_THRESHOLD)
    # This handler runs last. It skips the finalization of the libraries' objects, which would take a second.
    atexit.register(os._exit, 0)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The main process handles Ctrl-C.
    sys.path.insert(0, str(Path.cwd()))  # Custom methods are modules in the project directory.
    if sys.platform == "linux":
        # Unlike the polling thread, this works while a library holds the GIL.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    threading.Thread(target=_exit_with_parent, args=(parent_pid,), daemon=True).start()


def _exit_with_parent(parent_pid: int) -> None:
    while os.getppid() == parent_pid:
        time.sleep(PARENT_POLL_SECONDS)
    os._exit(1)
