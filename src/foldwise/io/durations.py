"""Durations with named units, such as `2h 30m`, and in ISO 8601, such as `PT90M`."""

import datetime
import functools

import numpy as np
import pandas as pd
from pydantic import TypeAdapter, ValidationError

_HOUR = pd.Timedelta(hours=1)
_AMOUNT = r"\d{1,12}(?:[.,]\d+)?"
# The patterns match lower-case text. The keys are units of `pd.Timedelta`.
_UNIT_PATTERNS = frozendict(
    W="weeks?|wks?|w",
    D="days?|d",
    h="hours?|hrs?|h",
    min="minutes?|mins?|mn|m",
    s="seconds?|secs?|s",
    ms="milliseconds?|ms",
)
# `pd.to_timedelta` rejects `hrs` and `mins`, and reads `1,5 h` as 15 hours, so it gets one amount at a time.
_UNIT_FIELDS = "(?P<sign>-)?" + "".join(
    rf"(?:(?P<{unit}>{_AMOUNT}) ?(?:{pattern})\.?,? ?(?:and )?)?" for unit, pattern in _UNIT_PATTERNS.items()
)
_ISO_DURATION = rf"-?p(?:-?{_AMOUNT}[ymwd])*(?:t(?:{_AMOUNT}[hms])+)?"


def parse_durations(texts: pd.Series) -> np.ndarray:
    """Parse durations with units or in ISO 8601 as hours, with NaN for any other text."""
    texts = texts.str.lower().str.replace("\xa0", " ").str.replace(r"^(\d+ ?h) ?([0-5]\d)$", r"\1\2m", regex=True)
    hours = np.full(len(texts), np.nan)
    has_digit = texts.str.contains(r"\d").to_numpy(bool)
    unit_mask = has_digit & texts.str.fullmatch(_UNIT_FIELDS).to_numpy(bool)
    if unit_mask.any():
        hours[unit_mask] = _sum_units(texts[unit_mask])
    iso_mask = has_digit & texts.str.fullmatch(_ISO_DURATION).to_numpy(bool)
    hours[iso_mask] = [_parse_iso_duration(text.upper()) for text in texts[iso_mask]]
    return hours


def _sum_units(texts: pd.Series) -> np.ndarray:
    fields = texts.str.replace(r"(\d),(\d{3}\D)", r"\1\2", regex=True).str.extract(f"^{_UNIT_FIELDS}$")
    seconds = np.zeros(len(texts))
    for unit in _UNIT_PATTERNS:
        amounts = fields[unit].astype("str").str.replace(",", ".").astype(float).fillna(0)
        seconds += amounts.to_numpy() * pd.Timedelta(1, unit).total_seconds()
    return np.asarray(np.where(fields["sign"].isna(), seconds, -seconds) / _HOUR.total_seconds())


@functools.cache
def _get_duration_adapter() -> TypeAdapter[datetime.timedelta]:
    return TypeAdapter(datetime.timedelta)


def _parse_iso_duration(text: str) -> float:
    """Parse one duration with pydantic, since pandas misreads `PT1.5H` and `P1M`."""
    if text.startswith("P-"):  # pandas writes minus one hour as P-1DT23H0M0S.
        days, _, time = text.removeprefix("P-").partition("D")
        return _parse_iso_duration(f"P0D{time}") - _parse_iso_duration(f"P{days}D")
    try:
        return _get_duration_adapter().validate_python(text).total_seconds() / _HOUR.total_seconds()
    except ValidationError:
        return np.nan
