from foldwise.restore.environment import describe_version_differences, render_environment_files
from foldwise.utils.versions import get_dependency_versions


def test_the_versions_are_pinned():
    files = render_environment_files({"python": "3.12.4", "foldwise": "0.3.0", "pandas": "3.1.0"})
    assert files[".python-version"] == b"3.12\n"
    assert files["requirements.txt"].splitlines()[1:] == [b"pandas==3.1.0"]


def test_only_versions_that_differ_from_the_installed_ones_are_reported():
    installed = get_dependency_versions()
    assert describe_version_differences(installed) == []
    [warning] = describe_version_differences(installed | {"pandas": "0.1", "absent-library": "2"})
    assert f": pandas 0.1 (now {installed['pandas']}) and absent-library 2 (now not installed)." in warning
