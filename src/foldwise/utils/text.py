"""Normalization and matching of column names, categories and class labels."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from foldwise.errors import InputError
from foldwise.utils.formatting import format_suggestion

BIRTH_DATE_NAME_PATTERN = re.compile(r"birth|born|(\b|_)dob(\b|_)", re.IGNORECASE)

# The ideographic space, full-width ASCII, and the full-width pound and yen signs.
_FULL_WIDTH_CODE_POINTS = (0x3000, *range(0xFF01, 0xFF5F), 0xFFE1, 0xFFE5)
# A table for `str.translate`. NFKC normalization of the whole text would also turn 10² into 102.
FULL_WIDTH_TRANSLATION = {
    code_point: unicodedata.normalize("NFKC", chr(code_point)) for code_point in _FULL_WIDTH_CODE_POINTS
}


@functools.lru_cache(maxsize=4096)  # Header detection compares the same names with every row.
def normalize_text(text: str, *, keep_case: bool = False) -> str:
    """Normalize the Unicode form, the character width, the whitespace and, unless `keep_case`, the letter case."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(FULL_WIDTH_TRANSLATION)
    text = " ".join(text.split())
    return text if keep_case else text.casefold()


def normalize_category(text: str, *, keep_case: bool = False) -> str:
    """Return the key under which `Yes` and `YES`, `90022` and `90022.0`, or `x` and `b'x'` are the same category."""
    return re.sub(r"^(-?\d+)[.,]0{1,2}$|^b'(.*)'$", r"\1\2", normalize_text(text, keep_case=keep_case))


def find_class_index(label: object, classes: Sequence[str]) -> int:
    """Return the index in `classes` of a label from the config, or raise `InputError`.

    An exact match takes precedence over a match after `normalize_category`.
    """
    if label in classes:
        return classes.index(label)
    label_keys = [normalize_category(str(label))]
    if isinstance(label, bool):  # YAML parses an unquoted Yes or No as a boolean.
        label_keys.append("yes" if label else "no")
    class_keys = [normalize_category(class_name) for class_name in classes]
    for key in label_keys:
        if key in class_keys:
            return class_keys.index(key)
    raise InputError(f"{label!r} is not a class. {format_suggestion(str(label), classes)}")


def reserve_unique_name(name: str, used_names: set[Any]) -> str:
    """Append underscores to `name` until it is not in `used_names`, add it to that set and return it."""
    while name in used_names:
        name += "_"
    used_names.add(name)
    return name
