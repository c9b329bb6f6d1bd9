"""The differences between two runs in config, data and code."""

import json
from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import Any

from pydantic import ValidationError

from foldwise.config.axes import AXIS_CONFIG_KEYS
from foldwise.config.components import ComponentConfig, coerce_value
from foldwise.config.schema import Config
from foldwise.tracking.provenance import Provenance
from foldwise.utils.formatting import join_words
from foldwise.utils.records import Record

# These keys label a run, and affect no result.
LABEL_KEYS = ("name", "note", "purpose")
# The keys that identify an item of a list: that of a component or a derived feature, and that of a side table.
IDENTIFIER_KEYS = ("name", "file")
# The lists whose order affects no result.
UNORDERED_KEYS = (*AXIS_CONFIG_KEYS, "drop", "keep", "missing", "subgroups", "valid_values", "known_in_advance")
NULL_TEXT = "null"
MAX_VALUE_LENGTH = 60
MAX_LISTED_ITEMS = 4


class ChangeKind(StrEnum):
    """What `before` and `after` of a `Change` hold."""

    VALUE = "value"
    ITEMS = "items"  # lists of values
    NAMES = "names"  # lists of the identifiers of components, derived features or side tables
    FILE = "file"  # hashes
    VERSION = "version"


class Change(Record):
    """One difference between two runs.

    Attributes
    ----------
    name : str
        A dotted config key such as `models.lightgbm.num_leaves`, a file's name, or a distribution's name.
    before, after : object
        The two values. None stands for a key that is unset, or a file that is not used.
    kind : ChangeKind
        What the values are.
    """

    name: str
    before: Any = None
    after: Any = None
    kind: ChangeKind = ChangeKind.VALUE

    def describe(self) -> str:
        """Return a short phrase, such as `drop: added "age"` or `train.csv changed`."""
        match self.kind:
            case ChangeKind.FILE if self.before is None:
                return f"{self.name} added"
            case ChangeKind.FILE if self.after is None:
                return f"{self.name} removed"
            case ChangeKind.FILE:
                return f"{self.name} changed"
            case ChangeKind.VERSION:
                return f"{self.name} {self.before} -> {self.after}"
            case ChangeKind.VALUE:
                return f"{self.name}: {_format_value(self.before)} -> {_format_value(self.after)}"
            case _:
                return f"{self.name}: {self._describe_items()}"

    def _describe_items(self) -> str:
        format_item = str if self.kind == ChangeKind.NAMES else _format_value
        items_by_verb = {
            "added": [format_item(item) for item in self.after if item not in self.before],
            "removed": [format_item(item) for item in self.before if item not in self.after],
        }
        phrases = [f"{verb} {join_words(items, MAX_LISTED_ITEMS)}" for verb, items in items_by_verb.items() if items]
        return ", ".join(phrases) or "reordered"


class Changes(Record):
    """All differences between two runs. It is false if there are none.

    Attributes
    ----------
    config, data : list of Change
        The config's values, and the data files.
    code : list of Change
        The files of the custom code, then the versions of Python, foldwise and the libraries.
    """

    config: list[Change] = []
    data: list[Change] = []
    code: list[Change] = []

    def __bool__(self) -> bool:
        """Return whether anything changed."""
        return bool(self.config or self.data or self.code)

    def describe(self, max_count: int = 3) -> str:
        """Return one line that describes the first `max_count` changes and counts the others."""
        phrases = [change.describe() for change in (*self.config, *self.data, *self.code)]
        if len(phrases) > max_count:
            phrases[max_count:] = [f"and {len(phrases) - max_count} more"]
        return "; ".join(phrases) or "no changes"


def find_changes(before: Provenance, after: Provenance) -> Changes:
    """Compare two runs. Custom code and versions are compared only as far as both runs recorded them."""
    code_changes = []
    if before.code_sha256 is not None and after.code_sha256 is not None:
        code_changes += _compare_files(before.code_sha256, after.code_sha256)
    code_changes += compare_versions(before.versions, after.versions)
    return Changes(
        config=list(_compare_mappings((), _normalize_config(before.config), _normalize_config(after.config))),
        data=_compare_files(before.data_sha256, after.data_sha256),
        code=code_changes,
    )


