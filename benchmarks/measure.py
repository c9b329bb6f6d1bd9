"""Measurement of a command's time and memory, and the output that all benchmarks share."""

import os
import platform
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import psutil

from foldwise.paths import JOB_TIMES_FILE

REPOSITORY_DIRECTORY = Path(__file__).resolve().parents[1]
BIN_DIRECTORY = Path(sys.executable).parent
SNAKEMAKE = BIN_DIRECTORY / "snakemake"
FOLDWISE = BIN_DIRECTORY / "foldwise"
# The value of `--cores` in a run of foldwise.
REQUESTED_CORE_COUNT = 8

SAMPLE_INTERVAL_SECONDS = 0.25
# Listing the child processes takes CPU time from the measured command, so it is done less often than sampling.
CHILD_SEARCH_INTERVAL_SECONDS = 0.9
BYTES_PER_MB = 1e6
BYTES_PER_GIB = 2**30
MAX_LOG_EXCERPT_LENGTH = 3_000


class MemorySample(NamedTuple):
    """The resident memory of one process at one time, in seconds since the epoch."""

    timestamp: float
    pid: int
    resident_mb: float


@dataclass(kw_only=True)
class Measurement:
    """The resources that one command used.

    Attributes
    ----------
    seconds : float
        The wall time.
    cpu_seconds : float
        The CPU time of all its processes.
    steal_seconds : float
        The CPU time that the host of a virtual machine gave to other guests during the command.
    memory_samples : DataFrame
        One row per process and sampling time, with the fields of `MemorySample` as columns.
    """

    seconds: float
    cpu_seconds: float
    steal_seconds: float
    memory_samples: pd.DataFrame

    @property
    def peak_mb(self) -> float:
        """The maximum over time of the total resident memory of all processes."""
        return float(self.memory_samples.groupby("timestamp")["resident_mb"].sum().max())


def measure_command(command: Sequence[object], working_directory: Path) -> Measurement:
    """Run `command` and measure it, or exit with the end of its output if it fails.

    Parameters
    ----------
    command : sequence
        The program and its arguments. Each is converted to a string.
    working_directory : Path
        It is created if necessary, and the command's output is appended to its `output.log`.
    """
    working_directory.mkdir(parents=True, exist_ok=True)
    log_path = working_directory / "output.log"
    arguments = [str(argument) for argument in command]

    start_steal_seconds = _get_steal_seconds()
    start_cpu_seconds = _get_child_cpu_seconds()
    start_time = time.perf_counter()
    with log_path.open("ab") as stream:
        process = subprocess.Popen(arguments, cwd=working_directory, stdout=stream, stderr=stream)
    samples = _sample_memory_until_exit(process)
    measurement = Measurement(
        seconds=time.perf_counter() - start_time,
        cpu_seconds=_get_child_cpu_seconds() - start_cpu_seconds,
        steal_seconds=_get_steal_seconds() - start_steal_seconds,
        memory_samples=pd.DataFrame(samples, columns=MemorySample._fields),
    )

    if process.returncode:
        log_excerpt = log_path.read_text()[-MAX_LOG_EXCERPT_LENGTH:]
        sys.exit(f"{arguments} failed with exit status {process.returncode}:\n{log_excerpt}")
    return measurement


def _sample_memory_until_exit(process: subprocess.Popen[bytes]) -> list[MemorySample]:
    parent = psutil.Process(process.pid)
    children = []
    last_search_time = 0.0
    samples = []
    while process.returncode is None:
        timestamp = time.time()
        if timestamp > last_search_time + CHILD_SEARCH_INTERVAL_SECONDS:
            with suppress(psutil.Error):
                children = parent.children(recursive=True)
                last_search_time = timestamp
        for sampled_process in [parent, *children]:
            with suppress(psutil.Error):
                resident_mb = sampled_process.memory_info().rss / BYTES_PER_MB
                samples.append(MemorySample(timestamp, sampled_process.pid, resident_mb))
        with suppress(subprocess.TimeoutExpired):
            process.wait(SAMPLE_INTERVAL_SECONDS)
    return samples


def _get_steal_seconds() -> float:
    return float(getattr(psutil.cpu_times(), "steal", 0))


def _get_child_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def read_job_times(project_directory: Path) -> pd.DataFrame:
    """Return the name, process id, start time, wall time and CPU time of each job of a project's last run."""
    return pd.read_csv(project_directory / JOB_TIMES_FILE, names=["job", "pid", "start_time", "seconds", "cpu_seconds"])


def print_table(table: pd.DataFrame) -> None:
    """Print `table` as Markdown, without its index."""
    print(f"\n{table.to_markdown(index=False)}\n", flush=True)


def describe_hardware() -> str:
    """Return the available cores, the memory, the architecture and the Python version."""
    core_count = os.process_cpu_count()
    memory_gib = psutil.virtual_memory().total / BYTES_PER_GIB
    return f"{core_count} cores, {memory_gib:.0f} GiB, {platform.machine()}, Python {platform.python_version()}"
