"""The copy of the model card in the model's directory."""

from foldwise import paths
from foldwise.execution.manifest import Manifest
from foldwise.execution.model_card_copy import CARD_COPY_FILE, update_model_card_copy
from foldwise.utils.files import write_bytes


def copy_card(content):
    write_bytes(paths.MODEL_DIRECTORY / "MLmodel", b"")
    write_bytes(paths.MODEL_CARD_FILE, content)
    update_model_card_copy()


def test_copy_follows_the_card_and_is_owned():
    copy_card(b"first")
    copy_card(b"second")
    assert CARD_COPY_FILE.read_bytes() == b"second"
    assert Manifest().is_owned(CARD_COPY_FILE)


def test_copy_is_deleted_once_the_card_is_archived():
    copy_card(b"first")
    paths.MODEL_CARD_FILE.unlink()
    update_model_card_copy()
    assert not CARD_COPY_FILE.exists()


def test_card_without_a_model_creates_no_model_directory():
    write_bytes(paths.MODEL_CARD_FILE, b"first")
    update_model_card_copy()
    assert not paths.MODEL_DIRECTORY.exists()
