"""The manifest of the files in `results/` that foldwise wrote. It deletes, moves and overwrites no other file.

The manifest is a text file with one path per line, to which a run appends. A job's outputs are recorded before the job
starts, so a killed run leaves no file unrecorded. An output directory is owned as a whole while its job runs, and file
by file afterwards.
"""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from foldwise import paths
from foldwise.errors import InputError
from foldwise.utils.files import write_bytes
from foldwise.utils.formatting import format_values

# The prefixes of the lines that say that the job of an output directory has started, and that it has ended.
DIRECTORY_OPENED_PREFIX = "+ "
DIRECTORY_CLOSED_PREFIX = "- "
PARTIAL_FILE_PREFIX = ".part."
# Python and Snakemake create these among the results.
TOOL_FILE_NAMES = ("__pycache__", ".snakemake_timestamp")
FINDER_FILE_NAME = ".DS_Store"
# A project of format 1 has no manifest. These patterns match what foldwise wrote there, besides `paths.OUTPUT_FILES`.
FORMAT_1_PATTERNS = (
    "work/**/*",
    "logs/*.log",
    "model/**/*",
    "sample/*.csv",
    "report/*.csv",
    "report/*.svg",
    "cells/*/*/*/*",
)
# A random value for each rule that has been forced, which is part of its content keys and of those downstream.
CACHE_SALTS_FILE = paths.RESULTS_DIRECTORY / ".salts"
OUTPUT_PATHS = (*paths.OUTPUT_FILES, *paths.OUTPUT_DIRECTORIES)


class Manifest:
    """The files that foldwise owns in the project in the working directory, as of construction.

    Attributes
    ----------
    files : set of Path
        The recorded files, relative to the project directory. Some may no longer exist.
    """

    def __init__(self) -> None:
        self.files: set[Path] = set()
        if paths.MANIFEST_FILE.exists():
            self.files = _read_manifest_file()
        elif (paths.WORK_DIRECTORY / "dataset.pkl").exists():
            self.files = _find_format_1_files()

    def is_owned(self, path: Path) -> bool:
        """Return whether foldwise may delete or replace the file at `path`."""
        return (
            path in self.files
            or _is_temporary(path)
            or path in paths.RUN_LOG_FILES
            or path.parent == paths.ATTEMPTS_DIRECTORY
        )

    def compact_file(self) -> None:
        """Rewrite the manifest file with only the files that still exist."""
        lines = sorted(str(path) for path in self.files if path.is_file())
        write_bytes(paths.MANIFEST_FILE, _join_lines(lines).encode())

    def delete_partial_results(self) -> None:
        """Delete what a killed run has left of its atomic writes at the top of `results/`, such as a partial model."""
        for path in list(paths.RESULTS_DIRECTORY.glob(f"{PARTIAL_FILE_PREFIX}*")):
            self.delete_files(path)

    def check_outputs_are_replaceable(self, data_files: Iterable[Path]) -> None:
        """Raise InputError if a run could destroy one of `data_files`, or another file that foldwise does not own.

        Snakemake deletes a job's outputs before it runs the job, whoever wrote them.
        """
        results_directory = paths.RESULTS_DIRECTORY.resolve()
        misplaced_files = [str(path) for path in data_files if path.resolve().is_relative_to(results_directory)]
        if misplaced_files:
            raise InputError(
                f"The data is in {paths.RESULTS_DIRECTORY}/, which runs write to: {format_values(misplaced_files)}. "
                "Move it to another directory."
            )
        existing_files = [*_list_files(path) for path in OUTPUT_PATHS]
        unowned_files = [
            str(file) for file in existing_files if not self.is_owned(file) and file.name != FINDER_FILE_NAME
        ]
        if unowned_files:
            raise InputError(
                f"A run would replace {format_values(unowned_files)}, which foldwise did not write. "
                "Move it to another directory."
            )

    def archive_files(self, path: Path) -> None:
        """Move the owned files at or below `path` to `results/outdated`, replacing an earlier owned copy."""
        self.delete_files(get_archive_path(path))
        for file in _list_files(path):
            destination = get_archive_path(file)
            if self.is_owned(file) and not destination.exists():
                destination.parent.mkdir(parents=True, exist_ok=True)
                record_outputs([destination])
                shutil.move(file, destination)
        _remove_empty_directories(path)

    def delete_files(self, path: Path) -> list[Path]:
        """Delete the owned files at or below `path`, and return the other files there."""
        unowned_files = []
        for file in _list_files(path):
            if self.is_owned(file):
                file.unlink()
            else:
                unowned_files.append(file)
        _remove_empty_directories(path)
        return unowned_files


