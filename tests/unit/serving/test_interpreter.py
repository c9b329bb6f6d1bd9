import sys

import pytest
import yaml

from foldwise.errors import InputError
from foldwise.serving import interpreter
from foldwise.serving.interpreter import find_interpreter
from foldwise.serving.metadata import METADATA_FILE, MODEL_FILE
from foldwise.serving.persistence import save_model


def write_model_of_python_3_12(directory, model):
    save_model(model, directory / MODEL_FILE)
    (directory / "code/foldwise").mkdir(parents=True)
    content = {
        "flavors": {"python_function": {"python_version": "3.12.4", "loader_module": "foldwise.final.serving"}},
        "metadata": {"foldwise_format": 2},
        "signature": {"outputs": "[]"},
    }
    (directory / METADATA_FILE).write_text(yaml.safe_dump(content))


def test_model_without_bytecode_runs_under_this_python(tmp_path):
    write_model_of_python_3_12(tmp_path, {"weight": 1})
    assert find_interpreter(tmp_path) == sys.executable


def test_bytecode_runs_under_its_own_python_where_that_is_installed(tmp_path, monkeypatch):
    write_model_of_python_3_12(tmp_path, lambda: 1)
    (tmp_path / "python3.12").touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(interpreter, "_has_requirements", lambda executable, directory: True)
    assert find_interpreter(tmp_path) == str(tmp_path / "python3.12")


def test_bytecode_is_refused_without_its_python(tmp_path, monkeypatch):
    write_model_of_python_3_12(tmp_path, lambda: 1)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"bytecode of Python 3\.12"):
        find_interpreter(tmp_path)
