"""Playwright helpers for the report, and the layout checks that every report must pass."""

import base64
import io
import re
import unicodedata

import pypdf

PHONE_VIEWPORT = {"width": 390, "height": 844}
MIN_FONT_SIZE_PIXELS = 7.9


def expand_all(page):
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")


def get_table_rows(page, table_name):
    """Return the visible rows of a table, each as a dict keyed by heading."""
    headings = page.locator(f"#table-{table_name} th").all_text_contents()
    rows = page.locator(f"#table-{table_name} tbody tr:visible").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => (cell.querySelector('button') ?? cell).textContent))"
    )
    return [dict(zip(headings, row, strict=True)) for row in rows]


def filter_leaderboard(page, text):
    page.locator("[data-table=table-leaderboard]").fill(text)


def open_pipeline(page, pipeline_name):
    """Click a leaderboard row, which toggles its card, and return the card's locator."""
    page.locator("#table-leaderboard").get_by_role("button", name=pipeline_name, exact=True).click()
    return page.locator(".pipeline-card", has=page.get_by_role("heading", name=pipeline_name, exact=True))


def get_first_direction_caption(page):
    """Return the sentence about the effect of the most important column."""
    return page.locator("#importance figcaption").first.text_content()


def get_conclusion(page, section_id):
    """Return the sentence that opens a section, which is visible while the section is closed."""
    return page.locator(f"#{section_id} > summary .conclusion").inner_text()


def get_svg_texts(image):
    """Return the text elements of an embedded SVG image, in the order in which they are drawn."""
    _, _, svg_base64 = image.get_attribute("src").partition(",")
    return re.findall(r"<text[^>]*>([^<]*)</text>", base64.b64decode(svg_base64).decode())


def get_printed_pages(page, paper_format="Letter"):
    """Print to PDF, and return the text of each PDF page with normalized whitespace and ligatures."""
    reader = pypdf.PdfReader(io.BytesIO(page.pdf(format=paper_format)))
    return [" ".join(unicodedata.normalize("NFKC", pdf_page.extract_text()).split()) for pdf_page in reader.pages]


def get_min_font_size(image):
    """Return the smallest font size of an embedded SVG image, in screen pixels."""
    _, _, svg_base64 = image["source"].partition(",")
    svg = base64.b64decode(svg_base64).decode()
    view_box_width = float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
    font_sizes = re.findall(r"font(?:-size)?: (?:\d00 )?([\d.]+)px", svg)
    return min(map(float, font_sizes)) * image["width"] / view_box_width


def assert_is_readable(page):
    """Assert that the effects start within the viewport, and that the expanded report is legible on a phone.

    The page is left expanded, with the phone's viewport.
    """
    assert page.locator(".effects").bounding_box()["y"] < 0.7 * page.viewport_size["height"]
    assert page.locator("details[open]").count() == 0

    page.set_viewport_size(PHONE_VIEWPORT)
    expand_all(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE_VIEWPORT["width"]
    score_heading_box = page.locator("#table-leaderboard th").nth(2).bounding_box()
    assert score_heading_box["x"] + score_heading_box["width"] <= PHONE_VIEWPORT["width"]

    images = page.locator("img").evaluate_all(
        "images => images.map(image => ({source: image.src, width: image.width, isLoaded: image.naturalWidth > 0}))"
    )
    assert all(image["isLoaded"] for image in images)
    assert min(map(get_min_font_size, images)) >= MIN_FONT_SIZE_PIXELS
