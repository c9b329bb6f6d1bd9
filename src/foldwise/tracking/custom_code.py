"""The user's code that a grid runs, and the copies of it that are kept with each run."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from foldwise import paths
from foldwise.pipeline.dependencies import find_method_dependencies, is_foldwise_name
from foldwise.pipeline.grid import Grid
from foldwise.pipeline.lookup import get_code_paths
from foldwise.utils.files import write_bytes
from foldwise.utils.hashing import hash_file

CODE_ARTIFACT_NAME = "code"


@dataclass(frozen=True, kw_only=True)
class CustomCode:
    """The files and libraries of a grid's custom methods. A file's name is its path relative to its import root.

    Attributes
    ----------
    file_paths : dict of str to Path
        The location of each file whose edit reruns a method, by name. It includes the modules of the user's packages
        that no method imports, of which no copy is kept.
    file_hashes : dict of str to str
        The hash of each of those files, by name.
    module_names : list of str
        The names of the source files that the methods import.
    resource_names : list of str
        The names of the stored estimators and of the other `__bundled_files__`. They may contain data.
    libraries : list of str
        The top-level names of the installed packages that the methods import.
    """

    file_paths: dict[str, Path]
    file_hashes: dict[str, str]
    module_names: list[str]
    resource_names: list[str]
    libraries: list[str]

    @classmethod
    def from_grid(cls, grid: Grid) -> Self:
        """Find and hash the custom code of `grid`. The working directory is the project directory."""
        import_paths = set()
        for axis_name, components in grid.components.items():
            for component in components.values():
                import_paths.update(get_code_paths(axis_name, component))
        dependencies = find_method_dependencies(sorted(path for path in import_paths if not is_foldwise_name(path)))

        used_files = dependencies.bundled_files | {path: path for path in dependencies.stored_estimators}
        package_files = {}
        all_files = dependencies.files
        for directory in dependencies.package_directories:
            for path in all_files:
                if path.is_relative_to(directory):
                    package_files[path.relative_to(directory.parent)] = path
        file_paths = {name.as_posix(): path for name, path in sorted((package_files | used_files).items())}
        return cls(
            file_paths=file_paths,
            file_hashes={name: hash_file(path) for name, path in file_paths.items()},
            module_names=[name.as_posix() for name in used_files if name.suffix == ".py"],
            resource_names=[name.as_posix() for name in used_files if name.suffix != ".py"],
            libraries=sorted(dependencies.libraries),
        )


def archive_resources(custom_code: CustomCode) -> None:
    """Copy the stored estimators and bundled files to `paths.CODE_ARCHIVE_DIRECTORY`, each named by its hash.

    They stay in the project, since they may contain data, which must not reach a server.
    """
    for name in custom_code.resource_names:
        archive_path = paths.CODE_ARCHIVE_DIRECTORY / custom_code.file_hashes[name]
        if not archive_path.exists():
            write_bytes(archive_path, custom_code.file_paths[name].read_bytes())


@contextmanager
def stage_modules(custom_code: CustomCode) -> Iterator[list[Path]]:
    """Yield the artifacts that hold the imported source files: one temporary directory, or none without such files."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        code_directory = Path(temporary_directory, CODE_ARTIFACT_NAME)
        for name in custom_code.module_names:
            write_bytes(code_directory / name, custom_code.file_paths[name].read_bytes())
        yield [code_directory] if custom_code.module_names else []
