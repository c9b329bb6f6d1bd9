"""A study's verdict, for a terminal or a notebook."""

import html
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from foldwise.api.printable import PrintableDict
from foldwise.diagnostics.headline import EFFECT_COLUMNS, EFFECTS_CAPTION, Headline
from foldwise.utils.formatting import format_number


class PrintableVerdict(PrintableDict):
    """The content of `results/verdict.json`, by its keys there. It prints as its headline, followed by its details.

    Parameters
    ----------
    values : mapping
        The content of the file.
    changes : sequence of str, optional
        The paragraphs on what changed since the previous run.
    """

    def __init__(self, values: Mapping[str, Any], *, changes: Sequence[str] = ()) -> None:
        super().__init__(values)
        self._changes = changes

    def list_headline_blocks(self) -> list[str | pd.DataFrame]:
        """Return the paragraphs and the table of the headline."""
        blocks = [self["headline"], *(f"Warning: {warning}" for warning in self["doubts"])]
        if "answer" not in self:  # Formats 1 and 2 have none.
            return blocks
        headline = Headline.from_dict(self["answer"])
        blocks += [*headline.caveats, *self._changes]
        if headline.effects:
            rows = [effect.format_row() for effect in headline.effects]
            table = pd.DataFrame(rows, columns=EFFECT_COLUMNS).set_index(EFFECT_COLUMNS[0])
            blocks += [f"{EFFECTS_CAPTION}:", table.rename_axis(index=None)]
        return [*blocks, *headline.describe_effects(), *headline.describe_alternative()]

    def __repr__(self) -> str:
        return format_text([*self.list_headline_blocks(), "Details:", *self["details"]])

    def _repr_html_(self) -> str:
        details = f"<details><summary>Details</summary>{format_html(self['details'])}</details>"
        return format_html(self.list_headline_blocks()) + details


def format_text(blocks: Sequence[str | pd.DataFrame]) -> str:
    """Join paragraphs and tables as plain text."""
    return "\n\n".join(
        block if isinstance(block, str) else block.to_string(float_format=format_number) for block in blocks
    )


def format_html(blocks: Sequence[str | pd.DataFrame]) -> str:
    """Join paragraphs and tables as HTML."""
    return "".join(
        f"<p>{html.escape(block)}</p>" if isinstance(block, str) else block.to_html(float_format=format_number)
        for block in blocks
    )
