"""Predicting a DataFrame of raw rows with a saved model."""

import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.errors import DriftWarning, InputWarning
from foldwise.serving.bundled_code import BundledModel, can_run_in_process
from foldwise.serving.persistence import load_model
lazy from foldwise.data.request_tables import preprocess_request
lazy from foldwise.ensemble.prediction_table import build_prediction_table
lazy from foldwise.inspection.drift import MIN_BATCH_ROWS
lazy from foldwise.serving.evaluation import check_drift

INPUT_NAME = "The input"
WARNINGS_KEY = "warnings"


class InProcessModel:
    """A saved model that the running code can load."""

    def __init__(self, directory: Path) -> None:
        self.model = load_model(directory)

    def predict(self, data: pd.DataFrame | dict[str, pd.DataFrame], *, explain: bool = False) -> pd.DataFrame:
        """Return each row's prediction and its probabilities or bounds, with the index of the main table.

        `data` is as for `preprocess_request`. With `explain`, the reasons for each prediction follow.
        The notes and drift alerts that `foldwise predict` prints are issued as warnings, and are listed in the
        result's `attrs` under `WARNINGS_KEY`.
        """
        preprocessor = self.model.data_preprocessor
        rows, index = preprocess_request(preprocessor, data, INPUT_NAME)
        predictions = self.model.predict(rows.to_pipeline_input())
        table_with_ids = build_prediction_table(self.model, rows, predictions, with_reasons=explain)
        table = table_with_ids.iloc[:, 1:].set_axis(index)
        if preprocessor.typed_classes_ != preprocessor.classes_:
            table.isetitem(0, np.array(preprocessor.typed_classes_)[predictions.y_pred])

        notes = preprocessor.get_notes(rows)
        drift_alerts = check_drift(self.model, rows, predictions.y_pred).alerts if len(index) >= MIN_BATCH_ROWS else []
        _issue_warnings(notes, InputWarning)
        _issue_warnings(drift_alerts, DriftWarning)
        if notes or drift_alerts:
            table.attrs[WARNINGS_KEY] = [*notes, *drift_alerts]
        return table


def _issue_warnings(messages: Iterable[str], category: type[Warning]) -> None:
    """Warn on every call. `warnings.warn` would show a text once, and keep each text for the life of a server."""
    for message in messages:
        warnings.warn_explicit(message, category, filename="foldwise", lineno=0)


def load_frame_model(directory: Path) -> InProcessModel | BundledModel:
    """Load the saved model in `directory`, of any format."""
    if can_run_in_process(directory):
        return InProcessModel(directory)
    return BundledModel(directory)
