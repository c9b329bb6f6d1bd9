"""A builder for self-contained HTML pages."""

import datetime
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from foldwise.io.writers import write_summary_csv
from foldwise.metrics.base import Metric
from foldwise.report.blocks import (
    Bar,
    BarChartBlock,
    Block,
    CodeBlock,
    DefinitionsBlock,
    DetailPanel,
    EmbeddedFigure,
    FigureRowBlock,
    Section,
    TableBlock,
    TextBlock,
    TextStyle,
)
from foldwise.report.plots.figures import save_figure
from foldwise.report.rendering import render_template
from foldwise.report.tables import build_columns, format_rows
from foldwise.utils.formatting import format_number

MAX_DISPLAYED_ROWS = 400


class Page:
    """An HTML page under construction. Each block is appended to the last section, or to its last subsection.

    Parameters
    ----------
    assets_directory : Path
        Where each table is also written as a CSV file, and each figure as an SVG file.
    is_generated : bool
        Whether the data is generated, which the page and each of its files then state.
    collapse_sections : bool, default=False
        Whether the sections after the first are initially collapsed.
    links : mapping of str to str, optional
        The relative URLs of related pages, by the text that the header shows.
    metrics : sequence of Metric, optional
        The metrics that the tables may have, whose columns are then sorted best first.
    """

    def __init__(
        self,
        assets_directory: Path,
        *,
        is_generated: bool,
        collapse_sections: bool = False,
        links: Mapping[str, str] = frozendict(),
        metrics: Sequence[Metric] = (),
    ) -> None:
        self.assets_directory = assets_directory
        self.is_generated = is_generated
        self.collapse_sections = collapse_sections
        self.links = links
        self.loss_names = {metric.name for metric in metrics if not metric.higher_is_better}
        self.sections: list[Section] = []

    @property
    def _current_blocks(self) -> list[Block]:
        match self.sections[-1].blocks:
            case [*_, Section() as subsection]:
                return subsection.blocks
            case blocks:
                return blocks

    def add_section(self, title: str, conclusion: str = "") -> None:
        """Start a section. `conclusion`, in which backticks mark code, is shown next to its title."""
        self.sections.append(Section(title, conclusion))

    def add_subsection(self, title: str) -> None:
        """Start a subsection of the last section."""
        self.sections[-1].blocks.append(Section(title))

    def add_block(self, block: Block) -> None:
        """Add a block that has no file."""
        self._current_blocks.append(block)

    def add_text(self, text: str, style: TextStyle = TextStyle.NORMAL) -> None:
        """Add a paragraph, in which backticks mark code."""
        self._current_blocks.append(TextBlock(text, style))

    def add_warning(self, text: str) -> None:
        """Add a highlighted paragraph."""
        self.add_text(text, TextStyle.WARNING)

    def add_definitions(self, definitions: Mapping[str, str]) -> None:
        """Add a list of terms with their definitions."""
        self._current_blocks.append(DefinitionsBlock(definitions))

    def add_bar_chart(self, values: Mapping[str, float]) -> None:
        """Add a bar per label. The bar of a negative value has no length."""
        max_value = max(*values.values(), 0) or 1
        bars = [Bar(label, format_number(value), max(value / max_value, 0)) for label, value in values.items()]
        self._current_blocks.append(BarChartBlock(bars))

    def add_code(self, title: str, text: str) -> None:
        """Add preformatted text, collapsed under `title`."""
        self._current_blocks.append(CodeBlock(title, text))

    def add_table(
        self,
        name: str,
        frame: pd.DataFrame,
        *,
        caption: str,
        collapsed: bool = False,
        raw_headings: bool = False,
        headings: Mapping[str, str] = frozendict(),
        displayed_columns: Sequence[str] | None = None,
    ) -> None:
        """Add the first `MAX_DISPLAYED_ROWS` rows of a table, and write all rows to a CSV file.

        Parameters
        ----------
        name : str
            The stem of the file name, which must be unique among the page's tables.
        frame : DataFrame
            The table. Its index is ignored.
        caption : str
            The text above the table.
        collapsed : bool, default=False
            Whether only the caption is initially visible.
        raw_headings : bool, default=False
            Whether to show the column names unchanged, because they come from the user's data or config.
        headings : mapping of str to str, optional
            Headings by column name, for columns whose meaning in this table differs from the glossary's.
        displayed_columns : sequence of str, optional
            The columns on the page. By default, and in the file, all columns.
        """
        self.write_table(name, frame)
        if displayed_columns is not None:
            frame = frame[list(displayed_columns)]
        rows = format_rows(frame.head(MAX_DISPLAYED_ROWS))
        columns = build_columns(frame, rows, raw_headings=raw_headings, headings=headings, loss_names=self.loss_names)
        block = TableBlock(name, caption, columns, rows, total_row_count=len(frame), is_collapsed=collapsed)
        self._current_blocks.append(block)

    def add_pipeline_table(
        self,
        name: str,
        frame: pd.DataFrame,
        *,
        caption: str,
        panels: Mapping[str, Sequence[DetailPanel]],
        badges: Mapping[str, str],
    ) -> None:
        """Add all rows of a table whose column `cell` names pipelines. Clicking a row opens its pipeline's `panels`.

        `badges` has the text that marks a row, by pipeline name.
        """
        self.write_table(name, frame)
        rows = format_rows(frame)
        name_index = frame.columns.get_loc("cell")
        for row in rows:
            name_cell = row[name_index]
            name_cell.is_pipeline_button = True
            name_cell.badge = badges.get(name_cell.text, "")
        columns = build_columns(frame, rows, raw_headings=False, headings={}, loss_names=self.loss_names)
        block = TableBlock(name, caption, columns, rows, total_row_count=len(frame))
        for pipeline_name, pipeline_panels in panels.items():
            block.panels_by_pipeline[pipeline_name] = [panel.to_dict() for panel in pipeline_panels]
        self._current_blocks.append(block)

    def add_figure(self, name: str, figure: Figure, *, caption: str) -> None:
        """Embed a figure, and write it to an SVG file whose stem is `name`."""
        svg = save_figure(figure, self.assets_directory / f"{name}.svg", is_generated=self.is_generated)
        embedded = EmbeddedFigure.from_svg(svg, caption=caption, width_inches=figure.get_figwidth())
        match self._current_blocks:
            case [*_, FigureRowBlock() as figure_row]:
                figure_row.figures.append(embedded)
            case _:
                self._current_blocks.append(FigureRowBlock([embedded]))

    def write_html(self, path: Path, *, title: str) -> None:
        """Write the page as one HTML file that loads no other resource."""
        render_template("report.html", path, page=self, title=title, date=datetime.date.today().isoformat())

    def write_table(self, name: str, frame: pd.DataFrame) -> None:
        """Write the CSV file of a table without showing it, such as the values behind a figure."""
        write_summary_csv(self.assets_directory / f"{name}.csv", frame, is_generated=self.is_generated)
