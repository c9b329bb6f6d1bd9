"""The reports of small in-process studies in a browser, each with data that needs a presentation of its own."""

import copy
import re

import numpy as np
import pandas as pd
import pytest

from foldwise.diagnostics.estimates import LeakageFreeEstimate
from foldwise.diagnostics.headline import NO_MISSING_VALUES_NOTE
from tests.support.pages import (
    PHONE_VIEWPORT,
    assert_is_readable,
    expand_all,
    get_conclusion,
    get_first_direction_caption,
    get_svg_texts,
    get_table_rows,
    open_pipeline,
)
from tests.support.reports import build_report_inputs, write_report_to
from tests.support.studies import build_study
from tests.support.tables import make_classification_table, make_regression_table

TAIL_START = 96
SIX_CLASSES = ["No Churn", "Competitor", "Dissatisfaction", "Attitude", "Price", "Other"]


@pytest.fixture(scope="module")
def loans_report(tmp_path_factory):
    """A table without missing values. Only a short tail of `ratio` predicts a default, but not in the branch `east`."""
    rng = np.random.default_rng(0)
    row_count = 1_500
    ratio = rng.uniform(0, 100, row_count).round(2)
    branch = rng.choice(["north", "south", "east"], row_count).astype(object)
    is_default = (ratio > TAIL_START) | (rng.random(row_count) < np.where(branch == "east", 0.15, 0.005))
    branch[:2] = "Atlantis"
    table = pd.DataFrame({"ratio": ratio, "noise": rng.normal(size=row_count), "branch": branch, "y": is_default * 1})
    directory = tmp_path_factory.mktemp("loans")
    study = build_study(
        directory,
        table,
        pipeline_names=["mean/none/lightgbm", "mean/none/logistic", "median/none/logistic"],
        metric="cost",
        costs={"1": {"0": 4}},
        drop=["branch"],
        subgroups=["branch"],
        final="mean/none/lightgbm",
    )
    without = LeakageFreeEstimate(
        columns=["ratio"], determines_target=False, score=0.9, low=0.85, high=0.95, row_count=row_count
    )
    inputs = build_report_inputs(study, explained_row_count=60)
    return write_report_to(directory, copy.replace(inputs, verdict=study.create_verdict(leakage_free_estimate=without)))


@pytest.fixture
def loans_page(loans_report, open_report):
    return open_report(loans_report)


@pytest.fixture(scope="module")
def six_class_report(tmp_path_factory):
    directory = tmp_path_factory.mktemp("six_classes")
    table = make_classification_table(400, classes=SIX_CLASSES)
    study = build_study(directory, table, pipeline_names=["mean/none/logistic", "constant/none/logistic"])
    return write_report_to(directory, build_report_inputs(study))


def test_first_screen_explains_the_costs_and_the_positive_class(loans_page):
    text = loans_page.inner_text("#model-to-deploy")
    assert "The costs are 4 for '1' predicted as '0'; any other error costs 1." in text
    assert "The positive class, '1', is the value of y in " in text


def test_dependence_on_one_column_is_stated_beside_the_warnings(loans_page):
    text = loans_page.inner_text("#warnings")
    assert "Much of the score depends on 'ratio'" in text
    assert "No check raised a warning" not in text


def test_interval_of_a_worse_method_ends_left_of_zero(loans_page):
    row = loans_page.locator(".effects tr.worse")
    assert row.get_by_role("rowheader").inner_text() == "logistic"
    assert re.fullmatch(r"worse by 0\.\d+ in .+", row.locator(".outcome").inner_text())
    distances = row.locator(".interval").evaluate_all(
        """intervals => intervals.map(interval => {
            const style = getComputedStyle(interval);
            return parseFloat(style.getPropertyValue('--zero')) - parseFloat(style.getPropertyValue('--high'));
        })"""
    )
    assert min(distances) > 0


def test_table_without_missing_values_has_no_imputer_to_choose(loans_page):
    text = loans_page.inner_text("#verdict")
    assert NO_MISSING_VALUES_NOTE in text
    assert "median" not in text
    assert loans_page.locator("#imputation, #missing-values").count() == 0


def test_dependence_plot_and_its_caption_show_a_short_tail(loans_page):
    match = re.match(
        r"Where ratio is ([\d.]+) to [\d.]+, it raises .*? by ([\d.]+)\.", get_first_direction_caption(loans_page)
    )
    assert float(match[1]) > TAIL_START - 1
    assert float(match[2]) > 0.4
    assert "ratio" in get_svg_texts(loans_page.locator("#dependence-plots img").first)


