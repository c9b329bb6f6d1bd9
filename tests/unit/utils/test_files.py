import pytest

from foldwise.utils.files import read_json, write_atomically, write_json


def test_json_is_written_as_utf8_in_a_new_directory(tmp_path):
    path = tmp_path / "new" / "a.json"
    write_json(path, {"größe": None})
    assert path.read_text(encoding="utf-8") == '{\n "größe": null\n}'
    assert read_json(path) == {"größe": None}


def test_failed_write_keeps_the_previous_file(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("previous")
    with pytest.raises(RuntimeError), write_atomically(path) as temporary_path:
        temporary_path.write_text("partial")
        raise RuntimeError
    assert path.read_text() == "previous"
    assert list(tmp_path.iterdir()) == [path]
