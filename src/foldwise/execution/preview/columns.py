"""The check of the config's column names, which a run leaves to its job `merge`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from foldwise.config.data import DataConfig
lazy from foldwise.data.joins.loading import load_training_tables
lazy from foldwise.data.validation import check_column_references


def check_columns(data_config: Mapping[str, Any], data_directory: Path) -> None:
    """Read the training files, and raise InputError if the serialized `data_config` names a column that they lack."""
    config = DataConfig.model_validate(data_config)
    check_column_references(config, load_training_tables(config, data_directory))
