"""The import scanner."""

import sys
from importlib.util import spec_from_file_location
from pathlib import Path

import pytest

from foldwise import PACKAGE_DIRECTORY
from foldwise.errors import InputError
from foldwise.pipeline.dependencies import (
    find_method_dependencies,
    find_source_dependencies,
    resolve_module_files,
    scan_module,
)
from foldwise.utils.serialization import save_pickle


def scan_source(directory, source, file_name="module.py", package="top.sub"):
    (directory / file_name).write_text(source)
    return scan_module(directory / file_name, package)


def get_relative_paths(files):
    return [file.relative_to(PACKAGE_DIRECTORY).as_posix() for file in files]


def find_package_files(relative_path):
    return get_relative_paths(find_source_dependencies([PACKAGE_DIRECTORY / relative_path]).files)


@pytest.mark.parametrize(
    ("source", "expected_names"),
    [
        ("import a, b.c as d", {"a", "b.c"}),
        ("from a import (\n    b,\n    c as d,\n)", {"a.b", "a.c"}),
        ("lazy import a.b", {"a.b"}),
        ("lazy from a import b", {"a.b"}),
        ("from . import a", {"top.sub.a"}),
        ("from ..a import b", {"top.a.b"}),
        ("class A:\n    def f(self):\n        try: pass\n        except OSError: import a", {"a"}),
        ("'''\nimport a\n'''", set()),
        ("import a\ndef f(): pass\ndef g(): import b\ndef h(): pass", {"a", "b"}),
        ("import a\ntext = '''\ndef f(): pass\n'''", {"a"}),
        ("@wrap\ndef f(): pass\nif True: import a", {"a"}),
        ("import a, (", set()),
        ("import a\ndef not_parsed(", {"a"}),
        ('import a\nif __name__ == "__main__":\n    import credentials', {"a"}),
        ("if TYPE_CHECKING:\n    import a\nelse:\n    import b", {"b"}),
        ('if __name__ != "__main__":\n    import a', {"a"}),
    ],
)
def test_scan_module_finds_imports(tmp_path, source, expected_names):
    assert scan_source(tmp_path, source).imported_names == expected_names


def test_relative_import_is_skipped_without_a_package(tmp_path):
    assert scan_source(tmp_path, "from . import a\nimport b", package=None).imported_names == {"b"}


def test_lazy_import_of_a_package_is_an_export(tmp_path):
    references = scan_source(tmp_path, "lazy from .a import b as c", file_name="__init__.py")
    assert references.imported_names == set()
    assert references.lazy_exports == {"c": "top.sub.a.b"}


def test_import_path_literals_are_collected_but_not_mlflow_tags(tmp_path):
    source = 'A = "foldwise.steps.adapters.Name"\nB = "foldwise.tracking.app:create_app"\nC = "foldwise.data"'
    assert scan_source(tmp_path, source).import_paths == {"foldwise.steps.adapters.Name", "foldwise.tracking.app"}


def test_module_resolves_with_its_parent_packages():
    assert get_relative_paths(resolve_module_files("foldwise.data.schema.columns.ColumnSchema")) == [
        "__init__.py",
        "data/__init__.py",
        "data/schema/__init__.py",
        "data/schema/columns.py",
    ]


def test_lazy_export_is_followed_only_when_it_is_imported():
    assert find_package_files("__init__.py") == ["__init__.py"]
    assert "api/compare.py" in get_relative_paths(resolve_module_files("foldwise.compare"))


def test_libraries_include_lazy_imports_but_not_the_standard_library():
    libraries = find_source_dependencies([PACKAGE_DIRECTORY / "utils/serialization.py"]).libraries
    assert libraries == {"cloudpickle", "pyarrow"}


def test_import_path_literal_is_followed():
    assert "final/serving.py" in find_package_files("serving/packaging.py")


def test_import_paths_of_the_registry_are_not_followed():
    assert "steps/missforest.py" not in find_package_files("pipeline/registry.py")


@pytest.mark.parametrize(
    ("module", "asset"),
    [("tracking/app.py", "tracking/app.html"), ("report/main_report.py", "report/templates/report.css")],
)
def test_assets_are_dependencies(module, asset):
    assert asset in find_package_files(module)


def write_sources(directory, sources):
    for name, source in sources.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(source)


def list_bundled_names(import_path):
    return sorted(path.as_posix() for path in find_method_dependencies([import_path]).bundled_files)


