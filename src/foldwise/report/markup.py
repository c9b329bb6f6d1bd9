"""Text that is valid in SVG and HTML."""

import re

# The symbols for the control characters, such as ␁, start at this code point.
CONTROL_PICTURES_OFFSET = 0x2400
REPLACEMENT_CHARACTER = 0xFFFD
_REPLACEMENTS = {code: CONTROL_PICTURES_OFFSET + code for code in range(0x20) if chr(code) not in "\t\n\r"}
_REPLACEMENTS |= dict.fromkeys([0xFFFE, 0xFFFF], REPLACEMENT_CHARACTER)
_INVALID_CHARACTER_PATTERN = re.compile(f"[{''.join(map(chr, _REPLACEMENTS))}]")


def replace_control_characters(markup: str) -> str:
    """Replace each character that XML does not allow, even as an entity, by a visible symbol."""
    return _INVALID_CHARACTER_PATTERN.sub(lambda match: match[0].translate(_REPLACEMENTS), markup)