def compare_versions(before: Mapping[str, str], after: Mapping[str, str]) -> list[Change]:
    """Return a change for each distribution that has different versions in `before` and `after`."""
    return [
        Change(name=name, before=version, after=after[name], kind=ChangeKind.VERSION)
        for name, version in before.items()
        if after.get(name, version) != version
    ]


def _compare_files(before: Mapping[str, str], after: Mapping[str, str]) -> list[Change]:
    return [
        Change(name=name, before=before.get(name), after=after.get(name), kind=ChangeKind.FILE)
        for name in {**before, **after}
        if before.get(name) != after.get(name)
    ]


def _normalize_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """Add the defaults of the keys that an earlier release lacked, and convert parameters that were given as text."""
    try:
        values = Config.model_validate(dict(config)).model_dump(mode="json")
    except ValidationError:  # Another release accepted this config.
        values = dict(config)
    for key in values.keys() & AXIS_CONFIG_KEYS:
        values[key] = [_normalize_component(component) for component in values[key]]
    return {key: value for key, value in values.items() if key not in LABEL_KEYS}


def _normalize_component(component: dict[str, Any]) -> dict[str, Any]:
    """A parameter that is null becomes text, since None stands for an unset one."""
    params = coerce_value({key: value for key, value in component.items() if key not in ComponentConfig.model_fields})
    return component | {key: NULL_TEXT if value is None else value for key, value in params.items()}


def _compare_values(keys: tuple[str, ...], before: Any, after: Any) -> Iterator[Change]:
    if before == after:
        return
    if isinstance(before, dict) and isinstance(after, dict):
        yield from _compare_mappings(keys, before, after)
    elif isinstance(before, list) and isinstance(after, list):
        yield from _compare_lists(keys, before, after)
    else:
        yield Change(name=".".join(keys), before=before, after=after)


def _compare_mappings(keys: tuple[str, ...], before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[Change]:
    for key in {**before, **after}:
        yield from _compare_values((*keys, str(key)), before.get(key), after.get(key))


def _compare_lists(keys: tuple[str, ...], before: list[Any], after: list[Any]) -> Iterator[Change]:
    name = ".".join(keys)
    is_ordered = keys[-1] not in UNORDERED_KEYS
    before_by_name = _index_by_identifier(before)
    after_by_name = _index_by_identifier(after)
    if before_by_name is not None and after_by_name is not None:
        before_names = list(before_by_name)
        after_names = list(after_by_name)
        if set(before_names) != set(after_names) or (is_ordered and before_names != after_names):
            yield Change(name=name, before=before_names, after=after_names, kind=ChangeKind.NAMES)
        for item_name in filter(after_by_name.__contains__, before_names):
            yield from _compare_mappings((*keys, item_name), before_by_name[item_name], after_by_name[item_name])
    elif is_ordered and not any(isinstance(item, dict) for item in before + after):
        yield Change(name=name, before=before, after=after)
    elif is_ordered or any(item not in before or item not in after for item in before + after):
        yield Change(name=name, before=before, after=after, kind=ChangeKind.ITEMS)


def _index_by_identifier(items: list[Any]) -> dict[str, Any] | None:
    """Return `items` by their identifiers, or None unless each has a unique one."""
    for key in IDENTIFIER_KEYS:
        items_by_name = {str(item[key]): item for item in items if isinstance(item, dict) and key in item}
        if len(items_by_name) == len(items):
            return items_by_name
    return None


def _format_value(value: Any) -> str:
    if value is None:
        return "unset"
    if isinstance(value, dict):
        value = {key: item for key, item in value.items() if item not in (None, [], {})}
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= MAX_VALUE_LENGTH else f"{text[: MAX_VALUE_LENGTH - 3]}..."
