"""What `foldwise impute` does."""

from collections.abc import Mapping
from pathlib import Path

import yaml
from pydantic import ValidationError

from foldwise.completion.files import FileSource, check_output_path
from foldwise.completion.imputation import impute_table
from foldwise.completion.options import create_options
from foldwise.config.tables import FileConfig
from foldwise.config.validation import format_validation_error
from foldwise.errors import InputError


def run_impute(
    source_path: Path,
    output_path: Path,
    option_values: Mapping[str, object],
    columns_yaml: str | None,
    file_options: Mapping[str, object],
) -> list[str]:
    """Write the imputed table to `output_path`, and return the lines to print."""
    check_output_path(output_path, source_path)
    options = create_options({**option_values, "columns": _parse_columns(columns_yaml)}, prefix="--")
    try:
        file_config = FileConfig.model_validate({"file": source_path.name, **file_options})
    except ValidationError as error:
        raise InputError(format_validation_error(error, prefix="--")) from None
    source = FileSource.from_path(source_path, file_config, options)
    imputation = impute_table(source.table, options)
    source.write_imputation(imputation, output_path)
    return [f"Wrote {output_path}.", "", str(imputation.summary)]


def _parse_columns(text: str | None) -> object:
    """Parse the config's `columns`. Every scalar stays text, so that a marker such as 007 keeps its digits."""
    try:
        return yaml.load(text or "{}", Loader=yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise InputError(f"--columns is not valid YAML: {error}") from None
