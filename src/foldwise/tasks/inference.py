"""Inference of the task from the target column."""

from pathlib import Path

from foldwise.config.data import DataConfig
from foldwise.io.readers import read_table
from foldwise.tasks.base import CLASSIFICATION, REGRESSION, TaskName
from foldwise.tasks.classification.labels import ContinuousTargetError, read_labels


def infer_task(config: DataConfig, data_directory: Path) -> TaskName:
    """Return regression if the target has too many distinct numbers to be classes, and otherwise classification."""
    for file_config in (config.train, *config.tables):
        table = read_table(data_directory / file_config.file, file_config, config.referenced_columns)
        if config.target in table.frame and config.target not in file_config.drop:
            try:
                read_labels(table, config)
            except ContinuousTargetError:
                return REGRESSION
            break
    return CLASSIFICATION
