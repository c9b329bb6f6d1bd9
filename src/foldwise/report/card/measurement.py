"""Upper bounds of the printed size of text, in CSS pixels. The constants mirror `templates/model_card.css`.

Text is measured in DejaVu Sans, which matplotlib includes, and which is wider than the other common system fonts.
"""

import functools
from pathlib import Path

import matplotlib as mpl
from matplotlib.ft2font import FT2Font, LoadFlags

FONT_SIZE = 11
LINE_HEIGHT = 14
# Beside the section titles on A4, which is narrower than Letter.
LINE_WIDTH = 610
# Glyph widths are multiplied by this, since a browser may round them to whole pixels.
WIDTH_SAFETY_FACTOR = 1.04
# In em. It covers the fallback fonts for CJK characters and emoji.
MISSING_GLYPH_WIDTH = 1.25
ELLIPSIS = "…"


@functools.cache
def _load_font() -> FT2Font:
    font = FT2Font(str(Path(mpl.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")))
    font.set_size(FONT_SIZE, 72)
    return font


@functools.cache
def _measure_character(character: str) -> float:
    font = _load_font()
    if not font.get_char_index(ord(character)):
        return MISSING_GLYPH_WIDTH * FONT_SIZE
    fixed_point_width = font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance
    return WIDTH_SAFETY_FACTOR * fixed_point_width / 2**16


def measure_width(text: str) -> float:
    """Return the width of `text` on one line."""
    return sum(map(_measure_character, text))


def count_lines(text: str, *, indent: float = 0, line_width: float = LINE_WIDTH) -> int:
    """Return the number of lines of `text`, of which the first starts at `indent`.

    It wraps at spaces, and within any word that is wider than `line_width`.
    """
    line_count = 1
    used_width = indent
    for word in text.split():
        if used_width and used_width + measure_width(word) > line_width:
            line_count += 1
            used_width = 0
        for character_width in map(_measure_character, word):
            if used_width + character_width > line_width:
                line_count += 1
                used_width = 0
            used_width += character_width
        used_width += measure_width(" ")
    return line_count


def truncate_text(text: str, max_width: float, suffix: str = ELLIPSIS) -> str:
    """Return `text` if it is at most `max_width` wide, and otherwise its start and `suffix`, which together are."""
    if measure_width(text) <= max_width:
        return text
    width = measure_width(suffix)
    length = 0
    while (width := width + _measure_character(text[length])) <= max_width:
        length += 1
    return text[:length] + suffix
