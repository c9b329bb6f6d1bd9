"""Time zones: the models see the local time of training's zone, whichever zone a later row is written in.

Times are days since 1970, and offsets are hours ahead of UTC, with NaN for a time without a zone.
"""

import datetime
import zoneinfo
from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.io.dates import HOURS_PER_DAY, convert_days_to_dates, convert_to_days
from foldwise.utils.sampling import sample_indices

# One zone has no more offsets within a table: standard time, daylight saving time and one change of the law.
MAX_OFFSET_COUNT = 3
ZONE_SAMPLE_SIZE = 500
DAYLIGHT_SAVING_HOURS = 1
MINUTES_PER_HOUR = 60

# A time of day that ends in Z, UTC, GMT+1, +01:00 or +0100 CET. An abbreviation alone, as CST, has several meanings.
_OFFSET_PATTERN = (
    r":\d\d(?:\.\d+)? ?(?:[ap]m)? ?"
    r"(?:(?:utc|gmt)? ?(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?:[ (\[]\D*)?|(?P<utc>z|utc|gmt))$"
)
# A faster pattern that every such text matches.
_ZONE_HINT_PATTERN = r"(?i):\d\d.*[zut+-]"


@dataclass(frozen=True)
class TimeZone:
    """The time zone of a training column.

    Attributes
    ----------
    name : str
        The name by which pandas knows the zone, such as `Europe/Berlin` or `UTC+01:00`.
    local_offsets : tuple of float
        The offsets at which a time is local as written. Offsets in text do not determine a zone, so `name` is then
        one zone that explains them, and it converts only the other times.
    """

    name: str
    local_offsets: tuple[float, ...] = ()

    def convert_times(self, days: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Convert times that are written with `offsets` to this zone."""
        zoned_mask = ~np.isnan(days) & ~np.isnan(offsets) & ~np.isin(offsets, self.local_offsets)
        if not zoned_mask.any():
            return days
        utc_days = days[zoned_mask] - offsets[zoned_mask] / HOURS_PER_DAY
        converted = days.copy()
        converted[zoned_mask] += (_compute_zone_offsets(self.name, utc_days) - offsets[zoned_mask]) / HOURS_PER_DAY
        return converted


def get_stored_offsets(dates: pd.Series) -> np.ndarray:
    """Return the offset of each value of a datetime Series."""
    if dates.dt.tz is None:
        return np.full(len(dates), np.nan)
    offset_days = convert_to_days(dates) - convert_to_days(dates.dt.tz_convert("UTC"))
    return np.asarray(np.round(offset_days * HOURS_PER_DAY * MINUTES_PER_HOUR) / MINUTES_PER_HOUR)


def extract_offsets(texts: pd.Series) -> np.ndarray:
    """Return the offset with which each text ends."""
    if not texts.str.contains(_ZONE_HINT_PATTERN).any():
        return np.full(len(texts), np.nan)
    fields = texts.str.lower().str.extract(_OFFSET_PATTERN)
    magnitudes = fields["hours"].astype(float) + fields["minutes"].astype(float).fillna(0) / MINUTES_PER_HOUR
    offsets = magnitudes.where(fields["sign"] != "-", -magnitudes)
    return np.asarray(offsets.mask(fields["utc"].notna(), 0.0), float)


def infer_time_zone(days: np.ndarray, offsets: np.ndarray) -> TimeZone | None:
    """Return a zone that has these offsets at these local times, or None if there are none or no zone has all."""
    zoned_mask = ~np.isnan(days) & ~np.isnan(offsets)
    offsets = offsets[zoned_mask]
    distinct_offsets = np.unique(offsets).tolist()
    if not 0 < len(distinct_offsets) <= MAX_OFFSET_COUNT:
        return None
    if len(distinct_offsets) == 1:
        return _create_fixed_zone(distinct_offsets[0])
    indices = sample_indices(len(offsets), ZONE_SAMPLE_SIZE, random_state=0)
    utc_days = (days[zoned_mask] - offsets / HOURS_PER_DAY)[indices]
    for name in sorted(zoneinfo.available_timezones()):
        if np.array_equal(_compute_zone_offsets(name, utc_days), offsets[indices]):
            return TimeZone(name, tuple(filter(None, distinct_offsets)))
    return None


def _create_fixed_zone(offset: float) -> TimeZone:
    """Create the zone of one offset. Unless that is UTC, another season may differ from it by an hour."""
    name = str(datetime.timezone(datetime.timedelta(hours=offset)))
    seasonal_offsets = (offset - DAYLIGHT_SAVING_HOURS, offset + DAYLIGHT_SAVING_HOURS) if offset else ()
    return TimeZone(name, tuple(filter(None, seasonal_offsets)))


def _compute_zone_offsets(zone_name: str, utc_days: np.ndarray) -> np.ndarray:
    return get_stored_offsets(pd.Series(convert_days_to_dates(utc_days).tz_localize("UTC").tz_convert(zone_name)))
