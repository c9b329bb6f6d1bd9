from pathlib import Path
from types import SimpleNamespace

import pytest

from foldwise.config.schema import load_config
from foldwise.pipeline.grid import Grid
from foldwise.project import write_files
from foldwise.restore.code import restore_recorded_code, restore_unrecorded_code
from foldwise.tracking.custom_code import CustomCode, archive_resources, stage_modules

PACKAGE_FILES = {
    "shop/__init__.py": b"",
    "shop/models.py": b"__bundled_files__ = ['rates.csv']\nclass Model: ...\n",
    "shop/rates.csv": b"1,2\n",
    "shop/credentials.py": b"PASSWORD = 'secret'\n",
}


def make_config(*models):
    return load_config({"train": "train.csv", "target": "y", "models": list(models)})


def read_files(directory):
    files = filter(Path.is_file, directory.rglob("*"))
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in files}


@pytest.fixture
def custom_code(tmp_path, monkeypatch):
    write_files(tmp_path / "project", PACKAGE_FILES)
    monkeypatch.chdir(tmp_path / "project")
    return CustomCode.from_grid(Grid(make_config("shop.models.Model")))


def test_only_imported_source_files_become_artifacts(custom_code):
    with stage_modules(custom_code) as [code_directory]:
        assert read_files(code_directory).keys() == {"shop/__init__.py", "shop/models.py"}


def test_edited_files_are_restored_as_they_were(custom_code, tmp_path):
    archive_resources(custom_code)
    with stage_modules(custom_code) as [code_directory]:
        write_files(Path(), {"shop/models.py": b"edited", "shop/rates.csv": b"edited"})
        assert restore_recorded_code(custom_code.file_hashes, code_directory, tmp_path / "restored") == []
    assert read_files(tmp_path / "restored") == PACKAGE_FILES


def test_a_file_without_a_matching_copy_is_reported(custom_code, tmp_path):
    Path("shop/rates.csv").write_text("edited")
    [warning] = restore_recorded_code(custom_code.file_hashes, tmp_path / "absent", tmp_path / "restored")
    assert warning.endswith("could not be restored: shop/rates.csv.")
    assert not (tmp_path / "restored/shop/rates.csv").exists()


def test_a_run_without_code_hashes_gets_the_current_files_with_a_warning(custom_code, tmp_path):
    store = SimpleNamespace(client=SimpleNamespace(search_model_versions=lambda query: []), model_name="model")
    run = SimpleNamespace(data=SimpleNamespace(tags={}))
    config = make_config("shop.models.Model", "deleted.Classifier")
    [warning] = restore_unrecorded_code(store, run, config, tmp_path / "restored")
    assert "possibly edited since: shop/__init__.py" in warning
    assert warning.endswith("Missing: deleted.")
    assert read_files(tmp_path / "restored") == PACKAGE_FILES
