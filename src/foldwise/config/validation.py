"""Formatting of pydantic's validation errors for the user."""

from collections.abc import Sequence

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from foldwise.utils.formatting import format_suggestion


def format_validation_error(error: ValidationError, *, prefix: str) -> str:
    """Format each validation failure as a line `PREFIXkey: problem`.

    Parameters
    ----------
    error : ValidationError
        The error that a `ConfigSection` raised.
    prefix : str
        The start of each line: "config: " for the config file, "--" for command-line options, or "".
    """
    lines = []
    for details in error.errors():
        key = _format_key(details["loc"])
        problem = _describe_problem(details)
        lines.append(f"{prefix}{key}: {problem}" if key else f"{prefix}{problem}")
    return "\n".join(lines)


def _format_key(location: Sequence[int | str]) -> str:
    """Format the location of an error as in `tables[0].key`, without the `<tags>` of unions."""
    key = ""
    for part in location:
        if isinstance(part, int):
            key += f"[{part}]"
        elif not part.startswith("<"):
            key += f".{part}"
    return key.lstrip(".")


def _describe_problem(details: ErrorDetails) -> str:
    if details["type"] == "missing":
        return "this key is required."
    if details["type"] == "literal_error":
        # Pydantic gives the allowed values only as text: "'a', 'b' or 'c'".
        choices = details["ctx"]["expected"].split("'")[1::2]
        return f"{details['input']!r} is not allowed. {format_suggestion(str(details['input']), choices)}"
    return details["msg"].removeprefix("Value error, ")
