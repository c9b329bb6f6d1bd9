import hashlib

import pytest

from foldwise.errors import InputError
from foldwise.utils.hashing import check_file_hashes, guard_against_changes, hash_file, hash_values


@pytest.fixture
def data_path(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("first")
    return path


def test_hash_of_values_ignores_key_order():
    assert hash_values({"a": 1, "b": 2}) == hash_values({"b": 2, "a": 1})
    assert hash_values({"a": 1, "b": 2}) != hash_values({"a": 2, "b": 1})


def test_file_hash_is_sha256(data_path):
    assert hash_file(data_path) == hashlib.sha256(b"first").hexdigest()


def test_missing_file_has_a_placeholder_hash(tmp_path):
    assert hash_file(tmp_path / "absent.csv") == "unreadable"


def test_directory_hash_depends_on_file_content(data_path):
    initial_hash = hash_file(data_path.parent)
    data_path.write_text("other")
    assert hash_file(data_path.parent) != initial_hash


def test_changed_file_is_rejected(data_path):
    expected_hashes = {data_path: hash_file(data_path)}
    data_path.write_text("other")
    with pytest.raises(InputError, match="has changed since the run started"):
        check_file_hashes(expected_hashes)


def test_file_swapped_and_restored_during_read_is_rejected(data_path):
    guard = guard_against_changes(data_path.parent, {data_path.name: hash_file(data_path)})
    with pytest.raises(InputError, match="changed while"), guard:
        initial_change_time = data_path.stat().st_ctime_ns
        while data_path.stat().st_ctime_ns == initial_change_time:
            data_path.write_text("other")
            data_path.write_text("first")
