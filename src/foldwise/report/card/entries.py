"""The entries of the model card. Each can be shortened to a line limit, and then names the file that has the rest."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import override

import numpy as np
import pandas as pd

from foldwise.report.blocks import (
    Block,
    DefinitionsBlock,
    EmbeddedFigure,
    FigureRowBlock,
    StaticTableBlock,
    TextBlock,
    TextStyle,
)
from foldwise.report.card.measurement import (
    ELLIPSIS,
    LINE_HEIGHT,
    LINE_WIDTH,
    count_lines,
    measure_width,
    truncate_text,
)
from foldwise.report.tables import build_columns, format_rows
from foldwise.utils.formatting import format_count

BLOCK_MARGIN = 2
FIGURE_HEIGHT = 168
# Less than LINE_WIDTH, so that a text that is cut to n times this width usually wraps to n lines.
FILLED_LINE_WIDTH = 550
# A bold term is this much wider than a regular one.
BOLD_WIDTH_FACTOR = 1.2
WARNING_WIDTH = LINE_WIDTH - 12
# These two multiply the line limit.
WARNING_LINES_FACTOR = 9
TABLE_ROWS_FACTOR = 5

MIN_LINES_PER_WARNING = 3
TABLE_HEADING_LINE_COUNT = 3


@dataclass(frozen=True)
class FittedEntry:
    """An entry under a line limit.

    Attributes
    ----------
    blocks : list of Block
        What is printed.
    height : int
        An upper bound of its printed height, in CSS pixels.
    full_text : str
        The complete text if `blocks` omit a part of it, and otherwise empty.
    is_breakable : bool
        Whether a page break may divide it.
    """

    blocks: list[Block]
    height: int
    _: KW_ONLY
    full_text: str = ""
    is_breakable: bool = True


class Entry(ABC):
    """A part of a section."""

    @abstractmethod
    def fit_to_limit(self, line_limit: float) -> FittedEntry:
        """Return the entry with a height that is bounded by a multiple of `line_limit`, whatever its content."""


@dataclass(frozen=True)
class TextEntry(Entry):
    """A paragraph.

    Attributes
    ----------
    text : str
        With a `term` it is literal. Without one, backticks mark code.
    term : str
        The label before the text.
    source : str
        The file that has the complete text.
    limit_factor : int
        The multiple of the line limit that it may fill.
    """

    text: str
    _: KW_ONLY
    term: str = ""
    source: str = "verdict.json"
    limit_factor: int = 1

    @override
    def fit_to_limit(self, line_limit: float) -> FittedEntry:
        max_width = self.limit_factor * line_limit * FILLED_LINE_WIDTH - _measure_term(self.term)
        return _fit_paragraph(self.term, _shorten_text(self.text, max_width, self.source), self.text)


@dataclass(frozen=True)
class ListEntry(Entry):
    """A labelled list of literal items, of which the first are shown.

    Attributes
    ----------
    term : str
        The label before the items.
    items : sequence of str
        At least one.
    source : str
        The file that has all items.
    unlisted_count : int
        The number of further items that `source` has.
    limit_factor : int
        The multiple of the line limit that it may fill.
    """

    term: str
    items: Sequence[str]
    _: KW_ONLY
    source: str
    unlisted_count: int = 0
    limit_factor: int = 1

    @override
    def fit_to_limit(self, line_limit: float) -> FittedEntry:
        max_width = self.limit_factor * line_limit * FILLED_LINE_WIDTH - _measure_term(self.term)
        full_text = self._join_items(self.items)
        if measure_width(full_text) <= max_width:
            return _fit_paragraph(self.term, full_text, full_text)

        max_width -= measure_width(self._join_items([""]))
        items: list[str] = []
        for item in self.items:
            shown_item = truncate_text(_collapse_whitespace(item), min(max_width, 2 * FILLED_LINE_WIDTH))
            if measure_width("; ".join([*items, shown_item])) > max_width:
                break
            items.append(shown_item)
        return _fit_paragraph(self.term, self._join_items(items), full_text)

    def _join_items(self, items: Sequence[str]) -> str:
        omitted_count = len(self.items) + self.unlisted_count - len(items)
        remainder = [f"and {omitted_count:,} more, in {self.source}"] if omitted_count else []
        return "; ".join([*items, *remainder])


@dataclass(frozen=True)
class WarningsEntry(Entry):
    """The verdict's warnings, at least one. Long ones are shortened before any is omitted."""

    warnings: Sequence[str]

    @override
    def fit_to_limit(self, line_limit: float) -> FittedEntry:
        max_line_count = WARNING_LINES_FACTOR * line_limit
        max_width = max(MIN_LINES_PER_WARNING, max_line_count // len(self.warnings)) * FILLED_LINE_WIDTH
        texts: list[str] = []
        line_count = 0.0
        for warning in self.warnings:
            text = _shorten_text(warning, max_width, "verdict.json")
            line_count += measure_width(text) // FILLED_LINE_WIDTH + 1
            if texts and line_count > max_line_count + MIN_LINES_PER_WARNING:
                texts.append(f"And {format_count(len(self.warnings) - len(texts), 'more warning')}, in verdict.json.")
                break
            texts.append(text)
        return FittedEntry(
            [TextBlock(text, TextStyle.WARNING) for text in texts],
            sum(LINE_HEIGHT * count_lines(text, line_width=WARNING_WIDTH) + BLOCK_MARGIN for text in texts),
            full_text="" if texts == list(map(_collapse_whitespace, self.warnings)) else "\n".join(self.warnings),
        )


@dataclass(frozen=True)
class TableEntry(Entry):
    """A table with one line per row.

    Attributes
    ----------
    name : str
        The stem of the report's CSV file that has all rows.
    frame : DataFrame
        The rows, in the order in which they are shown.
    ranks : ndarray of shape (n_rows,)
        Where rows must be omitted, those with the lowest ranks remain.
    selection_description : str
        What those rows are, as in "with the worst scores".
    """

    name: str
    frame: pd.DataFrame
    _: KW_ONLY
    ranks: np.ndarray
    selection_description: str

    @override
    def fit_to_limit(self, line_limit: float) -> FittedEntry:
        indices = np.sort(np.argsort(self.ranks, kind="stable")[: int(TABLE_ROWS_FACTOR * line_limit)])
        rows = format_rows(self.frame.iloc[indices])
        columns = build_columns(self.frame, rows, raw_headings=False, headings={})
        blocks: list[Block] = [StaticTableBlock(self.name, columns, rows)]
        height = LINE_HEIGHT * (TABLE_HEADING_LINE_COUNT + len(rows)) + BLOCK_MARGIN
        if len(rows) == len(self.frame):
            return FittedEntry(blocks, height)
        text = (
            f"These are the {len(rows)} {self.selection_description}; and {len(self.frame) - len(rows):,} more, in "
            f"report/{self.name}.csv."
        )
        remainder = _fit_paragraph("", text, text)
        return FittedEntry([*blocks, *remainder.blocks], height + remainder.height)


@dataclass(frozen=True)
class FigureEntry(Entry):
    """A figure of `FIGURE_HEIGHT`, beside a caption that is no higher."""

    figure: EmbeddedFigure

    @override
    def fit_to_limit(self, line_limit: float) -> FittedEntry:
        return FittedEntry([FigureRowBlock([self.figure])], FIGURE_HEIGHT + BLOCK_MARGIN, is_breakable=False)


def _collapse_whitespace(text: str) -> str:
    return " ".join(text.split())


def _measure_term(term: str) -> float:
    return BOLD_WIDTH_FACTOR * measure_width(term)


def _shorten_text(text: str, max_width: float, source: str) -> str:
    return truncate_text(_collapse_whitespace(text), max_width, suffix=f"{ELLIPSIS} (continued in {source})")


def _fit_paragraph(term: str, text: str, full_text: str) -> FittedEntry:
    block = DefinitionsBlock({term: text}, has_inline_code=False) if term else TextBlock(text, TextStyle.NORMAL)
    height = LINE_HEIGHT * count_lines(text, indent=_measure_term(term)) + BLOCK_MARGIN
    is_complete = text.split() == full_text.split()
    return FittedEntry([block], height, full_text="" if is_complete else f"{term} {full_text}".strip())
