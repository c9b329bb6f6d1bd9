"""Starting, polling and stopping processes and loopback servers."""

import os
import socket
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import requests

BIN_DIRECTORY = Path(sys.executable).parent


def wait_until(condition, timeout=90):
    """Poll `condition` until it returns a true value, and return that value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"the condition did not hold within {timeout} s"
        time.sleep(0.02)
    return value


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def filter_running(processes):
    return [process for process in processes if is_running(process)]


def kill_process_tree(root):
    if not is_running(root):
        return
    for process in [*root.children(recursive=True), root]:
        with suppress(psutil.Error):
            process.kill()


@contextmanager
def run_server(command, directory, url, bin_directory=BIN_DIRECTORY):
    """Run a server on loopback until the block ends. The block starts once `url` responds."""
    log_path = directory / "server.log"
    environment = os.environ | {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "PATH": f"{bin_directory}:{os.environ['PATH']}",
    }
    with log_path.open("w") as log:
        server = psutil.Popen(list(map(str, command)), cwd=directory, stdout=log, stderr=log, env=environment)

    def is_ready():
        assert server.poll() is None, log_path.read_text()
        try:
            return requests.get(url, timeout=60).ok
        except requests.ConnectionError:
            return False

    try:
        wait_until(is_ready)
        yield server
    finally:
        kill_process_tree(server)
        server.wait()
