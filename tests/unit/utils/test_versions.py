import platform

import yaml

from foldwise.utils.versions import get_dependency_versions, get_package_version


def test_version_is_resolved_by_import_name():
    assert get_package_version("yaml") == yaml.__version__


def test_unknown_package_has_no_version():
    assert get_package_version("not_an_installed_package") is None


def test_dependency_versions_include_python_and_libraries():
    versions = get_dependency_versions()
    assert versions["python"] == platform.python_version()
    assert versions["pyyaml"] == yaml.__version__
