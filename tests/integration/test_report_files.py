"""The report's files in a finished project."""

import pytest

from foldwise.report.directions import MISSING_LABEL
from tests.support.tables import SPECIAL_COLUMN_NAMES, read_csv_as_text


@pytest.fixture
def directions(finished_project):
    return read_csv_as_text(finished_project.results / "report/directions.csv").astype({"effect": float})


@pytest.mark.parametrize("text", [">$x$<", "&lt;script&gt;", "年龄", "流失"])
def test_figure_keeps_special_names_as_text(finished_project, text):
    assert text in (finished_project.results / "report/beeswarm_0.svg").read_text(encoding="utf-8")


def test_report_is_smaller_than_five_megabytes(finished_project):
    assert (finished_project.results / "report.html").stat().st_size < 5e6


def test_effect_of_a_numeric_column_rises_with_its_value(directions):
    effects = directions[directions["column"] == SPECIAL_COLUMN_NAMES["a"]].set_index("value")["effect"]
    bin_effects = effects.drop(MISSING_LABEL).tolist()
    assert bin_effects[0] < 0
    assert bin_effects[-1] > 0


def test_effects_of_a_categorical_column_include_missing_values(directions):
    assert {"red", "green", MISSING_LABEL} <= set(directions.loc[directions["column"] == "colour", "value"])
