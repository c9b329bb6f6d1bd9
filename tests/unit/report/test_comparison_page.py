import re

import numpy as np
import pytest

from foldwise.errors import Failure
from foldwise.inspection.shap_values import ShapExplanation
from foldwise.report.comparison_page import write_comparison_page
from foldwise.report.plots.shap_values import plot_beeswarm_grid
from foldwise.utils.serialization import save_pickle
from tests.support.studies import build_study


def make_explanation(scales, unit="log-odds"):
    """Return SHAP values that range from -scale to scale, by column name."""
    values = np.outer(np.linspace(-1, 1, 11), list(scales.values()))
    is_missing = np.zeros(values.shape, dtype=bool)
    return ShapExplanation(list(scales), ["yes"], values[:, :, None], np.zeros(values.shape), is_missing, unit, 0)


def get_page_captions(study, directory, explanation):
    results = study.comparison_results
    (directory / "figure.png").write_bytes(b"image")
    save_pickle(directory / "explanation.pkl", explanation)
    write_comparison_page(
        results,
        axis="imputer",
        error_figure_paths=dict.fromkeys(results.pipeline_results, directory / "figure.png"),
        explanation_paths=dict.fromkeys(results.pipeline_results, directory / "explanation.pkl"),
        path=directory / "page.html",
    )
    return re.findall("<small>(.*?)</small>", (directory / "page.html").read_text().replace("<wbr>", ""))


@pytest.mark.parametrize("explanation", [make_explanation({"a": 1}), Failure("out of memory")])
def test_page_shows_pipelines_that_differ_only_on_the_axis(classification_study, tmp_path, explanation):
    captions = get_page_captions(classification_study, tmp_path, explanation)
    assert captions == ["mean/none/logistic", "median/none/logistic"]


def test_page_shows_a_component_without_a_matched_pipeline(tmp_path):
    names = ["mean/none/logistic", "median/none/logistic", "constant/class_weight/logistic"]
    captions = get_page_captions(build_study(tmp_path, pipeline_names=names), tmp_path, make_explanation({"a": 1}))
    assert captions == [*names[:2], "constant/class_weight/logistic (not matched)"]


def test_panels_share_the_x_axis_of_their_unit():
    small, large, other_unit = plot_beeswarm_grid(
        {
            "small": make_explanation({"a": 1}),
            "large": make_explanation({"a": 5}),
            "other": make_explanation({"a": 0.1}, unit="probability"),
        }
    ).axes
    assert small.get_xlim() == large.get_xlim() == pytest.approx((-5.5, 5.5))
    assert other_unit.get_xlim() == pytest.approx((-0.11, 0.11))


def test_a_column_has_the_same_row_in_every_panel():
    figure = plot_beeswarm_grid({"all": make_explanation({"b": 1, "a": 5}), "few": make_explanation({"b": 1, "c": 9})})
    assert [text.get_text() for text in figure.axes[0].texts] == ["all", "c", "a", "b"]
    rows = [{round(y) for line in axes.lines[1:] for y in line.get_ydata()} for axes in figure.axes]
    assert rows == [{1, 2}, {0, 2}]
