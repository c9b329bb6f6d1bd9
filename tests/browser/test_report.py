"""The report of a finished project in a browser."""

import datetime
import re

import pytest
from playwright.sync_api import expect

from foldwise.pipeline.registry import REGISTRY
from foldwise.report.changes import insert_changes
from foldwise.report.plots.style import truncate_label
from tests.support.pages import (
    assert_is_readable,
    expand_all,
    filter_leaderboard,
    get_conclusion,
    get_first_direction_caption,
    get_printed_pages,
    get_table_rows,
    open_pipeline,
)
from tests.support.tables import SPECIAL_COLUMN_NAMES, read_csv_as_text

PIPELINE_NAME = "knn/class_weight/lightgbm"
SECTION_TITLES = ["Leaderboard", "Comparison", "Errors", "Importance", "Data", "Methods"]


@pytest.fixture
def page(finished_project, open_report):
    return open_report(finished_project.results / "report.html")


@pytest.fixture
def leaderboard_page(page):
    page.get_by_role("link", name="Leaderboard").click()
    return page


def test_verdict_shows_the_estimate_and_the_baseline(finished_project, page):
    summary = finished_project.read_json("final.json")
    scores = [text.strip() for text in page.locator("#verdict .bar-chart dd").all_text_contents()]
    assert scores == [f"{summary[key]['score']:.3f}" for key in ("estimate", "blind")]


def test_first_screen_has_model_warnings_changes_and_effects(finished_project, open_report, tmp_path):
    html = (finished_project.results / "report.html").read_text(encoding="utf-8")
    (tmp_path / "report.html").write_text(insert_changes(html, ["A model was added."]), encoding="utf-8")
    page = open_report(tmp_path / "report.html")
    expect(page.get_by_text("A model was added.")).to_be_in_viewport()
    verdict = finished_project.read_json("verdict.json")
    titles = page.locator("#verdict h3:visible").all_text_contents()
    assert titles[:3] == ["Model to deploy", "Warnings", "What changed"]
    assert titles[-1] == "Which methods matter, on average"
    assert ("Ensemble or one pipeline" in titles) == (verdict["answer"]["alternative"] is not None)
    assert page.locator("#verdict .warning").count() == len(verdict["doubts"])
    assert "3 stratified folds" in page.inner_text("#model-to-deploy")


def test_first_screen_names_one_model_to_use(page):
    [lead] = page.locator("#verdict .lead").all_inner_texts()
    assert lead.startswith("Use the final model")
    assert "recommended" not in page.inner_text("#verdict").lower()


def test_first_run_has_no_heading_for_changes(page):
    assert page.locator("#what-changed").is_hidden()


def test_first_screen_describes_each_method_and_its_weight_in_the_model(finished_project, page):
    members = finished_project.read_json("final.json")["members"]
    for imputer in ("knn", "distribution", "native"):
        row = page.locator(".effects tr", has=page.get_by_role("rowheader", name=imputer, exact=True))
        weight = sum(value for name, value in members.items() if name.startswith(f"{imputer}/"))
        assert row.locator(".description").inner_text() == REGISTRY["imputer"][imputer].description
        assert row.locator(".weight").inner_text() == (f"{weight:.0%}" if weight else "")
    assert "The gray band is the margin, within which a difference is negligible" in page.inner_text("#verdict")
    assert "Log loss penalizes" in page.inner_text("#verdict")


def test_each_closed_section_shows_its_conclusion(page):
    assert page.locator(".section > summary h2").all_inner_texts() == SECTION_TITLES
    assert all(get_conclusion(page, title.lower()).endswith(".") for title in SECTION_TITLES)


@pytest.mark.parametrize("fragment", ["leaderboard", "learning-curves"])
def test_fragment_opens_its_section(page, fragment):
    url = f"{page.url}#{fragment}"
    for load_page in (lambda: page.goto(url), page.reload):
        load_page()
        expect(page.locator(f"#{fragment} :is(table, img)").first).to_be_in_viewport()
        assert page.locator("details[open]").count() == 1


def test_print_has_the_first_screen_and_the_conclusions(page):
    printed_pages = get_printed_pages(page)
    assert len(printed_pages) <= 2
    text = "".join(printed_pages).replace(" ", "")
    assert "Usethefinalmodel" in text
    assert get_conclusion(page, "leaderboard").replace(" ", "") in text
    assert "behindthebest" not in text


def test_header_shows_the_creation_date(finished_project, page):
    modification_time = (finished_project.results / "report.html").stat().st_mtime
    assert page.locator("time").inner_text() == datetime.date.fromtimestamp(modification_time).isoformat()


def test_report_is_readable(page):
    assert_is_readable(page)


def test_every_figure_and_table_has_a_file(finished_project, page):
    assert page.locator("img").count() == len(list(finished_project.results.glob("report/*.svg")))
    table_ids = page.locator(".table-container table").evaluate_all("tables => tables.map(table => table.id)")
    assert {"table-anova", "table-effects"} <= set(table_ids)
    assert set(table_ids) <= {f"table-{path.stem}" for path in finished_project.results.glob("report/*.csv")}


