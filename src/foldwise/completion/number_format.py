"""Writing numbers as a column's observed values are written."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

_NUMBER_PATTERN = re.compile(
    r"(?P<prefix>\D*?)(?P<digits>[.,]?\d(?:[\d.,' \u00a0\u202f’]*\d)?)(?P<exponent>[eE][-+]?\d+)?(?P<suffix>\D*)"
)
_GROUP_SEPARATOR_PATTERN = re.compile(r"\D")
_GROUP_BOUNDARY_PATTERN = re.compile(r"(?<=\d)(?=(?:\d{3})+$)")
# A column is in scientific notation if more than this fraction of its values have an exponent.
EXPONENT_FRACTION_THRESHOLD = 0.5


@dataclass(frozen=True, kw_only=True)
class NumberFormat:
    """The notation of a column of numbers.

    Attributes
    ----------
    affixes, negative_affixes : tuple of (str, str)
        The texts before and after the digits of a number, such as a currency or a sign.
    decimal_separator, group_separator : str
        The latter is empty if thousands are not separated.
    min_decimals, max_decimals : int
        The range of the number of decimals. Trailing zeros are written up to `min_decimals`.
    exponent_letter : str
        `e` or `E` in scientific notation, and otherwise empty.
    """

    affixes: tuple[str, str]
    negative_affixes: tuple[str, str]
    decimal_separator: str
    group_separator: str
    min_decimals: int
    max_decimals: int
    exponent_letter: str

    @classmethod
    def from_examples(
        cls, texts: Sequence[str], numbers: Sequence[float], *, decimal_separator: str, decimal_count: int
    ) -> Self:
        """Infer the format from `texts` and their `numbers`, of which none needs more than `decimal_count` decimals."""
        affix_counts: dict[bool, Counter[tuple[str, str]]] = {False: Counter(), True: Counter()}
        group_separators: Counter[str] = Counter()
        exponent_letters = []
        decimal_counts = []
        for text, number in zip(texts, numbers, strict=True):
            match = _NUMBER_PATTERN.fullmatch(text)
            if match is None:
                continue
            affix_counts[bool(number < 0)][match["prefix"], match["suffix"]] += 1
            integer_part, _, fraction = match["digits"].partition(decimal_separator)
            group_separators.update(_GROUP_SEPARATOR_PATTERN.findall(integer_part))
            decimal_counts.append(len(fraction))
            if match["exponent"]:
                exponent_letters.append(match["exponent"][0])

        prefix, suffix = _get_most_frequent(affix_counts[False], default=("", ""))
        is_scientific = len(exponent_letters) > EXPONENT_FRACTION_THRESHOLD * len(texts)
        min_decimals = min(decimal_counts, default=0)
        return cls(
            affixes=(prefix, suffix),
            negative_affixes=_get_most_frequent(affix_counts[True], default=("-" + prefix.strip("+"), suffix)),
            decimal_separator=decimal_separator,
            group_separator=_get_most_frequent(group_separators, default=""),
            min_decimals=min_decimals,
            max_decimals=max(decimal_counts) if is_scientific else max(decimal_count, min_decimals),
            exponent_letter=exponent_letters[0] if is_scientific else "",
        )

    def format_number(self, number: float) -> str:
        """Return the text of `number`."""
        exponent = ""
        if self.exponent_letter:
            digits, _, power = f"{abs(number):.{self.max_decimals}e}".partition("e")
            exponent = self.exponent_letter + power
        else:
            digits = np.format_float_positional(abs(number), precision=self.max_decimals, trim="-")
        integer_part, _, fraction = digits.partition(".")
        if self.group_separator:
            integer_part = _GROUP_BOUNDARY_PATTERN.sub(self.group_separator, integer_part)
        fraction = fraction.ljust(self.min_decimals, "0")
        if fraction:
            fraction = self.decimal_separator + fraction
        prefix, suffix = self.negative_affixes if number < 0 < float(digits) else self.affixes
        return f"{prefix}{integer_part}{fraction}{exponent}{suffix}"


def _get_most_frequent[Key](counts: Counter[Key], *, default: Key) -> Key:
    return max(counts, key=counts.__getitem__, default=default)
