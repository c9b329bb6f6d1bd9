import numpy as np
import pandas as pd

from foldwise.report.plots.dependence import plot_dependence
from foldwise.report.plots.figures import render_figure


def get_points(figure, marker):
    [line] = [line for line in figure.axes[0].lines if line.get_marker() == marker]
    return line.get_xydata()


def test_outlier_keeps_its_effect_and_does_not_stretch_the_axis():
    values = pd.Series([*range(100), 1e9, np.nan], dtype=float)
    figure = plot_dependence(values, np.array([*[0.0] * 100, 0.7, -0.2]), column="ratio")
    [(outlier_x, outlier_effect)] = get_points(figure, ">")
    assert outlier_x < 200
    assert outlier_effect == 0.7
    assert get_points(figure, "x")[:, 1].tolist() == [-0.2]


def test_dates_are_labelled_as_dates():
    dates = pd.Series(pd.date_range("2020-01-01", periods=48, freq="MS")).mask(np.arange(48) == 3)
    figure = plot_dependence(dates, np.arange(48.0), column="opened")
    assert b">2022<" in render_figure(figure, "svg", is_generated=False)
