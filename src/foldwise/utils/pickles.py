"""Inspecting and loading pickles that another version of Python or of foldwise wrote."""

import functools
import io
import pickle
import pickletools
from collections.abc import Iterator
from typing import Any, Self

# cloudpickle rebuilds a code object with `_builtin_type("CodeType")(...)`.
BUILTIN_TYPE_GETTER = ("cloudpickle.cloudpickle", "_builtin_type")
CODE_TYPE_NAME = "CodeType"


def contains_bytecode(content: bytes) -> bool:
    """Return whether a pickle holds a code object, without unpickling it.

    Bytecode is valid only for the Python version that compiled it, and running it under another can crash the
    interpreter. Pickles that are nested in `content` as uncompressed bytes are searched too.

    Raises
    ------
    ValueError
        If `content` is not a pickle.
    """
    previous_operand = None
    for operand in _iterate_operands(content):
        if previous_operand == BUILTIN_TYPE_GETTER and operand == CODE_TYPE_NAME:
            return True
        if isinstance(operand, bytes) and _is_pickle_with_bytecode(operand):
            return True
        previous_operand = operand
    return False


def _is_pickle_with_bytecode(content: bytes) -> bool:
    if not content.startswith(pickle.PROTO) or not content.endswith(pickle.STOP):
        return False
    try:
        return contains_bytecode(content)
    except ValueError:
        return False


def _iterate_operands(content: bytes) -> Iterator[object]:
    """Yield each opcode's argument, with memo references resolved and globals as `(module, name)`."""
    memo: list[object] = []
    previous_operand: object = None
    operand: object = None
    for opcode, argument, _ in pickletools.genops(content):
        next_operand: object = argument
        match opcode.name:
            case "FRAME":
                continue
            case "MEMOIZE":
                memo.append(operand)
                continue
            case "BINGET" | "LONG_BINGET" if isinstance(argument, int) and argument < len(memo):
                next_operand = memo[argument]
            case "STACK_GLOBAL":
                next_operand = (previous_operand, operand)
        previous_operand = operand
        operand = next_operand
        yield operand


class Placeholder:
    """An unpickled instance of a foldwise class that is unavailable. It has the attributes and none of the methods.

    Attributes
    ----------
    args : tuple
        The arguments that the pickle passed to the constructor, such as an enum's value or a named tuple's items.
    """

    __slots__ = ("__dict__", "args")
    args: tuple[Any, ...]

    def __new__(cls, *args: Any) -> Self:
        instance = super().__new__(cls)
        instance.args = args
        return instance

    def __setstate__(self, state: Any) -> None:
        if isinstance(state, tuple):  # of a class with `__slots__`
            attributes, slot_values = state
            state = (attributes or {}) | slot_values
        elif "__pydantic_fields_set__" in state:
            state = state["__dict__"] | (state["__pydantic_extra__"] or {})
        for name, value in state.items():
            setattr(self, name, value)


@functools.cache
def _create_placeholder_class(module_name: str, class_name: str) -> type[Placeholder]:
    return type(class_name, (Placeholder,), {"__module__": module_name})


class _PlaceholderUnpickler(pickle.Unpickler):
    def __init__(self, content: bytes, *, replace_all: bool) -> None:
        super().__init__(io.BytesIO(content))
        self.replace_all = replace_all

    def find_class(self, module_name: str, class_name: str) -> Any:
        if not _is_foldwise_module(module_name):
            return super().find_class(module_name, class_name)
        if self.replace_all:
            return _create_placeholder_class(module_name, class_name)
        try:
            return super().find_class(module_name, class_name)
        except AttributeError:
            return _create_placeholder_class(module_name, class_name)
        except ModuleNotFoundError as error:
            if not _is_foldwise_module(error.name or ""):  # the module exists, and a library that it needs does not
                raise
            return _create_placeholder_class(module_name, class_name)


def _is_foldwise_module(module_name: str) -> bool:
    return module_name.partition(".")[0] == "foldwise"


def load_with_placeholders(content: bytes, *, replace_all: bool = False) -> Any:
    """Unpickle `content`, with a `Placeholder` for each instance of a foldwise class that no longer exists.

    Parameters
    ----------
    content : bytes
        The pickle.
    replace_all : bool, default=False
        Whether to replace every foldwise class. A class may exist under its old name with other attributes.
    """
    return _PlaceholderUnpickler(content, replace_all=replace_all).load()
