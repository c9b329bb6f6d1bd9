"""Writing dates and times as a column's observed values are written.

`strftime` has no portable unpadded fields or ordinal suffixes, and pandas guesses a format from one text alone.
"""

import calendar
import datetime
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from foldwise.io.dates import EPOCH_SERIAL_NUMBER

EPOCH = datetime.datetime(1970, 1, 1)
Field = Callable[[datetime.datetime], str]

_TOKEN_PATTERN = re.compile(r"\d+|[^\W\d_]+|.")
# A token is a field if that reproduces it in this fraction of the examples.
MIN_MATCH_FRACTION = 0.9


def _get_ordinal_suffix(date: datetime.datetime) -> str:
    return {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}.get(date.day, "th")


def _create_field(directive: str, convert: Callable[[str], str] = str) -> Field:
    return lambda date: convert(date.strftime(directive))


def _remove_padding(digits: str) -> str:
    return str(int(digits))


# Of the fields that reproduce a token equally well, the first is used.
_FIELDS: list[Field] = [
    *(_create_field(directive) for directive in ("%m", "%d", "%H", "%I", "%M", "%S")),
    *(_create_field(directive, _remove_padding) for directive in ("%m", "%d", "%H", "%I")),
    *(_create_field(directive) for directive in ("%Y", "%y", "%Y%m%d", "%f")),
    *(
        _create_field(directive, convert)
        for directive in ("%b", "%B", "%a", "%A", "%p")
        for convert in (str, str.upper, str.lower)
    ),
    _get_ordinal_suffix,
    lambda date: date.strftime("%f")[:3],
    lambda date: str((date - EPOCH).days + EPOCH_SERIAL_NUMBER),
    lambda date: str(calendar.timegm(date.timetuple())),
]


@dataclass(frozen=True)
class DateFormat:
    """The notation of a column of dates or times of day, as a sequence of fields and literal texts."""

    parts: Sequence[Field | str]

    @classmethod
    def from_examples(cls, texts: Sequence[str], dates: Sequence[datetime.datetime]) -> Self:
        """Infer the most frequent format from one or more `texts` and their `dates`."""
        examples_by_length = defaultdict(list)
        for text, date in zip(texts, dates, strict=True):
            tokens = _TOKEN_PATTERN.findall(text)
            examples_by_length[len(tokens)].append((tokens, date))
        token_rows, example_dates = zip(*max(examples_by_length.values(), key=len), strict=True)
        texts_by_field = {field: [field(date) for date in example_dates] for field in _FIELDS}
        return cls([_identify_part(tokens, texts_by_field) for tokens in zip(*token_rows, strict=True)])

    def format_date(self, date: datetime.datetime) -> str:
        """Return the text of `date`."""
        return "".join(part if isinstance(part, str) else part(date) for part in self.parts)


def _identify_part(tokens: Sequence[str], texts_by_field: dict[Field, list[str]]) -> Field | str:
    """Return the field that the examples have at one index, or else their most frequent token."""
    match_counts = {field: sum(map(str.__eq__, tokens, texts, strict=True)) for field, texts in texts_by_field.items()}
    best_field = max(match_counts, key=match_counts.__getitem__)
    if match_counts[best_field] >= MIN_MATCH_FRACTION * len(tokens):
        return best_field
    [(token, _)] = Counter(tokens).most_common(1)
    return token
