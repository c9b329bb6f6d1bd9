import pandas as pd
import pytest

from foldwise.report.page import MAX_DISPLAYED_ROWS, Page
from foldwise.report.plots.figures import plot_message


@pytest.fixture
def page(tmp_path):
    page = Page(tmp_path / "assets", is_generated=False)
    page.add_section("First section")
    return page


def render_html(page):
    path = page.assets_directory.parent / "page.html"
    page.write_html(path, title="Title")
    return path.read_text(encoding="utf-8")


def test_text_is_escaped_and_backticks_mark_code(page):
    page.add_warning("<b> and `<i>`")
    assert '<p class="warning">&lt;b&gt; and <code>&lt;i&gt;</code></p>' in render_html(page)


def test_long_table_is_truncated_only_in_the_page(page):
    row_count = MAX_DISPLAYED_ROWS + 1
    page.add_table("long", pd.DataFrame({"value": range(row_count)}), caption="Caption")
    html = render_html(page)
    assert html.count("<td") == MAX_DISPLAYED_ROWS
    assert f"The first {MAX_DISPLAYED_ROWS} of {row_count} rows" in html
    assert len(pd.read_csv(page.assets_directory / "long.csv")) == row_count


def test_consecutive_figures_share_a_row(page):
    page.add_figure("first", plot_message("1"), caption="")
    page.add_figure("second", plot_message("2"), caption="")
    page.add_subsection("Heading")
    page.add_figure("third", plot_message("3"), caption="")
    first_row, subsection = page.sections[0].blocks
    [second_row] = subsection.blocks
    assert len(first_row.figures) == 2
    assert len(second_row.figures) == 1


def test_bars_are_scaled_to_the_longest(page):
    page.add_bar_chart({"long": 4, "short": 1, "negative": -1})
    [chart] = page.sections[0].blocks
    assert [bar.relative_length for bar in chart.bars] == [1, 0.25, 0]


def test_synthetic_data_is_marked_in_every_file(tmp_path):
    page = Page(tmp_path / "assets", is_generated=True)
    page.add_section("First section")
    page.add_table("table", pd.DataFrame({"value": [1]}), caption="")
    page.add_figure("figure", plot_message("message"), caption="")
    assert "generated data" in render_html(page)
    assert "generated" in (page.assets_directory / "table.csv").read_text()
    assert "generated data" in (page.assets_directory / "figure.svg").read_text()
