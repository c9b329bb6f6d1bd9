"""What a stored estimator takes from the user's modules."""

import importlib
import sys

import pytest

from foldwise.pipeline.serialization import load_stored_estimator, read_stored_libraries, store_estimator

SETTINGS_SOURCE = """
PASSWORD = "unused-marker"
OFFSET = 1
FACTOR = 3
def scale(value):
    return value * shop_settings.FACTOR
import shop_settings
"""
STEP_SOURCE = """
import shop_settings
class Step:
    def transform(self, value):
        from scipy import special
        return shop_settings.scale(value) + getattr(shop_settings, "OFFSET")
"""


@pytest.fixture
def step(tmp_path, monkeypatch):
    (tmp_path / "shop_settings.py").write_text(SETTINGS_SOURCE)
    (tmp_path / "shop_step.py").write_text(STEP_SOURCE)
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("shop_step").Step()
    del sys.modules["shop_step"], sys.modules["shop_settings"]


def test_stored_estimator_has_only_the_used_attributes_of_a_module(step, tmp_path):
    path = tmp_path / store_estimator(step, tmp_path)
    assert b"unused-marker" not in path.read_bytes()
    assert load_stored_estimator(path).transform(2) == 7


def test_file_name_depends_on_an_indirectly_used_attribute(step, tmp_path):
    original_method = store_estimator(step, tmp_path)
    sys.modules["shop_settings"].FACTOR = 4
    assert store_estimator(step, tmp_path) != original_method


def test_imports_inside_functions_are_recorded(step, tmp_path):
    assert "scipy.special" in read_stored_libraries(tmp_path / store_estimator(step, tmp_path))
