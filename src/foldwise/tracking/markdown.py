"""Writing into descriptions, which MLflow's UI renders as Markdown with HTML, and which users may edit."""

import hashlib
import re
from collections.abc import Callable

SECTION_HASH_LENGTH = 8
# The UI hides these comments. The hash in the first tells whether the user has edited the text between them.
_SECTION_PATTERN = re.compile(r"<!-- foldwise (?P<hash>\w+) -->\n\n(?P<text>.*?)\n\n<!-- /foldwise -->", re.DOTALL)

_MARKUP_PATTERN = re.compile(
    r"""
    [\\`*\[\]<>&#~|$@\x00-\x1f\x7f]
    | (?<![^\W_])_ | _(?![^\W_])  # emphasis; an underscore within a word is none
    | :(?=\S) | (?<=www)\.        # automatic links and emoji
    | ^[-+=\s] | ^\d(?=\d*[.)]\s)  # lists, headings and code blocks
    """,
    re.VERBOSE | re.IGNORECASE,
)


def escape_markdown(text: str) -> str:
    """Replace markup by character references. MLflow's renderer honours a backslash before only some characters."""
    return _MARKUP_PATTERN.sub(lambda match: f"&#{ord(match.group())};", text)


def format_section(text: str) -> str:
    """Return `text` as a generated section, which `update_section` can rewrite."""
    return f"<!-- foldwise {_hash_section(text)} -->\n\n{text}\n\n<!-- /foldwise -->"


def append_section(description: str, text: str) -> str:
    """Return `description`, which may be empty, followed by `text` as a generated section."""
    return f"{description}\n\n{format_section(text)}".lstrip()


def has_section(description: str) -> bool:
    """Return whether `description` has a generated section, even one that the user has edited."""
    return _SECTION_PATTERN.search(description) is not None


def remove_section(description: str) -> str:
    """Return `description` without its generated section."""
    return _SECTION_PATTERN.sub("", description).strip()


def update_section(description: str, update_text: Callable[[str], str]) -> str:
    """Apply `update_text` to the generated section of `description`, unless the user has edited that section."""

    def replace_section(match: re.Match[str]) -> str:
        if match["hash"] != _hash_section(match["text"]):
            return match.group()
        return format_section(update_text(match["text"]))

    return _SECTION_PATTERN.sub(replace_section, description)


def _hash_section(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:SECTION_HASH_LENGTH]
