"""The config file of a restored project."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from foldwise.config.axes import AXIS_CONFIG_KEYS
from foldwise.config.schema import Config
from foldwise.project import format_lists, format_yaml
from foldwise.tracking.embedded import EMBEDDED_STORE_URI

# With these, the restored project would write to the runs and the registered model of the original.
OWNERSHIP_KEYS = ("project", "registered_model")
# The lists that get one line per item.
LIST_KEYS = ("tables", "fills", "features", *AXIS_CONFIG_KEYS)
CONFIG_TEMPLATE = """\
# Restored from the run {run_id}. Keys that have their default are omitted; `foldwise keys` lists them.

{scalars}
{lists}
# This project has its own MLflow store, even if MLFLOW_TRACKING_URI is set.
tracking_uri: {tracking_uri}
"""
DATA_HASHES_COMMENT = "# A run refuses a file that has another hash. Delete a file's line to accept other data.\n"


def render_restored_config(config: Config, *, run_id: str, data_directory: Path, data_hashes: Mapping[str, str]) -> str:
    """Return a config file that is equivalent to `config`, with short forms and without defaults.

    Parameters
    ----------
    config : Config
        The config of the run.
    run_id : str
        The run, for the file's header.
    data_directory : Path
        The absolute directory of the data files. Like `data_hashes`, it is ignored for generated data.
    data_hashes : mapping of str to str
        The hash of each data file, by its path in `data_directory`.
    """
    values = config.model_dump(mode="json", exclude_defaults=True, exclude={"data_dir", *OWNERSHIP_KEYS})
    values |= config.dump_keys("task", "metric", "seed")  # the default of `metric` depends on the task
    for key in AXIS_CONFIG_KEYS:
        values[key] = [component.model_dump(mode="json", exclude_defaults=True) for component in getattr(config, key)]
        values[key] = [_shorten_component(component) for component in values[key]]
    for key in values.keys() & {"train", "predict"}:
        values[key] = _shorten_file(values[key])
    if not values.get("submission"):
        values.pop("submission", None)
    if "tables" in values:
        values["tables"] = [_shorten_file(table) for table in values["tables"]]
    if not config.uses_sample_data:
        values = {"data_dir": str(data_directory)} | values

    text = CONFIG_TEMPLATE.format(
        run_id=run_id,
        scalars=format_yaml({key: value for key, value in values.items() if key not in LIST_KEYS}),
        lists=format_lists({key: values[key] for key in LIST_KEYS if key in values}),
        tracking_uri=EMBEDDED_STORE_URI,
    )
    if config.uses_sample_data:
        return text
    return f"{text}\n{DATA_HASHES_COMMENT}{format_yaml({'data_sha256': dict(data_hashes)})}"


def _shorten_component(component: dict[str, Any]) -> dict[str, Any] | str:
    _, _, default_name = component["method"].rpartition(".")
    values = {key: value for key, value in component.items() if (key, value) != ("name", default_name)}
    return values["method"] if values.keys() == {"method"} else values


def _shorten_file(file_config: dict[str, Any]) -> dict[str, Any] | str:
    return file_config["file"] if file_config.keys() == {"file"} else file_config
