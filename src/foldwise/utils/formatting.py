"""Formatting of numbers, lists and suggestions for messages, the verdict and the report."""

import difflib
from collections.abc import Iterable, Sequence

# Ranges of the absolute value, each from its first bound up to but excluding its second.
THREE_DECIMALS_RANGE = (0.01, 100)
NO_DECIMALS_RANGE = (100, 1e12)
MAX_LISTED_CHOICES = 40


def format_number(value: float) -> str:
    """Format a score or a target value with a precision that suits its magnitude.

    A proportion gets three decimals, a number such as a price none, and a very small or very large number three
    significant digits.
    """
    if _has_magnitude_in(value, NO_DECIMALS_RANGE):
        return f"{value:,.0f}"
    if value == 0 or _has_magnitude_in(value, THREE_DECIMALS_RANGE):
        return f"{value:.3f}"
    return f"{value:.3g}"


def format_feature_value(value: float) -> str:
    """Format a feature's value with two decimals, or with four significant digits if that is more precise.

    It has no trailing zeros and no thousands separator, since it may be a count, a year or a code.
    """
    rounded = min(round(value, 2), float(f"{value:.4g}"), key=lambda candidate: abs(candidate - value))
    return f"{rounded:.15g}"


def _has_magnitude_in(value: float, bounds: tuple[float, float]) -> bool:
    low, high = bounds
    return low <= abs(value) < high


def format_interval(score: float, low: float, high: float) -> str:
    """Format a score with its confidence interval, as in `0.812 (95% interval 0.790 to 0.834)`."""
    return f"{format_number(score)} (95% interval {format_number(low)} to {format_number(high)})"


def format_count(count: int, noun: str) -> str:
    """Format a count with a noun that has a regular plural, as in `1 row` and `1,200 rows`."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def format_values(values: Iterable[object], max_count: int = 5) -> str:
    """List the `repr` of the first `max_count` values and count the others, as in `'a', 'b' and 3 more`."""
    items = list(values)
    text = ", ".join(repr(item) for item in items[:max_count])
    if len(items) <= max_count:
        return text
    return f"{text} and {len(items) - max_count:,} more"


def join_words(items: Sequence[str], max_count: int = 6) -> str:
    """Join one or more items as in `a, b and c`. With more than `max_count`, the last term counts the others."""
    if len(items) > max_count:
        listed_count = max_count - 1
        items = [*items[:listed_count], f"{len(items) - listed_count} more"]
    *leading_items, last_item = items
    if not leading_items:
        return last_item
    return f"{', '.join(leading_items)} and {last_item}"


def format_suggestion(name: str, choices: Iterable[str], *, introduction: str = "The choices are") -> str:
    """Return a sentence that suggests the choice closest to `name`, or lists the choices if none is close."""
    choices_by_key = {choice.casefold(): choice for choice in choices}
    if not choices_by_key:
        return "There are none to choose from."
    close_keys = difflib.get_close_matches(name.casefold(), choices_by_key, n=1)
    if close_keys:
        return f"Did you mean {choices_by_key[close_keys[0]]!r}?"
    return f"{introduction} {format_values(choices_by_key.values(), MAX_LISTED_CHOICES)}."
