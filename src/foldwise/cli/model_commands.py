"""What `foldwise predict` and `foldwise evaluate` do. A model of another version is run by its bundled code."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from foldwise import FORMAT_VERSION, paths
from foldwise.errors import InputError
from foldwise.serving.bundled_code import can_run_in_process, run_bundled_command
from foldwise.serving.metadata import read_model_metadata
from foldwise.serving.output import get_numeric_columns, validate_output_path, write_output
lazy from foldwise.cli.outdated_results import warn_if_outdated
lazy from foldwise.io.writers import unescape_formula
lazy from foldwise.report.evaluation_report import add_comparison, check_output_directory, write_evaluation
lazy from foldwise.serving.batch import BatchSource, evaluate_batch, predict_batch
lazy from foldwise.serving.model_comparison import compare_models
lazy from foldwise.serving.results import ModelReference
lazy from foldwise.tracking.deployment import download_model, get_version, log_evaluation
lazy from foldwise.tracking.project import has_published_model, open_project_store

DRIFT_EXIT_STATUS = 3
# The first model format whose bundled code has a subcommand or option. All others are in every format.
MIN_FORMAT_VERSIONS = {"foldwise evaluate": 2, "--strict": 2, "--header": 2, "--footer": 2, "--table": 2}


@dataclass(frozen=True, kw_only=True)
class BatchArguments:
    """The command-line arguments that say which rows to read, and how. Each of `tables` is `NAME=FILE`."""

    path: Path
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    header: int | None = None
    footer: int | None = None
    tables: Sequence[str] = ()

    @property
    def file_options(self) -> dict[str, object]:
        """The options that were given, by their keys in a file's config."""
        options = {
            "decimal": self.decimal,
            "encoding": self.encoding,
            "sheet": self.sheet,
            "header": self.header,
            "footer": self.footer,
        }
        return {name: value for name, value in options.items() if value is not None}

    def create_source(self) -> BatchSource:
        """Return the batch for a model that runs in this process."""
        table_files = {}
        for assignment in self.tables:
            table_name, _, file_name = assignment.partition("=")
            table_files[table_name] = file_name
        return BatchSource(self.path, self.file_options, table_files)

    def format_options(self) -> list[str]:
        """Return the options for a model's bundled code, each as `--name=value`."""
        options = [f"--{name}={value}" for name, value in self.file_options.items()]
        return options + [f"--table={assignment}" for assignment in self.tables]


def _is_registered_version(model: str) -> bool:
    """Return whether `model` is an alias or a version number. A bare number is one unless it names a directory."""
    return model.startswith("@") or (model.isdecimal() and not Path(model).exists())


@contextmanager
def open_model_directory(model: str | None) -> Iterator[Path]:
    """Yield the directory that `--model` names. A registered version, such as `@champion` or `@3`, is downloaded.

    None means the project's model, with a warning if it is outdated.
    """
    if model is None:
        warn_if_outdated(paths.MODEL_DIRECTORY)
        yield paths.MODEL_DIRECTORY
        return
    if not _is_registered_version(model):
        yield Path(model)
        return
    with tempfile.TemporaryDirectory() as temporary_directory:
        with open_project_store() as store:
            directory = download_model(store, model.removeprefix("@"), Path(temporary_directory))
        yield directory


@contextmanager
def _open_model(model: str | None) -> Iterator[ModelReference]:
    """Like `open_model_directory`, but an alias is first resolved to its version, which may have no model id."""
    version = None
    if model is not None and _is_registered_version(model):
        with open_project_store() as store:
            version = str(get_version(store, model.removeprefix("@")).version)
        model = f"@{version}"
    with open_model_directory(model) as directory:
        name = f"version {version}" if version else str(directory)
        model_id = read_model_metadata(directory).model_id
        yield ModelReference(name=name, model_id=model_id, version=version, directory=directory)


def _check_format_support(model_directory: Path, command: str, options: Sequence[str]) -> None:
    format_version = read_model_metadata(model_directory).format_version
    option_names = [option.partition("=")[0] for option in options]
    for feature in [command, *option_names]:
        if format_version < MIN_FORMAT_VERSIONS.get(feature, 1):
            raise InputError(
                f"The model in {model_directory} (format {format_version}) does not support `{feature}`. Run its "
                "project again."
            )