def test_special_column_names_are_rendered_verbatim(page):
    assert set(SPECIAL_COLUMN_NAMES.values()) <= set(page.locator("#table-importance td").all_text_contents())


def test_headings_have_no_underscores(page):
    headings = page.locator("thead th").all_text_contents()
    assert {heading for heading in headings if "_" in heading} <= {"class_weight"}


def test_pipeline_card_shows_the_matrix_the_beeswarm_and_the_parameters(finished_project, leaderboard_page):
    card = open_pipeline(leaderboard_page, PIPELINE_NAME)
    confusion_rows, parameter_rows = (
        table.locator("tbody tr").all_inner_texts() for table in card.locator("table").all()
    )

    confusion = [list(map(int, row.split("\t")[1:])) for row in confusion_rows]
    assert confusion == finished_project.read_json(f"cells/{PIPELINE_NAME}/metrics.json")["confusion"]
    importance = read_csv_as_text(finished_project.results / "cells" / PIPELINE_NAME / "shap_importance.csv")
    expected_labels = [truncate_label(name.removeprefix("'"), 20) for name in importance["column"]]
    assert sorted(card.locator(".swarm .label").all_text_contents()) == sorted(expected_labels)
    assert card.locator(".swarm .points").first.is_visible()
    assert "imputer.k\t5" in parameter_rows


def test_pipeline_cards_open_side_by_side(leaderboard_page):
    first_card = open_pipeline(leaderboard_page, PIPELINE_NAME)
    second_card = open_pipeline(leaderboard_page, "native/none/lightgbm")
    assert second_card.bounding_box()["y"] == first_card.bounding_box()["y"]


def test_second_click_closes_the_pipeline_card(leaderboard_page):
    assert open_pipeline(leaderboard_page, PIPELINE_NAME).count() == 1
    assert open_pipeline(leaderboard_page, PIPELINE_NAME).count() == 0


def test_close_button_closes_the_pipeline_card(leaderboard_page):
    card = open_pipeline(leaderboard_page, PIPELINE_NAME)
    card.get_by_role("button", name="Close").click()
    assert card.count() == 0
    assert leaderboard_page.locator("[aria-pressed=true]").count() == 0


def test_recommended_row_is_marked(finished_project, leaderboard_page):
    marked_names = leaderboard_page.locator("#table-leaderboard td:has(mark) button").all_inner_texts()
    assert marked_names == [finished_project.read_json("verdict.json")["recommended"]]


def test_clicking_a_heading_sorts_best_first_then_worst_first(leaderboard_page):
    for heading, is_descending in [("log loss", False), ("log loss", True), ("ROC AUC", True)]:
        leaderboard_page.locator("#table-leaderboard th", has_text=heading).click()
        scores = [float(row[heading]) for row in get_table_rows(leaderboard_page, "leaderboard")]
        assert len(set(scores)) > 1
        assert scores == sorted(scores, reverse=is_descending)


def test_filter_finds_a_pipeline_by_name(finished_project, leaderboard_page):
    scores = finished_project.read_leaderboard()["macro_f1"]
    worst_pipeline = scores.index[-1]
    filter_leaderboard(leaderboard_page, worst_pipeline)
    [row] = get_table_rows(leaderboard_page, "leaderboard")
    assert row["pipeline"] == worst_pipeline
    assert row["behind the best"] == f"{scores.max() - scores.min():.3f}"


def test_active_filter_is_stated_in_print(finished_project, leaderboard_page):
    pipeline_names = finished_project.read_leaderboard().index
    filter_leaderboard(leaderboard_page, pipeline_names[-1])
    assert f": 1 of {len(pipeline_names)} rows." in " ".join(get_printed_pages(leaderboard_page))


def test_clearing_the_filter_restores_all_rows(finished_project, page):
    expand_all(page)
    filter_leaderboard(page, PIPELINE_NAME)
    filter_leaderboard(page, "")
    assert len(get_table_rows(page, "leaderboard")) == len(finished_project.read_leaderboard())
    assert "Filtered" not in page.inner_text("main")


def test_caption_states_the_direction_of_the_top_column(page):
    caption = get_first_direction_caption(page)
    assert caption.startswith(f"Where {SPECIAL_COLUMN_NAMES['a']} is ")
    assert "raises the probability of any class but 'stay'" in caption


def test_imputation_section_relates_error_to_score(page):
    expand_all(page)
    answer = page.get_by_text("Does a lower imputation error").inner_text()
    assert re.search(r"\? (Yes|No|In part|Inconclusive)\b.* knn has the lowest error", answer)


def test_methods_paragraph_follows_the_config(finished_project, page):
    expand_all(page)
    methods = page.inner_text(".quote")
    holdout_row_count = finished_project.read_json("final.json")["holdout"]["rows"]
    assert "knn, distribution and native" in methods
    assert "3 stratified folds" in methods
    assert f"{holdout_row_count} rows were reserved as a holdout set" in methods
    assert "scikit-learn 1." in methods
