"""The content of the model card."""

import html
import re

import numpy as np
import pandas as pd
import pytest

from foldwise.comparison.differences import Outcome
from foldwise.diagnostics.estimates import LeakageFreeEstimate
from foldwise.diagnostics.verdict import OtherScores, PairOutcome
from foldwise.ensemble.summary import ConstraintCheck
from foldwise.report.card.limits import GENERATED_DATA_WARNING
from foldwise.report.card.model import NO_PURPOSE_MESSAGE
from foldwise.report.card.model_card import write_model_card
from tests.support.reports import build_card_inputs, replace_fields
from tests.support.studies import build_study
from tests.support.tables import make_classification_table

ROW_COUNT = 300


def render_card(inputs, directory):
    write_model_card(inputs, directory / "model_card.html")
    return (directory / "model_card.html").read_text(encoding="utf-8")


def read_section(markup, section_id):
    """Return the text of a section, with a space in place of each tag but those of inline code."""
    [content] = re.findall(f'<section id="{section_id}">(.*?)</section>', markup, re.DOTALL)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", re.sub("</?code>", "`", content))).split())


@pytest.fixture(scope="module")
def credit_table():
    rng = np.random.default_rng(0)
    table = make_classification_table(ROW_COUNT, classes=["good", "bad"])
    table["region"] = rng.choice(["north", "south"], ROW_COUNT)
    table["town"] = rng.choice(["Leeds", "York"], ROW_COUNT)
    table.loc[:3, "town"] = "Atlantis"
    table["customer_id"] = [f"customer-{number}" for number in rng.integers(40, size=ROW_COUNT)]
    table["income"] = rng.integers(1_000, 5_000, ROW_COUNT)
    table.loc[:1, "income"] = [7_777, 8_888]
    table["opened"] = rng.permutation(pd.date_range("2021-03-01", periods=ROW_COUNT))
    return table


@pytest.fixture(scope="module")
def credit_inputs(credit_table, tmp_path_factory):
    directory = tmp_path_factory.mktemp("credit")
    pd.DataFrame({"region": ["north", "south"], "rate": [1.5, 2.5]}).to_csv(directory / "regions.csv", index=False)
    payments = pd.DataFrame({"id": credit_table["id"].repeat(2), "amount": np.arange(2 * ROW_COUNT) % 7})
    payments.to_csv(directory / "payments.csv", index=False)
    study = build_study(
        directory,
        credit_table,
        tables=[{"file": "regions.csv", "key": "region"}, {"file": "payments.csv", "aggregate": {"amount": ["sum"]}}],
        metric="cost",
        costs={"bad": {"good": 4}},
        holdout=0.1,
        subgroups=["member", "town", "customer_id", "income"],
        purpose="Rank `applications` for <b>review</b>.",
        note="for the committee",
    )
    return build_card_inputs(study)


@pytest.fixture(scope="module")
def credit_card(credit_inputs, tmp_path_factory):
    return render_card(credit_inputs, tmp_path_factory.mktemp("card"))


def test_purpose_and_note_are_literal_text(credit_card):
    expected = "Purpose Intended use: Rank `applications` for <b>review</b>. Note: for the committee"
    assert read_section(credit_card, "purpose") == expected
    assert "<b>" not in credit_card


def test_header_has_the_model_id(credit_inputs, credit_card):
    assert f">{credit_inputs.model_summary.model_id}<" in credit_card


def test_scores_are_those_of_the_model_summary(credit_inputs, credit_card):
    summary = credit_inputs.model_summary
    text = read_section(credit_card, "scores")
    assert f"Cross-validation: {summary.estimate.format()}, on {summary.estimate.row_count} rows" in text
    assert f"Holdout set: {summary.holdout.format()}, on {summary.holdout.row_count} rows" in text
    assert f"Baseline: {summary.baseline.score:.3f}" in text


def test_score_without_leakage_candidates_names_them(credit_inputs, tmp_path):
    estimate = LeakageFreeEstimate(columns=["a"], score=0.5, low=0.4, high=0.6, row_count=270)
    markup = render_card(replace_fields(credit_inputs, "verdict", other_scores=OtherScores(without=estimate)), tmp_path)
    assert "without 'a': 0.500 (95% interval 0.400 to 0.600), on 270 rows" in read_section(markup, "scores")


def test_validation_has_the_reason_of_the_scheme(credit_inputs, credit_card):
    assert credit_inputs.verdict.validation.reason in read_section(credit_card, "validation")


def test_data_has_the_classes_the_period_and_the_hashes(credit_table, credit_card):
    counts = credit_table["y"].value_counts()
    text = read_section(credit_card, "data")
    assert f"2 classes: good ({counts['good']}); bad ({counts['bad']})" in text
    assert "opened from 2021-03 to 2021-12" in text
    assert f"payments.csv {'0' * 64}" in text


def test_inputs_distinguish_required_and_stored_side_tables(credit_inputs, credit_card):
    text = read_section(credit_card, "inputs")
    assert "; ".join(credit_inputs.model_summary.columns) in text
    assert "regions.csv by region is stored in the model" in text
    assert "payments.csv by id is aggregated to" in text


def test_threshold_follows_from_the_costs(credit_card):
    text = read_section(credit_card, "decisions")
    assert "predicted as 'bad' from a probability of 0.200" in text
    assert "bad predicted as good costs 4" in text


def test_calibration_is_that_of_the_nested_predictions(credit_inputs, credit_card):
    selection = credit_inputs.selection
    errors = selection.predictions.y_score[:, 0] - (selection.y_true == 0)
    assert f"Brier score {np.mean(errors**2):.3f}" in read_section(credit_card, "calibration")


def test_subgroups_have_the_reports_scores_and_intervals(credit_inputs, credit_card):
    row = credit_inputs.subgroup_scores.set_index(["column", "level"]).loc["member", "yes"]
    expected = f"member: yes {row['rows']:.0f} {row['cost']:.3f} {row['low']:.3f} {row['high']:.3f}"
    assert expected in read_section(credit_card, "subgroups")


@pytest.mark.parametrize("value", ["Atlantis", "customer-", "7777", "8888"])
def test_card_has_no_rare_category_entity_id_or_extreme_value(credit_card, value):
    assert value not in re.sub('(base64,|data-value=")[^"]*', "", credit_card).replace(",", "")


def test_reports_subgroups_name_no_rare_category_or_entity_id(credit_inputs):
    names = credit_inputs.subgroup_scores["level"]
    assert not names.str.replace(",", "").str.contains("Atlantis|customer-|7777|8888").any()


def test_limits_have_the_warnings_and_the_notes_that_no_other_section_has(credit_inputs, tmp_path):
    notes = [*credit_inputs.verdict.notes, "Much of the score depends on 'a'."]
    inputs = replace_fields(credit_inputs, "verdict", warnings=["First.", "Add it to `drop`."], notes=notes)
    inputs = replace_fields(inputs, "model_summary", is_generated=True)
    text = read_section(render_card(inputs, tmp_path), "limits")
    assert f"{GENERATED_DATA_WARNING} First. Add it to `drop`." in text
    assert "Much of the score depends on 'a'." in text
    assert "Besides its parameters" not in text


def test_limits_say_that_a_single_pipeline_is_significantly_better(credit_inputs, tmp_path):
    pair = PairOutcome(between=[], outcome=Outcome.BETTER, better="mean/none/logistic", required_row_count=None)
    inputs = replace_fields(credit_inputs, "verdict", warnings=[], ensemble=[pair])
    text = read_section(render_card(inputs, tmp_path), "limits")
    assert "significantly worse than the single pipeline mean/none/logistic" in text
    assert "No check" not in text


def test_multiclass_card_has_the_class_weights_and_recalls(tmp_path):
    inputs = build_card_inputs(build_study(tmp_path, make_classification_table(classes=["p", "q", "r"])))
    selection = inputs.selection
    recall = np.mean(selection.predictions.y_pred[selection.y_true == 2] == 2)
    text = read_section(render_card(inputs, tmp_path), "decisions")
    assert f"r {inputs.model_summary.decision_weights['r']:.3f}" in text
    assert f"r {recall:.3f}" in text.partition("Recall by class")[2]


def test_time_ordered_card_has_the_period_and_the_operating_point(credit_table, tmp_path):
    study = build_study(tmp_path, credit_table.drop(columns="customer_id"), time_by="opened", min_recall=0.8)
    markup = render_card(build_card_inputs(study), tmp_path)
    assert "opened from 2021-03-01 to 2021-12-25" in read_section(markup, "data")
    assert f"recall {study.model_summary.operating_point.recall:.3f}" in read_section(markup, "decisions")
    assert "Operating point: min_recall 0.8" in read_section(markup, "decisions")


def test_regression_card_has_the_prediction_intervals(regression_study, tmp_path):
    markup = render_card(build_card_inputs(regression_study), tmp_path)
    expected = f"coverage of 90% on new rows, and a median width of {regression_study.model_summary.median_width:,.0f}"
    assert expected in read_section(markup, "decisions")
    assert NO_PURPOSE_MESSAGE in read_section(markup, "purpose")


def test_constraints_have_their_direction_and_verification(credit_inputs, tmp_path):
    check = ConstraintCheck(column="income", direction="decreasing", toward="bad", checked_rows=250, violations=0)
    markup = render_card(replace_fields(credit_inputs, "model_summary", constraints=[check]), tmp_path)
    assert read_section(markup, "constraints") == (
        "Constraints Monotone toward bad: income decreasing "
        "Verified: 0 violations when each column was swept on 250 training rows"
    )


def test_rates_and_calibration_use_the_row_weights(tmp_path):
    table = make_classification_table()
    study = build_study(
        tmp_path, table.assign(exposure=np.where(table["a"] > 1, 9, 1)), sample_weight="exposure", positive="yes"
    )
    selection = study.selection
    weights = np.where(study.data.dataset.labelled.features["a"] > 1, 9, 1)[selection.row_indices]
    errors = selection.predictions.y_score[:, 1] - selection.y_true
    markup = render_card(build_card_inputs(study), tmp_path)
    assert "Row weights: exposure" in read_section(markup, "data")
    assert f"Brier score {np.average(errors**2, weights=weights):.3f}" in read_section(markup, "calibration")
    flagged_share = np.average(selection.predictions.y_pred, weights=weights)
    assert f"flagged {flagged_share:.3f}" in read_section(markup, "decisions")


def test_model_lists_each_pipeline_with_its_weight_and_bagging(credit_inputs, tmp_path):
    weights = {"native/none/lightgbm": 0.75, "mean/none/logistic": 0.25}
    inputs = replace_fields(
        credit_inputs, "model_summary", pipeline_weights=weights, bag_counts={"native/none/lightgbm": 5}
    )
    expected = "native/none/lightgbm (75%, 5 bags); mean/none/logistic (25%)"
    assert expected in read_section(render_card(inputs, tmp_path), "model")