def get_archive_path(path: Path) -> Path:
    """Return the path in `results/outdated` to which the result at `path` is moved when it is stale."""
    return paths.STALE_DIRECTORY / path.relative_to(paths.RESULTS_DIRECTORY)


def record_outputs(outputs: Iterable[Path]) -> None:
    """Append files and output directories to the manifest. Call this before they are written."""
    lines = []
    for path in outputs:
        prefix = DIRECTORY_OPENED_PREFIX if path in paths.OUTPUT_DIRECTORIES else ""
        lines.append(f"{prefix}{path}")
    _append_lines(lines)


def record_directory_contents(outputs: Iterable[Path]) -> None:
    """Record each file in the output directories among `outputs`, so that files added later are not owned."""
    for path in outputs:
        if path in paths.OUTPUT_DIRECTORIES:
            _append_lines([*map(str, _list_files(path)), f"{DIRECTORY_CLOSED_PREFIX}{path}"])


def clean_results() -> list[Path]:
    """Delete every result that the workflow can produce again, and return the unowned files that were among them."""
    manifest = Manifest()
    result_paths = [
        *OUTPUT_PATHS,
        paths.WORK_DIRECTORY,
        paths.LOGS_DIRECTORY,
        paths.PIPELINES_DIRECTORY,
        paths.STALE_DIRECTORY,
    ]
    manifest.delete_partial_results()
    unowned_files = []
    for path in result_paths:
        unowned_files += manifest.delete_files(path)
    delete_cache()
    paths.RESULT_KEYS_FILE.unlink(missing_ok=True)
    paths.MANIFEST_FILE.unlink(missing_ok=True)
    return unowned_files


def delete_cache() -> None:
    """Delete the cache of job outputs, whose entries the manifest does not list."""
    with suppress(FileNotFoundError):
        shutil.rmtree(paths.CACHE_DIRECTORY)
    CACHE_SALTS_FILE.unlink(missing_ok=True)


def _read_manifest_file() -> set[Path]:
    files = set()
    open_directories = set()
    for line in paths.MANIFEST_FILE.read_text(encoding="utf-8").splitlines():
        if line.startswith(DIRECTORY_OPENED_PREFIX):
            open_directories.add(Path(line.removeprefix(DIRECTORY_OPENED_PREFIX)))
        elif line.startswith(DIRECTORY_CLOSED_PREFIX):
            open_directories.discard(Path(line.removeprefix(DIRECTORY_CLOSED_PREFIX)))
        else:
            files.add(Path(line))
    for directory in open_directories:
        files.update(_list_files(directory))
    return files


def _find_format_1_files() -> set[Path]:
    candidates = [*paths.RESULTS_DIRECTORY.glob(pattern) for pattern in FORMAT_1_PATTERNS]
    return {path for path in [*candidates, *paths.OUTPUT_FILES] if path.is_file()}


def _append_lines(lines: Iterable[str]) -> None:
    with paths.MANIFEST_FILE.open("a", encoding="utf-8") as stream:
        stream.write(_join_lines(lines))


def _join_lines(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _is_temporary(path: Path) -> bool:
    """Return whether `path` belongs to Python or Snakemake, or to an atomic write that was interrupted."""
    return any(part in TOOL_FILE_NAMES or part.startswith(PARTIAL_FILE_PREFIX) for part in path.parts)


def _list_files(path: Path) -> list[Path]:
    """Return the files at or below `path`."""
    if path.is_dir():
        return [descendant for descendant in path.rglob("*") if not descendant.is_dir()]
    return [path] if path.exists() else []


def _remove_empty_directories(path: Path) -> None:
    """Remove the empty directories at and below `path`, and then its empty parents within `results/`."""
    descendants = sorted(path.rglob("*"), reverse=True)
    parents = [parent for parent in path.parents if paths.RESULTS_DIRECTORY in parent.parents]
    for directory in [*descendants, path, *parents]:
        with suppress(OSError):
            directory.rmdir()
