from xml.etree import ElementTree as ET

import pytest

from foldwise.report.plots.figures import create_figure, save_figure


@pytest.fixture
def figure():
    figure = create_figure(3, 2)
    figure.subplots().barh(["a\x01b", "c\x00\x0b\x1b", "d\uffff"], [1, 2, 3])
    return figure


def test_svg_with_control_characters_is_valid_and_shows_them(figure, tmp_path):
    root = ET.fromstring(save_figure(figure, tmp_path / "figure.svg", is_generated=False))
    assert {"a␁b", "c␀␋␛", "d\ufffd"} <= set(root.itertext())


def test_png_with_control_characters_is_written(figure, tmp_path):
    assert save_figure(figure, tmp_path / "figure.png", is_generated=False).startswith(b"\x89PNG")
