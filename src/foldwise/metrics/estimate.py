"""A score with its confidence interval. This module imports no numpy."""

import math
from operator import is_none

from pydantic import Field

from foldwise.utils.formatting import format_interval, format_number
from foldwise.utils.records import Record


class Estimate(Record):
    """A score with its 95% confidence interval, or with the reason why it has none.

    Attributes
    ----------
    score : float
        The point estimate.
    low, high : float or None
        The bounds of the interval. Both are None if the rows do not support one.
    row_count : int
        The number of rows that were scored.
    effective_row_count : float or None
        Kish's effective number of those rows, if their weights differ. Otherwise it is omitted.
    no_interval_reason : str or None
        Why there is no interval, as a clause. It is omitted from the JSON if there is one.
    past_score : float or None
        The score of those rows, if `score` extrapolates its trend to the next period. Otherwise it is omitted.
    """

    score: float
    low: float | None
    high: float | None
    row_count: int = Field(alias="rows")
    effective_row_count: float | None = Field(default=None, alias="effective_rows", exclude_if=is_none)
    no_interval_reason: str | None = Field(default=None, exclude_if=is_none)
    past_score: float | None = Field(default=None, exclude_if=is_none)

    @property
    def measured_score(self) -> float:
        """The score of the scored rows, without extrapolation."""
        return self.score if self.past_score is None else self.past_score

    @property
    def has_interval(self) -> bool:
        """Whether `low` and `high` are numbers."""
        return self.low is not None and self.high is not None

    def get_bounds(self) -> tuple[float, float]:
        """Return `low` and `high`, with NaN in place of None, for tables and arithmetic."""
        if self.low is None or self.high is None:
            return math.nan, math.nan
        return self.low, self.high

    def format(self) -> str:
        """Return the score as text, with its interval or the reason why it has none."""
        if not self.has_interval:
            return f"{format_number(self.score)} (no interval: {self.no_interval_reason})"
        text = format_interval(self.score, *self.get_bounds())
        if self.past_score is None:
            return text
        return f"{text.removesuffix(')')}; extrapolated from {format_number(self.past_score)} in past periods)"
