"""Estimators from a notebook, stored in the project directory so that the workflow's processes can load them."""

import io
import pickle
import sysconfig
import types
from contextlib import suppress
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import cloudpickle
lazy import yaml

from foldwise.config.components import STORED_ESTIMATOR_SUFFIX
from foldwise.errors import InputError
from foldwise.paths import MODEL_DIRECTORY
from foldwise.pipeline.fingerprint import Fingerprint, compute_fingerprint, select_used_attributes
from foldwise.utils.pickles import contains_bytecode, load_with_placeholders
from foldwise.utils.serialization import load_pickle, save_pickle

ESTIMATORS_DIRECTORY = "estimators"
FILE_STEM_LENGTH = 16
PYTHON_VERSION = sysconfig.get_python_version()  # major.minor: patch releases share their bytecode


class StoredEstimator(TypedDict):
    """The content of a stored estimator's file. The estimator is a nested pickle, so the rest is safe to read."""

    libraries: list[str]
    python_version: NotRequired[str]  # absent from the files of foldwise 0.3.0
    estimator: bytes


def is_stored_estimator(method: str) -> bool:
    """Return whether a component's `method` is the path of a stored estimator."""
    return method.endswith(STORED_ESTIMATOR_SUFFIX)


def store_estimator(estimator: Any, project_directory: Path) -> str:
    """Write `estimator`, with the user's code that it needs, to a file that is named by its fingerprint.

    An existing file is kept unless this Python cannot load it, so an unchanged estimator reruns no job, even after
    a restart of the notebook.

    Returns
    -------
    str
        The file's path within `project_directory`, for use as a component's `method`.
    """
    try:
        fingerprint = compute_fingerprint(estimator)
        content = _pickle_with_modules(estimator, fingerprint)
    except (pickle.PicklingError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{type(estimator).__name__} cannot be stored for the workflow: {error}.") from None

    method = f"{ESTIMATORS_DIRECTORY}/{fingerprint.digest[:FILE_STEM_LENGTH]}{STORED_ESTIMATOR_SUFFIX}"
    path = project_directory / method
    if not path.exists() or _has_incompatible_bytecode(load_pickle(path)):
        stored = StoredEstimator(libraries=fingerprint.libraries, python_version=PYTHON_VERSION, estimator=content)
        save_pickle(path, stored)
    return method


def delete_unused_estimators(project_directory: Path) -> None:
    """Delete the files that `store_estimator` wrote, and that no YAML file in `config/` names any more."""
    config_paths = (project_directory / "config").glob("**/*.y*ml")
    config_content = b"\n".join(path.read_bytes() for path in config_paths)
    name_pattern = "[0-9a-f]" * FILE_STEM_LENGTH + STORED_ESTIMATOR_SUFFIX
    for path in (project_directory / ESTIMATORS_DIRECTORY).glob(name_pattern):
        if path.name.encode() not in config_content:
            path.unlink()


def load_stored_estimator(path: Path) -> Any:
    """Load a stored estimator, which must be cloned before use.

    If an earlier version of foldwise stored a fitted step, its fitted attributes may be placeholders.

    Raises
    ------
    InputError
        If the file holds bytecode that may be of another Python version.
    """
    stored: StoredEstimator = load_pickle(path)
    if _has_incompatible_bytecode(stored):
        origin = _describe_python_version(stored, project_directory=path.parent.parent)
        raise InputError(
            f"The stored estimator contains bytecode of {origin}, which Python {PYTHON_VERSION} cannot run safely. "
            "Call `foldwise.compare` again to store it with this Python."
        )
    return load_with_placeholders(stored["estimator"])


def has_stored_code(path: Path) -> bool:
    """Return whether a stored estimator contains classes or functions of the user's."""
    stored: StoredEstimator = load_pickle(path)
    return contains_bytecode(stored["estimator"])


def read_stored_libraries(path: Path) -> list[str]:
    """Return the dotted names that a stored estimator imports, without importing them. A missing file has none."""
    if not path.is_file():
        return []
    stored: StoredEstimator = load_pickle(path)
    return stored["libraries"]


class _EstimatorPickler(cloudpickle.Pickler):
    """Pickles a user's module with only the attributes that the estimator uses, where cloudpickle would take all."""

    def __init__(self, stream: io.BytesIO, fingerprint: Fingerprint) -> None:
        super().__init__(stream)
        self._fingerprint = fingerprint

    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, types.ModuleType) or value not in self._fingerprint.user_modules:
            return super().reducer_override(value)
        attributes = select_used_attributes(value, self._fingerprint.used_names)
        return cloudpickle.cloudpickle.dynamic_subimport, (value.__name__, {}), attributes


def _pickle_with_modules(estimator: Any, fingerprint: Fingerprint) -> bytes:
    """Pickle `estimator`, with the classes and functions of the user's modules by value."""
    registered_names = cloudpickle.list_registry_pickle_by_value()
    new_modules = [module for module in fingerprint.user_modules if module.__name__ not in registered_names]
    for module in new_modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        stream = io.BytesIO()
        _EstimatorPickler(stream, fingerprint).dump(estimator)
        return stream.getvalue()
    finally:
        for module in new_modules:
            cloudpickle.unregister_pickle_by_value(module)


def _has_incompatible_bytecode(stored: StoredEstimator) -> bool:
    """Return whether `stored` may hold bytecode of another Python version, which would crash the interpreter."""
    return stored.get("python_version") != PYTHON_VERSION and contains_bytecode(stored["estimator"])


def _describe_python_version(stored: StoredEstimator, project_directory: Path) -> str:
    """Name the Python that wrote `stored`. If it is not recorded, the project's saved model is the best evidence."""
    if "python_version" in stored:
        return f"Python {stored['python_version']}"
    description = "an unrecorded Python version"
    with suppress(OSError, LookupError, TypeError, yaml.YAMLError):
        model_metadata = yaml.safe_load((project_directory / MODEL_DIRECTORY / "MLmodel").read_bytes())
        model_version = model_metadata["flavors"]["python_function"]["python_version"]
        description += f" ({MODEL_DIRECTORY} was saved by Python {model_version})"
    return description
