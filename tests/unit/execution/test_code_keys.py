"""The hashes of code in the cache keys."""

import sys
from pathlib import Path
from unittest import mock

from foldwise import PACKAGE_DIRECTORY
from foldwise.execution import code_keys


def compute_uncached_source_key():
    return code_keys.compute_source_key.__wrapped__(PACKAGE_DIRECTORY / "utils/serialization.py")


def compute_key_for_python(*version):
    with mock.patch.object(sys, "version_info", version):
        return compute_uncached_source_key()


def test_source_key_depends_on_the_minor_version_of_python():
    assert compute_key_for_python(3, 15, 0) != compute_key_for_python(3, 16, 0)


def test_source_key_ignores_the_patch_version_of_python():
    assert compute_key_for_python(3, 15, 0) == compute_key_for_python(3, 15, 1)


def test_source_key_depends_on_library_versions():
    original_key = compute_uncached_source_key()
    with mock.patch.object(code_keys, "get_package_version", return_value="99.0"):
        assert compute_uncached_source_key() != original_key


def test_code_key_depends_on_the_imports_of_a_custom_method():
    Path("model.py").write_text("import helper")
    Path("helper.py").write_text("VALUE = 1")
    original_key = code_keys.compute_code_key(["model.Model"])
    Path("helper.py").write_text("VALUE = 2")
    code_keys._compute_import_path_key.cache_clear()
    assert code_keys.compute_code_key(["model.Model"]) != original_key
