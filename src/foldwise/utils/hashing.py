"""Hashes of values and files, and checks that input files have not changed."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from foldwise.errors import InputError

SHORT_HASH_LENGTH = 16
UNREADABLE_FILE_HASH = "unreadable"


def hash_values(*values: object) -> str:
    """Return a short hash of JSON-serializable values. The order of a dict's keys has no effect."""
    serialized = json.dumps(values, sort_keys=True)
    return hashlib.sha256(serialized.encode()).hexdigest()[:SHORT_HASH_LENGTH]


def hash_file(path: Path) -> str:
    """Return the SHA-256 of a file, or a short hash of all files in a directory such as a Parquet dataset.

    A missing or unreadable file gives `UNREADABLE_FILE_HASH`, which leaves the error to the code that reads it.
    """
    if path.is_dir():
        file_paths = sorted(child for child in path.rglob("*") if child.is_file())
        return hash_values([(str(file_path.relative_to(path)), hash_file(file_path)) for file_path in file_paths])
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return UNREADABLE_FILE_HASH


def check_file_hashes(expected_hashes: Mapping[Path, str]) -> None:
    """Raise `InputError` if a file does not have its expected hash."""
    for path, expected_hash in expected_hashes.items():
        if hash_file(path) != expected_hash:
            raise InputError(f"{path} has changed since the run started. Run the same command again.")


@contextmanager
def guard_against_changes(directory: Path, expected_hashes: Mapping[str, str]) -> Iterator[None]:
    """Raise `InputError` unless the files have their expected hashes and stay unmodified during the block.

    Parameters
    ----------
    directory : Path
        The directory of the files.
    expected_hashes : mapping of str to str
        The hash of each file as it is recorded in the job's cache key, by path relative to `directory`.
    """
    hashes_by_path = {directory / name: expected_hash for name, expected_hash in expected_hashes.items()}
    initial_change_times = _get_change_times(hashes_by_path)
    check_file_hashes(hashes_by_path)
    yield
    if _get_change_times(hashes_by_path) != initial_change_times:
        raise InputError(f"A file in {directory} changed while it was being read. Run the same command again.")


def _get_change_times(paths: Iterable[Path]) -> list[int]:
    return [path.stat().st_ctime_ns for path in paths if path.exists()]
