"""A column as its distinct texts, so that each text is parsed only once."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.errors import AmbiguousInputError
from foldwise.io.currencies import CURRENCY_SYMBOL_PATTERN
from foldwise.io.parsing import MISSING_MARKERS, normalize_full_width, parse_numbers, split_units
from foldwise.io.table import Table
from foldwise.utils.text import normalize_category

DECIMAL_SEPARATORS = (".", ",")
# Matches no unit, a currency symbol or a percent sign.
SYMBOL_UNIT_PATTERN = f"(?:{CURRENCY_SYMBOL_PATTERN}|%)?"
# An integer with a zero fraction, or a date with the time 00:00:00. The groups capture the text without that suffix.
_ZERO_SUFFIX_PATTERN = r"^(-?\d+)[.,]0+$|^(.*) 00:00:00$"


def _is_in(texts: pa.Array, candidates: Collection[str]) -> np.ndarray:
    """Return a mask of the `texts` that are among `candidates`. `Series.isin` converts each candidate separately."""
    return np.asarray(pc.is_in(texts, pa.array(candidates, pa.large_string())), bool)


class TextColumn:
    """The distinct texts of one column of a table.

    Parameters
    ----------
    table : Table
        The table that has the column.
    name : str
        The column name.
    missing_markers : collection of str
        Texts that denote a missing value, in addition to the empty text, `?` and the markers of `table`.

    Attributes
    ----------
    codes : ndarray of shape (n_rows,)
        The index of each row's text.
    raw_texts : Series of shape (n_texts,)
        The distinct texts, as written.
    texts : Series of shape (n_texts,)
        The same texts, with full-width characters normalized.
    counts : ndarray of shape (n_texts,)
        The number of rows with each text.
    is_present : ndarray of shape (n_texts,)
        Whether the text is not a missing-value marker.
    is_value : ndarray of shape (n_texts,)
        Whether the text is present and also not a word such as `NA`, which is a missing value in a numeric column
        but may be a category in another.
    """

    def __init__(self, table: Table, name: str, missing_markers: Collection[str]) -> None:
        self.table = table
        self.name = name
        categorical = table.get_text(name).array
        self.codes = categorical.codes
        self.raw_texts = pd.Series(categorical.categories.array, dtype="str")
        self.texts = normalize_full_width(self.raw_texts)
        self.counts = np.bincount(self.codes, minlength=len(self.texts))

        lowercase_texts = pc.utf8_lower(pa.array(self.texts.array, pa.large_string()))
        keys = pc.replace_substring_regex(lowercase_texts, _ZERO_SUFFIX_PATTERN, r"\1\2")
        markers = ["", "?", *(marker.lower() for marker in (*missing_markers, *table.missing_markers))]
        is_marker = _is_in(keys, [*markers, *map(normalize_category, markers)]) | _is_in(lowercase_texts, markers)
        self.is_present: np.ndarray = ~is_marker
        self.is_value: np.ndarray = self.is_present & ~_is_in(keys, MISSING_MARKERS)

    @property
    def value_texts(self) -> pd.Series:
        """The texts for which `is_value` is true."""
        return self.texts[self.is_value]

    @cached_property
    def parts(self) -> pd.DataFrame:
        """The `prefix`, `number` and `suffix` of each text, as `split_units` returns them."""
        return split_units(self.texts)

    @cached_property
    def units(self) -> pd.Series:
        """The unit, currency or percent sign of each text in lower case; empty where it has none."""
        return (self.parts["prefix"] + self.parts["suffix"]).str.lower().where(self.is_value, "")

    @cached_property
    def has_word_prefix(self) -> np.ndarray:
        """A mask of the texts whose number follows a word, which is more often a code than a currency."""
        return np.asarray(~self.parts["prefix"].str.fullmatch(SYMBOL_UNIT_PATTERN), bool)

    @cached_property
    def has_word_unit(self) -> np.ndarray:
        """A mask of the texts whose unit is a word, such as `kg` or `CHF`, and not a symbol."""
        return np.asarray(~self.units.str.fullmatch(SYMBOL_UNIT_PATTERN), bool)

    @cached_property
    def numbers_by_separator(self) -> dict[str, np.ndarray]:
        """The texts parsed with each decimal separator. A value that the source stores as a number is kept exact."""
        unitless_texts = self.parts["number"]
        stored_numbers = self._get_stored_numbers()
        return {
            separator: np.where(np.isnan(stored_numbers), parse_numbers(unitless_texts, separator), stored_numbers)
            for separator in DECIMAL_SEPARATORS
        }

    def _get_stored_numbers(self) -> np.ndarray:
        typed_values = self.table.typed_values.get(self.name, {})
        numbers = {text: value for text, value in typed_values.items() if not isinstance(value, bool)}
        if not numbers:
            return np.full(len(self.texts), np.nan)
        return self.raw_texts.map(numbers).to_numpy(float)

    def select_format[Format](self, values_by_format: Mapping[Format, np.ndarray]) -> Format | None:
        """Return the one of two formats that parses more texts, or None for a tie."""
        (first_format, first_values), (second_format, second_values) = values_by_format.items()
        first_failure_count = np.isnan(first_values[self.is_value]).sum()
        second_failure_count = np.isnan(second_values[self.is_value]).sum()
        if first_failure_count == second_failure_count:
            return None
        return first_format if first_failure_count < second_failure_count else second_format

    def find_ambiguous[Format](self, values_by_format: Mapping[Format, np.ndarray]) -> np.ndarray:
        """Return a mask of the texts whose value differs between two formats."""
        first_values, second_values = values_by_format.values()
        is_unparsable = np.isnan(first_values) & np.isnan(second_values)
        return np.asarray(self.is_value & (first_values != second_values) & ~is_unparsable)

    def locate_first(self, text_mask: np.ndarray) -> tuple[str, str]:
        """Return the location and the raw text of the first row whose text is selected by `text_mask`."""
        row_index = int(np.argmax(text_mask[self.codes]))
        location = self.table.format_location(self.table.frame.index[row_index])
        return location, self.raw_texts[self.codes[row_index]]

    def raise_invalid(self, invalid_mask: np.ndarray, problem: str) -> NoReturn:
        """Raise an error for the first row with an invalid text.

        Parameters
        ----------
        invalid_mask : ndarray of shape (n_texts,)
            Which texts are invalid.
        problem : str
            The rest of the message after "LOCATION: 'TEXT' in 'COLUMN'".
        """
        location, text = self.locate_first(invalid_mask)
        raise AmbiguousInputError(f"{location}: {text!r} in {self.name!r} {problem}")
