import pytest

from foldwise.utils import directories
from foldwise.utils.directories import replace_directory


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/old").touch()
    return tmp_path / "model"


def list_names(directory):
    return sorted(path.name for path in directory.rglob("*"))


@pytest.mark.parametrize("supports_exchange", [True, False])
def test_directory_is_replaced_whole(directory, monkeypatch, supports_exchange):
    if not supports_exchange:
        monkeypatch.setattr(directories, "_exchange_paths", lambda first, second: False)
    with replace_directory(directory) as staging_directory:
        staging_directory.mkdir()
        (staging_directory / "file").touch()
        assert list_names(directory) == ["old"]
    assert list_names(directory.parent) == ["file", "model"]


def test_directory_is_kept_after_an_error(directory):
    with pytest.raises(FileNotFoundError), replace_directory(directory) as staging_directory:
        (staging_directory / "file").touch()
    assert list_names(directory.parent) == ["model", "old"]
