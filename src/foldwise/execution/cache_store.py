"""A size-bounded store of job outputs, with least-recently-used eviction.

An entry is one uncompressed ZIP file. It appears by an atomic rename and has checksums, so the store needs neither a
lock nor a database, which are unreliable on a cluster's shared file system. No error of the store fails a job.
"""

import hashlib
import os
import shutil
import threading
import uuid
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from foldwise.execution.manifest import PARTIAL_FILE_PREFIX, TOOL_FILE_NAMES
from foldwise.execution.messages import Message
from foldwise.utils.directories import replace_directory
from foldwise.utils.files import write_atomically
from foldwise.utils.records import Record

INDEX_MEMBER = "index.json"
CHUNK_BYTES = 1 << 20
# A larger entry is not stored. It would evict many fits, which are small and slow to compute.
MAX_ENTRY_FRACTION = 0.25
# Eviction frees some more than it must, so that not every write has to list the entries.
EVICTION_TARGET_FRACTION = 0.9


class CacheEntry(Record):
    """The index of an entry.

    Attributes
    ----------
    file_hashes : dict of str to str
        The SHA-256 of each output that is a file, by output name.
    directory_members : dict of str to list of str
        The archive members of each output that is a directory, by output name.
    messages : list of Message
        The job's messages.
    """

    file_hashes: dict[str, str] = {}
    directory_members: dict[str, list[str]] = {}
    messages: list[Message] = []


class CacheStore:
    """The entries in one directory. Many threads and processes may use it at once.

    Parameters
    ----------
    directory : Path
        The directory, which is created by the first write.
    max_bytes : int
        The maximum total size. The store also takes no more than it leaves free on the disk. 0 disables it.
    """

    def __init__(self, directory: Path, max_bytes: int) -> None:
        self._directory = directory
        self._max_bytes = max_bytes
        self._lock = threading.Lock()
        self._available_bytes = 0  # The room that was left at the last eviction, less this process's writes.

    def read_entry(self, key: str) -> CacheEntry | None:
        """Return the index of an entry, or None if it is absent or unreadable."""
        # `zipfile` raises many types of exceptions for a corrupt file.
        with suppress(Exception), self._open_archive(key) as archive:
            return CacheEntry.model_validate_json(archive.read(INDEX_MEMBER))
        return None

    def restore_entry(self, key: str, outputs: Mapping[str, Path]) -> CacheEntry | None:
        """Write an entry's content to `outputs`, each atomically. Return None if any of them could not be written."""
        with suppress(Exception), self._open_archive(key) as archive:
            entry = CacheEntry.model_validate_json(archive.read(INDEX_MEMBER))
            for name, path in outputs.items():
                if name in entry.file_hashes:
                    _extract_file(archive, name, path)
                else:
                    _extract_directory(archive, name, entry.directory_members[name], path)
            with suppress(OSError):  # A read-only store still has hits.
                os.utime(self._get_entry_path(key))
            return entry
        return None

    def save_entry(self, key: str, outputs: Mapping[str, Path], messages: Sequence[Message]) -> None:
        """Copy `outputs` into an entry, which replaces any other with this key."""
        if not self._max_bytes:
            return
        partial_path = self._directory / f"{PARTIAL_FILE_PREFIX}{uuid.uuid4().hex}"
        with suppress(OSError):
            # If the new result cannot be stored, the one that it replaces must not come back.
            self._get_entry_path(key).unlink(missing_ok=True)
            files = [*_list_output_files(path) for path in outputs.values()]
            if sum(file.stat().st_size for file in files) > MAX_ENTRY_FRACTION * self._max_bytes:
                return
            self._directory.mkdir(exist_ok=True)
            try:
                _write_archive(partial_path, outputs, messages)
                entry_bytes = partial_path.stat().st_size
                partial_path.replace(self._get_entry_path(key))
            finally:
                partial_path.unlink(missing_ok=True)
            with self._lock:
                self._available_bytes -= entry_bytes
                if self._available_bytes < 0:
                    self.evict_entries()

    def delete_partial_entries(self) -> None:
        """Delete what killed processes have left of their writes. No other process may be writing."""
        with suppress(OSError):
            for path in self._directory.glob(f"{PARTIAL_FILE_PREFIX}*"):
                path.unlink()

    def evict_entries(self) -> None:
        """Delete the least recently used entries if the store exceeds its limit."""
        with suppress(OSError):
            stats = {path: path.stat() for path in self._directory.glob("*.zip")}
            total_bytes = sum(stat.st_size for stat in stats.values())
            limit = min(self._max_bytes, (total_bytes + shutil.disk_usage(self._directory).free) // 2)
            target_bytes = EVICTION_TARGET_FRACTION * limit if total_bytes > limit else limit
            for path in sorted(stats, key=lambda path: stats[path].st_mtime_ns):
                if total_bytes <= target_bytes:
                    break
                path.unlink(missing_ok=True)
                total_bytes -= stats[path].st_size
            self._available_bytes = limit - total_bytes

    def _get_entry_path(self, key: str) -> Path:
        return self._directory / f"{key}.zip"

    def _open_archive(self, key: str) -> zipfile.ZipFile:
        if not self._max_bytes:
            raise KeyError(key)
        return zipfile.ZipFile(self._get_entry_path(key))


def _list_output_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [file for file in sorted(path.rglob("*")) if file.is_file() and set(file.parts).isdisjoint(TOOL_FILE_NAMES)]


def _write_archive(archive_path: Path, outputs: Mapping[str, Path], messages: Sequence[Message]) -> None:
    entry = CacheEntry(messages=list(messages))
    with zipfile.ZipFile(archive_path, "w") as archive:
        for name, path in outputs.items():
            if path.is_dir():
                members = {f"{name}/{file.relative_to(path).as_posix()}": file for file in _list_output_files(path)}
                for member, file in members.items():
                    _add_file(archive, member, file)
                entry.directory_members[name] = list(members)
            else:
                entry.file_hashes[name] = _add_file(archive, name, path)
        archive.writestr(INDEX_MEMBER, entry.model_dump_json())


def _add_file(archive: zipfile.ZipFile, member: str, path: Path) -> str:
    """Copy a file into `archive`, and return its SHA-256."""
    digest = hashlib.sha256()
    with path.open("rb") as source, archive.open(member, "w", force_zip64=True) as destination:
        while chunk := source.read(CHUNK_BYTES):
            digest.update(chunk)
            destination.write(chunk)
    return digest.hexdigest()


def _extract_file(archive: zipfile.ZipFile, member: str, path: Path) -> None:
    with write_atomically(path) as temporary_path, archive.open(member) as source, temporary_path.open("wb") as stream:
        shutil.copyfileobj(source, stream, CHUNK_BYTES)


def _extract_directory(archive: zipfile.ZipFile, name: str, members: Sequence[str], directory: Path) -> None:
    with replace_directory(directory) as staging_directory:
        extracted_directory = staging_directory.parent / "extracted" / name
        extracted_directory.mkdir(parents=True)
        archive.extractall(extracted_directory.parent, members)
        extracted_directory.rename(staging_directory)
