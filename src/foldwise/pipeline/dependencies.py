"""Static analysis of the source files and libraries that a script or a method depends on.

Nothing is imported here: the cache keys are computed in Snakemake's main process, which must start quickly.
"""

import ast
import functools
import glob
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import resolve_name
from pathlib import Path

from foldwise import PACKAGE_DIRECTORY
from foldwise.errors import InputError
from foldwise.pipeline.serialization import is_stored_estimator, read_stored_libraries
from foldwise.pipeline.user_code import find_user_modules

# A string literal that names a module of a subpackage, or an attribute of one. MLflow tags have only two components.
IMPORT_PATH_PATTERN = re.compile(rb"""["'](foldwise(?:\.\w+){2,})(?::\w+)?["']""")
# The registry names every built-in method, but a job depends only on those that it runs. The workflow adds those.
REGISTRY_FILE = PACKAGE_DIRECTORY / "pipeline" / "registry.py"
ASSET_SUFFIXES = (".html", ".css", ".js")
TEMPLATES_DIRECTORY_NAME = "templates"
# In a user's module, the files that it needs but does not import, as globs relative to its directory.
BUNDLED_FILES_VARIABLE = "__bundled_files__"
# Conditions that are false when a module is imported, as `ast.unparse` formats them.
INACTIVE_CONDITIONS = ("__name__ == '__main__'", "'__main__' == __name__", "TYPE_CHECKING", "typing.TYPE_CHECKING")
# Every statement that `scan_module` reads contains one of these words.
SCANNED_WORD_PATTERN = re.compile(rb"(?:import|__all__|%b)\b" % BUNDLED_FILES_VARIABLE.encode())
TOP_LEVEL_DEFINITION_PATTERN = re.compile(rb"\n(?:def |class |@)")
DYNAMIC_IMPORT_PATTERN = re.compile(rb"""(?:import_module|__import__)\(\s*["']([\w.]+)["']""")


@dataclass
class ModuleReferences:
    """What one source file refers to.

    Attributes
    ----------
    imported_names : set of str
        The dotted names in its import statements. `from a import b` gives "a.b".
    eager_packages : set of str
        The top-level packages in those import statements that are not lazy.
    import_paths : set of str
        The dotted names in foldwise that it holds as string literals.
    lazy_exports : dict of str to str
        For an `__init__.py` of foldwise, the dotted name behind each attribute that it imports lazily.
    uses_templates : bool
        Whether it names the templates directory in a string literal.
    bundled_patterns, exported_names : list of str
        The string literals that it assigns to `__bundled_files__`, and to `__all__`.
    """

    imported_names: set[str] = field(default_factory=set)
    eager_packages: set[str] = field(default_factory=set)
    import_paths: set[str] = field(default_factory=set)
    lazy_exports: dict[str, str] = field(default_factory=dict)
    uses_templates: bool = False
    bundled_patterns: list[str] = field(default_factory=list)
    exported_names: list[str] = field(default_factory=list)


@dataclass
class SourceDependencies:
    """The source files and assets that some code reaches, and the top-level names of the libraries that they import.

    `eager_libraries` omits the libraries that they import only with `lazy import`.
    """

    files: set[Path] = field(default_factory=set)
    libraries: set[str] = field(default_factory=set)
    eager_libraries: set[str] = field(default_factory=set)


@dataclass
class MethodDependencies:
    """The code outside foldwise that a set of methods runs.

    Attributes
    ----------
    bundled_files : dict of Path to Path
        The user's modules that the methods import, and the files that those list in `__bundled_files__`. Each key is
        the file's path relative to its import root.
    package_directories : set of Path
        The user's top-level packages that contain those modules.
    stored_estimators : set of Path
        Pickled estimators, relative to the project directory.
    libraries : set of str
        Top-level names of installed packages.
    """

    bundled_files: dict[Path, Path] = field(default_factory=dict)
    package_directories: set[Path] = field(default_factory=set)
    stored_estimators: set[Path] = field(default_factory=set)
    libraries: set[str] = field(default_factory=set)

    @property
    def files(self) -> list[Path]:
        """The files whose edits rerun the methods, sorted.

        They include every module of the user's packages, since `fit` may import one by a computed name.
        """
        package_files = {*directory.rglob("*.py") for directory in self.package_directories}
        existing_files = filter(Path.is_file, package_files)  # an editor's lock file is a broken symlink
        return sorted({*self.stored_estimators, *self.bundled_files.values(), *existing_files})


