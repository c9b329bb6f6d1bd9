"""The color-blind-safe palette and the label helpers that all figures share."""

from collections.abc import Sequence
from typing import Any

# The palette of Okabe and Ito.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
PURPLE = "#CC79A7"
SKY_BLUE = "#56B4E9"
RED = "#D55E00"
BLACK = "#000000"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, SKY_BLUE, RED, BLACK)
GRAY = "#999999"

# These distinguish series once the palette repeats.
LINE_STYLES = ("-", "--", ":", "-.")
MARKERS = "os^Dv<>P"

INCHES_PER_CHARACTER = 0.075
LABEL_PADDING_INCHES = 0.15
# CJK and other double-width characters start at this code point.
FIRST_WIDE_CODE_POINT = 0x2E80


def get_line_style(series_index: int) -> dict[str, Any]:
    """Return the `Axes.plot` keyword arguments for a series that is drawn as a line."""
    cycle_index, color_index = divmod(series_index, len(PALETTE))
    return {"color": PALETTE[color_index], "linestyle": LINE_STYLES[cycle_index % len(LINE_STYLES)]}


def get_marker_style(series_index: int) -> dict[str, Any]:
    """Return the `Axes.plot` keyword arguments for a series that is drawn as points."""
    return {
        "color": PALETTE[series_index % len(PALETTE)],
        "marker": MARKERS[series_index % len(MARKERS)],
        "linestyle": "",
    }


def truncate_label(label: object, max_length: int = 32) -> str:
    """Collapse the whitespace of `label`, and replace its middle with an ellipsis if it exceeds `max_length`."""
    text = " ".join(str(label).split())
    if len(text) <= max_length:
        return text
    prefix_length = max_length // 2
    suffix_length = (max_length - 1) // 2
    return f"{text[:prefix_length]}…{text[len(text) - suffix_length :]}"


def estimate_label_width(labels: Sequence[str]) -> float:
    """Estimate the width of the longest label in inches, including padding."""
    return INCHES_PER_CHARACTER * max(map(_get_display_length, labels)) + LABEL_PADDING_INCHES


def _get_display_length(label: str) -> int:
    wide_character_count = sum(ord(character) >= FIRST_WIDE_CODE_POINT for character in label)
    return len(label) + wide_character_count
