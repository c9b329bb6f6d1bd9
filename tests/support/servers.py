"""A PostgreSQL server, an MLflow server and a delaying proxy, all on loopback."""

import os
import shutil
import socket
import socketserver
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.processes import BIN_DIRECTORY, find_free_port, run_server

HOST = "127.0.0.1"
BUFFER_SIZE = 65536


@contextmanager
def run_postgresql():
    """Yield the URI of an empty database."""
    pg_ctl = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
    if not pg_ctl:
        pytest.skip("The PostgreSQL server is not installed")
    user = "nobody" if os.getuid() == 0 else None  # PostgreSQL refuses to run as root.
    port = find_free_port()
    with tempfile.TemporaryDirectory() as directory:
        if user:
            shutil.chown(directory, user)

        def run_pg_ctl(*arguments):
            command = [pg_ctl, "-D", f"{directory}/data", *arguments]
            subprocess.run(command, user=user, cwd=directory, stdout=subprocess.DEVNULL, check=True)

        run_pg_ctl("init", "-o", "--username=tester --auth=trust --encoding=UTF8 --no-sync")
        run_pg_ctl("start", "-l", "log", "-o", f"-h {HOST} -p {port} -k {directory} -F")
        try:
            yield f"postgresql+psycopg2://tester@{HOST}:{port}/postgres"
        finally:
            run_pg_ctl("stop", "-m", "immediate")


@contextmanager
def run_mlflow_server(database_uri, directory, port=None):
    """Yield the URL of a tracking server that keeps its artifacts in `directory`."""
    port = port or find_free_port()
    url = f"http://{HOST}:{port}"
    command = [BIN_DIRECTORY / "mlflow", "server", "--backend-store-uri", database_uri, "--port", port, "--workers", 1]
    with run_server(command, directory, f"{url}/health"):
        yield url


@contextmanager
def run_model_server(model_directory, working_directory, bin_directory=BIN_DIRECTORY):
    """Yield the URL at which `mlflow models serve` takes requests for predictions."""
    port = find_free_port()
    url = f"http://{HOST}:{port}"
    command = [bin_directory / "mlflow", "models", "serve", "-m", model_directory, "--env-manager", "local", "-p", port]
    with run_server(command, working_directory, f"{url}/ping", bin_directory):
        yield f"{url}/invocations"


def forward_bytes(source, destination):
    with suppress(OSError):
        while data := source.recv(BUFFER_SIZE):
            destination.sendall(data)
        destination.shutdown(socket.SHUT_WR)


@contextmanager
def run_delaying_proxy(server_url, delay_seconds):
    """Yield the URL of a proxy that delays each new connection to the loopback server at `server_url`."""

    class DelayingHandler(socketserver.BaseRequestHandler):
        def handle(self):
            time.sleep(delay_seconds)
            with socket.create_connection((HOST, urlsplit(server_url).port)) as upstream:
                threading.Thread(target=forward_bytes, args=(self.request, upstream), daemon=True).start()
                forward_bytes(upstream, self.request)

    with socketserver.ThreadingTCPServer((HOST, 0), DelayingHandler) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        _, port = proxy.server_address
        try:
            yield f"http://{HOST}:{port}"
        finally:
            proxy.shutdown()