def scan_module(file: Path, package: str | None = None) -> ModuleReferences:
    """Parse a source file for its references to other code.

    Parameters
    ----------
    file : Path
        The source file. One with a syntax error among its imports has none; the job that imports it reports the error.
    package : str, optional
        The dotted name of the package that contains `file`. Without it, relative imports are skipped, and lazy imports
        are never treated as exports. With it, the file is an imported module, so the blocks for a script or a type
        checker are skipped.

    Returns
    -------
    ModuleReferences
    """
    source = file.read_bytes()
    references = ModuleReferences(
        import_paths={match.decode() for match in IMPORT_PATH_PATTERN.findall(source)},
        uses_templates=f'"{TEMPLATES_DIRECTORY_NAME}"'.encode() in source,
    )
    try:
        tree = _parse_scanned_statements(source)
    except SyntaxError, ValueError:
        return references

    references.bundled_patterns = _read_assigned_strings(tree, BUNDLED_FILES_VARIABLE)
    references.exported_names = _read_assigned_strings(tree, "__all__")
    is_package_root = package is not None and file.name == "__init__.py"
    for statement in _iter_import_statements(tree, skip_inactive=package is not None):
        if isinstance(statement, ast.Import):
            references.imported_names.update(alias.name for alias in statement.names)
            if not statement.is_lazy:
                references.eager_packages.update(alias.name.partition(".")[0] for alias in statement.names)
            continue
        module = _resolve_module_name("." * statement.level + (statement.module or ""), package)
        if module is None:
            continue
        if not statement.is_lazy:
            references.eager_packages.add(module.partition(".")[0])
        for alias in statement.names:
            if is_package_root and statement.is_lazy:
                references.lazy_exports[alias.asname or alias.name] = f"{module}.{alias.name}"
            else:
                references.imported_names.add(f"{module}.{alias.name}")
    return references


def _parse_scanned_statements(source: bytes) -> ast.Module:
    """Parse `source` up to the first top-level definition after the last match of `SCANNED_WORD_PATTERN`.

    If that prefix ends inside a string literal, all of `source` is parsed.
    """
    last_word_end = max((match.end() for match in SCANNED_WORD_PATTERN.finditer(source)), default=0)
    definition = TOP_LEVEL_DEFINITION_PATTERN.search(source, last_word_end)
    if definition is not None:
        with suppress(SyntaxError):
            return ast.parse(source[: definition.start()])
    return ast.parse(source)


def _resolve_module_name(name: str, package: str | None) -> str | None:
    """Return the absolute form of `name`, or None for a relative name that leads out of `package`."""
    with suppress(ImportError):
        return resolve_name(name, package)
    return None


def _read_assigned_strings(tree: ast.Module, variable_name: str) -> list[str]:
    """Return the string literals in the module-level assignment to `variable_name`."""
    for statement in tree.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                if name == variable_name:
                    constants = [node.value for node in ast.walk(statement) if isinstance(node, ast.Constant)]
                    return [constant for constant in constants if isinstance(constant, str)]
    return []


def _iter_import_statements(node: ast.AST, *, skip_inactive: bool) -> Iterator[ast.Import | ast.ImportFrom]:
    """Yield the import statements at any depth. Expressions cannot contain one, so they are not visited."""
    children: Iterable[ast.AST] = ast.iter_child_nodes(node)
    if skip_inactive and isinstance(node, ast.If) and ast.unparse(node.test) in INACTIVE_CONDITIONS:
        children = node.orelse
    for child in children:
        if isinstance(child, ast.Import | ast.ImportFrom):
            yield child
        elif not isinstance(child, ast.expr):
            yield from _iter_import_statements(child, skip_inactive=skip_inactive)


