"""The layout of a run's closing lines, which fit in `MAX_LINE_COUNT` lines of `MAX_LINE_WIDTH` characters."""

import itertools
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

MAX_LINE_COUNT = 15
MAX_LINE_WIDTH = 100
ELLIPSIS = " ..."
CONTINUATION_INDENT = "  "
COLUMN_SEPARATOR = "  "
# A short span of code, such as a config line, is not wrapped, so that it can be copied.
CODE_PATTERN = re.compile(r"`[^`]{1,70}`")
NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"


class Section(Protocol):
    """A part of the closing lines that can be shortened."""

    def format_lines(self, max_line_count: int) -> list[str]:
        """Return at most `max_line_count` lines, which is at least 1, of at most `MAX_LINE_WIDTH` characters."""


@dataclass(eq=False)
class TextSection:
    """Paragraphs. If they do not fit, the longest are truncated first, and then the last are omitted.

    Attributes
    ----------
    paragraphs : sequence of str
        Each starts on a new line.
    overflow_note : str
        If not empty, the last line when any paragraph is truncated or omitted.
    """

    paragraphs: Sequence[str]
    overflow_note: str = ""

    def format_lines(self, max_line_count: int) -> list[str]:
        """Return at most `max_line_count` lines."""
        required_counts = [len(_wrap_text(paragraph)) for paragraph in self.paragraphs]
        footer = []
        if sum(required_counts) > max_line_count and self.overflow_note:
            footer = _wrap_text(self.overflow_note, max_line_count=1)
        line_counts = _distribute_evenly(required_counts, max_line_count - len(footer))
        lines = []
        for paragraph, line_count in zip(self.paragraphs, line_counts, strict=True):
            if line_count:
                lines += _wrap_text(paragraph, line_count)
        return lines + footer


@dataclass(eq=False)
class TableSection:
    """A table with aligned columns. If it does not fit, its last rows are omitted and its widest columns truncated.

    Attributes
    ----------
    headings : sequence of str
        The first says how many of the rows are shown, unless all are.
    rows : sequence of sequence of str
        The most important first. A table without rows has no lines.
    """

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]

    def format_lines(self, max_line_count: int) -> list[str]:
        """Return at most `max_line_count` lines."""
        rows = self.rows[: max_line_count - 1]
        if not rows:
            return []
        headings = list(self.headings)
        if len(rows) < len(self.rows):
            headings[0] += f" ({len(rows)} of {len(self.rows)})"
        table = [headings, *rows]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        widths = _distribute_evenly(widths, MAX_LINE_WIDTH - len(COLUMN_SEPARATOR) * (len(widths) - 1))
        return [COLUMN_SEPARATOR.join(map(_fit_to_width, row, widths, strict=True)).rstrip() for row in table]


def fit_sections(sections: Sequence[Section], allocations: Sequence[tuple[Section, int]]) -> list[str]:
    """Return at most `MAX_LINE_COUNT` lines of `sections`, in their order.

    Parameters
    ----------
    sections : sequence of Section
        In the order of display.
    allocations : sequence of (Section, int)
        By falling priority, a section and the number of lines to which it may grow if they are still free.
    """
    lines_by_section: dict[Section, list[str]] = {section: [] for section in sections}
    for section, max_line_count in allocations:
        other_count = sum(len(lines) for other, lines in lines_by_section.items() if other is not section)
        line_count = min(max_line_count, MAX_LINE_COUNT - other_count)
        if line_count > len(lines_by_section[section]):
            lines_by_section[section] = section.format_lines(line_count)
    return [*lines for lines in lines_by_section.values()]


def _wrap_text(text: str, max_line_count: int | None = None) -> list[str]:
    text = CODE_PATTERN.sub(lambda match: match[0].replace(" ", NO_BREAK_SPACE), " ".join(text.split()))
    lines = textwrap.wrap(
        text,
        MAX_LINE_WIDTH,
        subsequent_indent=CONTINUATION_INDENT,
        break_on_hyphens=False,
        max_lines=max_line_count,
        placeholder=ELLIPSIS,
    )
    return [line.replace(NO_BREAK_SPACE, " ") for line in lines]


def _distribute_evenly(required_counts: Sequence[int], total_count: int) -> list[int]:
    """Hand out `total_count` units one at a time, in turns, until each item has its required count."""
    turns = (
        index
        for round_index in range(max(required_counts, default=0))
        for index, required_count in enumerate(required_counts)
        if round_index < required_count
    )
    counts = [0] * len(required_counts)
    for index in itertools.islice(turns, total_count):
        counts[index] += 1
    return counts


def _fit_to_width(text: str, width: int) -> str:
    marker = ELLIPSIS.strip()
    return text.ljust(width) if len(text) <= width else text[: width - len(marker)] + marker
