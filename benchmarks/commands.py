"""Time each command and the served model in a finished telco project, and the rule `merge` on a wide table.

The latency of one row is also given as a multiple of that of the bare estimators, on the row that is already encoded.
"""

import argparse
import os
import socket
import statistics
import subprocess
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import psutil
import requests
from datasets import load_flat_table
from generators import generate_iid_table
from measure import (
    BIN_DIRECTORY,
    FOLDWISE,
    REQUESTED_CORE_COUNT,
    SNAKEMAKE,
    describe_hardware,
    measure_command,
    print_table,
    read_job_times,
)
lazy import mlflow.pyfunc

from foldwise.data.request_tables import preprocess_request
from foldwise.serving.persistence import load_model
from foldwise.steps.base.model import BaseEncodedModel

INPUT_ROW_COUNTS = (1, 1_000, 100_000)
WIDE_ROW_COUNT = 300
WIDE_FEATURE_COUNT = 1_999

HOST = "127.0.0.1"
REQUEST_COUNT = 15
REQUEST_TIMEOUT_SECONDS = 120
MAX_CONNECTION_ATTEMPTS = 600
RETRY_INTERVAL_SECONDS = 0.1

BARE_TITLE = "bare estimators: 1 row(s)"
LOADED_TITLE = "loaded model: 1 row(s)"
SERVED_TITLE = "served model: 1 row(s)"


def write_input_files(data_directory: Path, work_directory: Path) -> dict[int, Path]:
    """Write a sample of the telco rows for each of `INPUT_ROW_COUNTS`, and return the paths by row count."""
    table = load_flat_table(data_directory, "telco")
    input_paths = {}
    for row_count in INPUT_ROW_COUNTS:
        input_paths[row_count] = work_directory / f"{row_count:,} row(s).csv"
        table.sample(row_count, replace=True, random_state=0).to_csv(input_paths[row_count])
    return input_paths


def time_commands(
    project_directory: Path, input_paths: dict[int, Path], *, data_directory: Path, work_directory: Path
) -> dict[str, float]:
    """Return the wall time of each command, by title. `input_paths` is the result of `write_input_files`."""
    init_options = ["--data", data_directory / "adult/adult.csv", "--target", "Salary"]
    predict_command = [FOLDWISE, "predict", "-o", work_directory / "predictions.csv"]
    report_options = ["--forcerun", "write_report", "--config", f"data_dir={data_directory / 'telco'}"]
    commands = {
        "foldwise --help": [FOLDWISE, "--help"],
        "foldwise init, adult": [FOLDWISE, "init", work_directory / "adult", *init_options],
        "foldwise predict, 1 row": [*predict_command, input_paths[1]],
        "foldwise predict, 100,000 rows": [*predict_command, input_paths[100_000]],
        "foldwise predict --explain, 1,000 rows": [*predict_command, input_paths[1_000], "--explain"],
        "the report alone": [SNAKEMAKE, "report", "--cores", REQUESTED_CORE_COUNT, *report_options],
    }
    return {title: measure_command(command, project_directory).seconds for title, command in commands.items()}


def _find_free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        _, port = listener.getsockname()
    return port


