"""The fitted schema of one column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from foldwise.config.tables import ColumnType
from foldwise.data.schema.time_zones import TimeZone
from foldwise.io.dates import DEFAULT_LATEST_YEAR, parse_dates, parse_hours
from foldwise.io.parsing import BOOLEAN_LABELS, CHOICE_SEPARATOR_PATTERN, parse_numbers
from foldwise.io.values import EMPTY_LIST_TEXT
from foldwise.utils.text import normalize_category

NUMERIC_TYPES = ("number", "date", "time")
ID_NAME_PATTERN = re.compile(r"(?i:(^|[\W_])(id|key|index)$)|[a-z](Id|ID)$")
# A column with more categories has high cardinality, and its categories are not treated individually.
MAX_CATEGORY_COUNT = 30
# The unit of times of day and of durations.
HOURS_UNIT = "hours"
# Marks the copy of a feature that holds its values from before the imputation rules.
UNFILLED_PREFIX = "(unfilled) "
# Joins the selected options in a parsed value of a `choices` column.
CHOICE_SEPARATOR = "; "

_TYPE_DESCRIPTIONS = frozendict(ordered="an ordered category", choices="a list of choices")
_BINARY_DIGIT_LABELS = frozendict({"0": "no", "1": "yes"})
# A list, tuple or set as Python, NumPy and JSON print it, and one item of it.
_PRINTED_LIST_PATTERN = re.compile(r"""[\[({]((?:\s*(?:'[^']*'|"[^"]*"|-?[\d.]++)\s*+,?)*+)[\])}]|set\(\)""")
_PRINTED_ITEM_PATTERN = re.compile(r"""'([^']*)'|"([^"]*)"|(-?[\d.]*\d)""")


def is_printed_list(text: str) -> bool:
    """Return whether `text` is what `to_csv` writes for a list, tuple, set or array."""
    return _PRINTED_LIST_PATTERN.fullmatch(text) is not None


def split_choices(text: str) -> list[str]:
    """Split a raw value of a `choices` column, such as `bus;car` or `['bus', 'car']`, into its options."""
    if is_printed_list(text):
        text = ";".join(map("".join, _PRINTED_ITEM_PATTERN.findall(text))) or EMPTY_LIST_TEXT
    return [option for option in re.split(CHOICE_SEPARATOR_PATTERN, text) if option]


def _round_fraction(text: str) -> str | None:
    """Return a decimal fraction such as 0.25 with the precision of a float32, or None for any other text."""
    return f"{float(text):.7g}" if re.fullmatch(r"-?\d{1,3}\.\d+", text) else None


@dataclass(frozen=True)
class ColumnSchema:
    """The type and format of a column, as inferred in training.

    Numbers, times (in hours) and dates (in days since 1970) are parsed to floats, all other types to categoricals.

    Attributes
    ----------
    name : str
        The column name.
    type : ColumnType
        The column type.
    missing_markers : tuple of str
        Texts that denote a missing value, in addition to the default markers.
    categories : dict of str to str
        The label of each normalized category. An `ordered` column lists them in their order, and a `category`
        column by ascending frequency.
    keep_case : bool
        Whether categories that differ only in letter case are distinct.
    decimal_separator : str or None
        The decimal separator of the training data, if it could be determined.
    unit : str
        The unit, currency symbol or percent sign of the values; empty if they have none.
    magnitude_range : tuple of float or None
        The minimum and maximum absolute value of the nonzero numbers in training.
    day_first : bool or None
        Whether the day precedes the month in a date, if that could be determined.
    latest_year : int
        The latest year that a two-digit year can denote.
    time_zone : TimeZone or None
        The zone of the training dates, if they had one.
    median_hours : float or None
        For a duration, the median magnitude in training, to one significant digit.
    null_category_fractions : dict of str to float
        The fraction of the training rows in each category that pandas reads as missing, such as `None`.
    missing_fraction : float
        The fraction of missing values in training, if there is such a category.
    original_values : dict of str to object
        For a target that a typed source stores as numbers or booleans, the stored value of each label.
    flag_digest : str or None
        For a feature that had one value and blanks in training, the hash of that value; see `fit_flag`.
    """

    name: str
    type: ColumnType
    missing_markers: tuple[str, ...] = ()
    categories: dict[str, str] = field(default_factory=dict)
    keep_case: bool = False
    decimal_separator: str | None = None
    unit: str = ""
    magnitude_range: tuple[float, float] | None = None
    day_first: bool | None = None
    latest_year: int = DEFAULT_LATEST_YEAR
    time_zone: TimeZone | None = None
    median_hours: float | None = None
    null_category_fractions: dict[str, float] = field(default_factory=dict)
    missing_fraction: float = 0.0
    original_values: dict[str, object] = field(default_factory=dict)
    flag_digest: str | None = None

    @property
    def is_numeric(self) -> bool:
        """Whether the column is parsed to floats."""
        return self.type in NUMERIC_TYPES

    @property
    def is_duration(self) -> bool:
        """Whether the column holds durations, which are parsed to hours."""
        return self.type == "number" and self.unit == HOURS_UNIT

    @cached_property
    def category_labels(self) -> frozenset[str]:
        """The category labels, except missing-value markers, which `levels` in the config may include."""
        marker_labels = {self.get_category(marker) for marker in ("?", *self.missing_markers)}
        return frozenset(self.categories.values()) - marker_labels

    @cached_property
    def _labels_by_unpadded_key(self) -> dict[str, str]:
        """The labels of zero-padded codes by their unpadded form, where that is unique.

        Spreadsheets convert 02134 to 2134.
        """
        padded_keys = [key for key in self.categories if re.fullmatch(r"0\d+", key)]
        unpadded_keys = pd.Series({key: key.lstrip("0") for key in padded_keys}, dtype="str")
        unique_keys = unpadded_keys.drop_duplicates(keep=False)
        return {unpadded_key: self.categories[str(key)] for key, unpadded_key in unique_keys.items()}

    @cached_property
    def _labels_by_rounded_key(self) -> dict[str | None, str]:
        """The labels of fractions by their rounded form. A float32's 0.1 may be written as 0.1000000015."""
        return {rounded: label for key, label in self.categories.items() if (rounded := _round_fraction(key))}

    def describe_type(self) -> str:
        """Return the type as a noun phrase, such as `a number`."""
        return _TYPE_DESCRIPTIONS.get(self.type, f"a {self.type}")

    def get_category(self, text: str) -> str:
        """Return the label of the category that `text` denotes, or the normalized text if the category is unseen."""
        key = normalize_category(text, keep_case=self.keep_case)
        if self.type == "boolean":
            key = BOOLEAN_LABELS.get(_BINARY_DIGIT_LABELS.get(key, key), key)
        return (
            self.categories.get(key)
            or self.categories.get(key.removesuffix("."))
            or self._labels_by_unpadded_key.get(key)
            or self._labels_by_rounded_key.get(_round_fraction(key), key)
        )

    def parse_literals(self, texts: Sequence[str]) -> np.ndarray:
        """Parse texts that need no format detection, such as config values and the parts of a split value.

        A text that is invalid for the column type gives a missing value.
        """
        if self.type == "choices":
            return np.array([self._normalize_choices(text) for text in texts], dtype=object)
        if not self.is_numeric:
            return np.array([self.get_category(text) if text else None for text in texts], dtype=object)
        series = pd.Series(texts, dtype="str")
        if self.type == "date":
            return parse_dates(series, day_first=bool(self.day_first), latest_year=self.latest_year)
        numbers = parse_numbers(series, ".")
        return np.fmax(parse_hours(series), numbers) if self.unit == HOURS_UNIT else numbers

    def _normalize_choices(self, text: str) -> str | None:
        options = {self.get_category(option) for option in split_choices(text)}
        return CHOICE_SEPARATOR.join(sorted(options)) or None