def test_subgroups_open_with_a_sentence_and_name_no_rare_value(loans_page):
    expand_all(loans_page)
    sentence = loans_page.locator("#subgroups h3 + p").inner_text()
    assert sentence.startswith("In 1 of 3 subgroups")
    assert "The worst is where branch is east" in sentence
    rows = get_table_rows(loans_page, "subgroups")
    assert list(rows[0]) == ["column", "subgroup", "rows", "cost", "95% from", "95% to"]
    assert "Atlantis" not in loans_page.content()


def test_sorting_by_cost_puts_the_lowest_first(loans_page):
    expand_all(loans_page)
    for table_name in ("leaderboard", "subgroups"):
        loans_page.locator(f"#table-{table_name}").get_by_text("cost", exact=True).click()
        costs = [float(row["cost"]) for row in get_table_rows(loans_page, table_name)]
        assert costs[0] == min(costs) < max(costs)


def test_details_have_no_fractional_count_exponent_plural_in_parentheses_or_unused_rule(loans_page):
    expand_all(loans_page)
    loans_page.locator("pre").evaluate_all("elements => elements.forEach(element => element.remove())")
    text = loans_page.inner_text("main")
    assert re.findall(r"\b[1-9]\d+\.000\b|\de\+\d+\b|\w+\(s\)", text) == []
    assert "deterministic" not in text.lower()
    assert "rows to predict" not in text


def test_every_view_of_the_importance_has_one_ranking(six_class_report, open_report):
    page = open_report(six_class_report)
    expand_all(page)
    ranking = page.locator("#importance .bar-chart dt").all_inner_texts()
    assert get_conclusion(page, "importance").startswith(f"The final model relies most on {ranking[0]!r}")
    assert [row["column"] for row in get_table_rows(page, "importance")] == ranking
    assert [caption.split()[1] for caption in page.locator("#dependence-plots figcaption").all_inner_texts()] == ranking
    beeswarms = page.locator("#shap-values-by-row img").all()
    assert len(beeswarms) > 1
    for image in beeswarms:
        assert [text for text in get_svg_texts(image) if text in ranking] == ranking


@pytest.mark.parametrize("width", [1280, PHONE_VIEWPORT["width"]])
def test_cards_show_the_whole_matrix(six_class_report, open_report, width):
    page = open_report(six_class_report, width=width)
    expand_all(page)
    cards = [open_pipeline(page, f"{imputer}/none/logistic") for imputer in ("mean", "constant")]
    for card in cards:
        matrix = card.locator(".table-container").first
        assert matrix.locator("th").all_inner_texts() == ["", *sorted(SIX_CLASSES)]
        assert matrix.evaluate("element => element.scrollWidth <= element.clientWidth")


def test_report_with_thirty_classes_and_informative_missingness(tmp_path, open_report):
    classes = [f"a kind of customer, number {number}" for number in range(30)]
    table = make_classification_table(900, classes=classes, missing_rate=0)
    is_even_row = table.index % 2 == 0
    table.loc[is_even_row, "y"] = table["y"].iloc[0]
    table.loc[is_even_row, "b"] = np.nan
    table["a"] = np.random.default_rng(0).normal(size=900)
    imputers = [{"method": "mean", "indicators": True}]
    study = build_study(tmp_path, table, pipeline_names=["mean/none/logistic"], imputers=imputers)

    page = open_report(write_report_to(tmp_path, build_report_inputs(study)))
    assert_is_readable(page)
    confusion_table = open_pipeline(page, "mean/none/logistic").locator("table").first
    assert confusion_table.locator("tbody tr").count() == 30
    assert "Where it is missing, it lowers that" in get_first_direction_caption(page)


def test_regression_report_has_one_section_on_the_errors(tmp_path, open_report):
    pipeline_names = ["mean/none/linear", "mean/log_target/linear"]
    study = build_study(
        tmp_path, make_regression_table(600), pipeline_names=pipeline_names, task="regression", subgroups=["member"]
    )

    page = open_report(write_report_to(tmp_path, build_report_inputs(study)))
    assert "RMSE is the root mean squared error" in page.inner_text("#verdict")
    assert get_conclusion(page, "errors").startswith("50% of the predictions are within")
    assert_is_readable(page)
    assert page.locator("#errors h3").all_inner_texts() == ["Subgroups", "Learning curves"]
    assert "mean actual" in open_pipeline(page, "mean/log_target/linear").inner_text()
    assert "raises the predicted y" in get_first_direction_caption(page)
