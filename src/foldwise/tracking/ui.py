"""Starting MLflow's UI on the project's store."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

from foldwise import paths
from foldwise.errors import InputError
from foldwise.tracking.app import LANDING_PAGE_PATH
from foldwise.tracking.embedded import EMBEDDED_STORE_URI, get_latest_experiment_id, relocate_artifacts
from foldwise.tracking.markers import (
    COMPONENTS_MARKER_FILE,
    STORE_MARKER_FILE,
    SUMMARY_MARKER_FILE,
    StoreMarker,
    SyncMarker,
)
from foldwise.tracking.views import build_links

HOST = "127.0.0.1"
DEFAULT_PORT = 5000
ANY_FREE_PORT = 0
POLL_INTERVAL_SECONDS = 0.1


def serve_ui(port: int | None) -> None:
    """Print links to the project's runs. For the embedded store, also serve MLflow's UI until interrupted.

    If `port` is None, the UI uses DEFAULT_PORT, or any free port if that is in use.
    """
    marker = StoreMarker.read(STORE_MARKER_FILE) if STORE_MARKER_FILE.exists() else None
    if marker and marker.server_uri:
        if not marker.server_uri.startswith("http"):
            raise InputError(
                f"The runs are in {marker.server_uri}. Open them with `mlflow ui --backend-store-uri URI`."
            )
        _print_links(f"{marker.server_uri.rstrip('/')}/", marker.experiment_id)
        return

    if not paths.STORE_FILE.exists():
        raise InputError(
            f"There is no {paths.STORE_FILE} here. Run `snakemake --cores 8 track` in the project directory first."
        )
    relocate_artifacts()
    experiment_id = marker.experiment_id if marker else get_latest_experiment_id()
    _serve_embedded_store(_choose_port(port), experiment_id)


def _serve_embedded_store(port: int, experiment_id: str) -> None:
    # These signals then raise KeyboardInterrupt too, so the server is stopped and not orphaned.
    for signal_number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(signal_number, signal.default_int_handler)
    server = _start_server(port)
    try:
        while server.poll() is None and not _is_listening(port):
            time.sleep(POLL_INTERVAL_SECONDS)
        if server.poll() is None:
            _print_links(f"http://{HOST}:{port}{LANDING_PAGE_PATH}", experiment_id)
            print("Press Ctrl-C to stop.", flush=True)
        if server.wait() != 0:
            raise InputError(f"The MLflow UI stopped. See {paths.UI_LOG_FILE}.")
    except KeyboardInterrupt:
        server.terminate()
        server.wait()


def _start_server(port: int) -> subprocess.Popen[bytes]:
    options = {
        "--backend-store-uri": EMBEDDED_STORE_URI,
        "--default-artifact-root": str(paths.ARTIFACTS_DIRECTORY.absolute()),
        "--host": HOST,
        "--port": str(port),
        "--workers": "1",
        "--app-name": "foldwise",
    }
    command = [sys.executable, "-m", "mlflow", "ui", "--no-serve-artifacts"]
    for option, value in options.items():
        command += [option, value]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    paths.UI_LOG_FILE.parent.mkdir(parents=True, exist_ok=True)
    with paths.UI_LOG_FILE.open("wb") as log_file:
        return subprocess.Popen(command, stdout=log_file, stderr=log_file, env=environment)


def _choose_port(requested_port: int | None) -> int:
    candidates = [requested_port] if requested_port else [DEFAULT_PORT, ANY_FREE_PORT]
    for port in candidates:
        with suppress(OSError, OverflowError), socket.create_server((HOST, port)) as probe:
            _, bound_port = probe.getsockname()
            return int(bound_port)
    raise InputError(f"Port {requested_port} cannot be used. Choose another with --port.")


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _print_links(ui_url: str, experiment_id: str) -> None:
    # The latest step that saved views comes first. Only the last file survives `foldwise clean`.
    marker_paths = (SUMMARY_MARKER_FILE, COMPONENTS_MARKER_FILE, paths.PUBLISHED_FILE)
    markers = [SyncMarker.read(path) for path in marker_paths if path.exists()]
    marker = next(
        (marker for marker in markers if marker.experiment_id == experiment_id), SyncMarker(experiment_id=experiment_id)
    )
    links = build_links(ui_url, experiment_id, view_keys=marker.view_keys, report_run_id=marker.report_run_id)
    for title, link in links.items():
        print(f"{title}:\n  {link}", flush=True)
