"""The model card in a browser, and in print."""

import re

import numpy as np
import pandas as pd
import pytest

from foldwise.ensemble.summary import ConstraintCheck
from foldwise.report.card.model_card import write_model_card
from tests.support.pages import PHONE_VIEWPORT, get_printed_pages
from tests.support.reports import build_card_inputs, replace_fields
from tests.support.studies import build_study

PAPER_FORMATS = ["A4", "Letter"]
WARNING_COUNT = 40
COLUMN_COUNT = 2_000
CLASS_COUNT = 100
# Wide glyphs, a word that is longer than a line, and words that leave half of each line empty.
LONG_TEXTS = ["W" * 400, "年龄" * 200, ("m" * 30 + " ") * 20, "an ordinary sentence " * 30]


@pytest.fixture
def page(finished_project, open_report):
    return open_report(finished_project.results / "model_card.html")


@pytest.fixture(scope="module")
def extreme_inputs(tmp_path_factory):
    """A study of 50 subgroups and of classes with long names, whose records are then inflated."""
    rng = np.random.default_rng(0)
    codes = np.arange(300) % 3
    classes = [f"{code} {LONG_TEXTS[code % len(LONG_TEXTS)]}".strip() for code in range(CLASS_COUNT)]
    subgroups = [f"{index} {'W' * 100}" for index in range(5)]
    table = pd.DataFrame(
        {name: rng.choice([f"{letter}{'W' * 20}" for letter in "abcdefghij"], len(codes)) for name in subgroups}
    )
    table = table.assign(a=codes + rng.normal(size=len(codes)), y=np.array(classes)[codes])
    study = build_study(
        tmp_path_factory.mktemp("extreme"),
        table,
        pipeline_names=["mean/none/logistic"],
        subgroups=subgroups,
        metric="accuracy",
        decisions=False,
        holdout=0.17,
    )
    inputs = build_card_inputs(study)
    long_text = " ".join(LONG_TEXTS)
    columns = {f"column {index} {LONG_TEXTS[index % len(LONG_TEXTS)]}": "a number" for index in range(COLUMN_COUNT)}
    input_columns = inputs.dataset.preprocessor.input_columns_
    input_columns |= dict.fromkeys(columns, input_columns["a"])
    inputs = replace_fields(
        inputs,
        "config",
        target=long_text,
        purpose=long_text * 5,
        name=long_text,
        sample_weight=long_text,
        note="line\n" * 2_000,
        costs={label: {classes[0]: 2} for label in classes},
    )
    inputs = replace_fields(inputs, "data_summary", class_counts=dict.fromkeys(classes, 1_000_000))
    inputs = replace_fields(
        inputs,
        "verdict",
        headline=long_text,
        warnings=[f"Warning {index}. {LONG_TEXTS[index % len(LONG_TEXTS)]}" for index in range(WARNING_COUNT)],
        notes=LONG_TEXTS * 5,
    )
    return replace_fields(
        inputs,
        "model_summary",
        is_generated=True,
        constraints=[
            ConstraintCheck(column=name, direction="increasing", toward=long_text, checked_rows=9, violations=0)
            for name in columns
        ],
        decision_weights=dict.fromkeys(classes, 1.0),
        columns=columns | inputs.model_summary.columns,
        pipeline_weights={f"{'W' * 40}/none/model{index}": 1 / 30 for index in range(30)},
        parts_with_training_rows=LONG_TEXTS,
    )


@pytest.fixture(scope="module")
def extreme_card(extreme_inputs, tmp_path_factory):
    path = tmp_path_factory.mktemp("card") / "model_card.html"
    write_model_card(extreme_inputs, path)
    return path


def assert_fits_a_phone(page):
    page.set_viewport_size(PHONE_VIEWPORT)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE_VIEWPORT["width"]
    assert page.locator("img").evaluate("image => image.naturalWidth") > 0


@pytest.mark.parametrize("paper_format", PAPER_FORMATS)
def test_card_prints_on_two_pages_with_the_estimate(finished_project, page, paper_format):
    printed_pages = get_printed_pages(page, paper_format)
    assert len(printed_pages) <= 2
    assert f"{finished_project.read_json('final.json')['estimate']['score']:.3f}" in printed_pages[0]


def test_card_shows_special_column_names_as_text(finished_project, page):
    for name in finished_project.read_json("final.json")["columns"]:
        assert name in page.inner_text("#inputs")


def test_card_fits_a_phone(page):
    assert_fits_a_phone(page)


def test_report_links_to_the_card(finished_project, open_report):
    report = open_report(finished_project.results / "report.html")
    url = report.get_by_role("link", name="Model card").evaluate("link => link.href")
    assert url == (finished_project.results / "model_card.html").as_uri()


@pytest.mark.parametrize("paper_format", PAPER_FORMATS)
def test_extreme_card_prints_on_two_pages(extreme_card, open_report, paper_format):
    printed_pages = get_printed_pages(open_report(extreme_card), paper_format)
    assert len(printed_pages) == 2
    assert "Signature" in printed_pages[-1]


def test_extreme_card_accounts_for_every_warning(extreme_card, open_report):
    page = open_report(extreme_card)
    text = " ".join(get_printed_pages(page))
    [omitted_count] = re.findall(r"And (\d+) more warnings, in verdict.json", text)
    assert len(re.findall(r"Warning \d+\.", text)) + int(omitted_count) == WARNING_COUNT
    assert f"Warning {WARNING_COUNT - 1}." in page.text_content("details")


def test_extreme_card_fits_a_phone(extreme_card, open_report):
    assert_fits_a_phone(open_report(extreme_card))
