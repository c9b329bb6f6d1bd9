"""Loading the files that every job that fits a pipeline starts from."""

from pathlib import Path

from foldwise.model_selection.training_data import TrainingData
from foldwise.utils.serialization import load_pickle


def load_training_data(dataset_path: Path, folds_path: Path, new_rows_paths: list[Path] | None = None) -> TrainingData:
    """Load the pickled dataset and folds.

    `new_rows_paths` holds the pickle of the rows to predict if an imputer learns from them too, and is otherwise empty.
    """
    new_features = None
    if new_rows_paths:
        [new_rows_path] = new_rows_paths
        new_features = load_pickle(new_rows_path).to_pipeline_input()
    return TrainingData(load_pickle(dataset_path), load_pickle(folds_path), new_features=new_features)
