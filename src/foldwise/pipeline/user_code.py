"""Telling the user's modules from installed libraries, and locating them without importing them."""

import site
import sys
import sysconfig
import types
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

LIBRARY_DIRECTORIES = [
    Path(directory) for directory in (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
]


def is_library_path(path: Path) -> bool:
    """Return whether `path` is in the standard library or in a directory that packages were installed into.

    Such a directory may be on PYTHONPATH, as after `pip install --target`. An editable install's source is in none.
    """
    if any(path.is_relative_to(directory) for directory in LIBRARY_DIRECTORIES):
        return True
    import_roots = [parent for parent in path.parents if str(parent) in sys.path]
    return bool(import_roots) and _is_installed_in(import_roots[0], path)


def _is_installed_in(import_root: Path, path: Path) -> bool:
    """Return whether a distribution in `import_root` lists the top-level module that contains `path`."""
    top_level_name = path.relative_to(import_root).parts[0]
    for record_path in import_root.glob("*.dist-info/RECORD"):
        lines = record_path.read_text(encoding="utf-8").splitlines()
        if any(line.startswith((f"{top_level_name}/", f"{top_level_name},")) for line in lines):
            return True
    return False


def is_user_module(module: types.ModuleType) -> bool:
    """Return whether `module` is the notebook itself, or a file outside foldwise and the installed libraries."""
    if module.__name__ == "__main__":
        return True
    file_name = getattr(module, "__file__", None)
    if not file_name or module.__name__.partition(".")[0] == "foldwise":
        return False
    return not is_library_path(Path(file_name))


def find_user_modules(dotted_name: str) -> dict[str, Path]:
    """Locate the user's modules that importing `dotted_name` executes, as a worker would find them.

    Returns
    -------
    dict of str to Path
        The file of the module and of each parent package, by dotted name. A namespace package has its directory
        instead. The result is empty if `dotted_name` is in a library, or cannot be found.
    """
    parts = dotted_name.split(".")
    spec = None if parts[0] == "foldwise" else _find_top_level_spec(parts[0])
    modules = {}
    for depth in range(1, len(parts) + 1):
        if spec is None:
            break
        locations = list(spec.submodule_search_locations or [])
        path = Path(spec.origin or locations[0]).absolute()
        if not path.exists() or is_library_path(path):
            break
        modules[".".join(parts[:depth])] = path
        # The unqualified name keeps a namespace package from looking up its parent in sys.modules.
        spec = _find_spec_in(parts[depth], locations) if depth < len(parts) else None
    return modules


def _find_spec_in(name: str, directories: list[str]) -> ModuleSpec | None:
    spec = PathFinder.find_spec(name, directories)
    if spec is not None and spec.submodule_search_locations is not None:
        spec.submodule_search_locations = list(spec.submodule_search_locations)
    return spec


def _find_top_level_spec(name: str) -> ModuleSpec | None:
    """Prefer a module or a regular package to a namespace package, which any data directory would pass for."""
    specs = [spec for spec in _iter_top_level_specs(name) if spec and (spec.origin or spec.submodule_search_locations)]
    return min(specs, key=lambda spec: spec.origin is None, default=None)


def _iter_top_level_specs(name: str) -> Iterator[ModuleSpec | None]:
    """Search the project directory, and then all finders, which include those of editable installs."""
    yield _find_spec_in(name, [str(Path.cwd())])
    for finder in sys.meta_path:
        yield finder.find_spec(name, None)
