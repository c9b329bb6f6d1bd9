"""Config values whose type depends on their key, such as an unquoted `no`."""

from typing import Any, get_args

TRUE_WORDS = ("true", "yes", "on")


class BooleanWord(str):
    """An unquoted true, false, yes, no, on or off. It is a boolean if its key takes one, and otherwise text."""

    __slots__ = ()


def resolve_boolean_words(value: Any) -> Any:
    """Convert each BooleanWord to a boolean, also inside lists and dicts. The keys of a dict become plain text."""
    if isinstance(value, BooleanWord):
        return value.lower() in TRUE_WORDS
    if isinstance(value, list):
        return [resolve_boolean_words(item) for item in value]
    if isinstance(value, dict):
        return {_convert_key(key): resolve_boolean_words(item) for key, item in value.items()}
    return value


def _convert_key(key: object) -> object:
    return str(key) if isinstance(key, BooleanWord) else key


def accepts_boolean(annotation: Any) -> bool:
    """Return whether a type annotation has `bool`, `Literal[True]` or `Literal[False]` among its parts."""
    return annotation is bool or isinstance(annotation, bool) or any(map(accepts_boolean, get_args(annotation)))
