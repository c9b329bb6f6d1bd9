"""Reading the config again from its files and from `--config`, since Snakemake's parsers change values like 02134."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from snakemake.common import parse_key_value_arg
from snakemake.common.configfile import load_configfile
from snakemake.settings.types import ConfigSettings
from snakemake.utils import update_config

from foldwise.config.loading import read_config_file
from foldwise.config.scalars import BooleanWord


def restore_config_text(
    config: Mapping[str, Any], config_files: list[str | Path], settings: ConfigSettings
) -> dict[str, Any]:
    """Return Snakemake's config with its values as they were typed. A key that the Snakefile has assigned is kept.

    Parameters
    ----------
    config : mapping
        The Snakefile's global `config`.
    config_files : list of str or Path
        The files of `--configfile`, followed by those of the Snakefile's `configfile:` directives.
    settings : ConfigSettings
        The config options of the command line.
    """
    directive_files = config_files[len(settings.configfiles) :]
    if settings.replace_workflow_config and settings.overwrite_config:
        directive_files = []
    typed_config: dict[str, Any] = {}
    parsed_config: dict[str, Any] = {}
    for path in [*directive_files, *settings.configfiles]:
        update_config(typed_config, read_config_file(Path(path)))
        update_config(parsed_config, load_configfile(path))
    update_config(typed_config, _restore_argument_text(settings))
    update_config(parsed_config, settings.config)
    return {
        key: typed_config[key] if key in typed_config and value == parsed_config.get(key) else value
        for key, value in config.items()
    }


def _restore_argument_text(settings: ConfigSettings) -> dict[str, Any]:
    """Return the values of `--config`. Snakemake converts only top-level scalars, and leaves nested ones as text."""
    values = dict(settings.config)
    for argument in settings.config_args or []:
        key, text = parse_key_value_arg(argument, errmsg="--config takes KEY=VALUE.")
        if isinstance(settings.config[key], bool):
            values[key] = BooleanWord(text)
        elif isinstance(settings.config[key], int | float):
            values[key] = text
    return values
