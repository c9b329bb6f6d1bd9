"""Common text formats of numbers, booleans and missing values.

The functions are vectorized over a Series of strings, which should be the distinct values of a column.
"""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.io.currencies import CURRENCY_SIGNS, CURRENCY_SYMBOL_PATTERN
from foldwise.utils.text import FULL_WIDTH_TRANSLATION

# Both sets mark a missing value in a numeric, date or boolean column. In a categorical column they may be categories.
NULL_MARKERS = {"na", "n/a", "nan", "null", "#n/a", "<na>", "\\n"}
MISSING_MARKERS = {*NULL_MARKERS, "nat", "none", "-", "--", ".", "inf", "-inf", "#div/0!", "#value!", "#num!", "#ref!"}

BOOLEAN_LABELS = dict.fromkeys(["no", "n", "false", "f"], "no") | dict.fromkeys(["yes", "y", "true", "t"], "yes")
CHOICE_SEPARATOR_PATTERN = r"\s*[;,|]\s*"

# The thousands separators other than the point and the comma.
_GROUP_SEPARATORS = "' \u00a0\u202f’"
_SPACE = "[ \u00a0\u202f]*"
# The mark of a whole amount, as in the Swiss `12.-`, the German `12,-` and the Indian `12/-`.
_WHOLE_AMOUNT_MARK = "[.,/][-–—]{1,2}"
_SYMBOL = f"(?:{CURRENCY_SYMBOL_PATTERN}|%)"
_NUMBER_WITH_UNIT_PATTERN = (
    rf"^(?P<opening>[-+−(]?)(?:(?P<prefix>{_SYMBOL}|[^\W\d_]{{1,4}}/?\.?){_SPACE})?"
    rf"(?P<number>[-+−(]?[.,]?\d(?:[\d.,{_GROUP_SEPARATORS}]*\d)?(?:{_WHOLE_AMOUNT_MARK}|\.)?[-)]?){_SPACE}"
    rf"(?P<suffix>[{CURRENCY_SIGNS}%]|[^\W\d_](?:[^\d\s()]|\(\w+\)){{0,11}}|°\w?)?(?P<closing>\)?)$"
)
_SYMBOL_PATTERN = rf"^([-+−(]?){CURRENCY_SYMBOL_PATTERN}{_SPACE}|{_SPACE}{_SYMBOL}$"
_ACCOUNTING_ZERO_PATTERN = rf"^({CURRENCY_SYMBOL_PATTERN}){_SPACE}-$|^-{_SPACE}([{CURRENCY_SIGNS}])$"  # $ -
_ACCOUNTING_NEGATIVE_PATTERN = r"^\((.*)\)$|^(.+)-$"  # (12) or 12-


def normalize_full_width(texts: pd.Series) -> pd.Series:
    """Replace full-width letters, digits and symbols by their standard forms."""
    if pc.any(pc.match_substring_regex(pa.array(texts.array), "[\u3000\uff01-\uffe5]")).as_py():
        return texts.str.translate(FULL_WIDTH_TRANSLATION)
    return texts


def parse_numbers(texts: pd.Series, decimal: str) -> np.ndarray:
    """Parse numbers, ignoring thousands separators, currency symbols and percent signs.

    Parameters
    ----------
    texts : Series of str
        The texts to parse.
    decimal : {".", ","}
        The decimal separator. The other of the two characters is a thousands separator.

    Returns
    -------
    ndarray of shape (len(texts),)
        The values, with NaN where a text is not a finite number.
    """
    thousands_separator = "," if decimal == "." else "."
    group_pattern = f"[{thousands_separator}{_GROUP_SEPARATORS}]"
    stripped = texts.str.replace(_SYMBOL_PATTERN, r"\1", regex=True)
    stripped = stripped.str.replace(f"{_WHOLE_AMOUNT_MARK}$", "", regex=True).str.replace("−", "-")
    stripped = stripped.str.replace(_ACCOUNTING_NEGATIVE_PATTERN, r"-\1\2", regex=True)
    is_valid = stripped.str.fullmatch(_build_number_pattern(re.escape(decimal), group_pattern))
    literals = stripped.where(is_valid).str.replace(group_pattern, "", regex=True)
    literals = literals.str.replace(decimal, ".").str.removeprefix("+")
    values = literals.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def _build_number_pattern(decimal_pattern: str, group_pattern: str) -> str:
    # Inner groups may have two digits, as in the Indian 12,34,567.
    grouped_integer = rf"[1-9][0-9]{{0,2}}(?:{group_pattern}[0-9]{{2,3}})*{group_pattern}[0-9]{{3}}"
    integer = rf"(?:[0-9]+|{grouped_integer})"
    mantissa = rf"(?:{integer}(?:{decimal_pattern}[0-9]*)?|{decimal_pattern}[0-9]+)"
    return rf"[-+]?{mantissa}(?:[eE][-+]?[0-9]{{1,3}})?"


def split_units(texts: pd.Series) -> pd.DataFrame:
    """Separate numbers from the units, currencies and percent signs around them.

    Any short word before a number counts as a prefix, so the caller decides whether `CHF 12` or `A 12` is a quantity.

    Returns
    -------
    DataFrame
        The text columns `prefix`, `number` and `suffix`, with the index of `texts`. A text without a unit is its own
        `number`, and has empty affixes.
    """
    texts = texts.str.replace(_ACCOUNTING_ZERO_PATTERN, r"\1 0 \2", regex=True).str.strip()
    parts = pd.DataFrame({"prefix": "", "number": texts, "suffix": ""}, dtype="str")
    candidates = texts[texts.str.contains(r"[^-+.,0-9eE]") & texts.str.contains(r"\d")]
    if candidates.empty:
        return parts
    fields = candidates.str.extract(_NUMBER_WITH_UNIT_PATTERN).dropna(subset="number").fillna("").astype("str")
    fields["prefix"] = fields["prefix"].str.removesuffix(".")
    fields["number"] = fields["opening"] + fields["number"] + fields["closing"]
    parts.loc[fields.index] = fields[parts.columns]
    return parts
