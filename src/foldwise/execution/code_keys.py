"""Hashes of code, for the cache keys: source files, and the versions of Python and of the imported libraries."""

import functools
import sys
from collections.abc import Iterable
from importlib.machinery import PathFinder
from pathlib import Path

from foldwise import FORMAT_VERSION, PACKAGE_DIRECTORY
from foldwise.pipeline.dependencies import (
    find_method_dependencies,
    find_source_dependencies,
    is_foldwise_name,
    resolve_module_files,
)
from foldwise.utils.hashing import hash_file, hash_values
from foldwise.utils.versions import get_dependency_versions, get_package_version


@functools.cache
def compute_source_key(*files: Path) -> str:
    """Hash modules or scripts of foldwise with everything that they depend on.

    That is every module and asset that they reach, the versions of the libraries that those import, the major and
    minor version of Python, and the format version.
    """
    dependencies = find_source_dependencies(files)
    file_hashes = sorted(_hash_source_file(file) for file in dependencies.files)
    library_versions = {name: get_package_version(name) for name in dependencies.libraries}
    return hash_values(FORMAT_VERSION, sys.version_info[:2], file_hashes, library_versions)


@functools.cache
def compute_installation_key() -> str:
    """Hash all files of foldwise and the versions of all dependencies, which a saved model bundles and pins."""
    files = [file for file in PACKAGE_DIRECTORY.rglob("*") if file.is_file() and "__pycache__" not in file.parts]
    return hash_values(sorted(map(_hash_source_file, files)), get_dependency_versions())


def compute_code_key(import_paths: Iterable[str]) -> str:
    """Hash the code behind import paths, which may lead into foldwise, the project, a library or a stored estimator."""
    return hash_values(*map(_compute_import_path_key, import_paths))


@functools.cache
def _compute_import_path_key(import_path: str) -> str:
    if is_foldwise_name(import_path):
        return compute_source_key(*resolve_module_files(import_path))
    dependencies = find_method_dependencies([import_path])
    file_hashes = [hash_file(file) for file in dependencies.files]
    library_identities = {name: _identify_library(name) for name in dependencies.libraries}
    return hash_values(file_hashes, library_identities)


@functools.cache
def _hash_source_file(file: Path) -> str:
    return hash_file(file)


def _identify_library(name: str) -> tuple[str | None, str | None]:
    """Return a library's version and the hash of its top-level file.

    The hash covers a package that has no version, or whose distribution has a different name.
    """
    version = get_package_version(name)
    spec = PathFinder.find_spec(name)
    if spec is None or spec.origin is None:
        return version, None
    return version, hash_file(Path(spec.origin))
