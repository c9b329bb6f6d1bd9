"""A hash of an estimator and of the user's code in it that is stable across notebook sessions."""

import dis
import hashlib
import io
import sys
import types
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import cloudpickle

from foldwise.pipeline.user_code import is_user_module

# Class attributes that do not affect behaviour. Python adds or changes several of them only when the class is used.
IGNORED_CLASS_ATTRIBUTES = {
    "__annotate_func__",
    "__annotations__",
    "__annotations_cache__",
    "__classdictcell__",
    "__dict__",
    "__doc__",  # a dataclass generates it at first access
    "__firstlineno__",
    "__slotnames__",
    "__static_attributes__",
    "__weakref__",
    "_abc_impl",
}


@dataclass(frozen=True)
class Fingerprint:
    """An estimator's hash, and the modules that were reached while computing it.

    Attributes
    ----------
    digest : str
        A SHA-256 digest, in hexadecimal.
    user_modules : set of module
        The modules that another process could not import.
    libraries : list of str
        The top-level packages of all other modules, and the dotted names that functions import when called, sorted.
    used_names : set of str
        The identifiers in the estimator and its code. An attribute of a user's module counts only if it is among them.
    """

    digest: str
    user_modules: set[types.ModuleType]
    libraries: list[str]
    used_names: set[str]


def compute_fingerprint(estimator: Any) -> Fingerprint:
    """Hash `estimator`, including the user's classes and functions that it refers to."""
    used_names: set[str] = set()
    while True:  # Each pass may reach further attributes of the user's modules.
        stream = io.BytesIO()
        pickler = _FingerprintPickler(stream, used_names)
        pickler.dump(estimator)
        if not pickler.omitted_names & pickler.identifiers:
            break
        used_names = used_names | pickler.identifiers
    user_modules = {module for module in pickler.modules if is_user_module(module)}
    libraries = {module.__name__.partition(".")[0] for module in pickler.modules - user_modules}
    return Fingerprint(
        digest=hashlib.sha256(stream.getvalue()).hexdigest(),
        user_modules=user_modules,
        libraries=sorted(libraries | pickler.imported_names),
        used_names=used_names,
    )


def select_used_attributes(module: types.ModuleType, used_names: Collection[str]) -> dict[str, Any]:
    """Return the attributes of `module` among `used_names`. The others may be data or credentials."""
    return {name: value for name, value in vars(module).items() if name in used_names and not name.startswith("__")}


def _iter_imported_names(code: types.CodeType) -> Iterator[str]:
    """Yield the dotted names in the import statements of `code`. `from a import b` gives "a" and "a.b"."""
    module_name = ""
    for instruction in dis.get_instructions(code):
        if instruction.opname == "IMPORT_NAME":
            module_name = instruction.argval
        if module_name and instruction.opname == "IMPORT_NAME":
            yield module_name
        elif module_name and instruction.opname == "IMPORT_FROM":
            yield f"{module_name}.{instruction.argval}"


def _list_referenced_names(code: types.CodeType) -> list[str]:
    names = list(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            names += _list_referenced_names(constant)
    return names


class _FingerprintPickler(cloudpickle.Pickler):
    """Pickles the user's code without the line numbers, file names and random ids that cloudpickle includes."""

    def __init__(self, stream: io.BytesIO, used_names: set[str]) -> None:
        super().__init__(stream)
        self.fast = True  # disables the memo, which depends on which equal strings are one object
        self.modules: set[types.ModuleType] = set()
        self.identifiers: set[str] = set()
        self.imported_names: set[str] = set()
        self.omitted_names: set[str] = set()  # of the attributes of the user's modules
        self._used_names = used_names
        self._visited: dict[int, Any] = {}  # by id; holding the objects keeps their ids unique

    def persistent_id(self, value: Any) -> Any:
        """Return a stable description to pickle in place of `value`, or None to pickle `value` itself."""
        if isinstance(value, str) and value.isidentifier():
            self.identifiers.add(value)
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        if isinstance(value, types.CodeType):
            self.imported_names.update(_iter_imported_names(value))
            return value.co_code, value.co_consts, value.co_names, value.co_varnames
        if isinstance(value, types.ModuleType):
            return self._describe_module(value)
        if isinstance(value, type | types.FunctionType):
            return self._describe_definition(value)
        return None

    def _describe_module(self, module: types.ModuleType) -> Any:
        self.modules.add(module)
        if not is_user_module(module):
            return module.__name__
        self.omitted_names |= vars(module).keys() - self._used_names
        return self._describe_once(module, select_used_attributes(module, self._used_names))

    def _describe_definition(self, definition: type | types.FunctionType) -> Any:
        module = sys.modules.get(definition.__module__)
        if module:
            self.modules.add(module)
            is_local = "<" in definition.__qualname__  # `<locals>` or `<lambda>`
            if not is_local and not is_user_module(module):
                return f"{definition.__module__}.{definition.__qualname__}"
        if isinstance(definition, type):
            return self._describe_once(definition, _describe_class(definition))
        return self._describe_once(definition, _describe_function(definition))

    def _describe_once(self, value: Any, description: Any) -> Any:
        """Break reference cycles, such as that between a class and its methods."""
        if id(value) in self._visited:
            return value.__name__
        self._visited[id(value)] = value
        return [description]


def _describe_class(user_class: type) -> tuple[Any, ...]:
    attributes = {name: value for name, value in vars(user_class).items() if name not in IGNORED_CLASS_ATTRIBUTES}
    return user_class.__name__, user_class.__bases__, sorted(attributes.items())


def _describe_function(function: types.FunctionType) -> tuple[Any, ...]:
    namespace = function.__globals__
    used_globals = {name: namespace[name] for name in _list_referenced_names(function.__code__) if name in namespace}
    closure_values = [cell.cell_contents for cell in function.__closure__ or ()]
    return function.__code__, function.__defaults__, function.__kwdefaults__, closure_values, used_globals
