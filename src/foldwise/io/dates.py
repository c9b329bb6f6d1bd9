"""Common text formats of dates, times and durations.

Dates are represented as days since 1970-01-01, and times as hours. The parsers are vectorized over a Series of
strings, which should be the distinct values of a column.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from foldwise.io.durations import parse_durations

EPOCH_YEAR = 1970
# The spreadsheet serial number of 1970-01-01. Spreadsheets count days from the end of 1899.
EPOCH_SERIAL_NUMBER = 25_569
DAYS_PER_YEAR = 365.2425
MONTHS_PER_YEAR = 12
HOURS_PER_DAY = 24
SECONDS_PER_HOUR = 3600
SECONDS_PER_DAY = HOURS_PER_DAY * SECONDS_PER_HOUR
# The latest year that a two-digit year represents.
DEFAULT_LATEST_YEAR = 2049
MIN_COMPACT_DATE = 1900_01_01
MAX_COMPACT_DATE = 2099_12_31
# The placeholders that databases use for "no end" or "no start", such as 9999-12-31.
SENTINEL_DATE_PATTERN = (
    r"(?:9999|9998|2999|3000|4712)[-/.].*|\d+[-/.]\d+[-/.](?:9999|2999|4712)\b.*|000[01]-0[01]-0[01].*"
)

# The patterns below match lower-case text.
_MONTH_NAME = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?"
_UTC_OFFSET = r"[+-]\d\d?(?::?\d\d)?"
_ZONE_NAME = r"(?:z|utc|[a-z]{1,4}t|msk|mes?z|wib|[a-z]+/[a-z_/-]+)"
# `Z`, `+01:00`, `GMT+1`, `Europe/Paris`, `+0100 CET` or `GMT+0100 (Central European Time)`.
_TIME_ZONE = rf" ?(?:{_ZONE_NAME}(?: ?{_UTC_OFFSET})?|{_UTC_OFFSET}(?: {_ZONE_NAME})?)(?: ?[(\[][a-z_/ -]+[)\]])?"
_TIME_OF_DAY = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m)?"
# Without a date, `10:00-12:00` is a range and `10:00 left` has no zone, so fewer zones count.
_CLOCK_ZONE = rf" ?(?:(?:utc|gmt)(?:{_UTC_OFFSET})?|z|[ecmp][sd]?t|[cew]es?t|[bijk]st|a[ecw][sd]t|\+\d\d?(?::?\d\d)?)"
_DAY_COUNT = r" ?(?:days?|d),? \+?"
_DURATION = rf"(?:-?\d+{_DAY_COUNT}\d+:\d\d(?::\d\d)?|-?\d+:[0-5]\d(?::\d\d)?)(?:\.\d+)?"
_TIME_FIELDS = (
    rf"^(?:(?P<days>-?\d+){_DAY_COUNT}|(?P<sign>-))?"
    r"(?P<hour>\d+):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))? ?(?P<period>[ap]m)?"
    rf"(?:{_CLOCK_ZONE})?$"
)
_NUMERIC_DATE = r"(?P<first>\d{1,2})[-/.](?P<second>\d{1,2})[-/.](?P<year>\d{4}|\d\d)"
_DAY_AND_MONTH_NAME = rf"(?:[a-z]+, )?\d{{1,2}}(?:st|nd|rd|th|\.)?[- ]?{_MONTH_NAME}[-, ]*"
_DATE = "|".join(
    [
        r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}",  # 2024-01-31
        r"(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])",  # 2024-01
        r"(?:0?[1-9]|1[0-2])[-/](?:19|20)\d\d",  # 1/2024
        r"\d{1,2}[-/.]\d{1,2}[-/.](?:\d{4}|\d\d)",  # 31.01.2024 or 1/31/24
        rf"{_DAY_AND_MONTH_NAME}(?:\d{{4}}|\d\d)",  # 31 jan 2024
        rf"(?:[a-z]+, )?{_MONTH_NAME}[- ](?:\d{{1,2}}(?:st|nd|rd|th)?,? )?\d{{4}}",  # january 31st, 2024
        rf"{_MONTH_NAME}-\d\d",  # jan-24
    ]
)
_DATE_WITH_TWO_DIGIT_YEAR = (
    rf"^(?P<prefix>\d{{1,2}}[-/.]\d{{1,2}}[-/.]|{_DAY_AND_MONTH_NAME}|{_MONTH_NAME}-)"
    r"(?P<year>\d\d)(?P<suffix>(?:[t ,].*)?)$"
)
_COMPACT_DATE = r"((?:19|20)\d{6})(?:\.0)?"  # 20240131
SERIAL_NUMBER_PATTERN = r"[1-6]\d{4}(?:\.\d+)?"  # 45322
_DAY = rf"(?:{_DATE}|{_WEEKDAY}|\d{{1,2}}[- ]{_MONTH_NAME}|{_MONTH_NAME} \d{{1,2}})"

# Pairs of a pattern and its replacement, which rewrite other notations as those that the patterns above match.
_TIME_REWRITES = (
    ("[\u00a0\u202f ]+", " "),
    (r"(\d ?[ap])\. ?m\.?", r"\1m"),  # 1:15 p.m.
    (r"(^|\d,? )(\d{1,2})\.(\d\d)( ?[ap]m| uhr)", r"\1\2:\3\4"),  # 1.15 pm
    (r"(^|\d,? )(\d{1,2}) ?([ap]m)\b", r"\1\2:00 \3"),  # 1 pm
    (r"(:\d\d) ?(?:uhr|hrs|h)$", r"\1"),  # 13:15 Uhr
)
_CLOCK_REWRITES = (
    (r"^([01]?\d|2[0-4])\.([0-5]\d)\.([0-5]\d)$", r"\1:\2:\3"),  # 13.15.00
    (r"^(\d\d:\d\d:[\d.]+)-\d\d(?::?\d\d)?$", r"\1"),  # 13:15:00-05:00
)
_DATE_REWRITES = (
    (r"^(\d{4}) ?[年년] ?(\d{1,2}) ?[月월] ?(\d{1,2}) ?[日일]", r"\1-\2-\3"),
    (rf"^{_WEEKDAY},? ", ""),
    (" at ", " "),
    (r"(\d,? |\dt)(\d{1,2})\.(\d\d)\.(\d\d)$", r"\1\2:\3:\4"),  # 31/01/2024 13.15.00
    (r"(\d{4},? )(\d{1,2})[.h](\d\d)$", r"\1\2:\3"),  # 31/01/2024 13h15
    (rf"^({_MONTH_NAME} \d{{1,2}}) (\d\d:\d\d.*) (\d{{4}})$", r"\1 \3 \2"),  # jan 31 13:15:00 cet 2024
    (rf"^({_TIME_OF_DAY}),? ({_DATE})$", r"\2 \1"),  # 13:15 31/01/2024
)


def _apply_rewrites(texts: pd.Series, rewrites: Iterable[tuple[str, str]]) -> pd.Series:
    texts = texts.str.lower()
    for pattern, replacement in rewrites:
        texts = texts.str.replace(pattern, replacement, regex=True)
    return texts


def _normalize_times(texts: pd.Series) -> pd.Series:
    return _apply_rewrites(texts, (*_TIME_REWRITES, *_CLOCK_REWRITES))


def _normalize_dates(texts: pd.Series) -> pd.Series:
    return _apply_rewrites(texts, (*_TIME_REWRITES, *_DATE_REWRITES))


def remove_days(texts: pd.Series) -> pd.Series:
    """Remove the day before or after a time of day, as in `01:10 22 Mar` or `Mon 9:30`. The result is lower-case."""
    day_rewrites = ((rf"^{_DAY}[t ,]+({_TIME_OF_DAY})", r"\1"), (rf"^({_TIME_OF_DAY})[ ,]+{_DAY}$", r"\1"))
    return _apply_rewrites(texts, (*_TIME_REWRITES, *day_rewrites))


def is_time_like(texts: pd.Series) -> np.ndarray:
    """Return a mask of the texts that are a time of day, or a duration in the format of pandas or Python."""
    return np.asarray(_normalize_times(texts).str.fullmatch(f"(?:{_TIME_OF_DAY}(?:{_CLOCK_ZONE})?|{_DURATION})"), bool)


def parse_hours(texts: pd.Series) -> np.ndarray:
    """Parse times of day and durations as hours, with NaN for any other text."""
    fields = _normalize_times(texts).str.extract(_TIME_FIELDS)
    days = fields["days"].astype(float).fillna(0)
    hours = fields["hour"].astype(float)
    hours = hours.where(fields["period"].isna(), hours % 12 + 12 * (fields["period"] == "pm"))
    minutes = fields["minute"].astype(float)
    seconds = fields["second"].astype(float).fillna(0)
    total_seconds = (days * HOURS_PER_DAY + hours) * SECONDS_PER_HOUR + minutes * 60 + seconds
    total_seconds = total_seconds.where(fields["sign"].isna(), -total_seconds)
    return np.asarray(np.fmax(total_seconds.to_numpy() / SECONDS_PER_HOUR, parse_durations(texts)))


def is_date_like(texts: pd.Series) -> np.ndarray:
    """Return a mask of the texts that have the format of a date, optionally with a time and a time zone."""
    pattern = f"(?:{_DATE})(?:[t ,]+{_TIME_OF_DAY}(?:{_TIME_ZONE})?)?"
    return np.asarray(_normalize_dates(texts).str.fullmatch(pattern), bool)


def extract_two_digit_years(texts: pd.Series) -> pd.Series:
    """Return the year, from 0 to 99, of each date with a two-digit year, and NaN for any other text."""
    return _normalize_dates(texts).str.extract(_DATE_WITH_TWO_DIGIT_YEAR)["year"].astype(float)


def parse_dates(texts: pd.Series, *, day_first: bool, latest_year: int = DEFAULT_LATEST_YEAR) -> np.ndarray:
    """Parse dates in local time, ignoring any time zone.

    Besides the formats of `is_date_like`, this accepts 20240131 and spreadsheet serial numbers such as 45322.

    Parameters
    ----------
    texts : Series of str
        The texts to parse.
    day_first : bool
        Whether 01/02/2024 is in February. It has no effect on other formats.
    latest_year : int
        The latest year that a two-digit year represents.

    Returns
    -------
    ndarray of shape (len(texts),)
        Days since 1970-01-01, with NaN where a text is not a date.
    """
    compact_dates = texts.str.extract(f"^{_COMPACT_DATE}$", expand=False)
    date_texts = _normalize_dates(texts).where(is_date_like(texts), compact_dates)
    date_texts = _remove_time_zones(date_texts)
    date_texts = _expand_two_digit_years(date_texts, latest_year).str.upper()
    date_texts = _convert_numeric_dates_to_iso(date_texts, day_first=day_first)
    date_texts = _truncate_to_microseconds(date_texts)

    serial_numbers = texts.where(texts.str.fullmatch(SERIAL_NUMBER_PATTERN)).astype(float)
    days = serial_numbers.to_numpy() - EPOCH_SERIAL_NUMBER
    for date_format in ("ISO8601", "mixed"):
        unparsed_mask = np.isnan(days)
        dates = pd.to_datetime(date_texts[unparsed_mask], format=date_format, errors="coerce")
        days[unparsed_mask] = convert_to_days(dates)
    return days


def convert_compact_dates(numbers: np.ndarray) -> np.ndarray | None:
    """Convert numbers such as 20240131 to days since 1970-01-01, or return None unless all of them are such dates."""
    if not len(numbers) or numbers.min() < MIN_COMPACT_DATE or numbers.max() > MAX_COMPACT_DATE or (numbers % 1).any():
        return None
    dates = pd.to_datetime(pd.Series(numbers.astype(int)).astype("str"), format="%Y%m%d", errors="coerce")
    return convert_to_days(dates) if dates.notna().all() else None


def _remove_time_zones(texts: pd.Series) -> pd.Series:
    return texts.str.replace(rf"([t ,]{_TIME_OF_DAY}){_TIME_ZONE}$", r"\1", regex=True)


def _expand_two_digit_years(texts: pd.Series, latest_year: int) -> pd.Series:
    fields = texts.str.extract(_DATE_WITH_TWO_DIGIT_YEAR)
    years = latest_year - (latest_year - fields["year"].astype(float)) % 100
    expanded = fields["prefix"] + years.astype("Int64").astype("str") + fields["suffix"]
    return expanded.fillna(texts)


def _convert_numeric_dates_to_iso(texts: pd.Series, *, day_first: bool) -> pd.Series:
    """Rewrite dates such as 01/02/2024. One with an invalid month becomes missing, or pandas would swap its fields."""
    fields = texts.str.extract(rf"^{_NUMERIC_DATE}(?P<time>\D.*)?$")
    day = fields["first" if day_first else "second"]
    month = fields["second" if day_first else "first"]
    iso_texts = fields["year"] + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + fields["time"].fillna("")
    has_invalid_month = month.astype(float) > MONTHS_PER_YEAR
    return iso_texts.fillna(texts).where(~has_invalid_month)


def _truncate_to_microseconds(texts: pd.Series) -> pd.Series:
    """Drop further digits, because nanosecond resolution would limit the range of years."""
    return texts.str.replace(r"(:\d\d\.\d{6})\d+", r"\1", regex=True)


def convert_to_days(dates: pd.Series) -> np.ndarray:
    """Convert a datetime Series to days since 1970-01-01 in its own time zone, with NaN for NaT."""
    elapsed = dates.dt.tz_localize(None).dt.as_unit("us") - pd.Timestamp(0).as_unit("us")
    days = elapsed / pd.Timedelta(days=1).as_unit("us")
    return np.asarray(days.to_numpy(float, na_value=np.nan))


def convert_days_to_dates(days: np.ndarray) -> pd.DatetimeIndex:
    """Convert days since 1970-01-01 to dates, rounded to the second."""
    return pd.to_datetime(np.round(days * SECONDS_PER_DAY), unit="s")


def convert_days_to_years(days: np.ndarray) -> np.ndarray:
    """Convert days since 1970-01-01 to fractional calendar years."""
    return np.asarray(EPOCH_YEAR + days / DAYS_PER_YEAR)
