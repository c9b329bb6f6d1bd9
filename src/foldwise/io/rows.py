"""Raw rows of a text file or a sheet, before the header is known."""

from collections.abc import Collection, Sequence

from foldwise.utils.text import normalize_text

# A line number and the fields on that line. It is a plain tuple because a file may have millions of rows.
Row = tuple[int, Sequence[str]]


def get_nonempty_fields(fields: Sequence[str]) -> list[str]:
    """Return the fields that are not blank, stripped of whitespace."""
    return [field.strip() for field in fields if field.strip()]


def measure_width(fields: Sequence[str]) -> int:
    """Return the number of fields up to and including the last one that is not blank."""
    width = len(fields)
    while width and not fields[width - 1].strip():
        width -= 1
    return width


def count_expected_columns(fields: Sequence[str], expected_columns: Collection[str]) -> int:
    """Return how many of the expected column names occur among `fields`, after normalization."""
    return len(set(map(normalize_text, fields)) & set(map(normalize_text, expected_columns)))
