"""The libraries that one saved model needs, from what it contains and from the code that serves it."""

import importlib.metadata
import sys
from collections.abc import Collection, Iterable, Mapping
from types import FunctionType
from typing import Any

import cloudpickle

from foldwise.pipeline.dependencies import find_source_dependencies, is_foldwise_name, resolve_module_files
from foldwise.pipeline.user_code import find_user_modules
from foldwise.utils.versions import DISTRIBUTION_NAMES, format_pins, get_dependency_versions, get_library_versions

# It has the scoring server, but not the tracking server with its plotting and database libraries.
SERVING_DISTRIBUTION = "mlflow-skinny"
# Whether a `lazy import` of these runs depends on the request: a number may have a currency.
REQUEST_LIBRARIES = ("babel",)
NOT_REQUIRED_BY_COMMANDS = ("python", "foldwise", "snakemake", "optuna", "loky", "psutil")


class _NullStream:
    def write(self, content: Any) -> None:
        """Discard `content`."""


class _ModuleRecorder(cloudpickle.Pickler):
    """A pickler that records the modules that unpickling imports."""

    def __init__(self) -> None:
        super().__init__(_NullStream())
        self.module_names: set[str] = set()

    def reducer_override(self, value: Any) -> Any:
        owner = value if isinstance(value, type | FunctionType) else type(value)
        self.module_names.add(owner.__module__ or "builtins")
        return super().reducer_override(value)


def find_prediction_libraries(model: object, loader_module: str) -> set[str]:
    """Return the top-level names of the libraries that loading, predicting and explaining with `model` import.

    They are those of the objects in `model`, and those that foldwise's modules import eagerly, as far as these objects
    or `loader_module` reach them. A library behind a `lazy import` is for fitting or for files, unless it has an
    object in `model` or is among `REQUEST_LIBRARIES`.
    """
    recorder = _ModuleRecorder()
    recorder.dump(model)
    own_names = [loader_module, *filter(is_foldwise_name, recorder.module_names)]
    files = [*resolve_module_files(name) for name in own_names]
    imported_names = find_source_dependencies(files).eager_libraries.union(REQUEST_LIBRARIES)
    # Any other, such as pydantic_core, is pinned by the dependency that brings it.
    dependency_names = get_dependency_versions()
    libraries = {name for name in imported_names if DISTRIBUTION_NAMES.get(name, name) in dependency_names}
    top_level_names = {name.partition(".")[0] for name in recorder.module_names}
    top_level_names -= {"foldwise", "__main__", *sys.stdlib_module_names}
    return libraries | {name for name in top_level_names if not find_user_modules(name)}


def pin_libraries(libraries: Iterable[str]) -> list[str]:
    """Pin the installed distributions of `libraries`, which are top-level import names, and of the scoring server."""
    installed = get_dependency_versions()
    names = {DISTRIBUTION_NAMES.get(library, library): library for library in libraries}
    versions = {name: version for name, version in installed.items() if name in names}
    other_libraries = [library for name, library in names.items() if name not in installed]
    versions |= get_library_versions(other_libraries)
    versions.pop("foldwise", None)
    versions.pop("mlflow", None)
    return _format_requirements({SERVING_DISTRIBUTION: importlib.metadata.version(SERVING_DISTRIBUTION), **versions})


def pin_command_libraries(custom_libraries: Collection[str]) -> list[str]:
    """Pin the libraries of `foldwise predict` and `foldwise evaluate`, and those that custom steps import."""
    installed = get_dependency_versions()
    versions = {name: version for name, version in installed.items() if name not in NOT_REQUIRED_BY_COMMANDS}
    return list(dict.fromkeys([*_format_requirements(versions), *pin_libraries(custom_libraries)]))


def _format_requirements(versions: Mapping[str, str]) -> list[str]:
    return [*format_pins(name, version) for name, version in versions.items()]
