"""The store of job outputs: its round trip, its size limit, and its behaviour when it is damaged."""

import errno
import os
import shutil
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest

from foldwise.execution.cache_store import CacheStore
from foldwise.execution.messages import Message, Severity
from foldwise.utils.hashing import hash_file

DIRECTORY = Path("results/.cache")
OUTPUT = Path("results/fit.bin")
OUTPUTS = {"fit": OUTPUT}
CONTENT = bytes(range(256)) * 40


@pytest.fixture
def store():
    OUTPUT.write_bytes(CONTENT)
    return CacheStore(DIRECTORY, max_bytes=50_000)


def list_keys():
    return sorted(path.stem for path in DIRECTORY.iterdir())


def test_entry_restores_files_directories_and_messages(store):
    Path("results/model/code").mkdir(parents=True)
    Path("results/model/code/a.py").write_text("first")
    Path("results/empty").mkdir()
    outputs = OUTPUTS | {"model": Path("results/model"), "empty": Path("results/empty")}
    messages = [Message("Drift", Severity.ALERT)]
    store.save_entry("a", outputs, messages)
    OUTPUT.unlink()
    Path("results/empty").rmdir()
    Path("results/model/code/a.py").rename("results/model/other.py")

    entry = store.restore_entry("a", outputs)
    assert entry.messages == messages
    assert OUTPUT.read_bytes() == CONTENT
    assert entry.file_hashes == {"fit": hash_file(OUTPUT)}
    assert {str(path): path.read_text() for path in Path("results/model").rglob("*.py")} == {
        "results/model/code/a.py": "first"
    }
    assert Path("results/empty").is_dir()


def test_edit_of_an_output_does_not_change_the_entry(store):
    store.save_entry("a", OUTPUTS, [])
    for _ in range(2):
        with OUTPUT.open("r+b") as stream:
            stream.write(b"edited")
        store.restore_entry("a", OUTPUTS)
        assert OUTPUT.read_bytes() == CONTENT


def test_damaged_entry_is_a_miss_or_restores_the_original(store):
    store.save_entry("a", OUTPUTS, [])
    entry_path = DIRECTORY / "a.zip"
    original = entry_path.read_bytes()
    offsets = [*range(100), 5000, *range(len(original) - 400, len(original))]
    flipped = [original[:offset] + bytes([original[offset] ^ 255]) + original[offset + 1 :] for offset in offsets]
    miss_count = 0
    for content in [b"", original[:-30], *flipped]:
        entry_path.write_bytes(content)
        OUTPUT.unlink(missing_ok=True)
        miss_count += store.restore_entry("a", OUTPUTS) is None
        assert not OUTPUT.exists() or OUTPUT.read_bytes() == CONTENT
    assert miss_count > 300


def test_least_recently_used_entries_are_evicted(store):
    for timestamp, key in enumerate("abcd"):
        store.save_entry(key, OUTPUTS, [])
        os.utime(DIRECTORY / f"{key}.zip", (timestamp, timestamp))
    store.restore_entry("a", OUTPUTS)
    store.save_entry("e", OUTPUTS, [])
    assert list_keys() == ["a", "c", "d", "e"]


def test_limit_of_zero_stores_nothing_and_evicts_everything(store):
    store.save_entry("a", OUTPUTS, [])
    disabled_store = CacheStore(DIRECTORY, max_bytes=0)
    disabled_store.save_entry("b", OUTPUTS, [])
    assert disabled_store.restore_entry("a", OUTPUTS) is None
    assert list_keys() == ["a"]
    disabled_store.evict_entries()
    assert list_keys() == []


def test_oversized_result_is_not_stored_and_removes_the_one_that_it_replaces(store):
    store.save_entry("a", OUTPUTS, [])
    OUTPUT.write_bytes(CONTENT * 2)
    store.save_entry("a", OUTPUTS, [])
    assert list_keys() == []


def test_store_takes_no_more_than_it_leaves_free(store):
    for key in "abcd":
        store.save_entry(key, OUTPUTS, [])
    with mock.patch("shutil.disk_usage", return_value=SimpleNamespace(free=10_000)):
        store.evict_entries()
    assert len(list_keys()) == 2


def test_full_disk_leaves_no_entry(store):
    with mock.patch("zipfile.ZipFile.writestr", side_effect=OSError(errno.ENOSPC, "No space left")):
        store.save_entry("a", OUTPUTS, [])
    assert list_keys() == []


def test_read_only_store_has_hits(store):
    store.save_entry("a", OUTPUTS, [])
    with mock.patch("os.utime", side_effect=PermissionError):
        assert store.restore_entry("a", OUTPUTS) is not None


def test_deleted_store_is_created_again(store):
    store.save_entry("a", OUTPUTS, [])
    shutil.rmtree(DIRECTORY)
    assert store.restore_entry("a", OUTPUTS) is None
    store.save_entry("b", OUTPUTS, [])
    assert list_keys() == ["b"]


def test_partial_entry_of_a_killed_process_is_deleted(store):
    store.save_entry("a", OUTPUTS, [])
    (DIRECTORY / ".part.123").write_bytes(CONTENT)
    store.delete_partial_entries()
    assert list_keys() == ["a"]