@functools.cache
def _scan_installed_file(file: Path) -> ModuleReferences:
    """Scan a module or a workflow script of foldwise. These do not change while a process runs."""
    if not file.is_relative_to(PACKAGE_DIRECTORY):
        return scan_module(file)
    package_parts = file.parent.relative_to(PACKAGE_DIRECTORY.parent).parts
    return scan_module(file, ".".join(package_parts))


def is_foldwise_name(dotted_name: str) -> bool:
    """Return whether a dotted name is foldwise or lies within it."""
    return dotted_name.partition(".")[0] == "foldwise"


@functools.cache
def resolve_module_files(dotted_name: str) -> tuple[Path, ...]:
    """Return the files that importing a dotted name in foldwise executes, including every parent `__init__.py`."""
    parent_name, _, name = dotted_name.rpartition(".")
    if not parent_name:
        return (PACKAGE_DIRECTORY / "__init__.py",)
    # Names with a common prefix share its Path objects, which sets then compare by identity.
    parent_files = resolve_module_files(parent_name)
    directory = _find_package_directory(parent_name)
    if directory is None:
        return parent_files
    for file in (directory / name / "__init__.py", directory / f"{name}.py"):
        if file.is_file():
            return (*parent_files, file)
    exported_name = _scan_installed_file(parent_files[-1]).lazy_exports.get(name, "")
    if is_foldwise_name(exported_name):
        return (*parent_files, *resolve_module_files(exported_name))
    return parent_files


@functools.cache
def _find_package_directory(dotted_name: str) -> Path | None:
    """Return the directory of a dotted name in foldwise, or None if it is not a package."""
    directory = PACKAGE_DIRECTORY.joinpath(*dotted_name.split(".")[1:])
    return directory if (directory / "__init__.py").is_file() else None


@functools.cache
def _find_assets(file: Path) -> tuple[Path, ...]:
    """Return the assets named like a module and, if it uses templates, those of its package or a parent package."""
    assets = [file.with_suffix(suffix) for suffix in ASSET_SUFFIXES]
    if _scan_installed_file(file).uses_templates:
        for directory in file.parents:
            if directory.is_relative_to(PACKAGE_DIRECTORY):
                assets += (directory / TEMPLATES_DIRECTORY_NAME).rglob("[!.]*")
    return tuple(asset for asset in assets if asset.is_file())


def find_source_dependencies(files: Iterable[Path]) -> SourceDependencies:
    """Follow the imports of modules or workflow scripts of foldwise, transitively.

    Lazy imports, imports inside functions and import paths in string literals are all followed. The exceptions are the
    string literals of the registry, and the lazy exports of a package that no importer asks for.

    Parameters
    ----------
    files : iterable of Path
        The source files to start from. They are part of the result.

    Returns
    -------
    SourceDependencies
    """
    dependencies = SourceDependencies()
    pending_files = set(files)
    while pending_files:
        file = pending_files.pop()
        dependencies.files.update([file, *_find_assets(file)])
        imports = _find_direct_imports(file)
        dependencies.libraries |= imports.libraries
        dependencies.eager_libraries |= imports.eager_libraries
        pending_files |= imports.files - dependencies.files
    dependencies.eager_libraries &= dependencies.libraries
    return dependencies


@functools.cache
def _find_direct_imports(file: Path) -> SourceDependencies:
    """Return the files and the libraries that a module or a workflow script of foldwise refers to itself."""
    references = _scan_installed_file(file)
    dotted_names = references.imported_names
    if file != REGISTRY_FILE:
        dotted_names = dotted_names | references.import_paths
    own_names = set(filter(is_foldwise_name, dotted_names))
    return SourceDependencies(
        files={*resolve_module_files(name) for name in own_names},
        libraries={name.partition(".")[0] for name in dotted_names - own_names} - sys.stdlib_module_names,
        eager_libraries=references.eager_packages,
    )


