"""Shortening the entries of the model card."""

import re

import numpy as np
import pandas as pd

from foldwise.report.card.entries import ListEntry, TableEntry, TextEntry, WarningsEntry
from foldwise.report.card.measurement import LINE_HEIGHT


def test_list_counts_the_items_that_it_omits():
    entry = ListEntry("Columns:", [f"x{number}" for number in range(2_000)], source="final.json", unlisted_count=7)
    fitted = entry.fit_to_limit(2)
    *items, remainder = fitted.blocks[0].definitions["Columns:"].split("; ")
    assert items == entry.items[: len(items)]
    assert remainder == f"and {2_007 - len(items):,} more, in final.json"
    assert fitted.height < 3 * LINE_HEIGHT


def test_long_text_names_the_file_with_the_rest():
    fitted = TextEntry("word " * 500, source="the config").fit_to_limit(1)
    assert fitted.blocks[0].text.endswith("… (continued in the config)")
    assert fitted.full_text.split() == ["word"] * 500


def test_short_text_has_no_separate_full_text():
    assert TextEntry("two\nlines").fit_to_limit(1).full_text == ""


def test_omitted_warnings_are_counted():
    warnings = [f"Warning {number}." for number in range(50)]
    *shown, remainder = [block.text for block in WarningsEntry(warnings).fit_to_limit(1).blocks]
    assert shown == warnings[: len(shown)]
    assert re.fullmatch(f"And {50 - len(shown)} more warnings, in verdict.json.", remainder)


def test_table_keeps_the_lowest_ranks_in_their_original_order():
    frame = pd.DataFrame({"name": list("abcdefg")})
    entry = TableEntry("scores", frame, ranks=np.array([9, 4, 3, 8, 2, 1, 0]), selection_description="lowest")
    table, remainder = entry.fit_to_limit(1).blocks
    assert [row[0].text for row in table.rows] == list("bcefg")
    assert remainder.text.endswith("and 2 more, in report/scores.csv.")
