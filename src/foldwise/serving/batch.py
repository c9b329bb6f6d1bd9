"""Predicting and evaluating new files with a saved model."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import ValidationError

from foldwise.config.tables import FileConfig
from foldwise.config.validation import format_validation_error
from foldwise.data.file_matching import match_files
from foldwise.data.preprocessor import DataPreprocessor
from foldwise.data.rows import PreprocessedRows
from foldwise.ensemble.prediction_table import build_prediction_table
from foldwise.errors import InputError
from foldwise.io.readers import is_parquet_directory
from foldwise.serving.evaluation import Evaluation, check_drift, evaluate_model, select_labelled
from foldwise.serving.output import write_output
from foldwise.serving.persistence import load_model

THREAD_COUNT = min(os.cpu_count() or 1, 8)


@dataclass
class BatchSource:
    """New rows on disk.

    Attributes
    ----------
    path : Path
        One flat table, or a directory with tables like those of training.
    options : mapping
        Keys of a file in the config, such as `decimal`, from the command line.
    table_files : mapping of str to str
        The name of a training table → its file in the directory, where the columns do not identify it.
    """

    path: Path
    options: Mapping[str, object] = field(default_factory=dict)
    table_files: Mapping[str, str] = field(default_factory=dict)

    def _make_file_config(self, defaults: Mapping[str, object]) -> FileConfig:
        try:
            return FileConfig.model_validate({**defaults, **self.options})
        except ValidationError as error:
            raise InputError(format_validation_error(error, prefix="--")) from None

    def _read_directory(self, preprocessor: DataPreprocessor, trained_file: FileConfig) -> PreprocessedRows:
        file_config = self._make_file_config(trained_file.model_dump())
        file_names = match_files(preprocessor, file_config, self.path, self.table_files)
        rows = preprocessor.transform_directory(self.path, file_config, file_names)
        matching_notes = [
            f"Matched {file_name} to the table {Path(table_name).name}."
            for table_name, file_name in file_names.items()
            if file_name not in (table_name, Path(table_name).name)
        ]
        return replace(rows, notes=[*matching_notes, *rows.notes])

    def read(self, preprocessor: DataPreprocessor, *, labelled: bool = False) -> PreprocessedRows:
        """Read and preprocess the rows. With `labelled`, a directory must be like the one that training read."""
        if not self.path.is_dir() or is_parquet_directory(self.path):
            return preprocessor.transform_file(self.path, self._make_file_config({"file": self.path.name}))
        config = preprocessor.config
        if labelled:
            return self._read_directory(preprocessor.with_evaluation_sources(), config.train)
        return self._read_directory(preprocessor, config.predict or config.train)


@dataclass
class BatchOutcome:
    """What to tell the user about a predicted batch."""

    messages: list[str]
    drift_alerts: list[str]


def predict_batch(
    model_directory: Path, source: BatchSource, output_path: Path, *, explain: bool = False
) -> BatchOutcome:
    """Write the predictions for a batch, and check it for drift.

    Parameters
    ----------
    model_directory : Path
        A saved model that can run in this process.
    source : BatchSource
        The rows to predict.
    output_path : Path
        The file to write, in the format of its suffix.
    explain : bool
        Whether to add each row's top reasons.
    """
    model = load_model(model_directory)
    rows = source.read(model.data_preprocessor)
    predictions = model.predict(rows.to_pipeline_input(), n_threads=THREAD_COUNT)
    table = build_prediction_table(model, rows, predictions, with_reasons=explain, n_threads=THREAD_COUNT)
    write_output(output_path, table)

    messages = model.data_preprocessor.get_notes(rows)
    labelled_batch = select_labelled(model, rows, predictions)
    if labelled_batch is not None:
        description = labelled_batch.describe_score(labelled_batch.score(model.metric))
        messages.append(f"{description} `foldwise evaluate` gives details.")
    confirmation = f"Wrote {len(rows.ids):,} prediction(s) to {output_path}."
    if model.is_generated:
        confirmation += " The model was trained on generated data."
    drift_alerts = check_drift(model, rows, predictions.y_pred).alerts
    return BatchOutcome(messages=[*messages, confirmation], drift_alerts=drift_alerts)


def evaluate_batch(model_directory: Path, source: BatchSource) -> Evaluation:
    """Evaluate a saved model that can run in this process on a batch with labels."""
    model = load_model(model_directory)
    rows = source.read(model.data_preprocessor, labelled=True)
    predictions = model.predict(rows.to_pipeline_input(), n_threads=THREAD_COUNT)
    return evaluate_model(model, rows, predictions, source_name=source.path.resolve().name)