@contextmanager
def _serve_model(project_directory: Path, port: int) -> Iterator[None]:
    """Start MLflow's server for the project's model without waiting for it, and kill it on exit."""
    options = ["-m", "results/model", "--env-manager", "local", "--port", str(port)]
    # MLflow looks up uvicorn on the PATH.
    environment = os.environ | {"PATH": f"{BIN_DIRECTORY}{os.pathsep}{os.environ['PATH']}"}
    server = psutil.Popen(
        [BIN_DIRECTORY / "mlflow", "models", "serve", *options],
        cwd=project_directory,
        env=environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        yield
    finally:
        for process in [*server.children(recursive=True), server]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def _time_request(url: str, input_path: Path) -> float:
    start_time = time.perf_counter()
    headers = {"Content-Type": "text/csv"}
    response = requests.post(url, input_path.read_bytes(), headers=headers, timeout=REQUEST_TIMEOUT_SECONDS)
    response.raise_for_status()
    return time.perf_counter() - start_time


def _wait_for_first_response(url: str, input_path: Path) -> None:
    for _ in range(MAX_CONNECTION_ATTEMPTS):
        try:
            _time_request(url, input_path)
        except requests.ConnectionError:
            time.sleep(RETRY_INTERVAL_SECONDS)
        else:
            return
    raise TimeoutError(f"The model server at {url} accepted no connection in {MAX_CONNECTION_ATTEMPTS} attempts.")


def time_served_model(project_directory: Path, input_paths: Sequence[Path]) -> dict[str, float]:
    """Return the time until the server's first response, and its median latency for each of `input_paths`."""
    port = _find_free_port()
    url = f"http://{HOST}:{port}/invocations"
    start_time = time.perf_counter()
    with _serve_model(project_directory, port):
        _wait_for_first_response(url, input_paths[0])
        seconds = {"served model: start to first response": time.perf_counter() - start_time}
        for input_path in input_paths:
            latencies = [_time_request(url, input_path) for _ in range(REQUEST_COUNT)]
            seconds[f"served model: {input_path.stem}"] = statistics.median(latencies)
    return seconds


def list_bare_calls(model_directory: Path, row: pd.DataFrame) -> list[Callable[[], object]]:
    """Return the call of each library estimator in the model's ensemble, bound to `row` as that estimator gets it."""
    model = load_model(model_directory)
    rows, _ = preprocess_request(model.data_preprocessor, row, "The row")
    tables = model.preprocess_features(rows.to_pipeline_input())
    with mock.patch.object(
        BaseEncodedModel, "encode_inputs", autospec=True, side_effect=BaseEncodedModel.encode_inputs
    ) as encode_inputs:
        model.predict_preprocessed(tables)
    calls = []
    for encoded_model, X in (call.args for call in encode_inputs.call_args_list):
        estimator = encoded_model.estimator_
        predict = getattr(estimator, "predict_proba", estimator.predict)
        calls.append(partial(predict, encoded_model.encode_inputs(X)))
    return calls


def _measure_median_seconds(function: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(function, number=1, repeat=REQUEST_COUNT))


def time_loaded_model(model_directory: Path, row: pd.DataFrame) -> dict[str, float]:
    """Return the median latency of `row` in the bare estimators, and in the model that MLflow loads."""
    bare_seconds = sum(map(_measure_median_seconds, list_bare_calls(model_directory, row)))
    loaded_model = mlflow.pyfunc.load_model(str(model_directory))
    return {BARE_TITLE: bare_seconds, LOADED_TITLE: _measure_median_seconds(partial(loaded_model.predict, row))}


def time_wide_merge(project_directory: Path) -> dict[str, float]:
    """Create a project for a wide table, and return the time of the job `merge` and of its whole Snakemake run."""
    project_directory.mkdir()
    table = generate_iid_table(np.random.default_rng(0), WIDE_ROW_COUNT, feature_count=WIDE_FEATURE_COUNT)
    table.to_csv(project_directory / "wide.csv", index=False)
    measure_command([FOLDWISE, "init", ".", "--data", "wide.csv", "--target", "y"], project_directory)
    measurement = measure_command([SNAKEMAKE, "merge", "--cores", REQUESTED_CORE_COUNT], project_directory)
    jobs = read_job_times(project_directory).set_index("job")
    return {"wide merge: the job": jobs.loc["merge", "seconds"], "wide merge: with start-up": measurement.seconds}


def main() -> None:
    """Run the benchmark and print its table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the directory of the public datasets")
    parser.add_argument("project", type=Path, help="a project directory after the default run on the telco files")
    arguments = parser.parse_args()

    data_directory = arguments.data.resolve()
    project_directory = arguments.project.resolve()
    with tempfile.TemporaryDirectory() as temporary_directory:
        work_directory = Path(temporary_directory)
        input_paths = write_input_files(data_directory, work_directory)
        seconds = time_commands(
            project_directory, input_paths, data_directory=data_directory, work_directory=work_directory
        )
        row = pd.read_csv(input_paths[1], keep_default_na=False, na_values=[""])
        seconds |= time_loaded_model(project_directory / "results/model", row)
        seconds |= time_served_model(project_directory, [input_paths[1], input_paths[1_000]])
        seconds |= time_wide_merge(work_directory / "wide")
    print(describe_hardware())
    print_table(pd.DataFrame(seconds.items(), columns=["command", "seconds"]).round(4))
    for title in (LOADED_TITLE, SERVED_TITLE):
        print(f"{title}: {seconds[title] / seconds[BARE_TITLE]:.1f} times the bare estimators")


if __name__ == "__main__":
    main()