def _format_drift_alerts(alerts: Sequence[str]) -> list[str]:
    return [f"Drift alert: {alert}" for alert in alerts]


def _predict_with_bundled_code(
    model_directory: Path, source_path: Path, options: Sequence[str], output_path: Path
) -> tuple[list[str], int]:
    """An earlier format's code writes CSV, which is then converted to the format of `output_path`."""
    _check_format_support(model_directory, "foldwise predict", options)
    if read_model_metadata(model_directory).format_version >= FORMAT_VERSION:
        arguments = ["predict", str(source_path.absolute()), f"--output={output_path}", *options]
        process = run_bundled_command(model_directory, arguments, expected_statuses=(0, DRIFT_EXIT_STATUS))
        return process.stdout.splitlines(), process.returncode
    with tempfile.TemporaryDirectory() as temporary_directory:
        csv_path = Path(temporary_directory, "predictions.csv")
        arguments = ["predict", str(source_path.absolute()), f"--output={csv_path}", *options]
        process = run_bundled_command(model_directory, arguments, expected_statuses=(0, DRIFT_EXIT_STATUS))
        table = pd.read_csv(csv_path, dtype=str, keep_default_na=False)
    table = table.map(unescape_formula).rename(columns=unescape_formula)
    numeric_columns = get_numeric_columns(list(table.columns))
    write_output(output_path, table.astype(dict.fromkeys(numeric_columns, float)))
    return process.stdout.replace(str(csv_path), str(output_path)).splitlines(), process.returncode


def run_predict(
    model_directory: Path, batch: BatchArguments, output_path: Path, *, explain: bool, strict: bool
) -> tuple[list[str], int]:
    """Write the predictions for `batch`, and return the lines to print and the exit status."""
    validate_output_path(output_path, batch.path, model_directory)
    if not can_run_in_process(model_directory):
        options = batch.format_options()
        if explain:
            options.append("--explain")
        if strict:
            options.append("--strict")
        return _predict_with_bundled_code(model_directory, batch.path, options, output_path)
    outcome = predict_batch(model_directory, batch.create_source(), output_path, explain=explain)
    exit_status = DRIFT_EXIT_STATUS if strict and outcome.drift_alerts else 0
    return [*outcome.messages, *_format_drift_alerts(outcome.drift_alerts)], exit_status


def run_evaluate(model_directory: Path, batch: BatchArguments, output_directory: Path) -> list[str]:
    """Write the evaluation of the model on `batch`, and return the lines to print."""
    if not can_run_in_process(model_directory):
        options = batch.format_options()
        _check_format_support(model_directory, "foldwise evaluate", options)
        arguments = ["evaluate", str(batch.path.absolute()), f"--output={output_directory}", "--no-log", *options]
        return run_bundled_command(model_directory, arguments).stdout.splitlines()
    check_output_directory(output_directory)
    evaluation = evaluate_batch(model_directory, batch.create_source())
    write_evaluation(evaluation, output_directory)
    result = evaluation.result
    confirmation = f"Wrote {output_directory / 'report.html'}."
    return [*result.notes, result.summary, *_format_drift_alerts(result.drift_alerts), confirmation]


def run_comparison(model: str | None, against: str, batch: BatchArguments, output_directory: Path) -> list[str]:
    """Write the evaluation of `model` with its comparison to `against`, and return the lines to print."""
    check_output_directory(output_directory)
    with _open_model(model) as reference, _open_model(against) as against_reference:
        _check_format_support(reference.directory, "foldwise evaluate", batch.format_options())
        _check_format_support(against_reference.directory, "--against", batch.format_options())
        comparison = compare_models(reference, against_reference, batch.create_source())
        evaluation_lines = run_evaluate(reference.directory, batch, output_directory)
    add_comparison(comparison, output_directory)
    return [*evaluation_lines, comparison.summary, *comparison.details]


def log_evaluation_run(evaluation_directory: Path) -> str:
    """Log an evaluation to the project's MLflow store, if it has one, and return the line to print."""
    if not has_published_model():
        return "No model has been registered from this directory, so nothing was logged to MLflow."
    with open_project_store() as store:
        return log_evaluation(store, evaluation_directory)
