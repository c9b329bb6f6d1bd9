"""Undoing what `mlflow.pyfunc.load_model` does to the imports of the calling process."""

import functools
import importlib
import sys
from collections.abc import Callable
from pathlib import Path

from foldwise import PACKAGE_DIRECTORY
from foldwise.serving.metadata import CODE_DIRECTORY


def find_path_entry(directory: Path) -> str | None:
    """Return the first entry of `sys.path` that is `directory`, or None if there is none."""
    resolved_directory = directory.resolve()
    return next((entry for entry in sys.path if Path(entry).resolve() == resolved_directory), None)


def isolate_imports[Model](loader: Callable[[str], Model]) -> Callable[[str], Model]:
    """Make a `_load_pyfunc` that MLflow calls leave the imports of the process as they were.

    Any other caller is the subprocess of a `BundledModel`, which needs the bundled code on its path.
    """

    @functools.wraps(loader)
    def load_isolated(path: str) -> Model:
        caller_name = sys._getframemodulename(1) or ""
        if caller_name.partition(".")[0] != "mlflow":
            return loader(path)
        _restore_imports(Path(path).parents[1] / CODE_DIRECTORY)
        installed_loader: Callable[[str], Model] = getattr(importlib.import_module(loader.__module__), loader.__name__)
        return installed_loader(path)

    return load_isolated


def _restore_imports(code_directory: Path) -> None:
    """Remove `code_directory`, which MLflow has prepended, from `sys.path`.

    If foldwise was imported from there although another copy is installed, its modules are unloaded too. The next
    import then gives the installed copy, as if that had been imported before the model was loaded.
    """
    entry = find_path_entry(code_directory)
    if entry is not None:
        sys.path.remove(entry)
    if PACKAGE_DIRECTORY.parent.resolve() == code_directory.resolve() and _is_other_copy_installed():
        for module_name in list(sys.modules):
            if module_name.partition(".")[0] == "foldwise":
                del sys.modules[module_name]


def _is_other_copy_installed() -> bool:
    for finder in sys.meta_path:
        spec = finder.find_spec("foldwise", None)
        if spec is not None and spec.origin is not None:
            return not PACKAGE_DIRECTORY.samefile(Path(spec.origin).parent)
    return False
