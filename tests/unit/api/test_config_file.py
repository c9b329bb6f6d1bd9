import pytest
import yaml

import foldwise
from foldwise.api.config_file import BACKUP_FILE, CHECKSUM_LINE_PATTERN, write_config
from foldwise.errors import InputError
from foldwise.project import CONFIG_FILE
from tests.support.tables import make_classification_table


@pytest.fixture
def config_path(tmp_path):
    write_config(tmp_path, {"target": "y", "folds": 3})
    return tmp_path / CONFIG_FILE


def test_unedited_config_is_replaced(tmp_path, config_path):
    write_config(tmp_path, {"target": "z"})
    assert yaml.safe_load(config_path.read_text()) == {"target": "z"}
    assert not (tmp_path / BACKUP_FILE).exists()


@pytest.mark.parametrize(("edit", "message"), [("seed: 4\n", "differs from this call in .*seed"), ("[", "not a valid")])
def test_compare_refuses_to_discard_an_edit(tmp_path, config_path, edit, message):
    edited_text = config_path.read_text() + edit
    config_path.write_text(edited_text)
    with pytest.raises(InputError, match=message):
        foldwise.compare(make_classification_table(), "y", tmp_path, task="classification")
    assert config_path.read_text() == edited_text


def test_edited_config_with_the_same_values_is_kept(tmp_path, config_path):
    edited_text = config_path.read_text() + "seed: 4  # a comment\n"
    config_path.write_text(edited_text)
    write_config(tmp_path, {"target": "y", "folds": 3, "seed": 4})
    assert config_path.read_text() == edited_text


def test_config_without_a_checksum_is_backed_up(tmp_path, config_path, capsys):
    edited_text = CHECKSUM_LINE_PATTERN.sub("", config_path.read_text()) + "seed: 4\n"
    config_path.write_text(edited_text)
    write_config(tmp_path, {"target": "y", "folds": 3})
    assert (tmp_path / BACKUP_FILE).read_text() == edited_text
    assert BACKUP_FILE in capsys.readouterr().err
