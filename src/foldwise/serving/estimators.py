"""A saved model with scikit-learn's prediction methods, as `Study.model` gives it."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foldwise.io.containers import convert_to_tables
from foldwise.io.values import format_value
from foldwise.serving.frames import INPUT_NAME, load_frame_model
from foldwise.serving.metadata import ModelMetadata, read_model_metadata


class SavedModel:
    """A final model that predicts raw rows, with the columns that they have after merging.

    `X` may be a pandas or polars DataFrame, an Arrow table, a list of dicts, or one row as a dict or a Series.
    The rows of side tables may be nested in a column, or `X` may be a dict of tables by name.

    Parameters
    ----------
    directory : Path
        The saved model.
    metadata : ModelMetadata
        The content of its `MLmodel` file.

    Attributes
    ----------
    columns : dict of str to str
        The required input columns, each with a description of its values.
    """

    def __init__(self, directory: Path, metadata: ModelMetadata) -> None:
        self.directory = directory
        self.columns = metadata.input_columns
        self._model = load_frame_model(directory)

    def _predict_table(self, X: Any) -> pd.DataFrame:
        """Return the prediction in the first column, and the probabilities or bounds in the others."""
        return self._model.predict(convert_to_tables(X, INPUT_NAME))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.directory)!r})"


class SavedClassifier(SavedModel):
    """A final model of a classification task.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels, in the type that the training target had.
    """

    def __init__(self, directory: Path, metadata: ModelMetadata) -> None:
        super().__init__(directory, metadata)
        self._class_names = pd.Index(metadata.class_names)
        has_text_labels = isinstance(metadata.class_labels[0], str)
        self.classes_ = np.array(metadata.class_labels, dtype=object if has_text_labels else None)

    def predict(self, X: Any) -> np.ndarray:
        """Predict labels by the tuned decision rule, which does not always choose the most probable class."""
        class_indices = self._class_names.get_indexer(self._predict_table(X).iloc[:, 0].map(format_value))
        return np.asarray(self.classes_[class_indices])

    def predict_proba(self, X: Any) -> np.ndarray:
        """Predict calibrated probabilities of shape (n_samples, n_classes), in the order of `classes_`."""
        rounded = self._predict_table(X).iloc[:, 1:].to_numpy(float)
        return np.asarray(rounded / rounded.sum(axis=1, keepdims=True))


class SavedRegressor(SavedModel):
    """A final model of a regression task."""

    def predict(self, X: Any) -> np.ndarray:
        """Predict the target, in its own unit."""
        return np.asarray(self._predict_table(X).iloc[:, 0], dtype=float)

    def predict_interval(self, X: Any) -> np.ndarray:
        """Predict each row's lower and upper bound, of shape (n_samples, 2)."""
        return np.asarray(self._predict_table(X).iloc[:, 1:], dtype=float)


def load_saved_model(directory: Path) -> SavedClassifier | SavedRegressor:
    """Load the saved model in `directory`, of any format."""
    metadata = read_model_metadata(directory)
    if metadata.class_names:
        return SavedClassifier(directory, metadata)
    return SavedRegressor(directory, metadata)
