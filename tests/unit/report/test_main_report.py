import copy
import re

import pandas as pd
import pytest

from foldwise.errors import Failure
from foldwise.report.sections.verdict import NO_WARNINGS_MESSAGE
from tests.support.reports import build_report_inputs, write_report_to


def read_html(directory):
    return (directory / "report.html").read_text(encoding="utf-8")


def read_table(directory, name):
    return pd.read_csv(directory / "report" / f"{name}.csv")


def list_titles(directory, tag):
    return re.findall(f"<{tag}>(.*?)</{tag}>", read_html(directory))


@pytest.fixture(scope="module")
def classification_report(classification_study, tmp_path_factory):
    return write_report_to(tmp_path_factory.mktemp("report"), build_report_inputs(classification_study)).parent


@pytest.fixture(scope="module")
def regression_report(regression_study, tmp_path_factory):
    """A report in which each job that may fail has failed, and a pipeline was skipped."""
    failure = Failure("timed out")
    inputs = build_report_inputs(regression_study)
    inputs = copy.replace(
        inputs,
        explanations={"mean/none/linear": failure},
        imputation_scores={"mean": failure},
        learning_curves=[failure, failure],
        first_fold=failure,
        final_explanation=failure,
        provenance=copy.replace(inputs.provenance, skipped_pipelines={"mean/none/svm": "no time was left"}),
    )
    return write_report_to(tmp_path_factory.mktemp("report"), inputs).parent


def test_sections_are_in_reading_order(classification_report):
    expected = ["Verdict", "Leaderboard", "Comparison", "Errors", "Importance", "Data", "Methods"]
    assert list_titles(classification_report, "h2") == expected


def test_drafted_parts_are_placed_among_the_others(classification_report):
    titles = list_titles(classification_report, "h3")
    expected = ["Pipelines without a score", "Analysis of variance", "Subgroups", "Learning curves", "Glossary"]
    assert [title for title in titles if title in expected] == expected


def test_element_ids_are_unique(classification_report):
    ids = re.findall(' id="(.*?)"', read_html(classification_report))
    assert len(ids) == len(set(ids))


def test_verdict_without_warnings_states_that_there_are_none(classification_study, classification_report):
    assert classification_study.verdict.warnings == []
    assert NO_WARNINGS_MESSAGE in read_html(classification_report)


def test_leaderboard_ranks_the_failed_pipeline_last(classification_report):
    leaderboard = read_table(classification_report, "leaderboard")
    assert leaderboard["cell"].iloc[-1] == "median/class_weight/logistic"
    assert leaderboard["rank"].isna().tolist() == [False, False, False, True]
    assert leaderboard["behind_the_top"].iloc[0] == 0


def test_leaderboard_gives_the_reason_of_a_failure(classification_report):
    rows = read_table(classification_report, "cells_without_score").to_numpy().tolist()
    assert rows == [["median/class_weight/logistic", "failed", "out of memory"]]


def test_class_weights_equalize_the_class_counts(classification_report):
    counts = read_table(classification_report, "class_counts")
    assert counts["none"].tolist() == counts["(before)"].tolist()
    assert counts["class_weight"].nunique() == 1


def test_subgroups_partition_the_scored_rows(classification_report):
    subgroups = read_table(classification_report, "subgroups")
    assert set(subgroups["level"]) == {"yes", "no", "(missing)"}
    assert subgroups["rows"].sum() == 200


def test_regression_report_has_no_classification_sections(regression_report):
    assert not {"Decisions", "Resampling"} & set(list_titles(regression_report, "h3"))
    assert read_table(regression_report, "errors_by_size")["rows"].sum() == 200


@pytest.mark.parametrize(
    "prefix",
    [
        "No SHAP values",
        "The error of mean could not be measured",
        "A learning curve could not be computed",
        "The final model could not be explained",
    ],
)
def test_failed_job_is_reported_once_with_its_reason(regression_report, prefix):
    assert read_html(regression_report).count(f"{prefix}: timed out") == 1


def test_skipped_pipelines_are_counted_by_reason(regression_report):
    assert "Skipped 1 pipeline: no time was left." in read_html(regression_report)
