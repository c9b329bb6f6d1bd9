"""Converting the Python objects among the arguments of `compare` into config values."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from foldwise.errors import InputError
from foldwise.io.arrow import format_column_name
from foldwise.io.containers import convert_to_frame, get_qualified_type_name, is_data_frame
from foldwise.pipeline.serialization import store_estimator

FRAMES_DIRECTORY = "frames"
COLUMN_KEYS = ("target", "id", "group_by", "time_by", "sample_weight")
COLUMN_LIST_KEYS = ("drop", "keep", "subgroups")


def _name_side_tables(tables: Any) -> Mapping[str, Any]:
    if isinstance(tables, Mapping):
        return tables
    if not isinstance(tables, list | tuple):
        tables = [tables]
    return {f"table{number}": table for number, table in enumerate(tables, start=1)}


def _flatten_column_names(config: Mapping[str, Any]) -> dict[str, Any]:
    """Replace each column name that has several levels by the name that the frame is stored with."""

    def flatten_name(name: Any) -> Any:
        return format_column_name(name) if isinstance(name, tuple) else name

    flattened = dict(config)
    for key, value in config.items():
        if key in COLUMN_KEYS:
            flattened[key] = flatten_name(value)
        elif key in COLUMN_LIST_KEYS and isinstance(value, list):
            flattened[key] = list(map(flatten_name, value))
        elif key in ("columns", "monotone") and isinstance(value, Mapping):
            flattened[key] = {flatten_name(name): column for name, column in value.items()}
    return flattened


def convert_tables(config: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
    """Replace each DataFrame of the config by a file name, and make each path absolute.

    Returns
    -------
    config : dict
        The converted config, without `data_dir`.
    frames : dict of str to DataFrame
        The frames to write, by their paths in the project.
    """
    converted = _flatten_column_names(config)
    data_directory = Path(converted.pop("data_dir", None) or ".").expanduser()
    frames = {}

    def convert_table(table: Any, name: str) -> Any:
        if isinstance(table, Mapping):
            return {**table, "file": convert_table(table["file"], name)} if "file" in table else table
        if is_data_frame(table):
            file_name = f"{FRAMES_DIRECTORY}/{name}.feather"
            frames[file_name] = convert_to_frame(table, name)
            return file_name
        if isinstance(table, str | Path):
            return str((data_directory / Path(table).expanduser()).resolve())
        raise InputError(
            f"{name} must be a pandas, polars or Arrow table or the path of a file, "
            f"not a {get_qualified_type_name(table)}."
        )

    for key in ("train", "predict"):
        if converted.get(key) is not None:
            converted[key] = convert_table(converted[key], key)
    if converted.get("tables") is not None:
        side_tables = _name_side_tables(converted["tables"])
        converted["tables"] = [convert_table(table, name) for name, table in side_tables.items()]
    return converted, frames


def _is_estimator(value: object) -> bool:
    return hasattr(value, "fit") or hasattr(value, "fit_resample")


def _get_class_name(estimator: object) -> str:
    """Return the name of an estimator's class; for a Pipeline, that of its last step."""
    if isinstance(estimator, Pipeline):
        return _get_class_name(estimator[-1])
    if isinstance(estimator, type):
        return estimator.__name__
    return type(estimator).__name__


def convert_components(components: Any) -> list[Any]:
    """Return the list of an axis. An unnamed estimator is named after its class, with a number from the second on."""
    if not isinstance(components, list | tuple):
        components = [components]
    converted: list[Any] = []
    class_counts: Counter[str] = Counter()
    for component in components:
        if isinstance(component, str):
            converted.append(component)
            continue
        mapping = dict(component) if isinstance(component, Mapping) else {"method": component}
        if _is_estimator(mapping.get("method")) and "name" not in mapping:
            class_name = _get_class_name(mapping["method"])
            class_counts[class_name] += 1
            suffix = f"-{class_counts[class_name]}" if class_counts[class_name] > 1 else ""
            mapping = {"name": class_name + suffix, **mapping}
        converted.append(mapping)
    return converted


def convert_to_yaml_value(value: Any, project_directory: Path) -> Any:
    """Convert `value` to the types that YAML has. Each estimator in it is stored in `project_directory`."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, Mapping):
        if _is_estimator(value.get("method")):
            value = {**value, "method": store_estimator(value["method"], project_directory)}
        return {
            convert_to_yaml_value(key, project_directory): convert_to_yaml_value(item, project_directory)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple | range | np.ndarray | pd.Index | pd.Series):
        return [convert_to_yaml_value(item, project_directory) for item in value]
    if _is_estimator(value):
        return {"method": store_estimator(value, project_directory)}
    raise InputError(f"A config cannot hold a {type(value).__name__}. Pass an estimator that has it as a parameter.")