@pytest.fixture
def project_directory(tmp_path, monkeypatch):
    directory = tmp_path / "project"
    directory.mkdir()
    monkeypatch.chdir(directory)
    return directory


def test_method_depends_on_project_modules_and_their_libraries(project_directory):
    sources = {
        "model.py": "import json\nfrom helpers.first import value",
        "helpers/first.py": "from .nested import second",
        "helpers/nested/second.py": "lazy import numpy.linalg",
        "numpy/table.csv": "",  # a data directory with the name of a library
    }
    write_sources(project_directory, sources)
    dependencies = find_method_dependencies(["model.Model", "passthrough"])
    assert [file.name for file in dependencies.files] == ["first.py", "second.py", "model.py"]
    assert dependencies.libraries == {"numpy"}


def test_only_imported_source_files_are_bundled(project_directory):
    sources = {
        "shop/__init__.py": "lazy from .core import Model",
        "shop/core.py": "from .plugins import *\nimportlib.import_module('.dynamic', __package__)",
        "shop/plugins/__init__.py": "__all__ = ['scaling']",
        "shop/plugins/scaling.py": "",
        "shop/dynamic.py": "",
    }
    unrelated_names = ["shop/.env", "shop/rows.csv", "shop/notes.ipynb", "shop/.git/hook.py", "shop/settings.py"]
    write_sources(project_directory, sources | dict.fromkeys(unrelated_names, "import yaml"))
    (project_directory / "shop/parent").symlink_to(project_directory.parent)
    assert list_bundled_names("shop.Model") == sorted(sources)
    assert find_method_dependencies(["shop.Model"]).libraries == set()


def test_listed_files_are_bundled_and_rerun_the_method(project_directory):
    sources = {
        "shop/core.py": "__bundled_files__ = ['tables/*', 'plugin.py']",
        "shop/tables/rates.csv": "",
        "shop/plugin.py": "import helper",
        "helper.py": "",
    }
    write_sources(project_directory, sources | {"shop/tables/.env": ""})
    assert list_bundled_names("shop.core.Model") == sorted(sources)
    assert project_directory / "shop/tables/rates.csv" in find_method_dependencies(["shop.core.Model"]).files


@pytest.mark.parametrize(("pattern", "message"), [("absent.csv", "matches no file"), ("../rows.csv", "outside")])
def test_invalid_bundled_file_pattern_is_refused(project_directory, pattern, message):
    write_sources(project_directory, {"model.py": f"__bundled_files__ = [{pattern!r}]", "../rows.csv": ""})
    with pytest.raises(InputError, match=message):
        find_method_dependencies(["model.Model"])


def test_package_on_the_python_path_is_user_code(project_directory, tmp_path, monkeypatch):
    write_sources(tmp_path / "src", {"shop/__init__.py": "", "shop/core.py": "import scipy"})
    monkeypatch.syspath_prepend(tmp_path / "src")
    dependencies = find_method_dependencies(["shop.core.Model"])
    assert dependencies.bundled_files[Path("shop/core.py")] == tmp_path / "src/shop/core.py"
    assert tmp_path / "src/shop/core.py" in dependencies.files
    assert dependencies.libraries == {"scipy"}


def test_editable_install_with_an_import_hook_is_user_code(project_directory, tmp_path, monkeypatch):
    class EditableFinder:
        def find_spec(self, name, path=None, target=None):
            return spec_from_file_location(name, tmp_path / "lib/__init__.py") if name == "shop" else None

    write_sources(tmp_path / "lib", {"__init__.py": "", "core.py": ""})
    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path, EditableFinder()])
    assert list_bundled_names("shop.core.Model") == ["shop/__init__.py", "shop/core.py"]


def test_distribution_on_the_python_path_is_a_library(project_directory, tmp_path, monkeypatch):
    write_sources(tmp_path / "target", {"shop/__init__.py": "", "shop-1.dist-info/RECORD": "shop/__init__.py,,"})
    monkeypatch.syspath_prepend(tmp_path / "target")
    dependencies = find_method_dependencies(["shop.Model"])
    assert dependencies.bundled_files == {}
    assert dependencies.libraries == {"shop"}


def test_stored_estimator_depends_on_its_recorded_libraries(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_pickle(Path("estimators/a.pkl"), {"libraries": ["sklearn"], "estimator": b""})
    dependencies = find_method_dependencies(["estimators/a.pkl"])
    assert dependencies.files == [Path("estimators/a.pkl")]
    assert dependencies.libraries == {"sklearn"}
