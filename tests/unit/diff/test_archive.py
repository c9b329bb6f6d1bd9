import zipfile

import numpy as np
import pytest
from cryptography.exceptions import InvalidTag

from foldwise.diff.archive import read_key_id, read_snapshot, write_snapshot
from foldwise.diff.row_keys import get_key_id
from tests.support.snapshots import make_snapshot

KEY = "ab" * 64


def save_snapshot(path, snapshot):
    write_snapshot(path, snapshot.header, snapshot.rows, snapshot.predictions.items(), key=KEY)
    return path


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_a_snapshot_is_read_as_it_was_written(tmp_path, task):
    expected = make_snapshot(task=task, repeat_count=2, pipeline_noises={"a/b": 1}, rows={"groups": np.arange(1_000)})
    path = save_snapshot(tmp_path / "snapshot.zip", expected)
    actual = read_snapshot(path, KEY)
    assert read_key_id(path) == get_key_id(KEY)
    assert actual.header == expected.header
    np.testing.assert_equal(vars(actual.rows), vars(expected.rows))
    assert list(actual.predictions) == list(expected.predictions)
    for name, repeats in expected.predictions.items():
        assert [first.equals(second) for first, second in zip(repeats, actual.predictions[name], strict=True)] == [
            True
        ] * 2


def test_equal_snapshots_give_equal_bytes(tmp_path):
    first, second = (save_snapshot(tmp_path / name, make_snapshot()) for name in ("first", "second"))
    assert first.read_bytes() == second.read_bytes()


def test_equal_pipelines_are_stored_once(tmp_path):
    path = save_snapshot(tmp_path / "snapshot.zip", make_snapshot(pipeline_noises={"a/1": 1, "a/2": 1, "a/3": 2}))
    with zipfile.ZipFile(path) as archive:
        assert [name for name in archive.namelist() if name[0].isdigit()] == ["0.npz", "1.npz", "2.npz"]


def test_nothing_is_readable_without_the_key(tmp_path):
    snapshot = make_snapshot(task="regression", target={"name": "salary"})
    path = save_snapshot(tmp_path / "snapshot.zip", snapshot)
    for plaintext in (b"salary", snapshot.rows.y[:1].tobytes(), snapshot.rows.id_hashes[1:3].tobytes(), KEY.encode()):
        assert plaintext not in path.read_bytes()
    with pytest.raises(InvalidTag):
        read_snapshot(path, "cd" * 64)
