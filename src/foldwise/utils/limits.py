"""Size limits. An input that exceeds one is rejected at once, instead of failing hours later."""

from enum import Enum

from foldwise.errors import InputError

# A fit costs time per column, however few the rows. So a table of more columns gets fewer optional fits.
MAX_NARROW_COLUMN_COUNT = 500


class Limit(Enum):
    """A quantity that is limited. The value is its unit in error messages."""

    ROWS = "rows"
    COLUMNS = "columns"
    TABLE_VALUES = "values (rows times columns)"
    BYTES = "bytes"
    LINE_BYTES = "bytes in a line"
    CATEGORIES = "categories"
    CLASSES = "classes"
    FITS = "fits"
    CONFIG_VALUES = "values"  # counted with YAML aliases expanded
    NESTING_DEPTH = "levels of nesting"


LIMITS = {
    Limit.ROWS: 5_000_000,
    Limit.COLUMNS: 2_000,
    Limit.TABLE_VALUES: 500_000_000,
    Limit.BYTES: 2_000_000_000,
    Limit.LINE_BYTES: 16_000_000,
    Limit.CATEGORIES: 200_000,
    Limit.CLASSES: 100,
    Limit.FITS: 50_000,
    Limit.CONFIG_VALUES: 200_000,
    Limit.NESTING_DEPTH: 40,
}


def check_limit(limit: Limit, count: int, subject: str, *, is_lower_bound: bool = False) -> None:
    """Raise `InputError` if `count` exceeds a limit.

    Parameters
    ----------
    limit : Limit
        The quantity that was counted.
    count : int
        Its value.
    subject : str
        The subject of the error message, such as a file name.
    is_lower_bound : bool
        Whether counting stopped early, so that the true count may be higher.
    """
    if count > LIMITS[limit]:
        qualifier = "at least " if is_lower_bound else ""
        raise InputError(f"{subject} has {qualifier}{count:,} {limit.value}; the limit is {LIMITS[limit]:,}.")


def check_table_size(row_count: int, column_count: int, subject: str) -> None:
    """Raise `InputError` if the table named `subject` has too many rows, columns or values."""
    check_limit(Limit.ROWS, row_count, subject)
    check_limit(Limit.COLUMNS, column_count, subject)
    check_limit(Limit.TABLE_VALUES, row_count * column_count, subject)
