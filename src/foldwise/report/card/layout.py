"""Fitting the card's sections to two printed pages, on both A4 and Letter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from foldwise.report.blocks import Section
from foldwise.report.card.entries import Entry, FittedEntry
from foldwise.report.card.measurement import LINE_HEIGHT

MAX_PAGE_COUNT = 2
# In CSS pixels. Letter is shorter than A4.
PAGE_HEIGHT = 948
HEADER_HEIGHT = 44
FOOTER_HEIGHT = 36
SECTION_PADDING = 8
# A page break leaves a part of a line empty, and repeats the headings of a table.
PAGE_BREAK_HEIGHT = 4 * LINE_HEIGHT
# Any content fits under the last of these.
LINE_LIMITS = (16, 12, 9, 7, 6, 5, 4, 3.5, 3, 2.5, 2, 1.75, 1.5, 1.25, 1)


@dataclass(frozen=True)
class CardLayout:
    """The printed `sections`, and the `full_texts` of the entries that they shorten."""

    sections: list[Section]
    full_texts: list[str]


def fit_sections(entries_by_title: Mapping[str, Sequence[Entry]]) -> CardLayout:
    """Lay out the sections that have entries, under the highest line limit with which they fit `MAX_PAGE_COUNT`."""
    for line_limit in LINE_LIMITS:
        fitted_by_title = {
            title: [entry.fit_to_limit(line_limit) for entry in entries]
            for title, entries in entries_by_title.items()
            if entries
        }
        if _estimate_height(list(fitted_by_title.values())) <= MAX_PAGE_COUNT * PAGE_HEIGHT:
            break
    return CardLayout(
        sections=[
            Section(title, blocks=[*entry.blocks for entry in entries]) for title, entries in fitted_by_title.items()
        ],
        full_texts=[entry.full_text for entries in fitted_by_title.values() for entry in entries if entry.full_text],
    )


def _estimate_height(sections: Sequence[Sequence[FittedEntry]]) -> int:
    """Return an upper bound of the height of the printed card, including the space that the page break wastes."""
    position = HEADER_HEIGHT
    for entries in sections:
        position += SECTION_PADDING
        for entry in entries:
            if not entry.is_breakable and position < PAGE_HEIGHT < position + entry.height:
                position = PAGE_HEIGHT + SECTION_PADDING
            position += entry.height
    return position + FOOTER_HEIGHT + PAGE_BREAK_HEIGHT
