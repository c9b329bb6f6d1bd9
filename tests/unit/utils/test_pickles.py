import pickle
import sys
import types
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import cloudpickle
import pytest
from pydantic import BaseModel

from foldwise.errors import Failure
from foldwise.utils.pickles import Placeholder, contains_bytecode, load_with_placeholders


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        pytest.param(Failure("reason"), False, id="class_by_reference"),
        pytest.param(["cloudpickle.cloudpickle", "_builtin_type", "CodeType"], False, id="strings"),
        pytest.param(["CodeType", types.ModuleType], False, id="other_builtin_type"),
        pytest.param(b"\x80 not a pickle.", False, id="bytes"),
        pytest.param(lambda: 1, True, id="function"),
        pytest.param(["CodeType", types.ModuleType, lambda: 1], True, id="memoized_references"),
        pytest.param(cloudpickle.dumps(lambda: 1), True, id="nested_pickle"),
    ],
)
def test_contains_bytecode(value, expected):
    assert contains_bytecode(cloudpickle.dumps(value)) is expected


@dataclass(frozen=True)
class Column:
    name: str


@dataclass(slots=True)
class Bounds:
    low: int


class Pair(NamedTuple):
    first: int
    second: int


class Scaling(Enum):
    STANDARD = "standard"


class Options(BaseModel, extra="allow"):
    depth: int


def pickle_as_removed_class(value, module_name="foldwise.removed"):
    """Pickle `value` as if its class had been defined in `module_name`."""
    value_class = type(value)
    with pytest.MonkeyPatch.context() as patch:
        module = types.ModuleType(module_name)
        setattr(module, value_class.__name__, value_class)
        patch.setitem(sys.modules, module_name, module)
        patch.setattr(value_class, "__module__", module_name)
        return pickle.dumps(value)


@pytest.mark.parametrize("module_name", ["foldwise.removed", "foldwise.errors"])
def test_removed_class_becomes_a_placeholder_with_its_name(module_name):
    placeholder = load_with_placeholders(pickle_as_removed_class(Column("age"), module_name))
    assert isinstance(placeholder, Placeholder)
    assert type(placeholder).__name__ == "Column"


@pytest.mark.parametrize(
    ("value", "expected"),
    [(Column("age"), {"name": "age"}), (Bounds(3), {"low": 3}), (Options(depth=2, extra=1), {"depth": 2, "extra": 1})],
)
def test_placeholder_has_the_attributes(value, expected):
    assert vars(load_with_placeholders(pickle_as_removed_class(value))) == expected


@pytest.mark.parametrize(("value", "expected"), [(Pair(1, 2), (1, 2)), (Scaling.STANDARD, ("standard",))])
def test_placeholder_has_the_constructor_arguments(value, expected):
    assert load_with_placeholders(pickle_as_removed_class(value)).args == expected


def test_existing_class_is_loaded_normally():
    assert load_with_placeholders(pickle.dumps(Failure("reason"))) == Failure("reason")


def test_replace_all_replaces_existing_foldwise_classes_only():
    failure, column = load_with_placeholders(pickle.dumps([Failure("reason"), Column("age")]), replace_all=True)
    assert isinstance(failure, Placeholder)
    assert failure.reason == "reason"
    assert column == Column("age")


def test_missing_class_of_another_package_is_an_error():
    with pytest.raises(ModuleNotFoundError, match="removed_package"):
        load_with_placeholders(pickle_as_removed_class(Column("age"), "removed_package"))
