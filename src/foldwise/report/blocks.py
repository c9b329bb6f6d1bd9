"""The content of a page. `templates/blocks.html` renders each block by its `block_type`."""

import base64
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import ClassVar, Self, TypedDict

import numpy as np


class TextStyle(StrEnum):
    """The CSS class of a paragraph."""

    NORMAL = ""
    LEAD = "lead"
    ASIDE = "aside"
    WARNING = "warning"
    CAVEAT = "caveat"
    QUOTE = "quote"
    SCREEN_ONLY = "screen-only"


@dataclass
class TextBlock:
    """A paragraph, in which backticks mark code."""

    block_type: ClassVar[str] = "text"
    text: str
    style: TextStyle


@dataclass
class PlaceholderBlock:
    """An empty element, which a later job fills in the written file."""

    block_type: ClassVar[str] = "placeholder"
    html_id: str


@dataclass
class DefinitionsBlock:
    """A list of terms with their definitions, in which backticks mark code if `has_inline_code` is True."""

    block_type: ClassVar[str] = "definitions"
    definitions: Mapping[str, str]
    has_inline_code: bool = True


@dataclass
class Bar:
    """One bar of a bar chart. `relative_length` is 1 for the longest."""

    label: str
    value_text: str
    relative_length: float


@dataclass
class BarChartBlock:
    """A bar chart in plain HTML."""

    block_type: ClassVar[str] = "bar_chart"
    bars: list[Bar]


@dataclass
class PlottedInterval:
    """A difference with its confidence bounds, as fractions of the width of an axis, and in words as `text`."""

    low: float
    value: float
    high: float
    text: str


@dataclass
class EffectScale:
    """The axis of one metric in an `EffectsBlock`. Zero and the bounds of the margin are fractions of its width."""

    title: str
    zero: float
    margin_low: float
    margin_high: float


@dataclass
class EffectRow:
    """One component in an `EffectsBlock`.

    Attributes
    ----------
    component, description : str
        Its name, and what it does.
    model_weight : float
        The total weight of the final model's pipelines that use it.
    intervals : list of PlottedInterval or None
        One per scale. None where nothing is drawn.
    style : str
        The CSS class of the outcome.
    outcome : str
        The outcome in words.
    """

    component: str
    description: str
    model_weight: float
    intervals: list[PlottedInterval | None]
    style: str
    outcome: str


@dataclass
class EffectsBlock:
    """A forest plot in plain HTML, with a group of rows under each axis title."""

    block_type: ClassVar[str] = "effects"
    scales: list[EffectScale]
    rows_by_title: dict[str, list[EffectRow]]


@dataclass
class CodeBlock:
    """Preformatted text, collapsed under its title."""

    block_type: ClassVar[str] = "code"
    title: str
    text: str


@dataclass
class EmbeddedFigure:
    """An SVG image with its caption."""

    svg_base64: str
    caption: str
    width_inches: float

    @classmethod
    def from_svg(cls, svg: bytes, *, caption: str, width_inches: float) -> Self:
        """Embed the content of an SVG file."""
        return cls(base64.b64encode(svg).decode(), caption, round(width_inches, 2))


@dataclass
class FigureRowBlock:
    """Consecutive figures, which share a row as far as they fit."""

    block_type: ClassVar[str] = "figure_row"
    figures: list[EmbeddedFigure]


@dataclass
class TableColumn:
    """A column of a table. A numeric one is right-aligned. The first click sorts it so that the best value is first."""

    heading: str
    is_numeric: bool
    sorts_descending: bool = False


@dataclass
class TableCell:
    """A formatted value. `sort_value` is None unless it is a number. A `badge` follows a pipeline's name."""

    text: str
    sort_value: float | None = None
    is_pipeline_button: bool = False
    badge: str = ""


class SerializedSwarm(TypedDict):
    """A beeswarm plot as `templates/report.js` draws it, in integer coordinates.

    `points` maps a color, or "missing", to the alternating x and y of its points. Row i is centered at
    y = (i + 0.5) × `rowHeight`. `ticks` holds pairs of an x and its label.
    """

    labels: list[str]
    width: int
    rowHeight: int
    zero: int
    ticks: list[tuple[int, str]]
    points: dict[str, list[int]]


class SerializedPanel(TypedDict):
    """A `DetailPanel` as `templates/report.js` reads it."""

    caption: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str | int]]
    opacities: list[list[int]]
    swarm: SerializedSwarm | None


@dataclass
class DetailPanel:
    """A small table or plot that the page's script renders when the reader opens a pipeline.

    Attributes
    ----------
    caption : str
        The text above the table.
    headings : sequence of str
        The column headings, if any.
    rows : sequence of sequence
        Each row's label, followed by its values.
    intensities : ndarray of shape (n_rows, n_values), optional
        The background intensity of each value, from 0 to 1.
    swarm : SerializedSwarm, optional
        A plot in place of the table.
    """

    caption: str
    headings: Sequence[str] = ()
    rows: Sequence[Sequence[str | int]] = ()
    intensities: np.ndarray | None = None
    swarm: SerializedSwarm | None = None

    def to_dict(self) -> SerializedPanel:
        """Return the JSON form, with the intensities as integer percentages."""
        opacities = []
        if self.intensities is not None:
            opacities = np.round(100 * self.intensities).astype(int).tolist()
        return SerializedPanel(
            caption=self.caption, headings=self.headings, rows=self.rows, opacities=opacities, swarm=self.swarm
        )


@dataclass
class TableBlock:
    """A sortable table. Its CSV file, named `name`, has `total_row_count` rows, which may be more than `rows`."""

    block_type: ClassVar[str] = "table"
    name: str
    caption: str
    columns: list[TableColumn]
    rows: list[list[TableCell]]
    total_row_count: int
    is_collapsed: bool = False
    panels_by_pipeline: dict[str, list[SerializedPanel]] = field(default_factory=dict)


@dataclass
class StaticTableBlock:
    """A table that needs no script and has no file."""

    block_type: ClassVar[str] = "static_table"
    name: str
    columns: list[TableColumn]
    rows: list[list[TableCell]]


@dataclass
class Section:
    """A titled part of a page or of another section. Its `conclusion` stays visible while it is collapsed."""

    block_type: ClassVar[str] = "subsection"
    title: str
    conclusion: str = ""
    blocks: list[Block] = field(default_factory=list)

    @property
    def html_id(self) -> str:
        """The value of the element's `id` attribute."""
        return "-".join(re.findall(r"\w+", self.title.lower()))


Block = (
    Section
    | TextBlock
    | PlaceholderBlock
    | DefinitionsBlock
    | BarChartBlock
    | EffectsBlock
    | CodeBlock
    | FigureRowBlock
    | TableBlock
    | StaticTableBlock
)