def find_method_dependencies(import_paths: Iterable[str]) -> MethodDependencies:
    """Find the user's modules and the libraries that methods need, transitively.

    Parameters
    ----------
    import_paths : iterable of str
        Import paths of estimators, and paths of stored estimators. The working directory is the project directory.

    Returns
    -------
    MethodDependencies
        The user's modules are those outside the installed libraries: in the project directory, on PYTHONPATH or in an
        editable install.
    """
    dependencies = MethodDependencies()
    pending_names = []
    for import_path in import_paths:
        if is_stored_estimator(import_path):
            dependencies.stored_estimators.add(Path(import_path))
            pending_names += read_stored_libraries(Path(import_path))
        elif "." in import_path:
            pending_names.append(import_path)

    visited_names = set()
    while pending_names:
        dotted_name = pending_names.pop()
        top_level_name = dotted_name.partition(".")[0]
        if dotted_name in visited_names or top_level_name in sys.stdlib_module_names:
            continue
        visited_names.add(dotted_name)
        modules = find_user_modules(dotted_name)
        if not modules:
            dependencies.libraries.add(top_level_name)
        for module_name, path in modules.items():
            pending_names += _add_user_module(dependencies, module_name, path)
    return dependencies


def _add_user_module(dependencies: MethodDependencies, module_name: str, path: Path) -> list[str]:
    """Add a result of `find_user_modules` to `dependencies`, and return the dotted names that the module imports."""
    parts = module_name.split(".")
    is_package = path.is_dir() or path.stem == "__init__"
    if is_package and len(parts) == 1:
        dependencies.package_directories.add(path if path.is_dir() else path.parent)
    package_parts = parts if is_package else parts[:-1]
    relative_path = Path(*package_parts, path.name)
    if path.is_dir() or dependencies.bundled_files.get(relative_path) == path:
        return []
    dependencies.bundled_files[relative_path] = path

    package = ".".join(package_parts)
    references = scan_module(path, package)
    imported_names = [*references.imported_names, *references.lazy_exports.values()]
    for match in DYNAMIC_IMPORT_PATTERN.findall(path.read_bytes()):
        imported_names += filter(None, [_resolve_module_name(match.decode(), package)])
    for file in _expand_patterns(path, references.bundled_patterns):
        bundled_path = Path(os.path.normpath(Path(*package_parts, file.relative_to(path.parent))))
        if bundled_path.parts[0] == os.pardir:
            raise InputError(f"{BUNDLED_FILES_VARIABLE} in {path} matches {file}, which is outside its import root.")
        if file.suffix == ".py":
            imported_names.append(".".join(bundled_path.with_suffix("").parts).removesuffix(".__init__"))
        else:
            dependencies.bundled_files[bundled_path] = file
    # `from package import *` imports the submodules that `__all__` names.
    return [*imported_names, *(f"{module_name}.{name}" for name in references.exported_names if is_package)]


def _expand_patterns(module_path: Path, patterns: Iterable[str]) -> Iterator[Path]:
    """Yield the files that match `patterns` in the directory of `module_path`. Wildcards match no hidden file."""
    for pattern in patterns:
        names = []
        if not Path(pattern).is_absolute():
            names = glob.glob(pattern, root_dir=module_path.parent, recursive=True)  # noqa: PTH207
        files = [module_path.parent / name for name in sorted(names) if "__pycache__" not in Path(name).parts]
        if not any(file.is_file() for file in files):
            raise InputError(
                f"{BUNDLED_FILES_VARIABLE} in {module_path} has {pattern!r}, which matches no file relative to "
                f"{module_path.parent}."
            )
        yield from filter(Path.is_file, files)
